"""What reading a text gives, whether the parser or a chat model read it."""

from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple


class Entity(NamedTuple):
    name: str
    # An `EntityType`; empty if the text does not tell.
    type: str = ""


class StatedFact(NamedTuple):
    subject: Entity
    predicate: str
    object: Entity
    is_denial: bool = False
    since: date | None = None
    until: date | None = None


@dataclass(frozen=True)
class GraphText:
    sentences: list[str]
    said_on: date
    # Who "I" is; empty if no one knows.
    speaker: str = ""
    # Who "the user" is.
    person: str = ""


@dataclass
class GraphFindings:
    facts: list[StatedFact] = field(default_factory=list)
    # All the names in the text, whether or not it states a fact of them.
    names: list[Entity] = field(default_factory=list)
