"""A profile: the essentials of a person, or of an application, that every agent of the workspace may know.

It is stored like any memory, and checked against the facts whenever it is read, so it is never behind them.
"""

from typing import NamedTuple
from uuid import UUID

from django.db.models import Exists, FloatField, OuterRef, Q, QuerySet
from django.db.models.fields.json import KT
from django.db.models.functions import Cast, Coalesce
from django.utils.text import Truncator

from memories.index import indexing
from memories.lineage import unrevoked_links, updates_of
from memories.models import FACT_KINDS, Application, Kind, Link, Memory, SourceKind, Status
from memories.models.memory import PARTLY_CORRECTED
from memories.sessions.store import Entry
from memories.shapes import MemoryView
from memories.statements.changes import supersede
from memories.timeline import latest_unexpired
from memories.visibility import AGENT_BOUND, NAMED_RELATIONS, About, Audience, about_person, visible
from memories.writing.derived import confine, erased_before, store_derived, unchanged
from tenants.actor import Actor, as_service
from tenants.context import tenant_context
from tenants.models import Scope
from tenants.operation import operation
from tenants.paging import Page, Paged, paginate
from tenants.problems import NotFound
from tenants.schema import Input, Name

MOST_LINES = 24
LONGEST_LINE = 300
# A fact's `importance` is set when a worker reads it. Until then a note counts as middling.
UNREAD_IMPORTANCE = 0.6
LEAST_IMPORTANCE = 0.42
ATTEMPTS = 3
# It opens its line, so that the words after it are never read as wholly current.
PARTLY_CORRECTED_WARNING = "[partly corrected since] "


class ProfileLine(NamedTuple):
    fact: Memory
    warning: str = ""


class ProfileOwner(NamedTuple):
    """Whose profile: a person's, or else an application's."""

    subject_id: UUID | None
    application_id: UUID | None = None

    @classmethod
    def of(cls, memory: Memory | Entry) -> "ProfileOwner":
        return cls(memory.subject_id, None if memory.subject_id else memory.application_id)

    def memories(self) -> Q:
        return Q(subject_id=self.subject_id) if self.subject_id else Q(subject=None, application_id=self.application_id)


class OfPerson(Input):
    user_id: Name


class OfApplication(Input):
    application: Name


@operation("GET /v1/people/{userId}/profile", scope=Scope.READ, atomic=False)
def get_profile(actor: Actor, request: OfPerson) -> MemoryView:
    """Who a person is, with their constraints and preferences, in one short text: the most important first.

    `metadata.sources` names the fact behind each line.
    """
    if profile := current_profile(actor, user_id=request.user_id):
        return MemoryView.of(profile)
    raise NotFound("This person has no profile. One is made from the lasting facts about them.")


@operation("GET /v1/applications/{application}/profile", scope=Scope.READ, atomic=False)
def get_application_profile(actor: Actor, request: OfApplication) -> MemoryView:
    """What an application is, with its decisions and standing rules, in one short text: the most important first."""
    if profile := current_profile(actor, application=request.application):
        return MemoryView.of(profile)
    raise NotFound("This application has no profile. One is made from its lasting facts that are about no person.")


@operation("GET /v1/profiles", scope=Scope.READ)
def list_profiles(actor: Actor, request: Paged) -> Page[MemoryView]:
    """The profile of each person in the workspace, the latest to change first."""
    profiles = _current(actor).filter(visible(actor, About.EVERYONE), kind=Kind.PROFILE, subject__isnull=False)
    page, next_cursor = paginate(profiles.select_related(*NAMED_RELATIONS), request, by="recorded_at")
    return Page[MemoryView](items=[MemoryView.of(profile) for profile in page], next_cursor=next_cursor)


def current_profile(actor: Actor, *, user_id: str | None = None, application: str | None = None) -> Memory | None:
    """Of the person or the application that is named. Call it outside any transaction."""
    with tenant_context(actor.tenant_id):
        if user_id:
            about = about_person(actor, user_id)
            owner = ProfileOwner(about if isinstance(about, UUID) else None)
        else:
            named = Application.objects.filter(workspace_id=actor.workspace_id, name=application)
            owner = ProfileOwner(None, named.values_list("id", flat=True).first())
    if not any(owner):
        return None
    refresh_profile(as_service(actor), owner)
    with tenant_context(actor.tenant_id):
        return _profiles(actor, owner).filter(visible(actor)).select_related(*NAMED_RELATIONS).first()


def refresh_profile(actor: Actor, owner: ProfileOwner) -> None:
    """Rebuild the profile if it differs from the facts.

    If the facts keep changing, this gives up. That is safe, since each change cuts its own line out of the stored
    profile.
    """
    for _ in range(ATTEMPTS if any(owner) else 0):
        with tenant_context(actor.tenant_id):
            previous, lines = _profiles(actor, owner).first(), _lines(_essentials(actor, owner))
            facts = [line.fact for line in lines]
            profile = _compose(actor, owner, lines) if lines else None
            if profile and erased_before([profile])[0]:
                profile = None
            if _is_same(previous, profile) or _profiles(actor, owner, Status.QUARANTINED).exists():
                return
        prepared = indexing.prepare([profile] if profile else [])
        with tenant_context(actor.tenant_id, lock=True):
            if _profiles(actor, owner).first() == previous and unchanged(facts):
                if profile:
                    store_derived(actor, [profile], prepared, [[fact.id for fact in facts]])
                if previous:
                    supersede(actor, previous, profile, effective_at=previous.valid_from)
                return


def _is_same(stored: Memory | None, wanted: Memory | None) -> bool:
    if not (stored and wanted):
        return stored is wanted
    # An audience that someone chose for it stands until its lines change.
    is_seen_alike = "own" in stored.details or Audience.of(stored) == Audience.of(wanted)
    return is_seen_alike and (stored.text, stored.metadata.get("sources")) == (wanted.text, wanted.metadata["sources"])


def _current(actor: Actor, status: Status = Status.ACTIVE) -> QuerySet[Memory]:
    return Memory.objects.filter(latest_unexpired(), workspace_id=actor.workspace_id, status=status)


def _profiles(actor: Actor, owner: ProfileOwner, status: Status = Status.ACTIVE) -> QuerySet[Memory]:
    return _current(actor, status).filter(owner.memories(), kind=Kind.PROFILE)


def _essentials(actor: Actor, owner: ProfileOwner) -> list[Memory]:
    """Lasting facts, the most important first. What an assistant said of its own accord, and documents, stay out."""
    restated = unrevoked_links(Link.Type.RESTATES).filter(target=OuterRef("id"), source__status=Status.ACTIVE)
    facts = (
        _current(actor)
        .filter(owner.memories(), kind__in=FACT_KINDS, valid_to=None, expires_at=None, full_text="")
        .exclude(visibility__in=AGENT_BOUND)
        .exclude(details__has_key="mined")
        .exclude(source_kind=SourceKind.DOCUMENT, run=None)
        .annotate(importance=Coalesce(Cast(KT("details__importance"), FloatField()), UNREAD_IMPORTANCE))
        .filter(
            ~Exists(restated.exclude(source__visibility__in=AGENT_BOUND).filter(source__expires_at=None)),
            importance__gte=LEAST_IMPORTANCE,
        )
    )
    return list(facts.order_by("-importance", "-occurred_at", "-recorded_at")[: 3 * MOST_LINES])


def _lines(facts: list[Memory]) -> list[ProfileLine]:
    """The facts that nothing has replaced. One that is partly corrected follows its correction, with a warning."""
    updated = updates_of(facts)
    current = {fact.text: fact for fact in facts if fact.id not in updated}
    lines = [ProfileLine(fact) for fact in current.values()]
    marked = {fact.text: fact for fact in facts if fact.text not in current}
    for fact in (each for each in marked.values() if PARTLY_CORRECTED in each.details):
        if places := [place for place, line in enumerate(lines) if line.fact.id in updated[fact.id]]:
            lines.insert(places[-1] + 1, ProfileLine(fact, PARTLY_CORRECTED_WARNING))
    return lines[:MOST_LINES]


def _compose(actor: Actor, owner: ProfileOwner, lines: list[ProfileLine]) -> Memory:
    facts = [line.fact for line in lines]
    latest = max(facts, key=lambda fact: fact.occurred_at)
    cited = {"sources": [str(fact.id) for fact in facts]}
    profile = Memory(
        workspace_id=actor.workspace_id,
        agent_id=latest.agent_id,
        application_id=owner.application_id,
        kind=Kind.PROFILE,
        method="rules",
        text="\n".join(map(_written, lines)),
        metadata=dict(cited),
        details=cited,
        occurred_at=latest.occurred_at,
        utc_offset=latest.utc_offset,
        valid_from=latest.occurred_at,
    )
    confine(profile, facts)
    return profile


def _written(line: ProfileLine) -> str:
    fact = line.fact
    speaker = fact.speaker or ("user" if fact.source_kind == SourceKind.USER and fact.agent_id else "")
    said = Truncator(" ".join(fact.text.split())).chars(LONGEST_LINE)
    name = " ".join(speaker.split())[:40] + ": " if speaker else ""
    return f"- {line.warning}{name}{said} ({fact.occurred_locally.date()})"
