"""An export's block, skill or other keyed memory replaces the workspace's own of that name, as writing it would."""

from collections.abc import Collection
from uuid import UUID

from django.utils import timezone

from erasure.imports.shapes import ImportReport
from memories.models import Memory
from memories.statements.changes import supersede
from memories.timeline import latest_unexpired
from memories.visibility import CURATED, visible_memories
from memories.writing.superseding import sharing_a_key, version_of
from tenants.actor import Actor, as_service
from tenants.context import tenant_context


def warn_of_taken_keys(actor: Actor, report: ImportReport, new: list[Memory], exported_ids: Collection[UUID]) -> None:
    if named := {(each.kind, each.key) for each in new if each.kind in CURATED and not each.superseded_from}:
        with tenant_context(actor.tenant_id):
            own = visible_memories(actor).filter(latest_unexpired(), workspace_id=actor.workspace_id)
            own = own.filter(key__in=[key for _, key in named]).exclude(id__any=exported_ids)
            for kind, key in sorted(named.intersection(own.values_list("kind", "key"))):
                report.warn(
                    f"The workspace has a {kind} {key!r} too. For the same person and application, "
                    "the export's becomes its next version."
                )


def take_over_keys(actor: Actor, exported_ids: Collection[UUID]) -> None:
    """Call it once the export's own links are restored."""
    with tenant_context(actor.tenant_id, lock=True):
        for rivals in sharing_a_key(exported_ids):
            newest = [each for each in rivals if each.id in exported_ids][-1]
            for old in (each for each in rivals if each != newest):
                supersede(as_service(actor), old, newest, effective_at=max(timezone.now(), old.valid_from))
                if newest.kind in CURATED:
                    newest.details["version"] = max(version_of(newest), version_of(old) + 1)
                    newest.save(update_fields=["details"])
