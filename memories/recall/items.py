"""Turns hits into items, reading from each memory only the part that will be delivered."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta, timezone
from uuid import UUID

from memories.index.sql import array
from memories.models import Kind
from memories.queries import recall as queries
from memories.recall.rank import Hit
from memories.recall.request import Item
from memories.recall.scope import SearchScope

# Up to this many terms, a memory is delivered whole. Steps and summaries make sense only whole, so they get more.
WHOLE_LENGTH = 120
WHOLE_LENGTH_BY_KIND = {Kind.PROCEDURE.value: 500, Kind.EPISODE.value: 300, Kind.PROFILE.value: 300}
_TO_THE_END = 2**30


@dataclass
class ContextEntry:
    """An item, with what else the context needs to place it."""

    item: Item
    # Its conversation and its place there; 0 if it stands alone.
    conversation: int = 0
    turn: int = 0
    hit: Hit | None = None
    # Of a message that is cut to one of its facts: that fact.
    fact_id: UUID | None = None
    # It updates an earlier statement, and nothing updates it.
    is_latest: bool = False

    @property
    def statement(self) -> UUID:
        return self.fact_id or self.item.id

    def excerpt(self, start: int, end: int) -> "ContextEntry":
        """Positions are in the item's text."""
        if (start, end) == (0, len(self.item.text)):
            return self
        offset = self.item.start or 0
        part = {"text": self.item.text[start:end], "start": offset + start, "end": offset + end}
        return replace(self, item=self.item.model_copy(update=part))


def delivered_span(hit: Hit) -> tuple[int, int]:
    passage = hit.passage
    is_whole = passage.memory_length <= WHOLE_LENGTH_BY_KIND.get(passage.kind, WHOLE_LENGTH)
    return (0, _TO_THE_END) if is_whole else (passage.start, passage.end)


def entry_of(hit: Hit, *, characters: int, **fields: object) -> ContextEntry:
    """`fields` are the item's, with its delivered `text`; `characters` is the length of the whole memory."""
    item = Item.model_validate(
        {
            "id": hit.memory_id,
            "score": hit.score,
            "relevance": hit.relevance,
            "duplicates": hit.duplicates,
            "explain": hit.signals,
            # Pydantic would deep-copy these defaults.
            "conflicts_with": [],
            "updated_by": [],
            **fields,
        }
    )
    if len(item.text) < characters:
        item.start = delivered_span(hit)[0]
        item.end = item.start + len(item.text)
    return ContextEntry(item, hit.passage.conversation, hit.passage.turn, hit)


def load_entries(scope: SearchScope, hits: Sequence[Hit]) -> list[ContextEntry]:
    """The rule is applied once more, in case a memory was erased or hidden since it was ranked."""
    if not hits:
        return []
    spans = [delivered_span(hit) for hit in hits]
    rows = scope.fetch(
        queries.ITEMS,
        ids=array(hit.memory_id for hit in hits),
        starts=array(start for start, _ in spans),
        ends=array(end for _, end in spans),
    )
    entries = []
    for place, characters, utc_offset, *values in rows:
        fields = dict(zip(queries.ITEM_COLUMNS, values, strict=True))
        # The context dates a memory by the speaker's own day.
        fields["occurred_at"] = fields["occurred_at"].astimezone(timezone(timedelta(minutes=utc_offset)))
        entries.append(entry_of(hits[place - 1], characters=characters, **fields))
    return entries
