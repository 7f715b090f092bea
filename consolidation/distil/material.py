"""What a distiller reads and what it gives back."""

from dataclasses import dataclass
from datetime import datetime

from memories.speakers import TOOL_SPEAKERS, USER_SPEAKERS, is_assistant


@dataclass(frozen=True)
class SourceText:
    """A session entry or a memory of the run. `kind` is `message` unless its writer tagged it."""

    id: str
    text: str
    at: datetime
    speaker: str = ""
    kind: str = "message"

    @property
    def is_tagged(self) -> bool:
        return self.kind != "message"

    @property
    def by_assistant(self) -> bool:
        return is_assistant(self.speaker)

    @property
    def by_tool(self) -> bool:
        return self.speaker.casefold() in TOOL_SPEAKERS

    @property
    def by_user(self) -> bool:
        return self.speaker.casefold() in USER_SPEAKERS


@dataclass(frozen=True)
class DistilledFact:
    """`category` is finer than the memory's `kind`: an instruction, an event and a task have no kind of their own."""

    text: str
    category: str
    source_ids: tuple[str, ...]
    method: str = "rules"
    model: str = ""
    # From 0 to 1. Profiles take the most important facts first.
    importance: float = 0.0
    valid_to: datetime | None = None

    @property
    def kind(self) -> str:
        return {"instruction": "preference", "event": "fact", "task": "fact"}.get(self.category, self.category)
