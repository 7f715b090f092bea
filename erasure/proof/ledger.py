"""The erasure ledger: a signed line of JSON for each erasure and each legal hold, with ids and keyed hashes only."""

import json
import os
from collections.abc import Iterable, Iterator
from typing import Any

from django.conf import settings
from filelock import FileLock

from erasure.claims import Claimed
from erasure.models import Erasure, Hold
from erasure.names import name_digest
from erasure.proof.signing import sign
from memories.models import Tombstone
from tenants.context import tenant_context
from tenants.jobs.kinds import Queue, job
from tenants.models import Job, Tenant

TYPE = "memoryhub.erasure-ledger"
HOLD_TYPE = "memoryhub.hold-ledger"
VERSION = 2
RECORDED = (*Erasure.RUNNING, Erasure.Status.COMPLETE, Erasure.Status.HELD, Erasure.Status.CANCELLED)
# Lines of version 1 exist only for erasures that were carried out, and have only the first two groups of fields.
ERASURE_FIELDS = (
    *("workspace_id", "all_workspaces", "reach", "target_ids", "requested_at", "due_at", "hidden_at"),
    *("reviewer_id", "agent_id", "credential_id", "member_id"),
    *("status", "cascade", "scopes", "bound_subject_id", "reference", "target_digest", "irreversible_at"),
    "withheld_at",
)
HOLD_FIELDS = (
    *("workspace_id", "reach", "target_id", "target_digest", "reference", "placed_at", "member_id", "credential_id"),
    *("released_at", "releasing_member_id", "releasing_credential_id"),
)


def ledger_lines() -> Iterator[str]:
    """Of every tenant, including erasures that were accepted and are not yet complete."""
    for tenant_id in Tenant.objects.values_list("id", flat=True):
        with tenant_context(tenant_id):
            yield from map(_line, Erasure.objects.filter(status__in=RECORDED).order_by("requested_at"))
            yield from map(_line, Hold.objects.order_by("placed_at"))


def note_in_ledger(record: Erasure | Hold) -> None:
    """Enqueue the record for the ledger. Only the erasure worker appends, since the file is on its disk."""
    append_record.enqueue(record.id)


@job("append_to_ledger", Queue.ERASURE, max_attempts=1_000)
def append_record(job: Job) -> None:
    with tenant_context(job.tenant_id):
        erasure = Erasure.objects.filter(id=job.key, status__in=RECORDED).first()
        if record := erasure or Hold.objects.filter(id=job.key).first():
            append_to_ledger_file(record)


def append_to_ledger_file(record: Erasure | Hold) -> None:
    append_lines([_line(record)])


def append_lines(lines: Iterable[str]) -> None:
    """The file lies outside the database, so that restoring a backup does not roll it back."""
    with FileLock(f"{settings.LEDGER_FILE}.lock"), open(settings.LEDGER_FILE, "a+b") as file:
        if file.tell() and os.pread(file.fileno(), 1, file.tell() - 1) != b"\n":
            # A crash cut the last line short. Its job never finished, and writes the line again.
            file.seek(0)
            file.truncate(file.read().rfind(b"\n") + 1)
        file.writelines(line.encode() for line in lines)
        file.flush()
        os.fsync(file.fileno())


def _line(record: Erasure | Hold) -> str:
    entry: dict[str, Any] = {
        "type": HOLD_TYPE if isinstance(record, Hold) else TYPE,
        "version": VERSION,
        "id": record.id,
        "tenant_id": record.tenant_id,
        **{name: getattr(record, name) for name in (HOLD_FIELDS if isinstance(record, Hold) else ERASURE_FIELDS)},
        "target_digest": name_digest(record.reach, record.target_name) or record.target_digest,
    }
    if isinstance(record, Erasure):
        claimed = Claimed.by(record)
        entry["memory_ids"], entry["entry_ids"] = claimed.memory_ids, claimed.entry_ids
        entry["tombstones"] = list(Tombstone.objects.filter(erasure_id=record.id).values_list("digest", flat=True))
    return json.dumps(sign(json.loads(json.dumps(entry, default=str))), separators=(",", ":")) + "\n"
