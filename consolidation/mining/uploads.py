"""Mining as a job. The file is staged in the database, and a worker stores it in time slices and reports progress."""

import io
import time
from contextlib import suppress
from typing import IO, Literal, Self
from uuid import UUID

from pydantic import Field

from consolidation.mining.documents import MEGABYTE, MOST_BYTES, read_file
from consolidation.mining.pieces import Document, unreadable
from consolidation.mining.shapes import Mine, Mined, MineOptions
from consolidation.mining.similar import resolve_source
from consolidation.mining.sources import content_of
from consolidation.mining.storing import SourceWriter, checked_options
from memories import uploads
from memories.models import Upload
from tenants import audit
from tenants.actor import Actor
from tenants.context import tenant_context
from tenants.jobs.kinds import Queue, job, poller
from tenants.models import Job, Scope
from tenants.operation import operation
from tenants.problems import Problem, StateConflict, TooLarge, Unavailable
from tenants.schema import ById, Done, Output, Time

MINE = "mine"


class UploadView(Output):
    id: UUID
    source: str
    status: Literal["waiting", "running", "review", "done", "failed"] = Field(
        description="`review`: nothing is stored until you decide, because of a conflict or `dryRun`."
    )
    unit: str = Field(description="What `done` and `total` count: pages while a PDF is read, and then passages.")
    done: int
    total: int
    error: str | None = Field(description="Why it failed, or what is to be decided.")
    result: Mined | None
    created_at: Time

    @classmethod
    def of(cls, upload: Upload) -> Self:
        return cls.from_row(upload, error=upload.error or None, result=result_of(upload))


class DecideUpload(ById):
    on_conflict: Literal["replace", "keep_both"] | None = Field(None, description="Needed if there is a conflict.")


@operation("POST /v1/uploads", scope=Scope.WRITE, statuses=(202,), atomic=False)
def upload_source(actor: Actor, request: Mine) -> UploadView:
    """Mine a document in the background. `GET /v1/uploads/{id}` tells its progress, and then its result."""
    content = content_of(request)
    file = io.BytesIO((request.text or "").encode() if content is None else content)
    return UploadView.of(stage_for_mining(actor, file, request))


@operation("GET /v1/uploads/{id}", scope=Scope.READ)
def get_upload(actor: Actor, request: ById) -> UploadView:
    """How far one of your uploads has come. Its result is kept for seven days."""
    return UploadView.of(uploads.access_upload(actor, request.id))


@operation("POST /v1/uploads/{id}/confirm", scope=Scope.WRITE, statuses=(202,))
def confirm_upload(actor: Actor, request: DecideUpload) -> UploadView:
    """Let an upload that is in `review` be stored."""
    upload = uploads.access_upload(actor, request.id)
    if upload.status != Upload.Status.REVIEW or upload.purpose != MINE:
        raise StateConflict(f"This upload is {upload.status}, and waits for no decision.")
    options = MineOptions.model_validate(upload.options)
    options = options.model_copy(update={"dry_run": False, "on_conflict": request.on_conflict or options.on_conflict})
    uploads.resume(actor, upload, mining, checked_options(actor, options).model_dump(mode="json"))
    return UploadView.of(uploads.access_upload(actor, request.id))


@operation("DELETE /v1/uploads/{id}", scope=Scope.WRITE, destructive=True)
def discard_upload(actor: Actor, request: ById) -> Done:
    """Drop an upload's file and result, and stop its job. The passages that are stored already stay."""
    uploads.access_upload(actor, request.id).delete()
    audit.record(actor, "upload.discarded", request.id)
    return Done()


def stage_for_mining(actor: Actor, file: IO[bytes], options: MineOptions) -> Upload:
    """Stage a file for the mining job. An empty file with `on_conflict="replace"` removes its source."""
    options = checked_options(actor, options).model_copy(update={"on_conflict": options.on_conflict or "ask"})
    check_size(file)
    placed = options.model_dump(include={"source", "user_id", "application", "visibility"})
    return uploads.stage(actor, file, mining, purpose=MINE, options=options.model_dump(mode="json"), **placed)


def check_size(file: IO[bytes]) -> None:
    if file.seek(0, io.SEEK_END) > MOST_BYTES:
        raise TooLarge(f"A file may take at most {MOST_BYTES // MEGABYTE} MB.")


def result_of(upload: Upload) -> Mined | None:
    return Mined.model_validate(upload.result["mined"]) if "mined" in upload.result else None


def _give_up(failed: Job) -> None:
    if upload := uploads.next_upload(failed.key, MINE):
        uploads.finish(upload, Upload.Status.FAILED, error=f"The worker could not finish it: {failed.error}")
        mining.enqueue(failed.key)


@job("mining", Queue.EMBEDDING, max_attempts=4, on_failure=_give_up)
def mining(job: Job) -> None:
    with tenant_context(job.tenant_id):
        upload = uploads.next_upload(job.key, MINE)
    if upload is None:
        return
    try:
        with suppress(uploads.Withdrawn), uploads.opened(upload) as file:
            _MiningTimeSlice(upload, job).take(file)
    except Unavailable:
        raise
    except Problem as problem:
        cause = f"This file {problem.errors['content'][0]}." if "content" in problem.errors else problem.detail
        with tenant_context(job.tenant_id):
            uploads.finish(upload, Upload.Status.FAILED, error=cause)
    with tenant_context(job.tenant_id):
        if uploads.next_upload(job.key, MINE):
            mining.enqueue(job.key)


@poller
def requeue_stalled_uploads() -> None:
    uploads.requeue_stalled(mining, MINE)


class _MiningTimeSlice:
    """One time slice of an upload's job. The next slice finds what this one stored, and goes on from there."""

    def __init__(self, upload: Upload, job: Job) -> None:
        self._job = Job.objects.filter(id=job.id)
        self._upload, self._actor, self._earlier = upload, uploads.sender_of(upload), result_of(upload)

    def take(self, file: IO[bytes]) -> None:
        upload, began = self._upload, time.monotonic()
        options = MineOptions.model_validate(upload.options)
        self._note_pages(0, 0)
        document = read_file(file, options.source, options.format, self._note_pages)
        if not document.pieces and options.on_conflict != "replace":
            raise unreadable("is empty")
        try:
            # Only the first slice checks the name. After it, the source already holds part of this document.
            options, warnings = (options, []) if self._earlier else resolve_source(self._actor, options, document)
        except StateConflict as conflict:
            self._ask(options, document, conflict)
            return
        storing = SourceWriter(self._actor, options, document, warnings)
        if options.dry_run:
            self._finish(Upload.Status.REVIEW, storing.preview())
            return
        with tenant_context(upload.tenant_id):
            placed = {"source": options.source, "application": options.application or ""}
            # Save the format, since the next slice could guess another from the new name.
            settled_options = options.model_dump(mode="json") | {"format": document.format}
            uploads.advance(upload, options=settled_options, **placed)
        ends = uploads.time_slice_end(began)
        for _ in storing.run(self._note_passages):
            # Stop only after storing something, or the job would repeat the same slice for ever.
            if time.monotonic() > ends and storing.mined.added:
                return
        self._finish(Upload.Status.DONE, self._with_earlier(storing.mined))

    def _ask(self, options: MineOptions, document: Document, conflict: StateConflict) -> None:
        mined = SourceWriter(self._actor, options, document).preview()
        self._finish(Upload.Status.REVIEW, mined, error=conflict.detail, conflict=conflict.code)

    def _note_pages(self, done: int, total: int) -> None:
        with tenant_context(self._upload.tenant_id):
            uploads.advance(self._upload, **({} if self._earlier else {"unit": "pages", "done": done, "total": total}))

    def _note_passages(self, done: int, total: int, mined: Mined) -> None:
        result = {"mined": self._with_earlier(mined).model_dump(mode="json")}
        uploads.advance(self._upload, unit="passages", done=done, total=total, result=result)
        self._job.update(done=done, total=total)

    def _with_earlier(self, mined: Mined) -> Mined:
        """The result with earlier slices added in.

        This slice counted their passages as unchanged, so that is taken back.
        """
        if (earlier := self._earlier) is None:
            return mined
        return mined.model_copy(
            update={
                "added": earlier.added + mined.added,
                "unchanged": max(mined.unchanged - earlier.added, 0),
                "retired": earlier.retired + mined.retired,
                "redactions": (earlier.redactions + mined.redactions)[:1_000],
                "warnings": earlier.warnings,
            }
        )

    def _finish(self, status: Upload.Status, mined: Mined, *, error: str = "", conflict: str = "") -> None:
        total = mined.added + mined.unchanged
        result = {"mined": mined.model_dump(mode="json"), "conflict": conflict}
        done = total if status == Upload.Status.DONE else 0
        with tenant_context(self._upload.tenant_id):
            uploads.finish(self._upload, status, error=error, result=result, unit="passages", done=done, total=total)
