"""Consolidates one run, step by step.

Each step reads, works outside any transaction, then rechecks under the tenant's lock and stores its result with a
note of its progress. So a step that is interrupted, or done twice at once, takes effect exactly once.
"""

from collections.abc import Sequence
from functools import cache
from uuid import UUID

from django.conf import settings

from consolidation.distil.chat import ChatEndpoint, Distillate, distil
from consolidation.episodes import current_episode, keep_episode, keep_observations, verdict
from consolidation.facts import keep_facts
from consolidation.models import Consolidation
from consolidation.procedures import practise
from consolidation.sources import Said, as_sources, by_audience, read_run
from consolidation.turns import keep_turns
from memories.learning.outcomes import run_signals
from memories.models import Memory, Run, Status
from memories.profiles import Topic, refresh_profile
from memories.visibility import Audience
from tenants import audit
from tenants.actor import Actor
from tenants.context import tenant_context


def consolidate_run(actor: Actor, run: Run) -> None:
    """Raises `SourcesChanged` where it must start again."""
    if actor.policy.keep_turns:
        keep_turns(actor, run)
    with tenant_context(actor.tenant_id):
        progress = Consolidation.objects.get(run=run)
        said, previous, signals = read_run(actor, run), current_episode(run).first(), run_signals(run.id)
    said_by_id = {each.id: each for each in said}
    fallbacks: list[str] = []

    @cache
    def distilled(*ids: UUID) -> Distillate | None:
        # In a first consolidation, facts and episode come from one reading.
        sources = as_sources(said_by_id[source_id] for source_id in ids)
        distillate = distil(sources, _chat_endpoint()) if sources else None
        fallbacks.extend(distillate.fallbacks if distillate else ())
        return distillate

    read, told = set(progress.read_ids), set(progress.told_ids)
    unread, untold = ([each for each in said if each.id not in done] for done in (read, told))
    readings = [distilled(*(each.id for each in group)) for group in by_audience(unread)]
    keep_facts(actor, run, unread, as_sources(unread), [fact for each in readings if each for fact in each.facts])

    episode = None
    # An episode that is quarantined or withheld stays as it is until that is decided.
    if previous is None or previous.status == Status.ACTIVE:
        if untold or not progress.is_observed:
            keep_observations(actor, run, said)
        told_from = _for_episode(previous, untold)
        distillate = distilled(*(each.id for each in told_from))
        episode = keep_episode(
            actor, run, previous=previous, untold=untold, told_from=told_from, distillate=distillate, signals=signals
        )
    if episode and verdict(signals) != "unknown" and episode.id != progress.practised_episode_id:
        practise(actor, run, episode)
    for topic in set(map(Topic.of, said)):
        refresh_profile(actor, topic)

    with tenant_context(actor.tenant_id, lock=True):
        causes = list(dict.fromkeys(fallbacks)) if unread else progress.fallbacks
        Consolidation.objects.filter(run=run).update(done_through=run.last_active_at, fallbacks=causes)
        audit.record(actor, "run.consolidated", run.id, sources=len(unread))


def _for_episode(previous: Memory | None, untold: Sequence[Said]) -> list[Said]:
    """One private remark does not hide the whole episode; it is left out, and its facts are kept apart."""
    if previous is None:
        return next(by_audience(untold), [])
    return [each for each in untold if Audience.of(previous).sees(Audience.of(each))]


def _chat_endpoint() -> ChatEndpoint | None:
    if not settings.CHAT_URL:
        return None
    return ChatEndpoint(settings.CHAT_URL, settings.CHAT_MODEL, settings.CHAT_API_KEY, settings.CHAT_TIMEOUT_SECONDS)
