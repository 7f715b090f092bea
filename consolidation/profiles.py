"""One profile for each person in a workspace: the lasting facts about them that every agent there may know."""

from uuid import UUID

from django.db.models import Case, QuerySet, When

from consolidation.distil.language import shortened
from consolidation.sources import FACT_KINDS, SourcesChanged, derive, rechecked, save, standing
from memories.index import indexing
from memories.models import Kind, Memory
from memories.shapes import MemoryView
from memories.visibility import AGENT_BOUND, NAMED_RELATIONS, About, visible
from memories.writing.derived import erased_before
from memories.writing.superseding import supersede
from tenants.actor import Actor
from tenants.context import tenant_context
from tenants.models import Scope
from tenants.operation import operation
from tenants.paging import Page, Paged, paginate
from tenants.problems import NotFound
from tenants.schema import Input, Name

MOST_LINES = 20
LONGEST_LINE = 200


class OfPerson(Input):
    user_id: Name


@operation("GET /v1/people/{userId}/profile", scope=Scope.READ)
def get_profile(actor: Actor, request: OfPerson) -> MemoryView:
    """The lasting facts about a person, in one short text. `metadata.sources` names the fact behind each line."""
    profiles = _profiles(actor).filter(visible(actor), subject__user_id=actor.person(request.user_id))
    if profile := profiles.select_related(*NAMED_RELATIONS).first():
        return MemoryView.of(profile)
    raise NotFound("This person has no profile. One is made when facts about them are consolidated.")


@operation("GET /v1/profiles", scope=Scope.READ)
def list_profiles(actor: Actor, request: Paged) -> Page[MemoryView]:
    """The current profile of each person in the workspace, the latest to change first."""
    profiles = _profiles(actor).filter(visible(actor, About.EVERYONE)).select_related(*NAMED_RELATIONS)
    page, next_cursor = paginate(profiles, request, by="recorded_at")
    return Page[MemoryView](items=[MemoryView.of(profile) for profile in page], next_cursor=next_cursor)


def refresh_profile(actor: Actor, subject_id: UUID) -> None:
    current = _profiles(actor).filter(subject_id=subject_id)
    with tenant_context(actor.tenant_id):
        previous, facts = current.first(), _lasting_facts(actor, subject_id)
    cited = {"sources": [str(fact.id) for fact in facts]}
    if cited == (previous.details if previous else {"sources": []}):
        return
    text = "\n".join(map(_line, facts))
    fields = {"kind": Kind.PROFILE, "text": text, "metadata": cited, "details": cited, "application_id": None}
    profile = derive(actor, facts, **fields) if facts else None
    prepared = indexing.prepare([profile] if profile else [])
    with rechecked(actor, facts):
        if current.first() != previous:
            raise SourcesChanged
        if profile and erased_before([profile])[0]:
            profile = None
        if profile:
            save(actor, [(profile, prepared[0], facts)])
        if previous:
            supersede(actor, previous, profile, effective_at=previous.valid_from)


def _profiles(actor: Actor) -> QuerySet[Memory]:
    return standing(actor).filter(kind=Kind.PROFILE)


def _lasting_facts(actor: Actor, subject_id: UUID) -> list[Memory]:
    facts = standing(actor).filter(subject_id=subject_id, kind__in=FACT_KINDS, valid_to=None, expires_at=None)
    lasting = facts.exclude(visibility__in=AGENT_BOUND).exclude(tags__overlap=["task", "event"])
    preferences_first = Case(When(kind=Kind.PREFERENCE, then=0), default=1)
    best = lasting.order_by("-support", preferences_first, "-occurred_at", "-recorded_at")[:MOST_LINES]
    return sorted(best, key=lambda fact: (fact.occurred_at, fact.recorded_at))


def _line(fact: Memory) -> str:
    speaker = f"{shortened(fact.speaker, 40)}: " if fact.speaker else ""
    return f"- {speaker}{shortened(fact.text, LONGEST_LINE)} ({fact.occurred_locally.date()})"
