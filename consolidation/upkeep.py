"""Consolidation that no run asks for: facts written outside any run, and derived memories whose sources moved on."""

from datetime import timedelta

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from consolidation.models import Bookmark, EntrySource
from consolidation.relations import KnownFacts, record_relations
from consolidation.sources import standing
from memories.lineage import standing_links
from memories.models import FACT_KINDS, Kind, Link, Memory
from memories.profiles import Topic
from memories.statements.changes import supersede
from tenants.actor import Actor

FACTS_PER_BATCH = 40
# Chores run each minute; this much overlap covers a stopped scheduler.
RECENT = timedelta(days=2)


def unchecked_facts(actor: Actor) -> QuerySet[Memory]:
    """Facts outside any run wait as long as an idle run does."""
    due = timezone.now() - timedelta(minutes=actor.policy.idle_minutes)
    facts = standing(actor).filter(run=None, kind__in=FACT_KINDS, method=Memory.VERBATIM, recorded_at__lt=due)
    bookmark = Bookmark.objects.filter(workspace_id=actor.workspace_id).first()
    return facts.filter(recorded_at__gt=bookmark.checked_through) if bookmark else facts


def check_next_facts(actor: Actor) -> list[Memory]:
    """Compare one batch with what is known, and return it. Needs the tenant's lock."""
    facts = list(unchecked_facts(actor).order_by("recorded_at")[:FACTS_PER_BATCH])
    if facts:
        known = KnownFacts(actor, facts)
        findings = []
        for fact in facts:
            findings += known.add(fact, known.compare(fact), is_explicit_correction=fact.kind == Kind.CORRECTION)
        record_relations(actor, findings)
        through = {"checked_through": facts[-1].recorded_at}
        Bookmark.objects.update_or_create(workspace_id=actor.workspace_id, defaults=through)
    return facts


def _on_superseded_sources(actor: Actor) -> QuerySet[Memory]:
    superseded = standing_links(Link.Type.REVISES).filter(created_at__gt=timezone.now() - RECENT).values("target_id")
    links = standing_links(Link.Type.DERIVED_FROM).filter(target__in=superseded)
    return standing(actor).filter(id__in=links.values("source_id"))


def unsupported_facts(actor: Actor) -> QuerySet[Memory]:
    """Facts drawn from memories that have all been superseded since."""
    current = standing_links(Link.Type.DERIVED_FROM).filter(source=OuterRef("id"), target__superseded_from=None)
    said_in_session = EntrySource.objects.filter(memory=OuterRef("id"))
    facts = _on_superseded_sources(actor).filter(kind__in=FACT_KINDS).exclude(method="merged")
    return facts.filter(~Exists(current), ~Exists(said_in_session))


def retire_unsupported_facts(actor: Actor) -> None:
    for fact in unsupported_facts(actor):
        supersede(actor, fact, None)


def outdated_profiles(actor: Actor) -> set[Topic]:
    return set(map(Topic.of, _on_superseded_sources(actor).filter(kind=Kind.PROFILE)))
