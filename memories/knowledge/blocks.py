"""Blocks: small curated texts that open every context."""

from pydantic import Field

from memories.knowledge.block_budgets import budgets_needed
from memories.knowledge.versions import BASE_VERSION, VERSION, Version, curated, pick, versions_of, write_again
from memories.models import Kind, Memory, Visibility
from memories.recall.request import DEFAULT_TOKEN_BUDGET
from memories.timeline import latest_unexpired
from memories.writing.remember import Written, write_one
from memories.writing.request import Draft, Remember
from tenants.actor import Actor
from tenants.context import tenant_context
from tenants.models import Scope
from tenants.operation import operation
from tenants.paging import Page, Paged, paginate
from tenants.schema import Input, Name, Text


class BlockView(Version):
    warnings: list[str] = Field([], description="After a write: that the default `tokenBudget` leaves blocks out.")

    @classmethod
    def of(cls, memory: Memory, **more: object) -> "BlockView":
        return super().of(memory, **{"warnings": []} | more)


class NamesBlock(Input):
    name: Name
    user_id: Name | None = Field(None, description="For a block that opens only this person's contexts.")
    application: Name | None = Field(None, description="For a block that belongs to one application.")


class PutBlock(NamesBlock):
    text: Text
    visibility: Visibility | None = None
    base_version: int | None = BASE_VERSION


class GetBlock(NamesBlock):
    version: int | None = VERSION


class RollBackBlock(NamesBlock):
    version: int = Field(ge=1, le=1_000_000)
    base_version: int | None = BASE_VERSION


class ListBlocks(Paged):
    user_id: Name | None = Field(None, description="Only those that open this person's contexts.")


@operation("PUT /v1/blocks/{name}", scope=Scope.CURATE, atomic=False)
def put_block(actor: Actor, request: PutBlock) -> BlockView:
    """Write a block: a short standing text, such as conventions or a persona, that opens every context."""
    fields = request.model_dump(exclude={"name", "base_version"})
    draft = Draft(Remember(kind="block", key=request.name, **fields), base_version=request.base_version)
    return _saved(actor, write_one(actor, draft))


@operation("POST /v1/blocks/{name}/rollback", scope=Scope.CURATE, atomic=False)
def roll_back_block(actor: Actor, request: RollBackBlock) -> BlockView:
    """Make an earlier version's text the latest, as a new version."""
    with tenant_context(actor.tenant_id):
        versions = versions_of(
            actor, Kind.BLOCK, request.name, user_id=request.user_id, application=request.application
        )
        old = pick(versions, request.version)
    return _saved(actor, write_again(actor, old, request.base_version))


def _saved(actor: Actor, written: Written) -> BlockView:
    with tenant_context(actor.tenant_id):
        warnings = budget_warnings(actor, written.memory)
    return BlockView.of(written.memory, redactions=written.redactions, warnings=warnings)


def budget_warnings(actor: Actor, saved: Memory) -> list[str]:
    """A block can also push out one that comes after it."""
    needed = budgets_needed(actor, [saved])
    if not needed:
        return []
    others = len(needed.keys() - {saved.id})
    which = (
        "This block is"
        if saved.id in needed
        else f"{others:,} of the blocks beside this one {'are' if others > 1 else 'is'}"
    )
    return [
        f"{which} left out at the default token budget of {DEFAULT_TOKEN_BUDGET:,}, of which blocks may take half. "
        f"Shorten the blocks, or have agents ask for {max(needed.values()):,} tokens."
    ]


@operation("GET /v1/blocks/{name}", scope=Scope.READ)
def get_block(actor: Actor, request: GetBlock) -> BlockView:
    """Read a block, at its latest or an earlier version."""
    versions = versions_of(actor, Kind.BLOCK, request.name, user_id=request.user_id, application=request.application)
    return BlockView.of(pick(versions, request.version))


@operation("GET /v1/blocks", scope=Scope.READ)
def list_blocks(actor: Actor, request: ListBlocks) -> Page[BlockView]:
    """The latest version of each block."""
    page, cursor = paginate(
        curated(actor, Kind.BLOCK, request.user_id).filter(latest_unexpired()), request, by="recorded_at"
    )
    return Page[BlockView](items=[BlockView.of(block) for block in page], next_cursor=cursor)
