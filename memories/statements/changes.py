"""Applies a change to a statement, to its twins, and to all that was derived from it. Needs the tenant's lock.

What stands for one statement (a fact taken from a turn, a twin) follows it whole. What holds several (a turn, an
episode, a profile) only loses its words; see `withholding`.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import Min, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from memories.events import record_change
from memories.lineage import unrevoked_links
from memories.models import FACT_KINDS, SUMMARY_KINDS, Kind, Link, Memory, Status, Visibility
from memories.statements.cuts import Cause
from memories.statements.marks import carry_marks
from memories.statements.twins import link_twins, twins_of
from memories.statements.withholding import recut, recut_in
from memories.statements.wording import SearchedText, phrases_of
from memories.visibility import AGENT_BOUND, PERSON_BOUND, Audience, is_as_wide, narrowest
from tenants.actor import Actor

# The methods of `revises` links that are made only because a twin, or a source, was superseded.
AS_TWIN = "twin"
WITH_SOURCE = "source"
# A fact that an operator merged from two others outlives them.
MERGED = "merged"


def restrict(actor: Actor, memory: Memory, **chosen: Any) -> None:
    """Set a memory's `visibility` or `expires_at`, and pass the change on to its twins and to what was derived from it."""
    own = _own_limits(memory) | {name: _as_json(value) for name, value in chosen.items()}
    # Its author has now decided for it, so it no longer follows a twin.
    unrevoked_links(Link.Type.REPEATS).filter(source=memory).update(revoked_at=timezone.now())
    if memory.method == Memory.VERBATIM:
        memory.details.pop("own", None)
    else:
        memory.details["own"] = own | {"agent_id": _as_json(chosen.get("agent_id", memory.agent_id))}
    limits: dict[str, Any] = {name: getattr(memory, name) for name in ("visibility", "agent_id", "expires_at")} | chosen
    before: dict[Memory, tuple[Audience, datetime | None]] = {}
    frontier = {memory: limits}
    while frontier := {each: new for each, new in frontier.items() if _differs(each, new) or not before}:
        link_twins(twins_of(actor, frontier))
        for each, new in frontier.items():
            before.setdefault(each, (Audience.of(each), each.expires_at))
            _set_limits(actor, each, **new)
        frontier = {each: _limits_under(each, leaders) for each, leaders in _followers(frontier).items()}
    changed = list(Memory.objects.filter(id__any=[each.id for each in before]))
    audiences = {each.id: audience for each, (audience, _) in before.items()}
    if rescoped := [each for each in changed if Audience.of(each) != before[each][0]]:
        recut_in(actor, rescoped, Cause.VISIBILITY)
        recut(actor, rescoped, Cause.VISIBILITY, audiences=audiences)
        recut(actor, updated_by(rescoped), Cause.OUTDATED)
    if expiring := [each for each in changed if each.expires_at != before[each][1]]:
        recut_in(actor, expiring, Cause.EXPIRY)
        recut(actor, expiring, Cause.EXPIRY, audiences=audiences)
        recut(actor, updated_by(expiring), Cause.OUTDATED)


def supersede(
    actor: Actor,
    old: Memory,
    new: Memory | None,
    *,
    effective_at: datetime | None = None,
    learned_at: datetime | None = None,
    method: str = "",
) -> None:
    """End `old` where `new` starts. Without `new`, it is retired with no replacement.

    It is a dated link that can be revoked with a date, so `asOf` can rebuild any past belief.
    `method` names what decided it, if no caller did.
    """
    learned_at = learned_at or timezone.now()
    old.superseded_from = effective_at or (new.valid_from if new else learned_at)
    ended = {old: method}
    if old.kind not in SUMMARY_KINDS:
        twins = (twin for twin in twins_of(actor, [old])[old.id] if twin != new and not twin.superseded_from)
        ended |= {twin: AS_TWIN for twin in twins if not new or Audience.of(twin).sees(Audience.of(new))}
        ended |= dict.fromkeys(_left_unsupported(list(ended), new), WITH_SOURCE)
    times = {"effective_at": old.superseded_from, "created_at": learned_at}
    Link.objects.bulk_create(
        Link(type=Link.Type.REVISES, source=new, target=each, method=how, **times) for each, how in ended.items()
    )
    Memory.objects.filter(id__any=[each.id for each in ended]).update(superseded_from=old.superseded_from)
    record_change(actor, "superseded", [each.id for each in ended])
    if old.kind in SUMMARY_KINDS:
        return
    for each in ended:
        each.superseded_from = old.superseded_from
    # What the old statement had made outdated stays so.
    marks = unrevoked_links(Link.Type.UPDATES).filter(source__any=[each.id for each in ended]).exclude(target=new)
    marks_handed_down = [
        Link(type=mark.type, source=new, target_id=mark.target_id, method=mark.method) for mark in marks if new
    ]
    Link.objects.bulk_create(marks_handed_down, ignore_conflicts=True)
    # A decided conflict or a correction ends a passage for good. Only an edit carries it on.
    still_marked = [] if method else carry_marks(actor, old, new)
    recut(actor, [*ended, *still_marked], Cause.OUTDATED)


def revoke(actor: Actor, links: Iterable[Link], *, at: datetime | None = None) -> set[UUID]:
    """Undo `revises` and `updates` links. Gives the memories that they had replaced or marked."""
    links = list(links)
    carried = Q(pk__in=[])
    for link in (link for link in links if link.type == Link.Type.REVISES):
        carried |= Q(source=link.source_id, created_at=link.created_at, method__in=[AS_TWIN, WITH_SOURCE])
    links += unrevoked_links(Link.Type.REVISES).filter(carried)
    Link.objects.filter(id__any=[link.id for link in links]).update(revoked_at=at or timezone.now())
    restored = {link.target_id for link in links}
    mirror_revisions(restored)
    record_change(actor, "updated", restored, fields=["superseded_from"])
    recut(actor, Memory.objects.filter(id__any=restored), Cause.OUTDATED)
    return restored


def mirror_revisions(memory_ids: Collection[UUID]) -> None:
    """Bring `superseded_from` back in line after `revises` links were revoked or restored."""
    revisions = unrevoked_links(Link.Type.REVISES).filter(target=OuterRef("pk")).values("target")
    earliest = Subquery(revisions.annotate(earliest=Min("effective_at")).values("earliest"))
    Memory.objects.filter(id__any=memory_ids).update(superseded_from=earliest)


def status_changed(actor: Actor, memory_ids: Collection[UUID], *, elsewhere: bool = True) -> None:
    """Call it once memories have been set aside or released, with their twins and what was derived from them."""
    memories = list(Memory.objects.filter(id__any=memory_ids))
    recut_in(actor, [memory for memory in memories if memory.status == Status.ACTIVE], Cause.STATUS)
    recut(actor, memories, Cause.STATUS, elsewhere=elsewhere)
    recut(actor, updated_by(memories), Cause.OUTDATED)


def updated_by(memories: Iterable[Memory]) -> QuerySet[Memory]:
    """The earlier statements that these mark as replaced."""
    marks = unrevoked_links(Link.Type.UPDATES).filter(source__any=[memory.id for memory in memories])
    return Memory.objects.filter(id__in=marks.values("target_id"))


def following_links() -> QuerySet[Link]:
    """The links whose `source` changes whenever its `target` does.

    A summary follows only the summaries that it was made from.
    """
    whole = ~Q(source__kind__in=SUMMARY_KINDS) | Q(target__kind__in=SUMMARY_KINDS)
    return Link.objects.filter(whole, type__in=[Link.Type.DERIVED_FROM, Link.Type.REPEATS], revoked_at=None)


def _followers(memories: Iterable[Memory]) -> dict[Memory, list[Link]]:
    """The memories that follow these, each with its links to everything that it follows."""
    follower_ids = following_links().filter(target__any=[memory.id for memory in memories]).values("source_id")
    found = defaultdict(list)
    for link in following_links().filter(source__in=follower_ids).select_related("source", "target"):
        if link.source and link.source.status != Status.ERASED:
            found[link.source].append(link)
    return found


def _own_limits(memory: Memory) -> dict[str, Any]:
    """How visible and lasting a follower would be if nothing else limited it."""
    present = {name: _as_json(getattr(memory, name)) for name in ("visibility", "agent_id", "expires_at")}
    return present | (memory.details.get("own") or {})


def _as_json(value: Any) -> Any:
    if isinstance(value, UUID):
        return str(value)
    return value.isoformat() if isinstance(value, datetime) else value


def _limits_under(follower: Memory, links: list[Link]) -> dict[str, Any]:
    own = _own_limits(follower)
    follower.details["own"] = own
    leaders = [link.target for link in links]
    sources = [link.target for link in links if link.type == Link.Type.DERIVED_FROM]
    visibility = narrowest([own["visibility"], *(leader.visibility for leader in leaders)])
    # A twin keeps its own agent. If its sources are private to two different agents, no agent may see it.
    keepers = {source.agent_id for source in sources if source.visibility in AGENT_BOUND}
    keepers |= {own["agent_id"] and UUID(own["agent_id"])} if own["visibility"] in AGENT_BOUND or not keepers else set()
    agent_id = keepers.pop() if len(keepers) == 1 else None
    if any(each.visibility in PERSON_BOUND and each.subject_id not in (None, follower.subject_id) for each in sources):
        visibility, agent_id = Visibility.PRIVATE, None
    ends = [own["expires_at"] and datetime.fromisoformat(own["expires_at"]), *(each.expires_at for each in leaders)]
    return {"visibility": visibility, "agent_id": agent_id, "expires_at": min(filter(None, ends), default=None)}


def _differs(memory: Memory, limits: dict[str, Any]) -> bool:
    return any(getattr(memory, name) != value for name, value in limits.items())


def _set_limits(
    actor: Actor, memory: Memory, *, visibility: str, agent_id: UUID | None, expires_at: datetime | None
) -> None:
    """The event goes to the wider audience: those who lose sight of a memory must hear of it too."""
    changed = {
        "visibility": (visibility, agent_id) != (memory.visibility, memory.agent_id),
        "expires_at": expires_at != memory.expires_at,
    }
    fields = [name for name, is_changed in changed.items() if is_changed]
    widens = is_as_wide(visibility, memory.visibility) and agent_id == memory.agent_id
    if not widens:
        record_change(actor, "updated", [memory.id], fields=fields)
    memory.visibility, memory.agent_id, memory.expires_at = visibility, agent_id, expires_at
    memory.save(update_fields=["visibility", "agent", "expires_at", "details"])
    if widens and fields:
        record_change(actor, "updated", [memory.id], fields=fields)


def _left_unsupported(ended: list[Memory], new: Memory | None) -> list[Memory]:
    """The facts that end with these sources: a turn was corrected, or no other source is left."""
    derived = unrevoked_links(Link.Type.DERIVED_FROM).filter(target__any=[each.id for each in ended])
    facts = Memory.objects.filter(id__in=derived.values("source_id"), kind__in=FACT_KINDS, superseded_from=None)
    replacement = SearchedText(new.text if new else "")
    is_corrected_turn = bool(new) and ended[0].kind == Kind.MESSAGE

    def ends(fact: Memory) -> bool:
        if all(map(replacement.quoting, phrases_of(fact.text))):
            return False
        others = fact.links_out.filter(type=Link.Type.DERIVED_FROM, target__superseded_from=None).exclude(
            target__in=ended
        )
        return (is_corrected_turn and not fact.key) or not (others.exists() or fact.entry_sources.exists())

    return [
        fact
        for fact in facts.exclude(method=MERGED).exclude(status=Status.ERASED)
        if fact not in (new, *ended) and ends(fact)
    ]
