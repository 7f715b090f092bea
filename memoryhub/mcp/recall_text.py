"""What a model reads of a recall: the context with its items numbered, the warnings, and the receipt."""

import re
from collections.abc import Mapping
from uuid import UUID

from memories.index.tokens import count_tokens
from memories.recall.context import label, quoted
from memories.recall.request import Block, Item, Recalled
from memoryhub.mcp.references import SHORT_DIGITS

# The most that the text should cost, as a multiple of the context's tokens.
MOST_COST = 1.3
NOTHING = "Nothing relevant."

_BULLET = re.compile(r"^- .*(?:\n  > .*)*", re.MULTILINE)


def recall_text(found: Recalled, ranks: Mapping[UUID, int]) -> str:
    """The most detailed text that fits the budget. Warnings and the references to items are kept even if none fits."""
    context = _numbered(found, ranks) or NOTHING
    warnings = [f"Warning: {warning}" for warning in found.warnings]
    names = ", ".join(label(block.key or "note") for block in found.blocks_left_out)
    left_out = [f"Blocks left out: {names}"] if names else []
    whole, short = f"receipt {found.receipt_id}", f"receipt {found.receipt_id.hex[:SHORT_DIGITS]}"
    forms = [
        "\n".join(lines)
        for lines in (
            [context, *warnings, *left_out, whole],
            [context, *warnings, *left_out, short],
            [context, *warnings, short],
            [_without_only_heading(context), *warnings, short],
        )
    ]
    allowed = MOST_COST * count_tokens(found.context)
    return next((form for form in forms if count_tokens(form) <= allowed), forms[-1])


def _numbered(found: Recalled, ranks: Mapping[UUID, int]) -> str:
    """An item whose line cannot be told from another's gets no number: a wrong one could erase the wrong memory."""
    free = {bullet.start(): bullet[0] for bullet in _BULLET.finditer(found.context)}
    numbers: dict[int, str] = {}
    delivered: list[Block | Item] = [*found.blocks, *found.items]
    # The longest go first, as their lines may hold the shorter ones' words.
    for each in sorted(delivered, key=lambda each: -len(each.text)):
        text = quoted(each.text)
        holding = [start for start, bullet in free.items() if text in bullet]
        starts = [start for start in holding if free[start].endswith(text)] or holding
        if len(starts) == 1:
            del free[starts[0]]
            if isinstance(each, Item) and each.id in ranks:
                numbers[starts[0]] = f" #{ranks[each.id]}"
    return _BULLET.sub(lambda bullet: bullet[0] + numbers.get(bullet.start(), ""), found.context)


def _without_only_heading(context: str) -> str:
    return context.partition("\n")[2] if context.startswith("## ") and "\n## " not in context else context
