"""Reads a memory into indexed passages. Nothing here touches the database or a model."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from memories.index.dates import periods
from memories.index.embedders import Vectors
from memories.index.entities import entities
from memories.index.passages import split
from memories.index.terms import Hashes, fold, hashes, terms
from memories.index.traits import Trait, likeness, traits
from memories.models import FACT_KINDS, Kind, Memory
from memories.models.index import BUCKETS
from memories.speakers import USER_SPEAKERS
from memories.statements.wording import question_and_reply

MOST_ENTITIES = 16
MOST_PERIODS = 8
# The day of a passage whose document gives no date: before every other.
UNDATED = 1


@dataclass
class ReadPassage:
    start: int
    end: int
    embedded_text: str
    terms: Hashes
    entities: dict[str, str]
    periods: Hashes
    traits: Trait
    vector: Vectors | None = None

    @property
    def sample_bucket(self) -> int:
        return zlib.crc32(self.embedded_text.encode()) % BUCKETS


def read_passages(memory: Memory) -> list[ReadPassage]:
    return [read_passage(memory, start, end) for start, end in split(memory.text)]


def read_passage(memory: Memory, start: int, end: int) -> ReadPassage:
    text = memory.text[start:end]
    names = dict(list(entities(text).items())[:MOST_ENTITIES])
    named_periods = periods(text, memory.occurred_locally.date())[:MOST_PERIODS]
    return ReadPassage(
        start,
        end,
        embedded_text=embedded_text(memory.speaker, text, memory.kind, memory.headings),
        terms=hashes(terms("\n".join([*memory.headings, text]))),
        entities=names,
        periods=np.array([day.toordinal() for period in named_periods for day in period], dtype="<i4"),
        traits=traits(text, has_name=bool(names)),
    )


def embedded_text(speaker: str, text: str, kind: str = "", headings: Sequence[str] | None = None) -> str:
    if headings:
        return f"{' > '.join(headings)}\n{embedded_text(speaker, text, kind)}"
    if kind == Kind.PROCEDURE:
        # It is sought by its task, on the first line, which its steps would drown out.
        return text.partition("\n")[0]
    if kind in FACT_KINDS and speaker.casefold() in USER_SPEAKERS:
        # These words would be the same in each of a user's statements, and so only blur them.
        return " ".join(question_and_reply(text)).strip()
    return f"{speaker}: {text}" if speaker else text


def day_of(memory: Memory) -> int:
    """Negative for what was mined, so that a large scope's search can draw the team's own memories apart from it."""
    day = UNDATED if memory.details.get("undated") else memory.occurred_locally.toordinal()
    return -day if memory.details.get("mined") else day


def is_turn(memory: Memory) -> bool:
    """Whether it is part of a conversation, where the memories around it bear on its meaning."""
    return (
        bool(memory.run_id)
        and memory.method == Memory.VERBATIM
        and (memory.kind == Kind.MESSAGE or bool(memory.speaker))
    )


def likeness_of(memory: Memory) -> int:
    # The same words in a message on another day tell of another event.
    day = abs(day_of(memory)) if memory.kind in (Kind.MESSAGE, Kind.DIARY) else None
    return likeness(memory.text, memory.speaker, memory.subject_id, memory.key, day, *memory.headings)


def speaker_term(stem: str) -> str:
    return f"speaker:{stem}"


def key_term(key: str) -> str:
    return f"key:{fold(key)}"
