"""Session memory in a backup. A legal hold can keep entries far longer than their 48 hours."""

import json
from collections.abc import Collection, Iterable, Iterator
from uuid import UUID

from django.utils import timezone

from memories.sessions import store
from tenants.models import Tenant


def session_lines() -> Iterator[bytes]:
    for tenant_id in Tenant.objects.values_list("id", flat=True):
        pinned = store.pinned_runs(tenant_id)
        for entry in store.tenant_entries(tenant_id):
            line = {"tenant": str(tenant_id), "held": entry.run_id in pinned, "entry": entry.model_dump_json()}
            yield json.dumps(line).encode() + b"\n"


def restore_sessions(lines: Iterable[bytes], replaced_tenants: Iterable[UUID], with_holds: Collection[UUID]) -> None:
    """Restore session entries.

    Tenants `with_holds` get back even expired ones; replaying the ledger drops those that no hold keeps.
    """
    for tenant_id in replaced_tenants:
        store.remove_entries(tenant_id, store.tenant_entries(tenant_id))
    for line in map(json.loads, lines):
        tenant_id, entry = UUID(line["tenant"]), store.Entry.model_validate_json(line["entry"])
        is_held = line["held"] or tenant_id in with_holds
        if is_held and entry.run_id not in store.pinned_runs(tenant_id):
            store.pin_run(tenant_id, entry.run_id)
        if is_held or entry.expires_at > timezone.now():
            store.add_entry(tenant_id, entry)
