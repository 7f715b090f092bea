"""What use and consolidation have taught about the best matches: their trust, their conflicts and their sources."""

import time
from collections.abc import Sequence
from math import log2
from typing import NamedTuple
from uuid import UUID

import numpy as np

from memories.index.sql import array, fetch
from memories.learning.trust import NEUTRAL, Tally, task_signature, trust
from memories.models import Kind
from memories.queries import recall as queries
from memories.recall.items import ContextEntry
from memories.recall.query import Query
from memories.recall.rank import Hit, Ranking
from memories.recall.scope import SearchScope
from memories.speakers import is_assistant

# Experience reorders this many matches for each one that is wanted. It never lifts a poor match into the context.
DEPTH = 3
FEWEST_WEIGHED = 60
TRUST_WEIGHT = 16.0
STALE_WEIGHT = -1.0
# For each doubling of the sources that said it, up to three.
SUPPORT_WEIGHT = 0.2


class TrackRecord(NamedTuple):
    is_stale: bool = False
    support: int = 1
    has_outcome: bool = False
    tallies: Sequence[Sequence[object]] | None = None
    sources: Sequence[UUID] = ()
    rivals: Sequence[UUID] = ()
    # Of a message: the facts that were taken from it, whatever has become of them.
    facts: Sequence[UUID] = ()
    # A message that came as part of a conversation, and not as a memory with labels of its own.
    is_turn: bool = False
    has_later: bool = False
    is_updated: bool = False
    is_cut: bool = False
    steps: int = 0
    # The statements that it seems to replace.
    replaced: Sequence[UUID] = ()
    # A correction replaced one of its values, and left others unsaid.
    is_partly_corrected: bool = False


NO_RECORD = TrackRecord()


def task_of(query: Query) -> str:
    """Empty while the embedder is down."""
    return task_signature(query.vectors[max(query.vectors)].values) if query.vectors else ""


class Experience:
    """Making it adds `trust`, `stale` and `support` to the ranking. It needs the tenant context."""

    def __init__(self, scope: SearchScope, ranking: Ranking, wanted: int) -> None:
        self._ranking = ranking
        places = ranking.order[: max(DEPTH * wanted, FEWEST_WEIGHED)].tolist()
        ids = [ranking.pool.memory_id(place) for place in places]
        before = {each for place in places if (each := self._replied_to(place)) is not None} - set(places)
        self._records = _without_hidden_rivals(scope, _load([*ids, *map(ranking.pool.memory_id, before)]))
        # A fact is delivered in its turn's place, and a turn may be folded into its fact, so each needs the other's.
        known = [(place, each) for place, each in zip(places, ids, strict=True) if self._records[each] is not NO_RECORD]
        facts = (memory_id for place, memory_id in known if ranking.pool.is_distilled[place])
        linked = {each for fact_id in facts for each in self.record(fact_id).sources}
        linked.update(each for _, memory_id in known for each in self.record(memory_id).facts)
        if linked := linked - self._records.keys():
            self._records |= _without_hidden_rivals(scope, _load(list(linked)))
        task, now = task_of(ranking.match.query), time.time()
        self._trust = {
            memory_id: trust((Tally._make(tally) for tally in record.tallies), now, task)
            for memory_id, record in self._records.items()
            if record.tallies
        }
        added = np.zeros((3, ranking.pool.size))
        for place, memory_id in known:
            record = self.record(memory_id)
            added[:, place] = (
                TRUST_WEIGHT * (self._trust.get(memory_id, NEUTRAL) - NEUTRAL),
                STALE_WEIGHT * record.is_stale,
                SUPPORT_WEIGHT * min(log2(record.support), 3),
            )
        ranking.add(dict(zip(("trust", "stale", "support"), added, strict=True)))

    def facts_in(self, turn: Hit) -> list[UUID]:
        copies = (turn.memory_id, *turn.duplicates) if turn.passage.kind == Kind.MESSAGE else ()
        return [fact_id for each in copies for fact_id in self.record(each).facts]

    def facts_before(self, turn: Hit) -> Sequence[UUID]:
        """Of an assistant's turn: the facts in the turn that it replies to."""
        before = self._replied_to(turn.place) if turn.place is not None else None
        return () if before is None else self.record(self._ranking.pool.memory_id(before)).facts

    def is_ranked(self, memory_id: UUID) -> bool:
        return memory_id.bytes in self._ranking.pool.places

    def may_have_later(self, memory_id: UUID) -> bool:
        return memory_id not in self._records or self._records[memory_id].has_later

    def hit_of(self, memory_id: UUID) -> Hit:
        return self._ranking.hit_of(memory_id) or Hit.unranked(memory_id)

    def _replied_to(self, place: int) -> int | None:
        pool = self._ranking.pool
        return pool.neighbour(place, -1) if is_assistant(pool.column("speaker")[place]) else None

    def annotate(self, entries: Sequence[ContextEntry]) -> None:
        for entry in entries:
            item = entry.item
            item.trust = round(self._trust.get(item.id, NEUTRAL), 3)
            item.stale = self.record(item.id).is_stale
            item.state = "superseded" if item.superseded_from else "stale" if item.stale else item.state
            rivals = (rival for each in (item.id, *item.duplicates) for rival in self.record(each).rivals)
            item.conflicts_with = list(dict.fromkeys(rivals))
            entry.is_latest = any(rival in self.record(item.id).replaced for rival in item.conflicts_with)
            item.explain = {"trust": 0.0} | (item.explain or {})

    def record(self, memory_id: UUID) -> TrackRecord:
        return self._records.get(memory_id, NO_RECORD)


def _load(memory_ids: list[UUID]) -> dict[UUID, TrackRecord]:
    rows = fetch(queries.TRACK_RECORDS, {"ids": array(memory_ids)}, prepare=True)
    return dict.fromkeys(memory_ids, NO_RECORD) | {row[0]: TrackRecord._make(row[1:]) for row in rows}


def _without_hidden_rivals(scope: SearchScope, records: dict[UUID, TrackRecord]) -> dict[UUID, TrackRecord]:
    """A conflict shows only while the caller could recall its other side too."""
    rivals = {rival for record in records.values() for rival in record.rivals}
    if not rivals:
        return records
    seen = {rival for (rival,) in scope.fetch(queries.UNFILTERED_AMONG, ids=array(rivals))}
    return {
        memory_id: record._replace(rivals=[rival for rival in record.rivals if rival in seen])
        for memory_id, record in records.items()
    }
