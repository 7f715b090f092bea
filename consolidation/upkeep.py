"""Consolidation outside runs: comparing notes with other facts, and retiring what rests only on superseded sources."""

from datetime import timedelta

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from consolidation.distil.reading import Reader
from consolidation.models import Bookmark, EntrySource
from consolidation.relations import FACTS_PER_BATCH, compare_with_neighbours
from consolidation.sources import current_memories
from memories.lineage import unrevoked_links
from memories.models import FACT_KINDS, Kind, Link, Memory
from memories.profiles import ProfileOwner
from memories.statements.changes import supersede
from tenants.actor import Actor
from tenants.context import tenant_context

# More new notes than this are a bulk load, which is left to finish before it is read.
FEW_NOTES = 100
# Periodic tasks run within a minute of a change; this much overlap covers a stopped scheduler.
RECENT = timedelta(days=2)


def unchecked_facts(actor: Actor) -> QuerySet[Memory]:
    """Facts that still need comparing: notes outside any run, and facts from release 0.1.0. A bulk load waits until it
    is idle.
    """
    facts = current_memories(actor).filter(Q(run=None) | ~Q(method=Memory.VERBATIM), kind__in=FACT_KINDS)
    if bookmark := Bookmark.objects.filter(workspace_id=actor.workspace_id).first():
        facts = facts.filter(recorded_at__gt=bookmark.checked_through)
    # Facts with an `importance` have been handled, by their run's consolidation or by an earlier check.
    facts = facts.exclude(details__has_any_keys=["importance", "mined"])
    if facts[FEW_NOTES:].exists():
        return facts.filter(recorded_at__lt=timezone.now() - timedelta(minutes=actor.policy.idle_minutes))
    return facts


def check_next_facts(actor: Actor) -> list[Memory]:
    """Compare one batch with what is known, and return it. Call it outside any transaction."""
    with tenant_context(actor.tenant_id):
        facts = list(unchecked_facts(actor).order_by("recorded_at")[:FACTS_PER_BATCH])
    if facts:
        compare_with_neighbours(actor, facts, Reader())
        # Stop just before the last fact, since an import records many at the same instant. Those already checked are
        # marked.
        through = {"checked_through": facts[-1].recorded_at - timedelta(microseconds=1)}
        with tenant_context(actor.tenant_id, lock=True):
            Bookmark.objects.update_or_create(workspace_id=actor.workspace_id, defaults=through)
    return facts


def recent_revisions() -> QuerySet[Link]:
    return unrevoked_links(Link.Type.REVISES).filter(created_at__gt=timezone.now() - RECENT)


def _on_superseded_sources(actor: Actor) -> QuerySet[Memory]:
    superseded = recent_revisions().values("target_id")
    links = unrevoked_links(Link.Type.DERIVED_FROM).filter(target__in=superseded)
    return current_memories(actor).filter(id__in=links.values("source_id"))


def unsupported_facts(actor: Actor) -> QuerySet[Memory]:
    """Facts drawn from memories that have all been superseded since."""
    current = unrevoked_links(Link.Type.DERIVED_FROM).filter(source=OuterRef("id"), target__superseded_from=None)
    said_in_session = EntrySource.objects.filter(memory=OuterRef("id"))
    facts = _on_superseded_sources(actor).filter(kind__in=FACT_KINDS).exclude(method="merged")
    return facts.filter(~Exists(current), ~Exists(said_in_session))


def retire_unsupported_facts(actor: Actor) -> None:
    for fact in unsupported_facts(actor):
        supersede(actor, fact, None)


def outdated_profiles(actor: Actor) -> set[ProfileOwner]:
    return set(map(ProfileOwner.of, _on_superseded_sources(actor).filter(kind=Kind.PROFILE)))
