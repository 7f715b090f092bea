"""One DRF view for each path of the catalogue."""

import re
from collections import defaultdict
from typing import Any

from django.http import HttpResponse
from django.urls import URLPattern, re_path
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.views import APIView

from memoryhub.api.arguments import read_request
from memoryhub.catalogue import OPERATIONS
from memoryhub.dispatch import perform
from tenants.actor import Actor
from tenants.operation import Operation

PARAMETER = re.compile(r"\{(\w+)\}")


class AlwaysJson(BaseContentNegotiation):
    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> tuple[Any, str]:
        return renderers[0], renderers[0].media_type


class ApiView(APIView):
    """Authenticates the caller, and answers every failure with a problem."""

    renderer_classes = [JSONRenderer]
    content_negotiation_class = AlwaysJson

    @property
    def actor(self) -> Actor:
        assert isinstance(self.request.auth, Actor)
        return self.request.auth


def _view(operations: list[Operation[Any, Any]]) -> Any:
    by_method = {operation.method: operation for operation in operations}

    def handle(self: ApiView, request: Request, **path: str) -> HttpResponse:
        operation = by_method[request.method or ""]
        self.actor.require(operation.scope)
        answer = perform(operation, self.actor, read_request(operation.input, request._request, path))
        status = answer.http_status() or operation.statuses[0]
        return HttpResponse(answer.model_dump_json(), status=status, content_type="application/json")

    methods = [method.lower() for method in by_method]
    view: Any = type("OperationView", (ApiView,), {"http_method_names": methods, **dict.fromkeys(methods, handle)})
    return view.as_view()


def _pattern(path: str) -> str:
    # Names such as a run's may hold slashes and line breaks; ids never do.
    return PARAMETER.sub(lambda found: rf"(?P<{found[1]}>{'[^/]+' if found[1] == 'id' else '(?s:.+)'})", path[1:])


def catalogue_routes() -> list[URLPattern]:
    by_path = defaultdict(list)
    for operation in OPERATIONS.values():
        by_path[operation.path].append(operation)
    most_specific_first = sorted(by_path, key=lambda path: -len(PARAMETER.sub("", path)))
    return [re_path(rf"^{_pattern(path)}\Z", _view(by_path[path])) for path in most_specific_first]
