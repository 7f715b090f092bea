"""Works out all that an erasure takes, and what stands in its way. It changes nothing."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from uuid import UUID

from django.db.models import Q, QuerySet

from consolidation.conflicts import RESOLUTION
from consolidation.models import EntrySource
from consolidation.rebuild import derived_from_entries
from erasure.models import Claim, Erasure, Hold, Reach
from erasure.targets import Target
from memories.lineage import descendants, pointing_at, standing_links
from memories.models import Kind, Link, Memory, Status
from memories.sessions.store import Entry
from memories.statements.changes import AS_TWIN
from memories.statements.erasing import Excision, plan_excision
from memories.statements.twins import twins_of
from memories.visibility import may_change, visible_memories
from tenants.actor import Actor
from tenants.problems import Unavailable


@dataclass
class Plan:
    # Named by the request, or taken by its cascade.
    direct: set[UUID] = field(default_factory=set)
    earlier_versions: set[UUID] = field(default_factory=set)
    derived: set[UUID] = field(default_factory=set)
    entries: list[Entry] = field(default_factory=list)
    # Those entries, and the ones that have expired since something was derived from them.
    entry_ids: set[UUID] = field(default_factory=set)
    # Dependents that block it, and those that stay behind to be flagged.
    blockers: list[UUID] = field(default_factory=list)
    orphans: set[UUID] = field(default_factory=set)
    # The words that go from turns, session entries and summaries which otherwise stay.
    excision: Excision = field(default_factory=Excision)
    holds: list[Hold] = field(default_factory=list)

    @property
    def memory_ids(self) -> set[UUID]:
        return self.direct | self.earlier_versions | self.derived


def make_plan(actor: Actor, target: Target, *, cascade: bool, claimed: Collection[UUID] = ()) -> Plan:
    """`claimed` is what an earlier pass of the same erasure already took."""
    plan = Plan(entries=_entries(target))
    wanted = target.memories() | Q(id__any=claimed) if claimed else target.memories()
    taken = _unerased(wanted)
    plan.entry_ids = {entry.id for entry in plan.entries} | target.distilled_entry_ids()
    derived = derived_from_entries([*plan.entry_ids, *claimed]) | descendants(claimed)
    by_statement = target.reach in (Reach.MEMORY, Reach.SELECTION)
    # All that goes only because its source does. Another source may have said the same, and keeps its words.
    with_source: set[UUID] = set()
    while True:
        if by_statement:
            taken |= _twins(actor, taken - derived)
        plan.direct |= taken
        earlier = _earlier_versions(actor, taken) if by_statement else set()
        plan.earlier_versions |= earlier
        derived |= descendants(taken | earlier | derived)
        with_source |= derived
        plan.derived |= _unerased(Q(id__any=derived)) if derived else set()
        dependents = pointing_at(taken | earlier | derived, Link.Type.DEPENDS_ON) - plan.memory_ids
        seen = list(visible_memories(actor).filter(id__any=dependents).order_by("recorded_at")) if dependents else []
        plan.orphans |= dependents
        if not cascade:
            plan.blockers = [memory.id for memory in seen]
        taken, derived = {memory.id for memory in seen if cascade and may_change(actor, memory)}, set()
        if not taken:
            break
    plan.earlier_versions -= plan.direct
    plan.derived -= plan.direct | plan.earlier_versions
    plan.orphans -= plan.memory_ids
    _add_entries_of_kept_turns(plan, claimed)
    if by_statement:
        named = {*target.ids, *({*plan.direct, *plan.earlier_versions, *claimed} - with_source)}
        named.update(_kept_turns(entry_id__any=target.ids).values_list("memory_id", flat=True))
        going_whole = plan.memory_ids | plan.entry_ids
        erased: list[Memory | Entry] = [
            *Memory.objects.filter(id__any=named),
            *(each for each in plan.entries if each.id in named),
        ]
        plan.excision = plan_excision(actor, erased, going_whole=going_whole)
    touched = plan.memory_ids | {memory.id for memory in plan.excision.memories}
    plan.holds = holds_over(touched, plan.entries + plan.excision.entries, target)
    return plan


def plan_of(actor: Actor, erasure: Erasure) -> Plan:
    """What the erasure would take if it went ahead now, as its requester may take it."""
    requester = replace(actor, workspace_id=erasure.workspace_id, agent_id=erasure.agent_id)
    claimed = Claim.objects.filter(erasure_id=erasure.id).values_list("item_id", flat=True)
    return make_plan(requester, Target.of_erasure(erasure), cascade=erasure.cascade, claimed=set(claimed))


def active_holds() -> list[Hold]:
    return list(Hold.objects.filter(released_at=None))


def holds_over(memory_ids: Collection[UUID], entries: Iterable[Entry], erased: Target | None = None) -> list[Hold]:
    def applies(hold: Hold) -> bool:
        held = Target.of_hold(hold)
        same_name = erased and held.name and (held.reach, held.name) == (erased.reach, erased.name)
        return bool(
            (same_name and erased and erased.workspace_id in (None, held.workspace_id))
            or any(map(held.covers, entries))
            or Memory.objects.filter(held.memories(), id__any=memory_ids).exists()
        )

    return list(filter(applies, active_holds()))


def _unerased(condition: Q) -> set[UUID]:
    return set(Memory.objects.filter(condition).exclude(status=Status.ERASED).values_list("id", flat=True))


def _entries(target: Target) -> list[Entry]:
    try:
        return target.entries()
    except Unavailable:
        # Memories are hidden now all the same; the purge plans again, and cannot finish without Redis.
        return []


def _twins(actor: Actor, memory_ids: set[UUID]) -> set[UUID]:
    found = twins_of(actor, list(Memory.objects.filter(id__any=memory_ids)))
    return {twin.id for twins in found.values() for twin in twins}


def _kept_turns(**which: Collection[UUID]) -> QuerySet[EntrySource]:
    return EntrySource.objects.filter(memory__kind=Kind.MESSAGE, **which)


def _add_entries_of_kept_turns(plan: Plan, claimed: Collection[UUID]) -> None:
    """A kept turn and its session entry are one thing, and go together."""
    kept = _kept_turns(memory__any={*plan.memory_ids, *claimed})
    entry_ids = set(kept.values_list("entry_id", flat=True)) - {entry.id for entry in plan.entries}
    if entry_ids:
        plan.entry_ids |= entry_ids
        plan.entries += _entries(Target(Reach.MEMORY, None, ids=list(entry_ids)))


def _earlier_versions(actor: Actor, memory_ids: set[UUID]) -> set[UUID]:
    """What a correction corrected, or consolidation found replaced, is another memory: it stays, and stays superseded."""
    versions = standing_links(Link.Type.REVISES).filter(
        ~Q(source__kind=Kind.CORRECTION) | Q(target__kind=Kind.CORRECTION), method__in=["", AS_TWIN, RESOLUTION]
    )
    found: set[UUID] = set()
    frontier = memory_ids
    while frontier := set(versions.filter(source__any=frontier).values_list("target_id", flat=True)) - found:
        found |= frontier
    return (
        {memory.id for memory in visible_memories(actor).filter(id__any=found) if may_change(actor, memory)}
        if found
        else set()
    )
