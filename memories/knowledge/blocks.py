"""Blocks: small curated texts that open every context."""

from pydantic import Field

from memories.knowledge.versions import BASE_VERSION, VERSION, Version, curated, pick, versions_of
from memories.models import Kind, Visibility
from memories.timeline import living
from memories.writing.remember import write_one
from memories.writing.request import Draft, Remember
from tenants.actor import Actor
from tenants.models import Scope
from tenants.operation import operation
from tenants.paging import Page, Paged, paginate
from tenants.schema import Input, Name, Text


class BlockView(Version):
    pass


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


class ListBlocks(Paged):
    user_id: Name | None = Field(None, description="Only those that open this person's contexts.")


@operation("PUT /v1/blocks/{name}", scope=Scope.CURATE, atomic=False)
def put_block(actor: Actor, request: PutBlock) -> BlockView:
    """Write a block: a short standing text, such as conventions or a persona, that opens every context."""
    fields = request.model_dump(exclude={"name", "base_version"})
    draft = Draft(Remember(kind="block", key=request.name, **fields), base_version=request.base_version)
    written = write_one(actor, draft)
    return BlockView.of(written.memory, redactions=written.redactions)


@operation("GET /v1/blocks/{name}", scope=Scope.READ)
def get_block(actor: Actor, request: GetBlock) -> BlockView:
    """Read a block, at its latest or an earlier version."""
    versions = versions_of(actor, Kind.BLOCK, request.name, user_id=request.user_id, application=request.application)
    return BlockView.of(pick(versions, request.version))


@operation("GET /v1/blocks", scope=Scope.READ)
def list_blocks(actor: Actor, request: ListBlocks) -> Page[BlockView]:
    """The latest version of each block."""
    page, cursor = paginate(curated(actor, Kind.BLOCK, request.user_id).filter(living()), request, by="recorded_at")
    return Page[BlockView](items=[BlockView.of(block) for block in page], next_cursor=cursor)
