"""The passages that one recall compares, as arrays. All of them are visible to the caller."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import itemgetter
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from memories.index.embedders import Vectors
from memories.index.topics import by_topic, topic_map
from memories.models import FACT_KINDS
from memories.speakers import is_assistant

Numbers = NDArray[Any]

# A row's other fields as Python objects, and their share of the arrays.
_BYTES_OF_A_ROW = 1_200
# A small scope's own statistics mean little, so they are blended with those of this many ordinary passages.
PRIOR_PASSAGES = 10
REMARK_TERMS = 8
# Converting half-precision floats through a table is several times quicker than numpy's own cast.
_FROM_HALF = np.arange(2**16, dtype=np.uint16).view(">f2").astype(np.float32)


def from_halfvecs(stored: Sequence[bytes]) -> Vectors:
    """Decodes them all at once. pgvector's `HalfVector` decodes one at a time, which would slow every recall."""
    halves = np.frombuffer(b"".join(stored), np.uint16)
    # Each begins with four bytes that give its length.
    return _FROM_HALF.take(halves, mode="wrap").reshape(len(stored), -1)[:, 2:]


class PoolRow(NamedTuple):
    """A passage, with what ranking needs of its memory."""

    id: int
    memory_id: bytes
    start: int
    end: int
    terms: bytes
    entities: bytes
    periods: bytes
    traits: int
    memory_length: int
    day: int
    conversation: int
    turn: int
    likeness: int
    model: int
    vector: bytes | None
    kind: str
    speaker: str
    key: str
    is_derived: bool
    is_personal: bool


@dataclass(frozen=True)
class Census:
    """What the index counted in a scope that is too large to be the pool."""

    size: int
    # Passages that were drawn without regard to the query, and so stand for the whole scope.
    sample: "Pool | None" = None
    # By hash, for the query's common terms. Rarer ones have all their passages in the pool, and are counted there.
    frequencies: dict[int, int] = field(default_factory=dict)


class Pool:
    """Arrays have one entry for each memory, unless their name says passage. Recalls share a pool: change none of them."""

    def __init__(self, rows: Sequence[tuple[Any, ...]], census: Census | None = None) -> None:
        """`rows` are laid out as `PoolRow`. There is at least one."""
        self.census = census
        self.rows = sorted(rows, key=itemgetter(0))
        self._index(dict(zip(PoolRow._fields, zip(*self.rows, strict=True), strict=True)))

    def _index(self, passages: dict[str, tuple[Any, ...]]) -> None:
        self.passages = passages
        # A memory's passages are saved together, so they are neighbours in the order of ids.
        ids = np.frombuffer(b"".join(self.passages["memory_id"]), np.int64).reshape(-1, 2)
        is_first = np.concatenate([[True], (ids[1:] != ids[:-1]).any(axis=1)])
        self.first_passage = np.flatnonzero(is_first)
        self.passage_owner = np.cumsum(is_first) - 1
        self.size = len(self.first_passage)
        self._columns: dict[str, Numbers] = {}
        self._vectors: dict[int, tuple[Numbers, Vectors]] = {}
        self._centres: dict[int, Vectors] = {}
        self._topics: dict[int, tuple[Numbers, Vectors]] = {}

    @property
    def size_in_bytes(self) -> int:
        """With all that it decodes: a vector as it was stored, at twice that size, and a statement's again by topic."""
        stored = sum(len(vector) for vector in self.passages["vector"] if vector) + 2 * sum(
            map(len, self.passages["terms"])
        )
        return (5 if any(self.passages["is_derived"]) else 3) * stored + _BYTES_OF_A_ROW * len(self.rows)

    @property
    def typical(self) -> "Pool":
        """What stands for the whole scope."""
        return (self.census and self.census.sample) or self

    def column(self, name: str) -> Numbers:
        if name not in self._columns:
            values = self.passages[name]
            kind = object if isinstance(values[0], str | bytes) else type(values[0])
            self._columns[name] = np.fromiter(values, kind, len(values))[self.first_passage]
        return self._columns[name]

    def row(self, passage: int) -> PoolRow:
        return PoolRow(*self.rows[passage])

    def memory_id(self, memory: int) -> UUID:
        return UUID(bytes=self.passages["memory_id"][self.first_passage[memory]])

    def best_of_passages(self, values: Numbers) -> Numbers:
        return values if self.size == len(self.rows) else np.maximum.reduceat(values, self.first_passage)

    def sum_of_passages(self, values: Numbers) -> Numbers:
        return values if self.size == len(self.rows) else np.add.reduceat(values, self.first_passage)

    def packed(self, name: str) -> tuple[Numbers, Numbers]:
        """All the numbers in a packed column, and the passage that each is from."""
        values = self.passages[name]
        counts = np.fromiter(map(len, values), int, len(values)) // 4
        return np.frombuffer(b"".join(values), "<i4"), np.repeat(np.arange(len(values)), counts)

    @cached_property
    def passage_terms(self) -> tuple[Numbers, Numbers]:
        return self.packed("terms")

    @cached_property
    def passage_entities(self) -> tuple[Numbers, Numbers]:
        return self.packed("entities")

    @cached_property
    def passage_traits(self) -> Numbers:
        return np.array(self.passages["traits"])

    @cached_property
    def passage_lengths(self) -> Numbers:
        return np.bincount(self.passage_terms[1], minlength=len(self.rows)) + 1.0

    def share_holding(self, term: int) -> float:
        """Of its passages."""
        terms, owners = self.passage_terms
        return len(set(owners[terms == term].tolist())) / len(self.rows)

    def vectors(self, model: int) -> tuple[Numbers, Vectors]:
        """The passages that this model embedded, and their vectors."""
        if model not in self._vectors:
            self._vectors[model] = self._decoded_vectors(model)
        return self._vectors[model]

    def _decoded_vectors(self, model: int) -> tuple[Numbers, Vectors]:
        passages = np.flatnonzero(np.array(self.passages["model"]) == model)
        if not len(passages):
            return passages, np.empty((0, 0), np.float32)
        stored = self.passages["vector"]
        return passages, from_halfvecs([stored[passage] for passage in passages.tolist()])

    def topics(self, model: int) -> tuple[Numbers, Vectors]:
        """The distilled statements that this model embedded, and their vectors by topic. It must be the default model."""
        if model not in self._topics:
            own = np.flatnonzero(self.is_distilled & (self.column("model") == model))
            passages, vectors = self.vectors(model)
            first = vectors[np.searchsorted(passages, self.first_passage[own])]
            self._topics[model] = own, by_topic(first, topic_map()) if len(own) else first
        return self._topics[model]

    def centre(self, model: int) -> Vectors:
        """The mean of this model's vectors, of which it must have some. The fewer they are, the nearer it is to zero."""
        if model not in self._centres:
            vectors = self.vectors(model)[1]
            self._centres[model] = np.full(len(vectors), 1 / (len(vectors) + PRIOR_PASSAGES), np.float32) @ vectors
        return self._centres[model]

    @cached_property
    def speakers(self) -> tuple[list[str], Numbers]:
        """Each speaker once, and each memory's speaker's place among them."""
        places: dict[str, int] = {}
        own = [places.setdefault(speaker, len(places)) for speaker in self.column("speaker").tolist()]
        return list(places), np.array(own)

    @cached_property
    def is_turn(self) -> Numbers:
        return self.column("conversation") != 0

    @cached_property
    def has_turns(self) -> bool:
        return bool(self.is_turn.any())

    @cached_property
    def is_mined(self) -> Numbers:
        return self.column("day") < 0

    @cached_property
    def days(self) -> Numbers:
        return np.abs(self.column("day"))

    @cached_property
    def is_assistants(self) -> Numbers:
        names, places = self.speakers
        return np.array(list(map(is_assistant, names)), bool)[places]

    @cached_property
    def is_remark(self) -> Numbers:
        """A turn of only a few words."""
        return self.is_turn & (self.column("memory_length") <= REMARK_TERMS)

    @cached_property
    def is_distilled_chat(self) -> bool:
        """Whether it holds talk with an assistant, and the lasting statements that were taken from such talk."""
        return bool(self.is_distilled.any() and self.is_assistants.any())

    @cached_property
    def is_distilled(self) -> Numbers:
        """A lasting statement that consolidation took from what a person said."""
        is_derived = self.column("is_derived")
        return (
            is_derived & np.isin(self.column("kind"), FACT_KINDS) & ~self.is_assistants & (self.column("speaker") != "")
            if is_derived.any()
            else is_derived
        )

    @cached_property
    def places(self) -> dict[bytes, int]:
        """Each memory's place, by its id."""
        return {memory_id: place for place, memory_id in enumerate(self.column("memory_id").tolist())}

    @cached_property
    def thread(self) -> Numbers:
        """Numbers the conversations from 0. A memory that stands alone is a thread of its own."""
        return np.unique(
            np.where(self.is_turn, self.column("conversation"), -1 - np.arange(self.size)), return_inverse=True
        )[1]

    @cached_property
    def _neighbours(self) -> dict[int, Numbers]:
        places = self.thread * 2**32 + self.column("turn")
        order = np.argsort(places)
        found = {}
        for step in (-2, -1, 1, 2):
            nearest = order[np.searchsorted(places[order], places + step).clip(max=self.size - 1)]
            found[step] = np.where(places[nearest] == places + step, nearest, self.size)
        return found

    def neighbour(self, memory: int, step: int) -> int | None:
        """The turn `step` places after this one, if it is in the pool."""
        found = int(self._neighbours[step][memory])
        return found if found < self.size else None

    def of_neighbour(self, values: Numbers, step: int) -> Numbers:
        """For each memory, the value of the turn `step` places after it; 0 if that is not in the pool."""
        if not self.has_turns:
            return np.zeros_like(values)
        return np.concatenate([values, np.zeros_like(values[:1])])[self._neighbours[step]]


class JoinedPool(Pool):
    """Two pools as one, made from what each has decoded already. The second's ids are all above the first's."""

    def __init__(self, first: Pool, second: Pool) -> None:
        self.census, self.rows, self._first, self._second = first.census, first.rows + second.rows, first, second
        self._index({name: values + second.passages[name] for name, values in first.passages.items()})

    def column(self, name: str) -> Numbers:
        if name not in self._columns:
            self._columns[name] = np.concatenate([self._first.column(name), self._second.column(name)])
        return self._columns[name]

    @cached_property
    def passage_terms(self) -> tuple[Numbers, Numbers]:
        return self._joined(self._first.passage_terms, self._second.passage_terms)

    @cached_property
    def passage_entities(self) -> tuple[Numbers, Numbers]:
        return self._joined(self._first.passage_entities, self._second.passage_entities)

    def _decoded_vectors(self, model: int) -> tuple[Numbers, Vectors]:
        vectors, passages = self._joined(self._first.vectors(model)[::-1], self._second.vectors(model)[::-1])
        return passages, vectors

    def _joined(self, first: tuple[Numbers, Numbers], second: tuple[Numbers, Numbers]) -> tuple[Numbers, Numbers]:
        """Each is some values, and the passage that each value is from."""
        values = [own for own, _ in (first, second) if len(own)] or [first[0]]
        return np.concatenate(values), np.concatenate([first[1], second[1] + len(self._first.rows)])
