"""The erasure ledger: one signed line of JSON for each erasure, with ids and keyed hashes only."""

import json
import os
from collections.abc import Iterable, Iterator
from typing import Any

from django.conf import settings
from filelock import FileLock

from erasure.models import Erasure
from erasure.proof.signing import sign
from erasure.purge.survey import Claimed
from memories.models import Tombstone
from tenants.context import tenant_context
from tenants.models import Tenant

TYPE = "memoryhub.erasure-ledger"
CARRIED_OUT = (Erasure.Status.PENDING, Erasure.Status.FAILED, Erasure.Status.COMPLETE)
COPIED_FIELDS = (
    "workspace_id",
    "all_workspaces",
    "reach",
    "target_ids",
    "requested_at",
    "due_at",
    "hidden_at",
    "reviewer_id",
    "agent_id",
    "credential_id",
    "member_id",
)


def ledger_lines() -> Iterator[str]:
    """Of every tenant, including erasures that were accepted and are not yet complete."""
    for tenant_id in Tenant.objects.values_list("id", flat=True):
        with tenant_context(tenant_id):
            for erasure in Erasure.objects.filter(status__in=CARRIED_OUT).order_by("requested_at"):
                yield _line(erasure)


def append_to_ledger_file(erasure: Erasure) -> None:
    append_lines([_line(erasure)])


def append_lines(lines: Iterable[str]) -> None:
    """The file lies outside the database, so that restoring a backup does not roll it back."""
    with FileLock(f"{settings.LEDGER_FILE}.lock"), open(settings.LEDGER_FILE, "a+b") as file:
        if file.tell() and os.pread(file.fileno(), 1, file.tell() - 1) != b"\n":
            # A crash cut the last line short. Its erasure never committed as complete, and writes its line again.
            file.seek(0)
            file.truncate(file.read().rfind(b"\n") + 1)
        file.writelines(line.encode() for line in lines)
        file.flush()
        os.fsync(file.fileno())


def _line(erasure: Erasure) -> str:
    claimed = Claimed.by(erasure)
    entry: dict[str, Any] = {
        "type": TYPE,
        "version": 1,
        "id": erasure.id,
        "tenant_id": erasure.tenant_id,
        **{name: getattr(erasure, name) for name in COPIED_FIELDS},
        "memory_ids": claimed.memory_ids,
        "entry_ids": claimed.entry_ids,
        "tombstones": list(Tombstone.objects.filter(erasure_id=erasure.id).values_list("digest", flat=True)),
    }
    return json.dumps(sign(json.loads(json.dumps(entry, default=str))), separators=(",", ":")) + "\n"
