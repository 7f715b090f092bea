"""Learns procedures from episodes: a success makes or reinforces one, and a failure weakens it."""

from django.db.models import Count, Max, Q, QuerySet

from consolidation.distil.episode import Episode
from consolidation.distil.procedure import (
    SAME_TASK,
    Similarity,
    can_be_followed,
    merge_steps,
    parse_procedure,
    procedure_text,
)
from consolidation.models import Consolidation
from consolidation.neighbours import sharing_words
from consolidation.sources import (
    SourcesChanged,
    add_sources,
    current_memories,
    derive,
    inherit_sources,
    rechecked,
    save,
)
from memories.events import record_change
from memories.index import indexing
from memories.index.embedders import EmbedderError
from memories.index.embedding import current_embedder
from memories.learning import credits
from memories.models import Credit, Kind, Link, Memory, Run
from memories.statements.changes import supersede
from memories.visibility import Audience
from tenants.actor import Actor
from tenants.context import tenant_context
from tenants.jobs.kinds import JobError

CANDIDATES = 5
MERGED_EPISODES = 10


def learn_procedure(actor: Actor, run: Run, episode: Memory) -> None:
    succeeded = episode.details["outcome"] == "success"
    told = Episode.parse(episode.text)
    teaches = succeeded and can_be_followed(told) and not episode.full_text
    peers = _procedures_for_audience(actor, episode)
    with tenant_context(actor.tenant_id):
        state = _state(peers)
        latest = peers.order_by("-recorded_at")[:CANDIDATES]
        candidates = list(
            dict.fromkeys(
                [*sharing_words(actor, peers, [episode.text], subject_id=episode.subject_id, each=CANDIDATES), *latest]
            )
        )
    procedure = _closest(told, candidates)
    with tenant_context(actor.tenant_id):
        taught_by = [*_successes(actor, procedure, run), episode] if teaches else []
    revision = _revise(actor, procedure, taught_by) if teaches else None
    prepared = indexing.prepare([revision] if revision else [])
    with rechecked(actor, [episode, *taught_by, *([procedure] if procedure else [])]):
        if _state(peers) != state:
            raise SourcesChanged
        earlier = Credit.objects.filter(run=run, signal=Credit.PRACTICE)
        touched = set(earlier.values_list("memory_id", flat=True))
        credits.withdraw(earlier)
        if revision:
            save(actor, [(revision, prepared[0], taught_by)])
        if revision and procedure:
            inherit_sources(procedure, revision)
            credits.transfer(procedure, revision)
            supersede(actor, procedure, revision, effective_at=procedure.valid_from)
        if procedure := revision or procedure:
            add_sources([(procedure, episode)] if teaches else [])
            verdict, amount = ("success", 1.0) if succeeded else ("failure", -1.0)
            practice = {"signal": Credit.PRACTICE, "verdict": verdict, "amount": amount}
            credits.grant([Credit(memory=procedure, run=run, agent_id=episode.agent_id, **practice)])
            touched.add(procedure.id)
        for each in current_memories(actor).filter(id__in=touched):
            _recount(actor, each)
        Consolidation.objects.filter(run=run).update(practised_episode_id=episode.id)


def _procedures_for_audience(actor: Actor, episode: Memory) -> QuerySet[Memory]:
    """Procedures with the episode's audience.

    A wider one would leak the episode, and a narrower one would hide what it teaches.
    """
    audience = Audience.of(episode)
    peers = current_memories(actor).filter(
        Q(subject_id=episode.subject_id, application_id=episode.application_id),
        kind=Kind.PROCEDURE,
        visibility=episode.visibility,
    )
    return peers.filter(agent_id=audience.keeper_id) if audience.keeper_id else peers


def _state(procedures: QuerySet[Memory]) -> object:
    return procedures.aggregate(Count("id"), Max("recorded_at"))


def _similarity(episodes: list[Episode]) -> Similarity:
    try:
        embedder = current_embedder()
        return Similarity(embedder.embed_passages, episodes, unrelated=embedder.unrelated_similarity)
    except EmbedderError as error:
        raise JobError(f"Procedures cannot be compared now. {error}") from None


def _closest(told: Episode, candidates: list[Memory]) -> Memory | None:
    if not candidates:
        return None
    parsed = {candidate: parse_procedure(candidate.text) for candidate in candidates}
    similarity = _similarity([told, *parsed.values()])
    scores = {candidate: similarity.of_episodes(told, procedure) for candidate, procedure in parsed.items()}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] >= SAME_TASK else None


def _successes(actor: Actor, procedure: Memory | None, run: Run) -> list[Memory]:
    """The current episodes of the other runs that taught it: the first, which gave its wording, and the latest."""
    if procedure is None:
        return []
    runs = procedure.links_out.filter(type=Link.Type.DERIVED_FROM).values("target__run_id")
    episodes = (
        current_memories(actor).filter(kind=Kind.EPISODE, run__in=runs, details__outcome="success").exclude(run=run)
    )
    oldest_first = episodes.order_by("run__created_at")
    found = dict.fromkeys([*oldest_first[:1], *reversed(list(oldest_first.reverse()[: MERGED_EPISODES - 2]))])
    return [episode for episode in found if Audience.of(episode) == Audience.of(procedure)]


def _revise(actor: Actor, procedure: Memory | None, taught_by: list[Memory]) -> Memory | None:
    """A new version, unless the steps stay as they are."""
    episodes = [Episode.parse(episode.text) for episode in taught_by]
    steps = merge_steps(episodes, _similarity(episodes)) if len(episodes) > 1 else episodes[0].steps
    text = procedure_text(episodes[0].task, steps)
    if procedure and procedure.text == text:
        return None
    return derive(
        actor, taught_by, kind=Kind.PROCEDURE, text=text, model=taught_by[-1].model, method=taught_by[-1].method
    )


def _recount(actor: Actor, procedure: Memory) -> None:
    counts = dict(procedure.credits.filter(signal=Credit.PRACTICE).values_list("verdict").annotate(Count("id")))
    procedure.metadata |= {"successes": counts.get("success", 0), "failures": counts.get("failure", 0)}
    procedure.support = max(counts.get("success", 0), 1)
    procedure.save(update_fields=["metadata", "support"])
    record_change(actor, "updated", [procedure.id], fields=["metadata", "support"])
