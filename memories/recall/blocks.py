"""Blocks: standing text that opens every context, whatever the query."""

from memories.models import Kind, Memory
from memories.recall.request import Block
from memories.recall.scope import SearchScope
from memories.visibility import About

MOST_BLOCKS = 200
# Those about no one, then the person's, each by key.
BLOCK_ORDER = ("-subject_id", "key", "recorded_at")


def load_blocks(scope: SearchScope) -> list[Block]:
    """Filters on labels do not apply to them."""
    blocks = Memory.objects.filter(*scope.unfiltered)
    if scope.about is About.EVERYONE:
        blocks = blocks.filter(subject=None)
    rows = blocks.filter(kind=Kind.BLOCK).order_by(*BLOCK_ORDER).values_list("id", "key", "text")
    return [Block(id=block_id, key=key or None, text=text) for block_id, key, text in rows[:MOST_BLOCKS]]
