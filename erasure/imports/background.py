"""Importing as a job.

The file is staged in the database, and a worker stores it in time slices and reports progress.
"""

import io
import time
from collections.abc import Collection
from contextlib import suppress
from datetime import timedelta
from typing import IO, Any
from uuid import UUID

from erasure.imports.databases import MAGIC
from erasure.imports.importing import ARCHIVE_MARKS, import_file, preview_file, require_importer
from erasure.imports.shapes import MOST_BYTES, ImportOptions, ImportReport
from erasure.imports.tracking import Tracker
from erasure.models import Import
from memories import uploads
from memories.models import Upload, Visibility
from tenants.actor import Actor
from tenants.context import tenant_context
from tenants.jobs.kinds import Queue, job, poller
from tenants.models import Job
from tenants.problems import Problem, StateConflict, TooLarge, Unavailable
from tenants.schema import UNSTORABLE

IMPORT = "import"
# A database or an archive must be unpacked whole, which is too slow for a preview above this size.
MOST_UNPACKED_FOR_PREVIEW = 32 * 1024 * 1024


def stage_for_import(actor: Actor, file: IO[bytes], options: ImportOptions | None, name: str = "") -> Import:
    """Without `options`, the file waits until `start_import` gives them."""
    require_importer(actor)
    if file.seek(0, io.SEEK_END) > MOST_BYTES:
        raise TooLarge("An import may take at most 2 GB.")
    with tenant_context(actor.tenant_id):
        record = Import.objects.create(
            workspace_id=actor.workspace_id, agent_id=actor.agent_id, member_id=actor.member_id
        )
    given = (options or ImportOptions()).model_dump(mode="json")
    # No guard has read the file, and it may hold restricted text.
    unread: dict[str, Any] = {"id": record.id, "names": None, "visibility": Visibility.PRIVATE}
    uploads.stage(actor, file, importing if options else None, purpose=IMPORT, source=name, options=given, **unread)
    return record


def upload_of(record: Import) -> Upload | None:
    """None after seven days, after an erasure of a name in the file, and for an import that was no job."""
    return Upload.objects.filter(id=record.id, erasure_id=None).first()


def report_of(upload: Upload) -> ImportReport | None:
    return ImportReport.model_validate(upload.result["report"]) if "report" in upload.result else None


def preview_upload(actor: Actor, upload: Upload, options: ImportOptions) -> tuple[ImportReport, Problem | None]:
    file = io.BufferedReader(uploads.ChunkReader(upload))
    head = file.read(512)
    if upload.size > MOST_UNPACKED_FOR_PREVIEW and (head.startswith((MAGIC, *ARCHIVE_MARKS)) or b"ustar" in head[257:]):
        return ImportReport(warnings=["This file is too large to show its first records. Check it first."]), None
    return preview_file(actor, file, options)


def choose_options(actor: Actor, upload: Upload, options: ImportOptions) -> None:
    """Change the options of a file that awaits review. This discards the result of any earlier dry run."""
    _require_waiting(actor, upload)
    Upload.objects.filter(id=upload.id).update(options=options.model_dump(mode="json"), result={}, error="", names=None)


def start_import(actor: Actor, upload: Upload, options: ImportOptions) -> None:
    """Hand the file to a worker. After a dry run or an error, it awaits review again."""
    choose_options(actor, upload, options)
    uploads.resume(actor, upload, importing, options.model_dump(mode="json"))


def _require_waiting(actor: Actor, upload: Upload) -> None:
    require_importer(actor)
    if upload.status != Upload.Status.REVIEW or upload.member_id != actor.member_id:
        raise StateConflict("This file waits for no decision of yours.")


def _give_up(failed: Job) -> None:
    if upload := uploads.next_upload(failed.key, IMPORT):
        _stop(upload, f"The worker could not finish it: {failed.error}")
        importing.enqueue(failed.key)


def _stop(upload: Upload, error: str) -> None:
    """End the job with an error. A member's file goes back to review; a key must send its file again."""
    uploads.finish(upload, Upload.Status.REVIEW if upload.member_id else Upload.Status.FAILED, error=error)


@job("importing", Queue.EMBEDDING, max_attempts=4, on_failure=_give_up)
def importing(job: Job) -> None:
    with tenant_context(job.tenant_id):
        upload = uploads.next_upload(job.key, IMPORT)
    if upload is None:
        return
    delay = None
    try:
        with suppress(uploads.Withdrawn, _TimeSliceEnded), uploads.opened(upload) as file:
            import_file(file, ImportOptions.model_validate(upload.options), _ImportTimeSlice(upload, job))
    except Unavailable as problem:
        if problem.code != "undoing":
            raise
        delay = timedelta(seconds=problem.retry_after or 1)
    except Problem as problem:
        with tenant_context(job.tenant_id):
            _stop(upload, problem.detail)
    with tenant_context(job.tenant_id):
        if uploads.next_upload(job.key, IMPORT):
            importing.enqueue(job.key, delay=delay)


@poller
def requeue_stalled_imports() -> None:
    uploads.requeue_stalled(importing, IMPORT)


class _TimeSliceEnded(Exception):
    pass


class _ImportTimeSlice(Tracker):
    """One time slice of an import's job. The next slice resumes from the report that this one saves."""

    def __init__(self, upload: Upload, job: Job) -> None:
        super().__init__(uploads.sender_of(upload), report_of(upload) or ImportReport(), id=upload.id)
        self._upload, self._job = upload, Job.objects.filter(id=job.id)
        self._began, self._ends, self._total = time.monotonic(), 0.0, 0

    def surveyed(self, total: int, names: Collection[str] | None) -> None:
        self._total = total
        storable = None if names is None else sorted(name for name in names if not UNSTORABLE.search(name))
        with tenant_context(self.actor.tenant_id, lock=True):
            uploads.advance(self._upload, unit="records", total=total, names=storable)

    def storing(self, count: int, entry_ids: Collection[UUID] = ()) -> None:
        uploads.advance(self._upload)
        super().storing(count, entry_ids)

    def advanced(self) -> None:
        done = self.report.total
        with tenant_context(self.actor.tenant_id):
            uploads.advance(self._upload, done=done, result=self._result())
            self._job.update(done=done, total=max(self._total, done))
        self._ends = self._ends or uploads.time_slice_end(self._began)
        # A dry run cannot be resumed: what it would have stored is only in this process's memory.
        if time.monotonic() >= self._ends and not self.report.dry_run:
            self.report.elapsed_ms += round((time.monotonic() - self._began) * 1000)
            raise _TimeSliceEnded

    def finished(self) -> None:
        waits = self.report.dry_run and self._upload.member_id
        with tenant_context(self.actor.tenant_id):
            status = Upload.Status.REVIEW if waits else Upload.Status.DONE
            uploads.finish(self._upload, status, done=self.report.total, result=self._result())
            super().finished()

    def _result(self) -> dict[str, object]:
        kept = self.report.model_copy(update={"preview": [], "columns": []})
        return {"report": kept.model_dump(mode="json")}
