"""Import and export: the two routes whose bodies are files."""

import tempfile
from typing import IO

from django.http import FileResponse, HttpRequest, HttpResponse
from rest_framework.request import Request

from erasure.export.writing import export_workspace
from erasure.imports.background import stage_for_import
from erasure.imports.importing import import_file
from erasure.imports.shapes import MOST_BYTES, ImportOptions, ImportReport
from erasure.imports.tracking import Tracker
from memoryhub.api.arguments import coerce, from_query
from memoryhub.api.parsers import body_stream
from memoryhub.api.permissions import HasScope, IsUnbound
from memoryhub.api.views import ApiView
from tenants.models import Scope
from tenants.plans import limits_unless_suspended
from tenants.problems import Invalid, TooLarge
from tenants.schema import Nothing, parse

SQLITE_TYPE = "application/vnd.sqlite3"
CHUNK_BYTES = 1024 * 1024


class ImportFileView(ApiView):
    http_method_names = ["post"]
    permission_classes = [HasScope, IsUnbound]

    def required_scope(self) -> str:
        return Scope.GOVERN

    def check_throttles(self, request: Request) -> None:
        self.import_options = parse(ImportOptions, coerce(ImportOptions, from_query(ImportOptions, request.GET)))
        super().check_throttles(request)

    def post(self, request: Request) -> HttpResponse:
        options = self.import_options
        # The file has no name, so nothing of it stays, even after a crash.
        with tempfile.TemporaryFile() as file:
            _receive(request._request, file)
            # agentsmemory's client ends with a request that may hold nothing.
            is_closing = options.recompute and not file.tell()
            if is_closing:
                report = ImportReport(done=True)
            elif options.background:
                report = ImportReport(import_id=stage_for_import(self.actor, file, options).id, dry_run=options.dry_run)
            else:
                report = import_file(file, options, Tracker(self.actor))
        status = 200 if report.done else 202
        return HttpResponse(report.model_dump_json() + "\n", content_type="application/json", status=status)


class ExportView(ApiView):
    http_method_names = ["get"]
    # `export_workspace` decides who may export, for the console too. No rate holds an export back.
    permission_classes = []
    throttle_classes = []

    def get(self, request: Request) -> FileResponse:
        parse(Nothing, request.GET.dict())
        limits_unless_suspended(self.actor.tenant_id)
        return export_response(export_workspace(self.actor))


def export_response(file: IO[bytes]) -> FileResponse:
    response = FileResponse(file, as_attachment=True, filename="memoryhub-export.sqlite", content_type=SQLITE_TYPE)
    response.block_size = CHUNK_BYTES
    return response


def _receive(request: HttpRequest, file: IO[bytes]) -> None:
    too_large = TooLarge("An import may take at most 2 GB.", errors={"body": ["may take at most 2 GB"]})
    if request.content_type == "multipart/form-data":
        raise Invalid.field("body", "must be the file itself, not a form: `curl --data-binary @FILE`")
    announced = request.headers.get("Content-Length", "")
    if announced.isdecimal() and int(announced) > MOST_BYTES:
        raise too_large
    stream = body_stream(request)
    while chunk := stream.read(CHUNK_BYTES):
        if file.tell() + len(chunk) > MOST_BYTES:
            raise too_large
        file.write(chunk)
    if announced.isdecimal() and file.tell() < int(announced):
        raise Invalid.field("body", "was cut short, so nothing was imported")
