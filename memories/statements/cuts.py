"""A text with parts cut out of it. A cut can be lifted again, unless its words were erased."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from uuid import UUID

from typing_extensions import TypedDict

from memories.index.passages import Span
from memories.index.sentences import line_spans
from memories.statements.wording import ERASED, SUPERSEDED, WITHHELD, merged


class Cause(StrEnum):
    """Why a statement's words are cut from a copy. Cuts for different causes are made and lifted independently."""

    VISIBILITY = "visibility"
    EXPIRY = "expiry"
    # It is quarantined, or an erasure has claimed it.
    STATUS = "status"
    # It is replaced, or temporary. Summaries lose it; a turn does only if it is superseded, and only for recall.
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
            causes = {cut["cause"] for cut in self.cuts if start <= cut["start"] < end}
            gap = SUPERSEDED if causes == {Cause.OUTDATED} else WITHHELD
            kept += [self.whole[done:start], "" if self.by_lines else gap]
            done = end
        text = "".join([*kept, self.whole[done:]])
        return (text.strip("\n") or WITHHELD) if self.by_lines else text

    def recut(self, statement_id: UUID, cause: Cause, spans: Iterable[Span]) -> "CutText":
        """Replace the statement's cuts for this cause with these spans. With no spans, the cuts are lifted."""
        kept = [cut for cut in self.cuts if (cut["statement"], cut["cause"]) != (str(statement_id), cause)]
        new = [Cut(statement=str(statement_id), cause=cause.value, start=s, end=e) for s, e in sorted(set(spans))]
        return replace(self, cuts=_in_order(kept + new))

    def without(self, cause: Cause) -> "CutText":
        return replace(self, cuts=[cut for cut in self.cuts if cut["cause"] != cause])

    def spans_of(self, statement_id: UUID) -> list[Span]:
        return _spans(cut for cut in self.cuts if cut["statement"] == str(statement_id))

    def with_cut_lines_of(self, earlier: "CutText") -> "CutText":
        """This summary, with the lines that were cut from its `earlier` version put back in place, and still cut."""
        lines, place = self._lines(), 0
        for line, cuts in earlier._lines():
            texts = [text for text, _ in lines]
            if line in texts:
                place = texts.index(line) + 1
            elif cuts:
                lines.insert(place, (line, cuts))
                place += 1
        whole = "\n".join(line for line, _ in lines)
        moved = [_moved(cut, *span) for span, (_, cuts) in zip(line_spans(whole), lines, strict=True) for cut in cuts]
        return replace(self, whole=whole, cuts=_in_order(moved))

    def erased(self, spans: Iterable[Span]) -> "CutText":
        """The text with these spans removed for good. The offsets of the other cuts are adjusted."""
        whole, cuts, filler = self.whole, self.cuts, "" if self.by_lines else ERASED
        for start, end in reversed(self._removals(spans)):
            whole, shift = whole[:start] + filler + whole[end:], len(filler) - (end - start)
            cuts = [
                part
                for cut in cuts
                for part in (
                    _moved(cut, cut["start"], min(cut["end"], start)),
                    _moved(cut, max(cut["start"], end) + shift, cut["end"] + shift),
                )
                if part["start"] < part["end"]
            ]
        return replace(self, whole=(whole.rstrip("\n") or ERASED) if self.by_lines else whole, cuts=cuts)

    def _lines(self) -> list[tuple[str, list[Cut]]]:
        return [
            (self.whole[start:end], [cut for cut in self.cuts if cut["start"] < end and start < cut["end"]])
            for start, end in line_spans(self.whole)
        ]

    def _removals(self, spans: Iterable[Span]) -> list[Span]:
        """A line goes with the line break after it."""
        return [Span(start, end + self.by_lines) for start, end in merged(spans, self.whole)]


def _moved(cut: Cut, start: int, end: int) -> Cut:
    return Cut(statement=cut["statement"], cause=cut["cause"], start=start, end=end)


def _in_order(cuts: Iterable[Cut]) -> list[Cut]:
    return sorted(cuts, key=lambda cut: (cut["start"], cut["end"], cut["statement"], cut["cause"]))


def _spans(cuts: Iterable[Cut]) -> list[Span]:
    return [Span(cut["start"], cut["end"]) for cut in cuts]
