"""Consolidates one run, step by step.

Each step reads, works outside any transaction, then rechecks under the tenant's lock and stores its result with a
note of its progress. So a step that is interrupted, or done twice at once, takes effect exactly once.
"""

from collections.abc import Sequence
from functools import cache
from uuid import UUID

from consolidation.distil.chat import Distillate, distil
from consolidation.distil.endpoint import configured_endpoint
from consolidation.distil.episode import summarise_run
from consolidation.distil.reading import Reader
from consolidation.episodes import EpisodeDraft, current_episode, keep_episode, keep_observations, verdict
from consolidation.facts import keep_facts
from consolidation.graph.filling import fill_graph
from consolidation.models import Consolidation
from consolidation.procedures import learn_procedure
from consolidation.relations import compare_with_neighbours
from consolidation.sources import RunItem, as_sources, by_audience, current_memories, read_run
from consolidation.turns import keep_turns
from memories.learning.outcomes import run_signals
from memories.models import Memory, Run, Status
from memories.profiles import ProfileOwner, refresh_profile
from memories.visibility import Audience
from tenants import audit
from tenants.actor import Actor
from tenants.context import tenant_context

CONTEXT_TURNS = 2


def consolidate_run(actor: Actor, run: Run) -> None:
    """Keep a run's turns, facts, episode and procedure, and refresh its profiles.

    On `SourcesChanged`, call it again.
    """
    if actor.policy.keep_turns:
        keep_turns(actor, run)
    with tenant_context(actor.tenant_id):
        progress = Consolidation.objects.get(run=run)
        said, previous, signals = read_run(actor, run), current_episode(run).first(), run_signals(run.id)
    said_by_id = {each.id: each for each in said}
    fallbacks: list[str] = []
    reader = Reader()

    @cache
    def distilled(*ids: UUID) -> Distillate | None:
        # In a first consolidation, facts and episode come from one reading.
        sources = as_sources(said_by_id[source_id] for source_id in ids)
        distillate = distil(sources, reader, configured_endpoint()) if sources else None
        fallbacks.extend(distillate.fallbacks if distillate else ())
        return distillate

    read, told = set(progress.read_ids), set(progress.told_ids)
    unread, untold = ([each for each in said if each.id not in done] for done in (read, told))
    readings = [distilled(*(each.id for each in group)) for group in by_audience(_with_context(unread, said))]
    keep_facts(actor, run, said, unread, [fact for each in readings if each for fact in each.facts], reader)
    with tenant_context(actor.tenant_id):
        facts = current_memories(actor).filter(id__any=Consolidation.objects.get(run=run).fact_ids)
        uncompared = list(facts.exclude(details__has_key="compared").order_by("occurred_at", "recorded_at"))
    fallbacks += compare_with_neighbours(actor, uncompared, reader)

    episode = None
    # An episode that is quarantined or withheld stays as it is until that is decided.
    if previous is None or previous.status == Status.ACTIVE:
        if untold or not progress.is_observed:
            keep_observations(actor, run, said)
        told_from = _for_episode(previous, untold)
        if previous and told_from and told <= said_by_id.keys() and not configured_endpoint():
            # Summarise the whole run again, since a later turn may refuse or undo an earlier step.
            whole = summarise_run(as_sources(_for_episode(previous, said)), reader)
            draft = EpisodeDraft(whole, told_from, is_whole=True)
        elif distillate := distilled(*(each.id for each in told_from)):
            draft = EpisodeDraft(distillate.episode, told_from, distillate.model)
        else:
            draft = None
        episode = keep_episode(actor, run, previous=previous, untold=untold, draft=draft, signals=signals)
    if episode and verdict(signals) != "unknown" and episode.id != progress.practised_episode_id:
        learn_procedure(actor, run, episode)
    for owner in set(map(ProfileOwner.of, said)):
        refresh_profile(actor, owner)

    with tenant_context(actor.tenant_id, lock=True):
        causes = list(dict.fromkeys(fallbacks)) if unread else progress.fallbacks
        Consolidation.objects.filter(run=run).update(done_through=run.last_active_at, fallbacks=causes)
        fill_graph.enqueue()
        audit.record(actor, "run.consolidated", run.id, sources=len(unread))


def _for_episode(previous: Memory | None, untold: Sequence[RunItem]) -> list[RunItem]:
    """The sources that the episode's audience may see.

    A private remark is left out, rather than making the episode private.
    """
    if previous is None:
        return next(by_audience(untold), [])
    return [each for each in untold if Audience.of(previous).sees(Audience.of(each))]


def _with_context(unread: Sequence[RunItem], said: Sequence[RunItem]) -> list[RunItem]:
    """The unread sources, after the turns that the first of them may answer or point back to."""
    first = said.index(unread[0]) if unread else 0
    return [*said[max(first - CONTEXT_TURNS, 0) : first], *unread]
