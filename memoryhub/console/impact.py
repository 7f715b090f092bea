"""An erasure's plan, as the tree that parts/impact.html draws."""

from typing import Any

from erasure.plan import Plan
from memoryhub.console.lookups import memories_among
from tenants.actor import Actor

SHOWN = 12
BLOCKED = "Other memories depend on this, so nothing was erased. Choose to erase them too, or correct them first."


def impact_tree(actor: Actor, plan: Plan) -> dict[str, Any]:
    groups = {
        "Named by the request": plan.direct,
        "Earlier versions": plan.earlier_versions,
        "Derived from them": plan.derived,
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
