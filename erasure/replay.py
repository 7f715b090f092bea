"""Carries out again, in a restored database, the erasures that came after its backup."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from uuid import UUID

from erasure.models import Erasure, Reach
from erasure.plan import plan_of
from erasure.proof.ledger import COPIED_FIELDS, TYPE
from erasure.proof.signing import is_intact, public_keys
from erasure.purge.job import purge_erasure
from erasure.redaction import add_claims, add_tombstones, redact
from memories.models import Application, Run
from tenants import audit
from tenants.actor import system_actor
from tenants.context import tenant_context
from tenants.models import Subject, Tenant, Workspace
from tenants.problems import Invalid

NAMES: dict[str, tuple[Any, str]] = {
    Reach.PERSON: (Subject, "user_id"),
    Reach.RUN: (Run, "name"),
    Reach.APPLICATION: (Application, "name"),
}


def read_ledger(path: Path) -> list[dict[str, Any]]:
    """Every line is checked before any is used."""
    try:
        data = path.read_bytes()
        text = data.decode(json.detect_encoding(data))
    except OSError as error:
        raise Invalid(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeError:
        raise Invalid(f"{path} is not an erasure ledger: it is not text.") from None
    return [_entry(line, f"{path}, line {number}") for number, line in enumerate(text.splitlines(), 1) if line.strip()]


def replay(entries: Iterable[dict[str, Any]]) -> int:
    """Hide at once what each erasure took, and owe its purge. Answers how many were missing from this database."""
    tenants = {str(tenant_id) for tenant_id in Tenant.objects.values_list("id", flat=True)}
    latest = {entry["id"]: entry for entry in entries if entry["tenant_id"] in tenants}
    return sum(map(_replay_one, latest.values()))


def _entry(line: str, place: str) -> dict[str, Any]:
    try:
        entry = json.loads(line)
    except (ValueError, RecursionError):
        raise Invalid(f"{place} is not JSON; the file may have been cut short.") from None
    if not isinstance(entry, dict) or entry.get("type") != TYPE:
        raise Invalid(f"{place} is not a line of an erasure ledger.")
    if not is_intact(entry):
        raise Invalid(f"{place} was changed after it was signed.")
    if entry["publicKey"] not in public_keys():
        raise Invalid(f"{place} was signed with a key that is not among this install's MEMORYHUB_SIGNING_KEYS.")
    return entry


def _replay_one(entry: dict[str, Any]) -> bool:
    with tenant_context(UUID(entry["tenant_id"]), lock=True):
        workspace = Workspace.objects.filter(id=entry["workspace_id"]).first()
        if workspace is None and entry["all_workspaces"]:
            workspace = Workspace.objects.first()
        if workspace is None or Erasure.objects.filter(id=entry["id"], status=Erasure.Status.COMPLETE).exists():
            return False
        fields = {name: entry[name] for name in COPIED_FIELDS} | {"workspace_id": workspace.id}
        Erasure.objects.update_or_create(id=entry["id"], defaults=fields | {"status": Erasure.Status.PENDING})
        erasure = Erasure.objects.get(id=entry["id"])
        if erasure.reach in NAMES:
            model, column = NAMES[erasure.reach]
            erasure.target_name = (
                model.objects.filter(id__in=erasure.target_ids).values_list(column, flat=True).first() or ""
            )
        erasure.total += add_claims(erasure, set(entry["memory_ids"]), is_entry=False)
        add_claims(erasure, set(entry["entry_ids"]), is_entry=True)
        add_tombstones(erasure, entry["tombstones"])
        actor = system_actor(workspace)
        # No hold is asked: one that this backup still shows was released before the erasure went ahead.
        redact(actor, erasure, plan_of(actor, erasure))
        erasure.save()
        audit.record(actor, "erasure.replayed", erasure.id)
        purge_erasure.enqueue(erasure.id)
    return True
