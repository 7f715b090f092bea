"""Who sees what. `audience` is the rule; every read, count, feed and graph hop goes through it."""

from collections.abc import Iterable
from enum import Enum
from typing import Any, NamedTuple, Protocol
from uuid import UUID

from django.db.models import Q, QuerySet

from memories.index.sql import fetch
from memories.models import Kind, Memory, Status, Visibility
from memories.queries.recall import PERSON
from tenants.actor import Actor
from tenants.models import Scope
from tenants.problems import Forbidden, NotFound

AGENT_BOUND = frozenset({Visibility.PRIVATE, Visibility.AGENT})
PERSON_BOUND = frozenset({Visibility.PRIVATE, Visibility.USER})
RESTRICTED = AGENT_BOUND | PERSON_BOUND
CURATED = frozenset({Kind.BLOCK, Kind.SKILL})
WIDEST_LAST = [Visibility.PRIVATE, Visibility.AGENT, Visibility.USER, Visibility.WORKSPACE, Visibility.TENANT]


class About(Enum):
    """Whose memories a request covers when it names no one person."""

    # A search without `userId`.
    NO_ONE = "no one"
    # `allUsers`, and lists: everyone's, except those that need their person to be named.
    EVERYONE = "everyone"
    # By id, a key acts for whichever person the memory is about.
    ANYONE = "anyone"


def audience(actor: Actor, about: UUID | About = About.ANYONE) -> Q:
    """Rows that the actor may see when asking about this person (a subject's id), or about these people.

    It reads `workspace_id`, `agent_id`, `subject_id` and `visibility`, so it fits events as well as memories.
    """
    if actor.subject_id:
        about = actor.subject_id
    about_no_one = Q(subject_id=None)
    if isinstance(about, UUID):
        people = about_no_one | Q(subject_id=about)
    elif about is About.NO_ONE:
        people = about_no_one
    elif about is About.EVERYONE and not actor.is_member_or_service:
        people = about_no_one | ~Q(visibility__in=sorted(PERSON_BOUND))
    else:
        people = Q()
    if actor.is_member_or_service:
        return people
    shared = Q(visibility__in=[Visibility.USER, Visibility.WORKSPACE]) | Q(agent_id=actor.agent_id)
    return people & (Q(workspace_id=actor.workspace_id) & shared | Q(visibility=Visibility.TENANT))


def visible(actor: Actor, about: UUID | About = About.ANYONE) -> Q:
    """`audience`, less what is set aside. The console also sees what is quarantined or withheld."""
    return audience(actor, about) & (
        ~Q(status=Status.ERASED) if actor.is_member_or_service else Q(status=Status.ACTIVE)
    )


def visible_memories(actor: Actor, about: UUID | About = About.ANYONE) -> QuerySet[Memory]:
    return Memory.objects.filter(visible(actor, about))


def unmasked(actor: Actor) -> Q:
    """For summaries, such as the graph, in which the console cannot mask a restricted memory."""
    return ~Q(visibility__in=RESTRICTED) if actor.member_id else Q()


def admits(rule: Q, row: Any) -> bool:
    """Apply the rule to an object that is not in the database, such as a session entry."""
    results = (admits(child, row) if isinstance(child, Q) else _holds(row, *child) for child in rule.children)  # type: ignore[misc]
    return (any(results) if rule.connector == Q.OR else all(results)) != rule.negated


def _holds(row: Any, lookup: str, value: Any) -> bool:
    name, _, operator = lookup.partition("__")
    return bool(getattr(row, name) in value if operator == "in" else getattr(row, name) == value)


def about_person(actor: Actor, user_id: str | None, otherwise: About = About.NO_ONE) -> UUID | About:
    """What a request's `userId` means to `audience`."""
    if (user_id := actor.person(user_id)) is None:
        return otherwise
    if actor.subject_id:
        return actor.subject_id
    return next((found for (found,) in fetch(PERSON, {"user_id": user_id}, prepare=True)), About.NO_ONE)


def access_memory(actor: Actor, memory_id: UUID) -> Memory:
    """Fetch a memory by id. All access by id goes through here, and hidden and missing give the same error."""
    if memory := visible_memories(actor).filter(id=memory_id).select_related(*NAMED_RELATIONS).first():
        return memory
    raise NotFound("No memory has this id.")


NAMED_RELATIONS = ("agent", "subject", "application", "run")


def may_change(actor: Actor, memory: Memory) -> bool:
    """Whether the actor may change a memory that it can see.

    A change that spreads to other memories checks this for each.
    """
    return is_in_reach(actor, memory) and not _lacks_curate(actor, memory)


def is_in_reach(actor: Actor, memory: Memory) -> bool:
    at_home = actor.is_member_or_service or memory.workspace_id == actor.workspace_id
    return at_home and actor.subject_id in (None, memory.subject_id)


def _lacks_curate(actor: Actor, memory: Memory) -> bool:
    """Blocks, skills and tenant-wide memories need `curate`. A privacy officer, who only erases, may erase them too."""
    is_curated = memory.kind in CURATED or memory.visibility == Visibility.TENANT
    return (
        is_curated
        and Scope.CURATE not in actor.scopes
        and not (actor.is_member_or_service and Scope.GOVERN in actor.scopes)
    )


def require_changeable(actor: Actor, memory: Memory) -> None:
    require_in_reach(actor, memory)
    if _lacks_curate(actor, memory):
        actor.require(Scope.CURATE)


def require_in_reach(actor: Actor, memory: Memory) -> None:
    if is_in_reach(actor, memory):
        return
    if memory.workspace_id != actor.workspace_id:
        raise Forbidden("A memory is changed only from its home workspace.", code="other_workspace")
    raise Forbidden("A key bound to a person changes only memories about that person.", code="other_person")


def narrowest(visibilities: Iterable[str]) -> Visibility:
    """The widest visibility that shows no one anything which one of these hides."""
    given = set(visibilities)
    if given & AGENT_BOUND and given & PERSON_BOUND:
        return Visibility.PRIVATE
    return Visibility(min(given, key=WIDEST_LAST.index))  # type: ignore[arg-type]


def is_as_wide(new: str, old: str) -> bool:
    return narrowest([new, old]) == old


class Seen(Protocol):
    """Anything with an audience: a memory or a session entry."""

    @property
    def agent_id(self) -> UUID | None: ...
    @property
    def subject_id(self) -> UUID | None: ...
    @property
    def visibility(self) -> str: ...


class Audience(NamedTuple):
    """Who sees something within its workspace. It compares two memories; `audience` is the rule for a reader."""

    visibility: str
    # The one agent who sees it, if only one does.
    keeper_id: UUID | None
    subject_id: UUID | None

    @classmethod
    def of(cls, seen: Seen) -> "Audience":
        keeper_id = seen.agent_id if seen.visibility in AGENT_BOUND else None
        return cls(narrowest([seen.visibility, Visibility.WORKSPACE]), keeper_id, seen.subject_id)

    def sees(self, other: "Audience") -> bool:
        """Whether this audience may see what has the other: everyone in this one is in that one too."""
        same_agent = other.visibility not in AGENT_BOUND or other.keeper_id == self.keeper_id
        return (
            same_agent and other.subject_id in (None, self.subject_id) and is_as_wide(other.visibility, self.visibility)
        )
