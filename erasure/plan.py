"""Works out all that an erasure takes, and what stands in its way. It changes nothing."""

from collections.abc import Collection
from dataclasses import dataclass, field
from uuid import UUID

from django.db.models import Q, QuerySet

from consolidation.conflicts import RESOLUTION
from consolidation.models import EntrySource
from consolidation.rebuild import derived_from_entries
from erasure.claims import Claimed
from erasure.held import binding_holds, holds_over
from erasure.models import Erasure, Hold, Reach
from erasure.targets import COLUMNS, EVERYTHING, Target
from memories.lineage import descendants, pointing_at, unrevoked_links
from memories.models import Kind, Link, Memory, Status
from memories.sessions.store import Entry
from memories.statements.changes import AS_TWIN
from memories.statements.erasing import Excision, plan_excision, plan_for_open_runs
from memories.statements.twins import twins_of
from memories.visibility import may_change, visible_memories
from tenants.actor import Actor
from tenants.problems import Unavailable


@dataclass
class ErasurePlan:
    # Named by the request, or taken by its cascade.
    direct: set[UUID] = field(default_factory=set)
    earlier_versions: set[UUID] = field(default_factory=set)
    derived: set[UUID] = field(default_factory=set)
    # Memories that another erasure has already hidden. This one claims them too, since a hold may stop the other's
    # purge.
    remnants: set[UUID] = field(default_factory=set)
    entries: list[Entry] = field(default_factory=list)
    # Those entries, and the ones that have expired since something was derived from them.
    entry_ids: set[UUID] = field(default_factory=set)
    # Dependents that block it, and those that stay behind to be flagged.
    blockers: list[UUID] = field(default_factory=list)
    orphans: set[UUID] = field(default_factory=set)
    # The orphans that the requester sees, and may not erase.
    spared: list[UUID] = field(default_factory=list)
    # The words that go from turns, session entries and summaries which otherwise stay.
    excision: Excision = field(default_factory=Excision)
    # More words to cut, found in unconsolidated runs through the tombstones of this erasure's earlier pass.
    open_runs: Excision = field(default_factory=Excision)
    holds: list[Hold] = field(default_factory=list)

    @property
    def memory_ids(self) -> set[UUID]:
        return self.direct | self.earlier_versions | self.derived


def make_plan(actor: Actor, target: Target, *, cascade: bool, earlier_pass: Claimed | None = None) -> ErasurePlan:
    """Follow twins, versions, derivations and dependents from the target.

    When an erasure is planned again, `earlier_pass` holds what it has claimed so far.
    """
    plan = ErasurePlan(entries=_entries(target))
    claimed = {*earlier_pass.memory_ids, *earlier_pass.entry_ids} if earlier_pass else set()
    if missed := earlier_pass and set(earlier_pass.entry_ids) - {entry.id for entry in plan.entries}:
        plan.entries += _entries(Target(Reach.MEMORY, None, ids=list(missed)))
    wanted = target.memories() | Q(id__any=claimed) if claimed else target.memories()
    statuses = dict(Memory.objects.filter(wanted).values_list("id", "status"))
    taken = {memory_id for memory_id, status in statuses.items() if status != Status.ERASED}
    hidden = statuses.keys() - taken
    plan.entry_ids = {entry.id for entry in plan.entries} | target.distilled_entry_ids()
    derived = derived_from_entries([*plan.entry_ids, *claimed]) | descendants(claimed | hidden)
    by_statement = target.reach in (Reach.MEMORY, Reach.SELECTION)
    # Memories that go only because their source does. Their words are not cut from other copies, since another source
    # may have said the same.
    with_source: set[UUID] = set()
    while True:
        if by_statement:
            taken |= _twins(actor, taken - derived)
        plan.direct |= taken
        earlier = _earlier_versions(actor, taken) if by_statement else set()
        plan.earlier_versions |= earlier
        derived |= descendants(taken | earlier | derived)
        with_source |= derived
        plan.derived |= _unerased(derived - plan.direct)
        dependents = pointing_at(taken | earlier | derived, Link.Type.DEPENDS_ON) - plan.memory_ids
        seen = list(visible_memories(actor).filter(id__any=dependents).order_by("recorded_at")) if dependents else []
        plan.orphans |= dependents
        if not cascade:
            plan.blockers = [memory.id for memory in seen]
        taken, derived = {memory.id for memory in seen if cascade and may_change(actor, memory)}, set()
        plan.spared += [memory.id for memory in seen if cascade and memory.id not in taken]
        if not taken:
            break
    plan.earlier_versions -= plan.direct
    plan.derived -= plan.direct | plan.earlier_versions
    plan.orphans -= plan.memory_ids
    plan.spared = [memory_id for memory_id in dict.fromkeys(plan.spared) if memory_id in plan.orphans]
    plan.remnants = (hidden | with_source) - plan.memory_ids - claimed
    # Entries carry their person, run and application, so those erasures find them by name and can leave this to the
    # purge.
    if earlier_pass or target.reach not in (*COLUMNS, *EVERYTHING):
        _add_entries_of_kept_turns(plan, claimed)
    if by_statement:
        named = {*target.ids, *({*plan.direct, *plan.earlier_versions, *claimed} - with_source)}
        named.update(_kept_turns(entry_id__any=target.ids).values_list("memory_id", flat=True))
        going_whole = plan.memory_ids | plan.entry_ids | plan.remnants | claimed
        erased: list[Memory | Entry] = [
            *Memory.objects.filter(id__any=named),
            *(each for each in plan.entries if each.id in named),
        ]
        plan.excision = plan_excision(actor, erased, going_whole=going_whole)
    if earlier_pass and "excised" in (erasure := earlier_pass.erasure).progress:
        plan.open_runs = plan_for_open_runs(erasure.id, erasure.workspace_id, erasure.requested_at)
    touched = plan.memory_ids | plan.remnants | claimed | {memory.id for memory in plan.excision.memories}
    holds = binding_holds(earlier_pass.erasure) if earlier_pass else None
    plan.holds = holds_over(touched, [*plan.entries, *plan.excision.entries, *plan.open_runs.entries], target, holds)
    return plan


def plan_of(actor: Actor, erasure: Erasure) -> ErasurePlan:
    """What the erasure would take if it went ahead now, with the rights that its requester had, whoever the actor is."""
    requester = Actor(
        tenant_id=actor.tenant_id,
        workspace_id=erasure.workspace_id,
        scopes=frozenset(erasure.scopes),
        agent_id=erasure.agent_id,
        credential_id=erasure.credential_id,
        member_id=erasure.member_id,
        subject_id=erasure.bound_subject_id,
    )
    return make_plan(requester, Target.of_erasure(erasure), cascade=erasure.cascade, earlier_pass=Claimed.by(erasure))


def _unerased(memory_ids: set[UUID]) -> set[UUID]:
    memories = Memory.objects.filter(id__any=memory_ids).exclude(status=Status.ERASED)
    return set(memories.values_list("id", flat=True)) if memory_ids else set()


def _entries(target: Target) -> list[Entry]:
    try:
        return target.entries()
    except Unavailable:
        # Redis is down. Hide the memories anyway: the purge plans again, and cannot finish without Redis.
        return []


def _twins(actor: Actor, memory_ids: set[UUID]) -> set[UUID]:
    found = twins_of(actor, list(Memory.objects.filter(id__any=memory_ids)))
    return {twin.id for twins in found.values() for twin in twins}


def _kept_turns(**which: Collection[UUID]) -> QuerySet[EntrySource]:
    return EntrySource.objects.filter(memory__kind=Kind.MESSAGE, **which)


def _add_entries_of_kept_turns(plan: ErasurePlan, claimed: Collection[UUID]) -> None:
    """A kept turn and its session entry are one thing, and go together."""
    kept = _kept_turns(memory__any={*plan.memory_ids, *claimed})
    entry_ids = set(kept.values_list("entry_id", flat=True)) - {entry.id for entry in plan.entries}
    if entry_ids:
        plan.entry_ids |= entry_ids
        plan.entries += _entries(Target(Reach.MEMORY, None, ids=list(entry_ids)))


def _earlier_versions(actor: Actor, memory_ids: set[UUID]) -> set[UUID]:
    """The earlier versions that go with these memories.

    A memory that was corrected, or that consolidation found to be replaced, is no version: it stays, and stays
    superseded.
    """
    versions = unrevoked_links(Link.Type.REVISES).filter(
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
