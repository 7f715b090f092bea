"""Tells which blocks do not fit into a context of the default size, so that their authors hear of it."""

from collections.abc import Collection
from uuid import UUID

from django.db.models import Q

from memories.knowledge.versions import curated
from memories.models import Kind, Memory
from memories.recall.blocks import BLOCK_ORDER
from memories.recall.context import Context
from memories.recall.request import DEFAULT_TOKEN_BUDGET, Block
from memories.timeline import latest_unexpired
from tenants.actor import Actor


def budgets_needed(actor: Actor, blocks: Collection[Memory]) -> dict[UUID, int]:
    """For each block that the default `tokenBudget` leaves out, a budget large enough for it and the blocks before it."""
    people = Q(subject=None) | Q(subject__any={block.subject_id for block in blocks} - {None})
    current = list(curated(actor, Kind.BLOCK).filter(latest_unexpired(), people).order_by(*BLOCK_ORDER))
    needed = {}
    for subject_id, application_id in {(block.subject_id, block.application_id) for block in blocks}:
        # A search that names no application gets the blocks of all.
        beside = [
            each
            for each in current
            if each.subject_id in (None, subject_id)
            and (not application_id or each.application_id in (None, application_id))
        ]
        usual, ample = Context(DEFAULT_TOKEN_BUDGET), Context(10**9)
        for each in beside:
            for context in (usual, ample):
                context.open_with([block := Block(id=each.id, key=each.key or None, text=each.text)])
            if (each.subject_id, each.application_id) == (subject_id, application_id) and block not in usual.blocks:
                needed[each.id] = 2 * ample.tokens
    return needed
