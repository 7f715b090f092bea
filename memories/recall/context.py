"""Compiles entries into one dated, attributed text within a token budget."""

import re
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime

from memories.index.terms import terms
from memories.index.tokens import count_tokens, longest_prefix
from memories.models import Kind, SourceKind
from memories.recall.items import ContextEntry
from memories.recall.query import Query
from memories.recall.request import Block, Item

BLOCKS = "## Standing notes"
SESSION = "## This run"
FACTS = "## Facts"
CONVERSATIONS = "## Conversations"
EPISODES = "## Similar past episodes"
PROCEDURES = "## Procedures"
# In the order in which they appear.
SECTIONS = [SESSION, FACTS, CONVERSATIONS, EPISODES, PROCEDURES]
_SECTION_OF_KIND = {Kind.MESSAGE: CONVERSATIONS, Kind.EPISODE: EPISODES, Kind.PROCEDURE: PROCEDURES}

LINE_BREAK = "\n  > "
SHORTEST_EXCERPT_TOKENS = 8
_SENTENCE = re.compile(r"\S.*?(?:[.!?](?=\s)|[。！？\n]|$)", re.DOTALL)
_LONGEST_LABEL = 80
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def quoted(text: str) -> str:
    """Stored text never starts a line, so it cannot pass for a heading or for another memory."""
    return LINE_BREAK.join(text.strip().splitlines())


def label(name: str) -> str:
    return " ".join(name.split())[:_LONGEST_LABEL]


def section_of(entry: ContextEntry) -> str:
    if entry.item.in_session:
        return SESSION
    return CONVERSATIONS if entry.conversation else _SECTION_OF_KIND.get(entry.item.kind, FACTS)


@dataclass
class _Line:
    entry: ContextEntry
    section: str
    subheading: str
    text: str


@dataclass
class Context:
    """Takes entries best first, while they fit, and sets them out for reading."""

    budget: int
    # Whether the entries may be about several people, so that each must say whose it is.
    names_people: bool = False
    tokens: int = 0
    cut: list[ContextEntry] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    blocks_left_out: list[Block] = field(default_factory=list)
    _lines: list[_Line] = field(default_factory=list)
    _headings: set[str] = field(default_factory=set)

    @property
    def items(self) -> list[Item]:
        return [line.entry.item for line in self._lines]

    def open_with(self, blocks: Iterable[Block]) -> None:
        """Blocks take at most half the budget. Each is given whole or not at all."""
        for block in blocks:
            if self._has_room_for(block):
                self.tokens += self._block_cost(block)
                self.blocks.append(block)
            else:
                self.blocks_left_out.append(block)

    def add_profile(self, profile: Block) -> int:
        """As many of its first lines as fit beside the blocks. Gives their number."""
        lines = profile.text.splitlines()
        for count in range(len(lines), 0, -1):
            part = profile.model_copy(update={"text": "\n".join(lines[:count])})
            if self._has_room_for(part):
                self.open_with([part])
                return count
        self.blocks_left_out.append(profile)
        return 0

    def _has_room_for(self, block: Block) -> bool:
        return self.tokens + self._block_cost(block) <= self.budget // 2

    def _block_cost(self, block: Block) -> int:
        return count_tokens(f"{'' if self.blocks else BLOCKS}\n{_block_line(block)}")

    def fill(self, entries: Iterable[ContextEntry], query: Query) -> None:
        given = {block.id for block in self.blocks}
        for entry in (entry for entry in entries if entry.item.id not in given):
            if any(each.item.id in entry.item.updated_by for each in self.cut) or not (
                self.add(entry) or (not self._lines and not self.cut and self._add_excerpt(entry, query))
            ):
                self.cut.append(entry)

    def reorder(self, order: Callable[[list[ContextEntry]], list[ContextEntry]]) -> None:
        lines = {line.entry.item.id: line for line in self._lines}
        self._lines = [lines[entry.item.id] for entry in order([line.entry for line in self._lines])]

    def add(self, entry: ContextEntry) -> bool:
        line = self._line(entry)
        cost = self._cost(line)
        if self.tokens + cost > self.budget:
            return False
        self.tokens += cost
        self._lines.append(line)
        self._headings |= {line.section, line.subheading}
        return True

    def text(self) -> str:
        parts = [BLOCKS, *map(_block_line, self.blocks)] if self.blocks else []
        for section in SECTIONS:
            lines = [line for line in self._lines if line.section == section]
            if section in (SESSION, CONVERSATIONS):
                lines.sort(key=lambda line: (line.entry.item.occurred_at, line.entry.turn))
            groups: dict[str, list[str]] = {}
            for line in lines:
                groups.setdefault(line.subheading, []).append(line.text)
            parts += [section] if lines else []
            for subheading, texts in groups.items():
                parts += [subheading, *texts] if subheading else texts
        return "\n".join(parts)

    def _cost(self, line: _Line) -> int:
        new = [heading for heading in (line.section, line.subheading) if heading and heading not in self._headings]
        return count_tokens("\n".join([*new, line.text])) + bool(self.tokens)

    def _line(self, entry: ContextEntry) -> _Line:
        item, section = entry.item, section_of(entry)
        notes = _time_notes(item) + _warning_notes(item, is_latest=entry.is_latest)
        if self.names_people and item.user_id:
            notes.append(f"about {label(item.user_id)}")
        who = label(item.speaker or ("user" if item.source_kind == SourceKind.USER else item.agent) or "operator")
        text = ("…" if item.start else "") + quoted(item.text)
        if section == CONVERSATIONS:
            run = _UUID.sub(_short_id, label(next(iter(item.headings), item.run_id or "")))
            subheading = f"### {item.occurred_at:%a} {_day(item.occurred_at)}" + (f", {run}" if run else "")
            return _Line(
                entry, section, subheading, f"- {who}{f' ({joined})' if (joined := ', '.join(notes)) else ''}: {text}"
            )
        if item.headings and item.source and entry.hit and entry.hit.passage.day < 0:
            # It was mined, and its file tells more than who mined it.
            dated = [] if item.undated else [_day(item.occurred_at)]
            about = ", ".join([*dated, f"from {_file_label(item.source)}", *notes])
            return _Line(entry, section, "", f"- [{about}] {_heading_path(item)}{text}")
        # People's own words show that they are a preference.
        is_plain = item.kind in (Kind.FACT, Kind.MESSAGE) or (
            item.kind == Kind.PREFERENCE and entry.hit and entry.hit.is_distilled
        )
        origin = [f"from {label(item.source)}"] if item.source else []
        about = ", ".join(
            [
                _day(item.occurred_at),
                *([] if is_plain else [item.kind]),
                who,
                *origin,
                *notes,
            ]
        )
        return _Line(entry, section, "", f"- [{about}] {_heading_path(item)}{text}")

    def _add_excerpt(self, entry: ContextEntry, query: Query) -> bool:
        """Add as much as fits, from the sentence that best matches the query."""
        item, wanted = entry.item, set(query.terms)
        best = max(
            _SENTENCE.finditer(item.text), key=lambda found: len(wanted.intersection(terms(found[0]))), default=None
        )
        offset = best.start() if best else 0
        room = self.budget - self.tokens
        while room >= SHORTEST_EXCERPT_TOKENS:
            excerpt = entry.excerpt(offset, offset + longest_prefix(item.text[offset:], room))
            if self.add(excerpt):
                return True
            over = self.tokens + self._cost(self._line(excerpt)) - self.budget
            room = min(room, count_tokens(excerpt.item.text)) - over
        return False


def _heading_path(item: Item) -> str:
    """Without a question that the passage opens with anyway."""
    headings = item.headings[:-1] if item.headings and item.text.startswith(item.headings[-1] + "\n") else item.headings
    return " > ".join(map(label, headings)) + ": " if headings else ""


def _file_label(source: str) -> str:
    """Where a file lay on the machine that mined it tells a reader nothing."""
    return label("/".join(source.split("/")[-2:]) if source.startswith("/") else source)


def _short_id(uuid: re.Match[str]) -> str:
    """Enough to tell two runs apart. It is a hash, since time-based UUIDs share their first or their last digits."""
    return f"{zlib.crc32(uuid[0].encode()) & 0xFFFF:04x}"


def _block_line(block: Block) -> str:
    """A list, such as a profile, starts on a line of its own."""
    return f"- [{label(block.key or 'note')}]{LINE_BREAK if block.text.startswith('- ') else ' '}{quoted(block.text)}"


def _day(moment: datetime) -> str:
    return moment.date().isoformat()


def _warning_notes(item: Item, *, is_latest: bool) -> list[str]:
    notes = {
        "seems replaced since": item.updated_by,
        "disputed" if item.updated_by else "disputed by another memory": item.conflicts_with and not is_latest,
        "the latest word, though disputed": item.conflicts_with and is_latest,
        "may be out of date": item.stale,
    }
    return [note for note, applies in notes.items() if applies]


def _time_notes(item: Item) -> list[str]:
    starts = item.valid_from if item.valid_from != item.occurred_at else None
    moments = {"true from": starts, "true until": item.valid_to, "superseded": item.superseded_from}
    return [f"{name} {_day(moment)}" for name, moment in moments.items() if moment]
