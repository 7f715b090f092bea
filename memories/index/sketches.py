"""A sketch is the sign of each of a vector's dimensions. A process keeps those of large scopes, and scans them itself.

They only propose candidates: each is then read from the database, under row-level security and the visibility rule.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from memories.index.cache import CachedCopy, Removal, cached_copy, note_filled
from memories.index.embedders import Vectors
from memories.index.sql import fetch
from memories.queries import recall as queries

_READ_AT_ONCE = 100_000
# So many sketches fit in the processor's cache.
_SCANNED_AT_ONCE = 32_768
# No passage has this day, so it marks one that was removed.
REMOVED = 0


class Sketches(NamedTuple):
    """Of some passages, in the order of their ids."""

    ids: NDArray[Any]
    days: NDArray[Any]
    traits: NDArray[Any]
    # One row for each 64 dimensions, and one column for each passage.
    words: NDArray[Any]

    def part(self, places: Any) -> "Sketches":
        return Sketches(*(column[..., places] for column in self))

    def places_of(self, passage_ids: NDArray[np.int64]) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        """The places of those that are here, and which of the given ones they are."""
        places = np.searchsorted(self.ids, passage_ids)
        is_here = places < len(self.ids)
        is_here[is_here] = self.ids[places[is_here]] == passage_ids[is_here]
        return places[is_here], is_here

    def rough_cosines(self, vector: Vectors) -> Vectors:
        """From the number of signs that differ, which is quick. Right only up to a constant."""
        signs, differing = _as_words(np.packbits(vector > 0)[None]), np.empty(len(self.ids), np.uint16)
        for start in range(0, len(self.ids), _SCANNED_AT_ONCE):
            some = slice(start, start + _SCANNED_AT_ONCE)
            np.bitwise_count(self.words[:, some] ^ signs).sum(axis=0, dtype=np.uint16, out=differing[some])
        return differing * np.float32(-np.pi / len(vector))

    def cosines(self, vectors: Vectors) -> Vectors:
        """A row for each of these unit vectors. Their own values tell more than their signs, and take longer."""
        dimensions = vectors.shape[1]
        bits = np.unpackbits(np.ascontiguousarray(self.words.T).view(np.uint8), axis=1, count=dimensions)
        by_signs = 2 * vectors @ bits.astype(np.float32).T - vectors.sum(axis=1, keepdims=True)
        return by_signs / np.float32(np.sqrt(2 * dimensions / np.pi))


class _CachedSketches(CachedCopy):
    """A tenant's ids rise in commit order, so only newer passages need reading."""

    def __init__(self, dimensions: int) -> None:
        super().__init__()
        size = -(-dimensions // 8)
        self._layout = np.dtype(
            [("id", ">i8"), ("day", ">i4"), ("traits", ">i2"), ("length", ">i4"), ("bits", "u1", size)]
        )
        # The arrays have spare room, so that a new passage does not make them all be copied.
        self._room, self._count = self._decoded(b""), 0
        self._last_read = 0
        self._first_unembedded: int | None = None
        self._revision: int | None = None

    @property
    def sketches(self) -> Sketches:
        return self._room.part(slice(self._count))

    @property
    def size_in_bytes(self) -> int:
        return sum(column.nbytes for column in self._room)

    def drop(self, removal: Removal) -> None:
        places, _ = self.sketches.places_of(np.array(list(removal.passage_ids), np.int64))
        self._room.words[:, places], self._room.traits[places], self._room.days[places] = 0, 0, REMOVED

    def catch_up(self, query: str, parameters: dict[str, Any], revision: int) -> bool:
        """Returns whether it read them all, from the first."""
        if revision != self._revision and self._first_unembedded is not None:
            self._last_read, self._first_unembedded = self._first_unembedded - 1, None
            self._count = int(np.searchsorted(self.sketches.ids, self._last_read, side="right"))
            for column in self._room:
                column[..., self._count :] = 0
        self._revision, is_from_first, count = revision, not self._count, _READ_AT_ONCE
        while count == _READ_AT_ONCE:
            window = {"after": self._last_read, "most": _READ_AT_ONCE}
            ((count, last, unembedded, packed),) = fetch(query, parameters | window, prepare=True)
            if packed:
                self._append(self._decoded(packed))
            self._last_read, self._first_unembedded = last or self._last_read, self._first_unembedded or unembedded
        return is_from_first

    def _decoded(self, packed: bytes) -> Sketches:
        rows = np.frombuffer(packed, self._layout)
        numbers = rows["id"].astype(np.int64), rows["day"].astype(np.int32), rows["traits"].astype(np.uint8)
        return Sketches(*numbers, _as_words(rows["bits"]))

    def _append(self, newer: Sketches) -> None:
        count = self._count + len(newer.ids)
        if count > len(self._room.ids):
            wider = (np.zeros((*column.shape[:-1], count + count // 16 + 64), column.dtype) for column in self._room)
            known, self._room = self.sketches, Sketches(*wider)
            self._write(0, known)
        self._write(self._count, newer)
        self._count = count

    def _write(self, start: int, sketches: Sketches) -> None:
        for column, values in zip(self._room, sketches, strict=True):
            column[..., start : start + len(sketches.ids)] = values


@contextmanager
def sketches_of(
    workspace_id: UUID, subject_id: UUID | None, *, model: int, revision: int, dimensions: int
) -> Iterator[Sketches]:
    """Of one person's passages, or everyone's. They change in place, so use them only inside the block."""
    key = ("sketches", workspace_id, subject_id, model)
    copy = cached_copy(key, lambda: _CachedSketches(dimensions))
    query = queries.SKETCHES_OF_PERSON if subject_id else queries.SKETCHES_OF_EVERYONE
    with copy.lock:
        if copy.catch_up(query, {"workspace": workspace_id, "subject": subject_id, "model": model}, revision):
            note_filled(key, copy)
        yield copy.sketches


def _as_words(bits: NDArray[np.uint8]) -> NDArray[np.uint64]:
    padded = np.zeros((len(bits), -(-bits.shape[1] // 8) * 8), np.uint8)
    padded[:, : bits.shape[1]] = bits
    return np.ascontiguousarray(padded.view(np.uint64).T)
