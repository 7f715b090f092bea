"""Stages a file in the database for a job, and keeps the job's progress and result.

The file is deleted when the job ends.
"""

import io
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from itertools import count, islice
from typing import IO, Any
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from memories.models import Upload, UploadChunk, Visibility
from memories.places import subjects_named
from memories.visibility import audience, unmasked
from tenants import audit
from tenants.actor import Actor, system_actor
from tenants.context import tenant_context
from tenants.jobs.kinds import JobKind, periodic_task
from tenants.models import Credential, Job
from tenants.problems import Forbidden, NotFound

CHUNK_BYTES = 64 * 1024
CHUNKS_AT_ONCE = 64
# How long a result is kept, and a file that waits for a decision.
KEPT_FOR = timedelta(days=7)
# A job requeues itself after this long, so that a large file does not block other work. Each slice reads the file
# again, so a slice also lasts at least several times as long as that takes.
TIME_SLICE_SECONDS, TIME_SLICE_IN_READINGS = 60, 5
UNFINISHED = Q(status__in=[Upload.Status.WAITING, Upload.Status.RUNNING], erasure_id=None)


class Withdrawn(Exception):
    """The upload was discarded or erased while its job ran."""


def stage(
    actor: Actor,
    file: IO[bytes],
    job: JobKind | None,
    *,
    purpose: str,
    source: str,
    options: dict[str, Any],
    user_id: str | None = None,
    application: str | None = None,
    visibility: str | None = None,
    **fields: Any,
) -> Upload:
    """Store the file and enqueue the job. Without a job, the upload waits for a decision.

    The job's key is the workspace, so a workspace's uploads are processed one at a time, in order.
    """
    fields |= {} if job else {"status": Upload.Status.REVIEW, "finished_at": timezone.now()}
    with tenant_context(actor.tenant_id, lock=True):
        subject = subjects_named([user_id]).get(user_id or "")
    # Store the chunks without the tenant's lock, or a large file would block all its writers.
    with tenant_context(actor.tenant_id):
        upload = Upload.objects.create(
            workspace_id=actor.workspace_id,
            purpose=purpose,
            size=file.seek(0, 2),
            source=source,
            options=options,
            user_id=user_id or "",
            subject_id=subject.id if subject else None,
            application=application or "",
            visibility=visibility or Visibility.WORKSPACE,
            agent_id=actor.agent_id,
            credential_id=actor.credential_id,
            member_id=actor.member_id,
            scopes=sorted(actor.scopes),
            **fields,
        )
        file.seek(0)
        contents = enumerate(iter(lambda: file.read(CHUNK_BYTES), b""))
        chunks = (UploadChunk(upload=upload, number=number, content=content) for number, content in contents)
        while batch := list(islice(chunks, CHUNKS_AT_ONCE)):
            UploadChunk.objects.bulk_create(batch)
        audit.record(actor, "upload.received", upload.id, purpose=purpose, size=upload.size)
        if job:
            job.enqueue(actor.workspace_id)
    return upload


def resume(actor: Actor, upload: Upload, job: JobKind, options: dict[str, Any]) -> None:
    """Let an upload that waited for a decision go on."""
    fields = {"status": Upload.Status.WAITING, "options": options, "result": {}, "error": "", "finished_at": None}
    Upload.objects.filter(id=upload.id).update(done=0, total=0, **fields)
    audit.record(actor, "upload.confirmed", upload.id)
    job.enqueue(actor.workspace_id)


def visible_uploads(actor: Actor) -> QuerySet[Upload]:
    """An agent sees its own. The console sees the workspace's, unless they are restricted."""
    own = Q() if actor.is_member_or_service else Q(agent_id=actor.agent_id)
    own &= Q(subject_id=actor.subject_id) if actor.subject_id else Q()
    uploads = Upload.objects.filter(audience(actor), unmasked(actor), own, workspace_id=actor.workspace_id)
    return uploads.filter(erasure_id=None)


def access_upload(actor: Actor, upload_id: UUID) -> Upload:
    if upload := visible_uploads(actor).filter(id=upload_id).first():
        return upload
    raise NotFound("No upload has this id.")


def next_upload(workspace_id: str, *purposes: str) -> Upload | None:
    waiting = Upload.objects.filter(UNFINISHED, workspace_id=workspace_id, purpose__in=purposes)
    return waiting.select_related("workspace").order_by("created_at").first()


def sender_of(upload: Upload) -> Actor:
    """The actor who sent the file, with the scopes that they had then and the workspace's policy as it is now."""
    with tenant_context(upload.tenant_id):
        key = Credential.objects.filter(id=upload.credential_id).first() if upload.credential_id else None
    if key and key.revoked_at and key.revoked_at <= timezone.now():
        raise Forbidden("The key that sent this file has been revoked since.", code="revoked")
    ids = {name: getattr(upload, name) for name in ("agent_id", "credential_id", "member_id")}
    bound: dict[str, Any] = {"subject_id": key.subject_id, "user_id": upload.user_id} if key and key.subject_id else {}
    return replace(system_actor(upload.workspace), scopes=frozenset(upload.scopes), **ids, **bound)


@contextmanager
def opened(upload: Upload) -> Iterator[IO[bytes]]:
    """The upload as an anonymous temporary file, so that nothing of it stays on disk, even after a crash."""
    with tempfile.TemporaryFile() as file:
        for part in count():
            if not file.write(_read_part(upload, part)):
                break
        if file.tell() != upload.size:
            raise Withdrawn
        file.seek(0)
        yield file


def _read_part(upload: Upload, part: int) -> bytes:
    with tenant_context(upload.tenant_id):
        chunks = UploadChunk.objects.filter(upload=upload, number__gte=part * CHUNKS_AT_ONCE).order_by("number")
        return b"".join(chunks.values_list("content", flat=True)[:CHUNKS_AT_ONCE])


class ChunkReader(io.RawIOBase):
    """Fetches only the parts of the file that are read, for a look at the start of a large one."""

    def __init__(self, upload: Upload) -> None:
        self._upload, self._position = upload, 0
        self._part, self._content = -1, b""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(offset + (0, self._position, self._upload.size)[whence], 0)
        return self._position

    def readinto(self, buffer: Any) -> int:
        part, start = divmod(self._position, CHUNK_BYTES * CHUNKS_AT_ONCE)
        if part != self._part:
            self._part, self._content = part, _read_part(self._upload, part)
        content = self._content[start : start + len(buffer)]
        buffer[: len(content)] = content
        self._position += len(content)
        return len(content)


def requeue_stalled(job: JobKind, purpose: str) -> None:
    """Enqueue the job for unfinished uploads that have none, such as those that a cancelled erasure had stopped."""
    unfinished = Job.objects.filter(kind=job.name, finished_at=None)
    for workspace_id in set(Upload.objects.filter(UNFINISHED, purpose=purpose).values_list("workspace", flat=True)):
        if not unfinished.filter(key=str(workspace_id)).exists():
            job.enqueue(workspace_id)


def time_slice_end(began: float) -> float:
    """When the time slice ends, on the monotonic clock.

    Call it once the file is read, with the time at which the job began.
    """
    return time.monotonic() + max(TIME_SLICE_SECONDS, TIME_SLICE_IN_READINGS * (time.monotonic() - began))


def advance(upload: Upload, **fields: Any) -> None:
    """Note progress. Call it in the transaction that stores a batch: if it raises `Withdrawn`, the batch is undone."""
    if not Upload.objects.filter(UNFINISHED, id=upload.id).update(status=Upload.Status.RUNNING, **fields):
        raise Withdrawn


def finish(upload: Upload, status: Upload.Status, **fields: Any) -> None:
    ours = Upload.objects.filter(UNFINISHED, id=upload.id)
    if ours.update(status=status, finished_at=timezone.now(), **fields) and status != Upload.Status.REVIEW:
        UploadChunk.objects.filter(upload=upload).delete()


@periodic_task
def drop_old_uploads(tenant_id: UUID) -> None:
    with tenant_context(tenant_id):
        Upload.objects.filter(finished_at__lt=timezone.now() - KEPT_FOR, erasure_id=None).delete()
