"""After a restore, replays from the ledger the erasures and legal holds that came after the backup."""

import json
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple
from uuid import UUID

from erasure.cancelling import cancel
from erasure.claims import add_claims
from erasure.held import active_holds
from erasure.holds import end_hold, pin_held_runs
from erasure.models import Erasure, Hold, Reach
from erasure.names import STORED_IN, name_behind
from erasure.proof.ledger import ERASURE_FIELDS, HOLD_FIELDS, HOLD_TYPE, TYPE, VERSION, note_in_ledger
from erasure.proof.signing import is_intact, public_keys
from erasure.redaction import add_tombstones
from erasure.requests import proceed, resume_held_erasures
from erasure.targets import COLUMNS
from tenants import audit
from tenants.actor import system_actor
from tenants.context import tenant_context
from tenants.models import Credential, Scope, Tenant, Workspace
from tenants.problems import Invalid

Line = dict[str, Any]
RESTORED = "Restored from the ledger, which keeps no reasons."


class Replayed(NamedTuple):
    """How many of each the database lacked, or had in an earlier state."""

    erasures: int
    holds: int
    # Holds in force that cannot be placed, because their workspace is newer than the backup.
    holds_left_out: int

    def __str__(self) -> str:
        told = f"Replayed {self.erasures:,} erasures and {self.holds:,} legal holds"
        lost = f"; {self.holds_left_out:,} holds are on workspaces that are not here, so place them again"
        return told + lost if self.holds_left_out else told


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


def replay(entries: Iterable[Line]) -> Replayed:
    """Place and release the holds, hide at once what each erasure took, and enqueue its purge."""
    by_tenant: dict[UUID, dict[str, Line]] = defaultdict(dict)
    for entry in sorted(entries, key=_finality):
        by_tenant[UUID(entry["tenant_id"])][entry["id"]] = entry
    present = set(Tenant.objects.values_list("id", flat=True))
    erasures = holds = left_out = 0
    for tenant_id, latest in by_tenant.items():
        if tenant_id not in present:
            continue
        hold_lines = [entry for entry in latest.values() if entry["type"] == HOLD_TYPE]
        with tenant_context(tenant_id, lock=True):
            holds += sum(map(_replay_hold, hold_lines))
            left_out += sum(not entry["released_at"] and not _workspace_of(entry) for entry in hold_lines)
        for entry in latest.values():
            with tenant_context(tenant_id, lock=True):
                erasures += entry["type"] == TYPE and _replay_erasure(entry)
        with tenant_context(tenant_id, lock=True):
            if hold_lines and (workspace := Workspace.objects.first()):
                resume_held_erasures(system_actor(workspace))
                pin_held_runs(tenant_id)
    return Replayed(erasures, holds, left_out)


def _finality(entry: Line) -> tuple[bool, bool, int]:
    """A sort key. Ledger files may hold several lines for one record, in any order, and the most final one counts."""
    status = entry.get("status")
    is_closed = bool(entry.get("released_at")) or status == Erasure.Status.CANCELLED
    return status == Erasure.Status.COMPLETE, is_closed, entry["version"]


def _entry(line: str, place: str) -> dict[str, Any]:
    try:
        entry = json.loads(line)
    except (ValueError, RecursionError):
        raise Invalid(f"{place} is not JSON; the file may have been cut short.") from None
    if not isinstance(entry, dict) or entry.get("type") not in (TYPE, HOLD_TYPE):
        raise Invalid(f"{place} is not a line of an erasure ledger.")
    if not is_intact(entry):
        raise Invalid(f"{place} was changed after it was signed.")
    if entry["publicKey"] not in public_keys():
        raise Invalid(f"{place} was signed with a key that is not among this install's MEMORYHUB_SIGNING_KEYS.")
    if entry["version"] > VERSION:
        raise Invalid(f"{place} was written by a newer release than this one.")
    return entry


def _workspace_of(entry: Line) -> Workspace | None:
    is_tenant_wide = entry["reach"] == Reach.PERSON if entry["type"] == HOLD_TYPE else entry["all_workspaces"]
    own = Workspace.objects.filter(id=entry["workspace_id"]).first()
    return own or (Workspace.objects.first() if is_tenant_wide else None)


def _replay_hold(entry: Line) -> bool:
    known, workspace = Hold.objects.filter(id=entry["id"]).first(), _workspace_of(entry)
    if workspace is None or (known and (known.released_at or not entry["released_at"])):
        return False
    fields = {name: entry[name] for name in HOLD_FIELDS} | {"workspace_id": workspace.id}
    if not known:
        fields |= {"target_name": name_behind(entry["reach"], entry["target_digest"]), "reason": RESTORED}
    Hold.objects.update_or_create(id=entry["id"], defaults=fields)
    hold, actor = Hold.objects.get(id=entry["id"]), system_actor(workspace)
    audit.record(actor, "hold.replayed", hold.id)
    if hold.released_at:
        end_hold(actor, hold)
    else:
        note_in_ledger(hold)
    return True


def _replay_erasure(entry: Line) -> bool:
    known, workspace = Erasure.objects.filter(id=entry["id"]).first(), _workspace_of(entry)
    status = entry.get("status", Erasure.Status.COMPLETE)
    if workspace is None or (known and known.status == Erasure.Status.COMPLETE):
        return False
    actor = system_actor(workspace)
    if status == Erasure.Status.CANCELLED:
        if known is None or known.status not in (*Erasure.WAITING, *Erasure.RUNNING) or known.irreversible_at:
            return False
        cancel(actor, known)
        return True
    is_behind = known is None or known.status == Erasure.Status.AWAITING_REVIEW or status == Erasure.Status.COMPLETE
    if not is_behind and not (known and known.status == Erasure.Status.HELD and status in Erasure.RUNNING):
        return False
    fields = _rights_of_key(entry) | {name: entry[name] for name in ERASURE_FIELDS if name in entry}
    fields |= {
        "workspace_id": workspace.id,
        "status": status if status == Erasure.Status.HELD else Erasure.Status.PENDING,
    }
    Erasure.objects.update_or_create(id=entry["id"], defaults=fields)
    erasure = Erasure.objects.get(id=entry["id"])
    erasure.target_name = erasure.target_name or _name_of(erasure)
    erasure.total += add_claims(erasure, set(entry["memory_ids"]), is_entry=False)
    add_claims(erasure, set(entry["entry_ids"]), is_entry=True)
    add_tombstones(erasure, entry["tombstones"])
    if status == Erasure.Status.COMPLETE:
        # A hold that is in force here was released before the erasure went ahead, or placed when it was too late.
        erasure.progress["overruled"] = [str(hold.id) for hold in active_holds()]
        # All that its cascade took is among its claims.
        erasure.cascade = False
    audit.record(actor, "erasure.replayed", erasure.id)
    proceed(actor, erasure)
    return True


def _rights_of_key(entry: Line) -> dict[str, Any]:
    """The requester's rights, looked up from their key, for lines of version 1, which do not record them."""
    if key := Credential.objects.filter(id=entry["credential_id"]).first():
        return {"scopes": key.scopes, "bound_subject_id": key.subject_id}
    return {"scopes": [] if entry["credential_id"] else [Scope.GOVERN]}


def _name_of(erasure: Erasure) -> str:
    if erasure.reach in COLUMNS:
        model, column = STORED_IN[erasure.reach]
        if name := model.objects.filter(id__in=erasure.target_ids).values_list(column, flat=True).first():
            return str(name)
    return name_behind(erasure.reach, erasure.target_digest)
