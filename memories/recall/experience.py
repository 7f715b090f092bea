"""What use and consolidation have taught about the best matches: their trust, their conflicts and their sources."""

import time
from collections import Counter
from collections.abc import Sequence
from math import log2
from typing import NamedTuple
from uuid import UUID

import numpy as np

from memories.index.sql import array, fetch
from memories.learning.trust import NEUTRAL, Tally, task_signature, trust
from memories.models import Kind, Link, Memory
from memories.recall.items import Entry
from memories.recall.query import Query
from memories.recall.rank import Hit, Ranking
from memories.recall.scope import Scope

# Experience reorders this many matches for each one that is wanted. It never lifts a poor match into the context.
DEPTH = 3
FEWEST_WEIGHED = 60
TRUST_WEIGHT = 16.0
STALE_WEIGHT = -1.0
# For each doubling of the sources that said it, up to three.
SUPPORT_WEIGHT = 0.2
# Summaries are long, so only the best few get a place, unless the search names its kinds.
MOST_OF_KIND = {Kind.EPISODE.value: 3, Kind.PROCEDURE.value: 2, Kind.OBSERVATION.value: 2}
# And only if they fit the query this well, next to the best match: a procedure for another task misleads.
LEAST_SUMMARY_FIT = 0.55


class Record(NamedTuple):
    is_stale: bool = False
    support: int = 1
    has_outcome: bool = False
    tallies: Sequence[Sequence[object]] | None = None
    sources: Sequence[UUID] = ()
    rivals: Sequence[UUID] = ()


NO_RECORD = Record()


def task_of(query: Query) -> str:
    """Empty while the embedder is down."""
    return task_signature(query.vectors[max(query.vectors)].values) if query.vectors else ""


class Experience:
    """Making it adds `trust`, `stale` and `support` to the ranking. It needs the tenant context."""

    def __init__(self, scope: Scope, ranking: Ranking, wanted: int) -> None:
        self._ranking, self._wanted = ranking, wanted
        places = ranking.order[: max(DEPTH * wanted, FEWEST_WEIGHED)].tolist()
        ids = [ranking.pool.memory_id(place) for place in places]
        self._records = _without_hidden_rivals(scope, _load(ids))
        task, now = task_of(ranking.match.query), time.time()
        self._trust = {
            memory_id: trust((Tally._make(tally) for tally in record.tallies), now, task)
            for memory_id, record in self._records.items()
            if record.tallies
        }
        added = np.zeros((3, ranking.pool.size))
        for place, memory_id in zip(places, ids, strict=True):
            record = self._record(memory_id)
            added[:, place] = (
                TRUST_WEIGHT * (self._trust.get(memory_id, NEUTRAL) - NEUTRAL),
                STALE_WEIGHT * record.is_stale,
                SUPPORT_WEIGHT * min(log2(record.support), 3),
            )
        ranking.add(dict(zip(("trust", "stale", "support"), added, strict=True)))

    def best(self, *, fold: bool, of_given_kinds: bool) -> list[Hit]:
        """What only repeats a source that is itself among the best is folded into that source."""
        if not self._ranking.pool.column("is_derived").any():
            return self._ranking.best(self._wanted, fold=fold)
        hits = self._ranking.best(DEPTH * self._wanted, fold=fold)
        first_hand = [hit for hit in hits if not hit.passage.is_derived][: self._wanted]
        speaking_for = {memory_id: hit for hit in first_hand for memory_id in (hit.memory_id, *hit.duplicates)}
        fitting = self._fitting(hits)
        kept: list[Hit] = []
        taken: Counter[str] = Counter()
        for hit in hits:
            record, kind = self._record(hit.memory_id), hit.passage.kind
            source = next((speaking_for[each] for each in record.sources if each in speaking_for), None)
            if source and fold and not (of_given_kinds or record.has_outcome or record.rivals):
                source.duplicates.append(hit.memory_id)
            elif (
                of_given_kinds
                or kind not in MOST_OF_KIND
                or (taken[kind] < MOST_OF_KIND[kind] and hit.memory_id in fitting)
            ):
                taken[kind] += 1
                kept.append(hit)
        return kept[: self._wanted]

    def _fitting(self, hits: Sequence[Hit]) -> set[UUID]:
        """Those that fit the query well enough for a summary, and the episodes that taught such a procedure."""
        fitting = [hit for hit in hits if hit.fit >= LEAST_SUMMARY_FIT * self._ranking.relevance]
        procedures = (self._record(hit.memory_id) for hit in fitting if hit.passage.kind == Kind.PROCEDURE)
        return {hit.memory_id for hit in fitting}.union(*(record.sources for record in procedures))

    def annotate(self, entries: Sequence[Entry]) -> None:
        for item in (entry.item for entry in entries):
            item.trust = round(self._trust.get(item.id, NEUTRAL), 3)
            item.stale = self._record(item.id).is_stale
            rivals = (rival for each in (item.id, *item.duplicates) for rival in self._record(each).rivals)
            item.conflicts_with = list(dict.fromkeys(rivals))
            item.explain = {"trust": 0.0} | (item.explain or {})

    def _record(self, memory_id: UUID) -> Record:
        return self._records.get(memory_id, NO_RECORD)


def _load(memory_ids: list[UUID]) -> dict[UUID, Record]:
    def linked(own: str, other: str, type: Link.Type) -> str:
        return f"""ARRAY(
            SELECT {other} FROM (SELECT * FROM memories_link WHERE {own} = wanted OFFSET 0) link
            WHERE type = '{type}' AND revoked_at IS NULL AND {other} IS NOT NULL
        )"""

    rows = fetch(
        f"""
        SELECT wanted, stale_at IS NOT NULL, support, coalesce(details ->> 'outcome' <> 'unknown', false),
            (SELECT tallies FROM memories_reputation WHERE memory_id = wanted),
            {linked("source_id", "target_id", Link.Type.DERIVED_FROM)},
            {linked("source_id", "target_id", Link.Type.CONTRADICTS)}
                || {linked("target_id", "source_id", Link.Type.CONTRADICTS)}
        FROM unnest(%(ids)s::uuid[]) wanted, LATERAL (SELECT * FROM memories_memory WHERE id = wanted OFFSET 0) memory
        """,
        {"ids": array(memory_ids)},
        prepare=True,
    )
    return {memory_id: Record(*record) for memory_id, *record in rows}


def _without_hidden_rivals(scope: Scope, records: dict[UUID, Record]) -> dict[UUID, Record]:
    """A conflict shows only while the caller could recall its other side too."""
    rivals = {rival for record in records.values() for rival in record.rivals}
    if not rivals:
        return records
    rules = [rule for name, rule in scope.conditions.items() if name != "filtered"]
    seen = set(Memory.objects.filter(*rules, id__any=rivals).values_list("id", flat=True))
    return {
        memory_id: record._replace(rivals=[rival for rival in record.rivals if rival in seen])
        for memory_id, record in records.items()
    }
