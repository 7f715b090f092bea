"""Gathers the pool: all of a small scope, or the index's candidates from a large one with the turns around them."""

import math
from datetime import date
from typing import Any

from memories.index.embedding import sketch_bits
from memories.index.sql import HalfVector, array, pin_plans
from memories.models.index import LOTS, SAMPLED_LOTS
from memories.recall.pool import Census, Pool
from memories.recall.query import Query
from memories.recall.scope import SMALL_SCOPE, Scope, passage_with
from memories.recall.signals import HOP_LEADERS, HOP_MOST_HOLDERS

# From each list. A larger scope has more near misses, and gets more.
FEWEST_CANDIDATES = 40
WITH_NEIGHBOURS = 20
TYPICAL_PASSAGES = 64
# Around the days that a query names, since people tell of things afterwards.
DAYS_BEFORE, DAYS_AFTER = 3, 14
# Every passage that holds a term this rare is a candidate, so its frequency counts visible memories alone.
RARE = 16
# Terms are looked up rarest first, until this many postings have been read.
POSTINGS = 12_000
_LAST_DAY = date.max.toordinal()

# In the order of `pool.Row`.
_COLUMNS = """
    passage.id, uuid_send(passage.memory_id), passage.start, passage."end", passage.terms, passage.entities,
    passage.periods, passage.traits, passage.memory_length, passage.day, coalesce(passage.conversation, 0), passage.turn,
    passage.likeness, coalesce(passage.model, -1), halfvec_send(passage.vector),
    memories_memory.kind, memories_memory.speaker, memories_memory.key, memories_memory.method <> 'verbatim'
"""
_SHARED_PASSAGES = """
    unnest(%(shared)s::uuid[]) shared,
    LATERAL (SELECT * FROM memories_passage WHERE memory_id = shared OFFSET 0) passage
"""


class Gathering:
    """Works in two steps, each in the tenant context. Making it needs no vector, so the query can be embedded meanwhile."""

    def __init__(self, scope: Scope, query: Query, *, is_small: bool, wanted: int) -> None:
        self._scope, self._query, self._count = scope, query, wanted
        self._everything = _whole_scope(scope) if is_small else None
        if not is_small:
            self._size, self._frequencies = _count(scope, query)
            self._count = max(wanted, FEWEST_CANDIDATES + math.isqrt(_roughly(self._size)) // 4)
            self._by_words = self._best_by_words(budget=POSTINGS)

    def pool(self) -> Pool | None:
        pin_plans()
        rows, census = self._candidates() if self._everything is None else (self._everything, None)
        return Pool(rows, census) if rows else None

    def _best_by_words(self, budget: float) -> list[int]:
        return best_by_words(self._scope, self._query, self._count, self._size, self._frequencies, budget=budget)

    def _candidates(self) -> tuple[list[tuple[Any, ...]], Census | None]:
        scope, query, count = self._scope, self._query, self._count
        lists = [
            _nearest_sketches(scope, query, model, count, self._size, days)
            for model in query.vectors
            for days in _spans(query)
        ]
        if sum(map(len, lists)) >= count:
            lists.append(self._by_words)
        # Too few of the nearest passed the filters, so the filters go first.
        elif (few := _few_recallable(scope)) is not None:
            return _rows(scope, typical=few), None
        else:
            lists += [nearest_vectors(scope, query, model, count) for model in query.vectors]
            lists.append(self._best_by_words(budget=math.inf))
        rare = [term for term, holders in self._frequencies.items() if 0 < holders <= RARE]
        rows = _rows(
            scope,
            chosen=[passage for found in lists for passage in found],
            with_neighbours=[passage for found in lists for passage in found[:WITH_NEIGHBOURS]],
            leaders=[passage for found in lists for passage in found[:HOP_LEADERS]],
            terms=rare + query.key_hashes.tolist(),
            sample=TYPICAL_PASSAGES,
        )
        common = {term: _roughly(holders) for term, holders in self._frequencies.items() if holders > RARE}
        return rows, Census(_roughly(self._size), common)


def _whole_scope(scope: Scope) -> list[tuple[Any, ...]]:
    return scope.fetch(
        f"""
        SELECT {_COLUMNS}, true FROM (
            SELECT * FROM memories_passage WHERE {scope.near} UNION ALL SELECT passage.* FROM {_SHARED_PASSAGES}
        ) passage {scope.recallable("passage.memory_id")}
        """
    )


def _roughly(count: int) -> int:
    """These counts take in memories that the caller cannot see, so they are too coarse to show any one of them."""
    return round(2 ** (round(2 * math.log2(count)) / 2))


def _count(scope: Scope, query: Query) -> tuple[int, dict[int, int]]:
    """About how many passages the scope has, and how many hold each query term."""
    ((sampled, holders),) = scope.fetch(
        f"""
        SELECT (SELECT count(*) FROM memories_passage WHERE {scope.near} AND lot < {SAMPLED_LOTS}), ARRAY(
            SELECT (SELECT count(*) FROM (SELECT FROM memories_term WHERE {scope.near} AND hash = wanted LIMIT {POSTINGS}) few)
            FROM unnest(%(terms)s::int[]) wanted
        )
        """,
        terms=array(query.hashes),
    )
    return max(sampled * LOTS // SAMPLED_LOTS, SMALL_SCOPE), dict(zip(query.hashes.tolist(), holders, strict=True))


def _spans(query: Query) -> list[tuple[int, int]]:
    """All days, in spans that are searched apart, so that those which the query names get candidates of their own."""
    if not query.periods:
        return [(0, _LAST_DAY)]
    first = min(period.start for period in query.periods).toordinal() - DAYS_BEFORE
    last = max(period.end for period in query.periods).toordinal() + DAYS_AFTER
    return [(first, last), (0, first - 1), (last + 1, _LAST_DAY)]


def _nearest_sketches(
    scope: Scope, query: Query, model: int, count: int, size: int, days: tuple[int, int]
) -> list[int]:
    """Scans one bit for each dimension, straight from the index, and orders the closest by their full vectors."""
    vector = query.vectors[model].values
    depth = 2 * count + math.isqrt(_roughly(size) // len(_spans(query)))
    rows = scope.fetch(
        f"""
        SELECT ordered.id FROM (
            SELECT passage.id, passage.memory_id FROM (
                SELECT id FROM memories_passage
                WHERE {scope.near} AND model = {model} AND day BETWEEN %(first)s::int AND %(last)s::int
                ORDER BY sketch <~> %(sketch)s::varbit LIMIT {depth}
            ) close {passage_with("close.id")}
            ORDER BY passage.vector <#> %(vector)b::halfvec OFFSET 0
        ) ordered {scope.recallable("ordered.memory_id")} LIMIT {count}
        """,
        sketch=sketch_bits(vector),
        vector=HalfVector(vector),
        first=days[0],
        last=days[1],
    )
    return [passage for (passage,) in rows]


def _recallable_passages(scope: Scope) -> str:
    return f"""
        (SELECT id FROM memories_memory WHERE workspace_id = ANY(%(workspaces)s::uuid[]) AND {scope.rule} OFFSET 0) memory,
        LATERAL (SELECT * FROM memories_passage WHERE memory_id = memory.id OFFSET 0) passage
    """


def _few_recallable(scope: Scope) -> list[int] | None:
    """Every passage that the filters keep, unless they are too many to score."""
    rows = scope.fetch(f"SELECT passage.id FROM {_recallable_passages(scope)} LIMIT {SMALL_SCOPE + 1}")
    return [passage for (passage,) in rows] if len(rows) <= SMALL_SCOPE else None


def nearest_vectors(scope: Scope, query: Query, model: int, count: int) -> list[int]:
    """An exact scan of all that the filters keep."""
    rows = scope.fetch(
        f"""
        SELECT passage.id FROM {_recallable_passages(scope)} WHERE passage.model = {model}
        ORDER BY passage.vector <#> %(vector)b::halfvec LIMIT {count}
        """,
        vector=HalfVector(query.vectors[model].values),
    )
    return [passage for (passage,) in rows]


def best_by_words(
    scope: Scope, query: Query, count: int, size: int, frequencies: dict[int, int], *, budget: float
) -> list[int]:
    weights: dict[int, float] = {}
    for term, holders in sorted(frequencies.items(), key=lambda entry: entry[1]):
        budget -= holders
        if holders and (budget >= 0 or not weights):
            weights[term] = math.log1p(size / holders)
    rows = scope.fetch(
        f"""
        SELECT ordered.passage_id FROM (
            SELECT passage_id FROM unnest(%(terms)s::int[], %(weights)s::real[]) wanted (hash, weight),
                LATERAL (SELECT passage_id, weight FROM memories_term WHERE {scope.near} AND hash = wanted.hash OFFSET 0) term
            GROUP BY passage_id ORDER BY sum(wanted.weight * term.weight) DESC, passage_id DESC OFFSET 0
        ) ordered {passage_with("ordered.passage_id")} {scope.recallable("passage.memory_id")} LIMIT {count}
        """,
        terms=array(weights),
        weights=array(weights.values()),
    )
    return [passage for (passage,) in rows]


def _rows(scope: Scope, *, sample: int = 0, **ids: list[int]) -> list[tuple[Any, ...]]:
    """The `chosen` and `typical` passages, and those that the others lead to.

    These are the turns around `with_neighbours`, memories that share a name with the `leaders`, the holders of `terms`,
    and a `sample` of the scope.
    """
    return scope.fetch(
        f"""
        SELECT {_COLUMNS}, found.is_typical FROM (
            SELECT id, bool_or(is_typical) AS is_typical FROM (
                SELECT unnest(%(typical)s::bigint[]), true
                UNION ALL (
                    SELECT id, true FROM memories_passage WHERE {scope.near} AND lot < {SAMPLED_LOTS}
                    ORDER BY lot LIMIT {sample}
                )
                UNION ALL SELECT unnest(%(chosen)s::bigint[]), false
                UNION ALL SELECT passage.id, {not sample} FROM {_SHARED_PASSAGES}
                UNION ALL SELECT term.passage_id, false FROM unnest(%(terms)s::int[]) wanted, LATERAL (
                    SELECT passage_id FROM memories_term WHERE {scope.near} AND hash = wanted
                    ORDER BY passage_id + 0 DESC LIMIT {SMALL_SCOPE}
                ) term
                UNION ALL SELECT turn.id, false FROM unnest(%(with_neighbours)s::bigint[]) seed {passage_with("seed")}, LATERAL (
                    SELECT id FROM memories_passage
                    WHERE conversation = passage.conversation AND turn BETWEEN passage.turn - 2 AND passage.turn + 2
                    LIMIT 20
                ) turn
                UNION ALL SELECT linked.id, false FROM unnest(%(leaders)s::bigint[]) seed {passage_with("seed")},
                    LATERAL (SELECT key FROM memories_mention WHERE memory_id = passage.memory_id LIMIT 6) name,
                    LATERAL (
                        SELECT memory_id FROM memories_mention WHERE {scope.near} AND key = name.key
                        LIMIT {HOP_MOST_HOLDERS + 1}
                    ) mention,
                    LATERAL (SELECT id FROM memories_passage WHERE memory_id = mention.memory_id LIMIT 1) linked
            ) every (id, is_typical) GROUP BY id
        ) found {passage_with("found.id")} {scope.recallable("passage.memory_id")}
        """,
        **{name: array(ids.get(name, [])) for name in ("typical", "chosen", "with_neighbours", "leaders", "terms")},
    )
