"""Keeps a run's one episode, and its observations."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from django.db.models import QuerySet

from consolidation.distil.episode import Episode
from consolidation.distil.observations import observe
from consolidation.models import Consolidation
from consolidation.sources import (
    RunItem,
    SourcesChanged,
    add_sources,
    as_sources,
    by_audience,
    current_memories,
    derive,
    inherit_sources,
    rechecked,
    save,
)
from memories.index import indexing
from memories.models import FACT_KINDS, Kind, Memory, Run, Status
from memories.statements.changes import supersede
from memories.writing.derived import erased_before
from tenants.actor import Actor
from tenants.context import tenant_context

_SIGNAL_WORDS = {
    "buildSuccess": ("build failed", "build succeeded"),
    "testsPassed": ("tests failed", "tests passed"),
    "deploySuccess": ("deploy failed", "deploy succeeded"),
    "userVerdict": ("rejected by the user", "accepted by the user"),
}


@dataclass(frozen=True)
class EpisodeDraft:
    """An episode made from the new part of a run, or from the whole run if `is_whole`."""

    episode: Episode
    new_sources: Sequence[RunItem]
    model: str = ""
    is_whole: bool = False


def current_episode(run: Run) -> QuerySet[Memory]:
    return Memory.objects.filter(run=run, kind=Kind.EPISODE, superseded_from=None).exclude(status=Status.ERASED)


def verdict(signals: dict[str, bool]) -> str:
    return "unknown" if not signals else "success" if all(signals.values()) else "failure"


def keep_episode(
    actor: Actor,
    run: Run,
    *,
    previous: Memory | None,
    untold: Sequence[RunItem],
    draft: EpisodeDraft | None,
    signals: dict[str, bool],
) -> Memory | None:
    """Create or revise the run's episode.

    `untold` are the sources that it does not cover yet. `draft` summarises those of them that its audience may see.
    """
    episode = Episode.parse(previous.text) if previous else None
    told_from = draft.new_sources if draft else []
    if draft:
        episode = episode.continued_by(draft.episode) if episode and not draft.is_whole else draft.episode
    revision = None
    sources = [*([previous] if previous else []), *told_from]
    if episode:
        how = ", ".join(words[signals[signal]] for signal, words in _SIGNAL_WORDS.items() if signal in signals)
        text = replace(episode, outcome=f"{verdict(signals)} ({how})" if signals else "not reported").text
        model = (draft and draft.model) or (previous.model if previous else "")
        if not previous or text != previous.text:
            revision = derive(
                actor,
                sources,
                run_id=run.id,
                kind=Kind.EPISODE,
                text=text,
                metadata={"outcome": verdict(signals)},
                details={"outcome": verdict(signals)},
                method="model" if model else "rules",
                model=model,
            )
    prepared = indexing.prepare([revision] if revision else [])
    with rechecked(actor, sources):
        progress = Consolidation.objects.get(run=run)
        if current_episode(run).first() != previous or {each.id for each in untold}.intersection(progress.told_ids):
            raise SourcesChanged
        if revision:
            save(actor, [(revision, prepared[0], told_from)])
        elif previous:
            add_sources([(previous, each) for each in told_from])
        if revision and previous:
            inherit_sources(previous, revision)
            supersede(actor, previous, revision, effective_at=previous.valid_from)
        progress.told_ids += [each.id for each in untold]
        progress.save(update_fields=["told_ids"])
    return revision or previous


def keep_observations(actor: Actor, run: Run, said: Sequence[RunItem]) -> None:
    """Rebuild the run's observations. Pages whose entries have expired cannot be rebuilt, so they stay as they are."""
    pages = current_memories(actor).filter(run=run, kind=Kind.OBSERVATION)
    with tenant_context(actor.tenant_id):
        before = list(pages.all())
        facts = list(current_memories(actor).filter(run=run, kind__in=FACT_KINDS).values_list("text", flat=True))
    at_hand = {str(each.id): each for each in said}
    lasting = [page for page in before if not set(page.details["sources"]) <= at_hand.keys()]
    settled = max((page.recorded_at for page in lasting), default=None)
    outdated = {page.text: page for page in before if not settled or page.recorded_at > settled}
    new: list[tuple[Memory, list[RunItem]]] = []
    for group in by_audience([each for each in said if not settled or each.recorded_at > settled]):
        for page in observe(as_sources(group), facts):
            if outdated.pop(page.text, None) is None:
                cited = {"sources": [line.source_id for line in page.lines]}
                sources = [at_hand[source_id] for source_id in cited["sources"]]
                fields = {"kind": Kind.OBSERVATION, "text": page.text, "metadata": cited, "details": cited}
                new.append((derive(actor, sources, run_id=run.id, **fields), sources))
    with tenant_context(actor.tenant_id):
        new = [
            each for each, erased in zip(new, erased_before([memory for memory, _ in new]), strict=True) if not erased
        ]
    prepared = indexing.prepare([memory for memory, _ in new])
    with rechecked(actor, [source for _, sources in new for source in sources]):
        if set(pages.all()) != set(before):
            raise SourcesChanged
        save(actor, [(memory, ready, sources) for (memory, sources), ready in zip(new, prepared, strict=True)])
        for old in outdated.values():
            supersede(actor, old, None)
        Consolidation.objects.filter(run=run).update(is_observed=True)
