"""Repairs data that release 0.1.0 wrote, after an upgrade or an import. It is safe to run twice.

When a fact was changed or deleted, that release left its words in the turn and the episode. These jobs cut them out.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import product
from uuid import UUID

from django.db.models import Prefetch, Q, QuerySet
from django.utils import timezone

from consolidation.jobs import actor_in, fact_check
from consolidation.models import Bookmark
from erasure.held import holds_over
from memories.attribution import attribute_run
from memories.index.passages import Span
from memories.lineage import unrevoked_links
from memories.models import FACT_KINDS, Kind, Link, Memory, Run, Status, Tombstone, Visibility
from memories.sessions import store
from memories.sessions.store import Entry
from memories.statements.copies import STATEMENT_KINDS, Repeats, Statement, cut_text
from memories.statements.cuts import Cause
from memories.statements.erasing import Excision, excise, withhold_words
from memories.statements.withholding import AFFECTED, recut
from memories.statements.wording import SearchedText
from memories.visibility import narrowest
from memories.writing.derived import derivation_tombstones
from tenants.actor import Actor
from tenants.context import tenant_context
from tenants.jobs.kinds import Queue, job
from tenants.models import Event, Job

BATCH = 100
HOLD_RECHECK = timedelta(days=1)
# What the first release took off the start of a sentence to make a fact of it.
_LEAD_IN = re.compile(
    r"^(?:\W*(?:(?:ok(?:ay)?|oh|ah|hmm+|well|right|yes|yeah|yep|sure|great|good|thanks|thank you|cool|alright|got it"
    r"|understood|noted|hi|hey|hello|wow|perfect|sorry|by the way|anyway|just so you know|for the record)\s*[,:;!–—-]"
    r"|(?:and|also|but|so|plus|btw|fyi)\b[,:]?)\s+)+",
    re.IGNORECASE,
)


@job("reconcile_copies", Queue.MAINTENANCE, max_attempts=100)
def reconcile_copies(job: Job) -> None:
    if not (actor := actor_in(job, job.key)):
        return
    here = Memory.objects.filter(workspace_id=actor.workspace_id, run__isnull=False).exclude(status=Status.ERASED)
    with tenant_context(actor.tenant_id):
        in_doubt = here.filter(subject=None, run__in=here.filter(subject__isnull=False).values("run"))
        run_ids = list(in_doubt.values_list("run_id", flat=True).distinct())
    # That release left a turn without a `userId`, and its facts, about no one.
    for run_id in run_ids:
        with tenant_context(actor.tenant_id):
            attribute_run(actor, run_id)
    distilled = Q(kind__in=FACT_KINDS) & ~Q(method=Memory.VERBATIM)
    for facts in _in_batches(actor, here.filter(distilled, entry_sources=None).exclude(details__has_key="own")):
        with tenant_context(actor.tenant_id, lock=True):
            _let_follow_sources(facts)
    for cause, affected in AFFECTED.items():
        # That release narrowed and set aside all that was derived from a note or a turn, and only that.
        wanted = distilled if cause in (Cause.VISIBILITY, Cause.STATUS) else Q(kind__in=STATEMENT_KINDS)
        for statements in _in_batches(actor, here.filter(wanted, affected).distinct()):
            with tenant_context(actor.tenant_id, lock=True):
                recut(actor, statements, cause, elsewhere=False)
    with tenant_context(actor.tenant_id, lock=True):
        if Tombstone.objects.exists():
            excise_deleted_facts.enqueue(actor.workspace_id)
        # Facts that no classifier has read are then read, and compared with each other.
        Bookmark.objects.filter(workspace_id=actor.workspace_id).delete()
        fact_check.enqueue(actor.workspace_id)


@job("excise_deleted_facts", Queue.MAINTENANCE, max_attempts=100)
def excise_deleted_facts(job: Job) -> None:
    """Cut deleted facts out of earlier turns and summaries. Their sentences are recognised by their tombstones."""
    if not (actor := actor_in(job, job.key)):
        return
    with tenant_context(actor.tenant_id):
        runs = list(Run.objects.filter(workspace_id=actor.workspace_id, consolidations__isnull=False))
    for run in runs:
        with tenant_context(actor.tenant_id, lock=True):
            plan = _plan_for(run)
            if not plan.spans:
                continue
            if holds_over([memory.id for memory in plan.memories], plan.entries):
                withhold_words(actor, plan, actor.workspace_id)
                excise_deleted_facts.enqueue(actor.workspace_id, delay=HOLD_RECHECK)
            else:
                excise(actor, plan)


def _in_batches(actor: Actor, memories: QuerySet[Memory]) -> Iterator[QuerySet[Memory]]:
    with tenant_context(actor.tenant_id):
        ids = list(memories.values_list("id", flat=True))
    return (memories.filter(id__any=ids[start : start + BATCH]) for start in range(0, len(ids), BATCH))


def _let_follow_sources(facts: QuerySet[Memory]) -> None:
    """Treat a visibility or expiry that a fact shares with its sources as inherited, so that it changes when theirs
    does.
    """
    links = unrevoked_links(Link.Type.DERIVED_FROM).select_related("target")
    loaded = list(facts.prefetch_related(Prefetch("links_out", links)))
    for fact in loaded:
        sources = [link.target for link in fact.links_out.all()]
        shares_audience = fact.visibility == narrowest([Visibility.WORKSPACE, *(each.visibility for each in sources)])
        own_end = None if fact.expires_at in [each.expires_at for each in sources] else fact.expires_at
        fact.details["own"] = {
            "visibility": Visibility.WORKSPACE.value if shares_audience else fact.visibility,
            "expires_at": own_end and own_end.isoformat(),
        }
    Memory.objects.bulk_update(loaded, ["details"])


def _plan_for(run: Run) -> Excision:
    unerased = Memory.objects.exclude(status=Status.ERASED)
    fact_ids = [each for ids in run.consolidations.values_list("fact_ids", flat=True) for each in ids]
    deletions = list(Event.objects.filter(type="memory.deleted", target_id__any=fact_ids))
    if not deletions:
        return Excision()
    kept = set(unerased.filter(id__any=fact_ids).values_list("subject_id", "text"))
    memories = list(unerased.filter(run=run, kind__in=[Kind.EPISODE, Kind.OBSERVATION, Kind.MESSAGE]))
    is_recent = run.last_active_at + store.LIFETIME > timezone.now()
    entries = store.run_entries(run.tenant_id, run.id) if is_recent else []
    copies: list[Memory | Entry] = [*memories, *entries]
    statements = list(_deleted_statements(run, copies, deletions, kept))
    taught = unrevoked_links(Link.Type.DERIVED_FROM).filter(target__any=[memory.id for memory in memories])
    memories += unerased.filter(id__in=taught.values("source_id"), kind=Kind.PROCEDURE)
    copies = [*memories, *entries]
    spans: dict[UUID, list[Span]] = defaultdict(list)
    for statement, deleted_at in statements:
        before = [each for each in copies if _said_at(each) <= deleted_at]
        for copy_id, found in Repeats(before).of(statement).items():
            spans[copy_id] += found
    return Excision(
        memories=[memory for memory in memories if memory.id in spans],
        entries=[entry for entry in entries if entry.id in spans],
        spans=spans,
    )


def _deleted_statements(
    run: Run, copies: Sequence[Memory | Entry], deletions: Sequence[Event], kept: Collection[tuple[UUID | None, str]]
) -> Iterator[tuple[Statement, datetime]]:
    """A stand-in for each deleted fact that these copies repeat, with the time of its deletion."""
    sentences: dict[str, str] = {}
    for copy in copies:
        text = SearchedText(cut_text(copy).whole)
        for _, phrase in text.lines if cut_text(copy).by_lines else text.sentences:
            for kind in FACT_KINDS:
                as_fact = Memory(workspace_id=run.workspace_id, kind=kind.value, text=_LEAD_IN.sub("", phrase.text))
                sentences |= dict.fromkeys(derivation_tombstones(as_fact), as_fact.text)
    for tombstone, deletion in product(Tombstone.objects.filter(digest__in=sentences), deletions):
        sentence = sentences[tombstone.digest]
        # The hash names no person, and only the first erasure of its words. A fact that still stands was not deleted.
        if (
            deletion.details.get("erasure_id") == str(tombstone.erasure_id)
            or (deletion.subject_id, sentence) not in kept
        ):
            fact = Memory(text=sentence, subject_id=deletion.subject_id, occurred_at=run.created_at)
            yield Statement(fact, run_ids={run.id}), deletion.at


def _said_at(copy: Memory | Entry) -> datetime:
    """When the copy's words were said. For a summary that is `occurred_at`, since it may have been rebuilt later."""
    return copy.occurred_at if cut_text(copy).by_lines else copy.recorded_at
