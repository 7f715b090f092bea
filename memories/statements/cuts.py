"""A text with parts cut out of it. A cut can be lifted again, unless its words were erased."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from uuid import UUID

from typing_extensions import TypedDict

from memories.index.passages import Span
from memories.statements.wording import merged

WITHHELD = "[withheld]"
ERASED = "[erased]"


class Cause(StrEnum):
    """What about a statement keeps its words out of a copy. Each is changed, and undone, by itself."""

    VISIBILITY = "visibility"
    EXPIRY = "expiry"
    # It is quarantined, or an erasure has claimed it.
    STATUS = "status"
    # It is replaced, or temporary. Only summaries lose it: a turn stays the record of what was said.
    OUTDATED = "outdated"


class Cut(TypedDict):
    statement: str
    cause: str
    start: int
    end: int


@dataclass(frozen=True)
class CutText:
    whole: str
    # Positions are in `whole`.
    cuts: list[Cut]
    # A summary loses whole lines, without a trace. Any other text shows where something is missing.
    by_lines: bool = False

    @property
    def shown(self) -> str:
        kept, done = [], 0
        for start, end in self._removals(_spans(self.cuts)):
            kept += [self.whole[done:start], "" if self.by_lines else WITHHELD]
            done = end
        text = "".join([*kept, self.whole[done:]])
        return (text.strip("\n") or WITHHELD) if self.by_lines else text

    def recut(self, statement_id: UUID, cause: Cause, spans: Iterable[Span]) -> "CutText":
        """These spans take the place of the statement's earlier cuts for this cause. No spans lift them."""
        kept = [cut for cut in self.cuts if (cut["statement"], cut["cause"]) != (str(statement_id), cause)]
        new = [Cut(statement=str(statement_id), cause=cause.value, start=s, end=e) for s, e in sorted(set(spans))]
        return replace(self, cuts=sorted(kept + new, key=lambda cut: tuple(sorted(cut.items()))))

    def spans_of(self, statement_id: UUID) -> list[Span]:
        return _spans(cut for cut in self.cuts if cut["statement"] == str(statement_id))

    def erased(self, spans: Iterable[Span]) -> "CutText":
        """Without these words for good. The other cuts keep to their own words."""
        whole, cuts, filler = self.whole, self.cuts, "" if self.by_lines else ERASED
        for start, end in reversed(self._removals(spans)):
            whole, shift = whole[:start] + filler + whole[end:], len(filler) - (end - start)
            cuts = [
                part
                for cut in cuts
                for part in (
                    Cut(**cut | {"end": min(cut["end"], start)}),  # type: ignore[typeddict-item]
                    Cut(**cut | {"start": max(cut["start"], end) + shift, "end": cut["end"] + shift}),  # type: ignore[typeddict-item]
                )
                if part["start"] < part["end"]
            ]
        return replace(self, whole=(whole.rstrip("\n") or ERASED) if self.by_lines else whole, cuts=cuts)

    def _removals(self, spans: Iterable[Span]) -> list[Span]:
        """A line goes with the line break after it."""
        return [Span(start, end + self.by_lines) for start, end in merged(spans, self.whole)]


def _spans(cuts: Iterable[Cut]) -> list[Span]:
    return [Span(cut["start"], cut["end"]) for cut in cuts]
