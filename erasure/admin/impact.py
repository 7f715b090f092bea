"""What an erasure would do, as admin/erasure/impact.html draws it."""

from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet

from erasure.held import active_holds
from erasure.models import Hold, Reach
from erasure.plan import ErasurePlan
from erasure.targets import Target
from memories.lineage import descendants_of_many, pointing_at, pointing_at_many
from memories.models import Link, Memory
from memoryhub.admin.actions import SHOWN
from memoryhub.admin.display import Sample
from memoryhub.admin.memory_lists import named_memories, sample_of
from tenants.actor import Actor
from tenants.models import Subject


def impact_of(actor: Actor, plan: ErasurePlan) -> dict[str, Any]:
    named = "Named by the request, with identical twins" if plan.excision.statements else "Named by the request"
    groups = {
        named: plan.direct,
        "Earlier versions": plan.earlier_versions,
        "Derived from them": plan.derived,
        "Repeat it: they stay, and lose its words": {memory.id for memory in plan.excision.memories},
        "Depend on it, and stay behind flagged": plan.orphans.difference(plan.blockers),
    }
    return {
        "total": len(plan.memory_ids),
        "branches": {label: sample_of(actor, ids) for label, ids in groups.items() if ids},
        "entries": Sample(plan.entries[:SHOWN], len(plan.entries)),
        "cut_entries": len(plan.excision.entries),
        "blockers": sample_of(actor, plan.blockers),
        "holds": plan.holds,
    }


def large_impact(actor: Actor, chosen: QuerySet[Memory], count: int) -> dict[str, Any]:
    """An estimate, for a selection too large to plan during a request.

    It follows links, but looks for no twins or copies.
    """
    derived = descendants_of_many(chosen)
    parts = [chosen, Memory.objects.filter(id__any=derived)]
    dependents = pointing_at_many(chosen, Link.Type.DEPENDS_ON) | pointing_at(derived, Link.Type.DEPENDS_ON)
    staying = dependents.difference(derived, chosen.filter(id__any=dependents).values_list("id", flat=True))
    branches = {
        "Named by the request": Sample(list(chosen[:SHOWN]), count),
        "Derived from them": sample_of(actor, derived),
    }
    return {
        "total": count + len(derived),
        "branches": {label: sample for label, sample in branches.items() if sample},
        "entries": Sample([], 0),
        "blockers": sample_of(actor, staying),
        "holds": [
            hold
            for hold in active_holds()
            if any(part.filter(Target.of_hold(hold).memories()).exists() for part in parts)
        ],
    }


def whole_impact(actor: Actor, workspace_id: UUID | None) -> dict[str, Any]:
    """For a whole workspace or tenant. It counts, since planning would read the id of every memory."""
    here = Q(workspace_id=workspace_id) if workspace_id else Q()
    groups, holds = {"Everything in it": here}, Hold.objects.filter(released_at=None)
    if workspace_id:
        links = Link.objects.filter(
            type__in=[Link.Type.DEPENDS_ON, Link.Type.DERIVED_FROM], revoked_at=None, target__workspace_id=workspace_id
        )
        built_on_it = ~here & Q(id__in=links.values("source_id"))
        groups["Built on it in other workspaces, with all that follows from these"] = built_on_it
        known_here = Subject.objects.filter(memories__workspace_id=workspace_id).values("user_id")
        holds = holds.filter(here | Q(reach=Reach.PERSON, target_name__in=known_here))
    samples = {
        label: Sample.of(named_memories(actor).filter(rule).order_by("-recorded_at"), SHOWN)
        for label, rule in groups.items()
    }
    return {
        "total": sum(sample.total for sample in samples.values()),
        "branches": {label: sample for label, sample in samples.items() if sample},
        "entries": None,
        "holds": holds,
    }
