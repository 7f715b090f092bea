"""What an erasure or a quarantine would do, as parts/impact.html and parts/reinstated.html draw it."""

from typing import Any
from uuid import UUID

from django.db.models import Q

from erasure.models import Hold
from erasure.plan import Plan
from erasure.quarantine import Quarantined
from memories.models import Link
from memories.visibility import visible_memories
from memoryhub.console.lookups import memories_among
from tenants.actor import Actor

SHOWN = 12
BLOCKED = "Other memories depend on this, so nothing was erased. Choose to erase them too, or correct them first."


def impact_tree(actor: Actor, plan: Plan) -> dict[str, Any]:
    groups = {
        "Named by the request, with identical twins"
        if plan.excision.statements
        else "Named by the request": plan.direct,
        "Earlier versions": plan.earlier_versions,
        "Derived from them": plan.derived,
        "Repeat it: they stay, and lose its words": {memory.id for memory in plan.excision.memories},
        "Depend on it, and stay behind flagged": plan.orphans.difference(plan.blockers),
    }
    branches = [
        {
            "label": label,
            "count": len(ids),
            "memories": memories_among(actor, ids, SHOWN),
            "more": max(len(ids) - SHOWN, 0),
        }
        for label, ids in groups.items()
        if ids
    ]
    return {
        "total": len(plan.memory_ids),
        "branches": branches,
        "entries": plan.entries[:SHOWN],
        "entry_count": len(plan.entries),
        "blockers": memories_among(actor, plan.blockers, SHOWN),
        "holds": plan.holds,
    }


def reinstated_by(actor: Actor, preview: Quarantined) -> dict[str, Any]:
    ids = preview.reinstated
    return {"reinstated": memories_among(actor, ids, SHOWN), "more_reinstated": len(ids[SHOWN:])}


def whole_impact(actor: Actor, workspace_id: UUID | None) -> dict[str, Any]:
    """For a whole workspace or tenant. It counts, since planning would read the id of every memory."""
    here = Q(workspace_id=workspace_id) if workspace_id else Q()
    groups = {"Everything in it": visible_memories(actor).filter(here)}
    if workspace_id:
        links = Link.objects.filter(
            type__in=[Link.Type.DEPENDS_ON, Link.Type.DERIVED_FROM], revoked_at=None, target__workspace_id=workspace_id
        )
        outside = visible_memories(actor).filter(~here, id__in=links.values("source_id"))
        groups["Built on it in other workspaces, with all that follows from these"] = outside
    counts = {label: rows.count() for label, rows in groups.items()}
    return {
        "total": sum(counts.values()),
        "branches": [
            {
                "label": label,
                "count": count,
                "memories": groups[label].order_by("-recorded_at")[:SHOWN],
                "more": max(count - SHOWN, 0),
            }
            for label, count in counts.items()
            if count
        ],
        "entry_count": None,
        "holds": Hold.objects.filter(here, released_at=None),
    }
