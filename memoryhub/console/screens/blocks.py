"""Blocks: the texts that open every context."""

from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpResponse

from memories.knowledge.blocks import PutBlock, put_block
from memories.knowledge.versions import curated
from memories.models import Kind, Memory
from memories.timeline import living
from memories.visibility import unmasked
from memories.writing.remember import remember
from memories.writing.request import Remember
from memoryhub.console.fields import StatementField, name_field
from memoryhub.console.pages import Action, Page, route
from tenants.actor import Actor
from tenants.models import Scope


def editable(actor: Actor, kind: Kind) -> QuerySet[Memory]:
    """What is restricted stays under Memories, where it is masked."""
    return curated(actor, kind).filter(workspace_id=actor.workspace_id).filter(unmasked(actor))


@route("blocks/", "blocks")
class Blocks(Page):
    title, section, template = "Blocks", "blocks", "console/blocks.html"
    lead = "Short standing texts that open every context, whatever an agent asks."

    def context(self) -> dict[str, Any]:
        return self.paged(editable(self.actor, Kind.BLOCK).filter(living()), "recorded_at")


class TextForm(forms.Form):
    text = StatementField()


class BlockForm(TextForm):
    name = forms.CharField(max_length=256, help_text="Such as conventions or persona.")
    application = name_field("Every application")
    field_order = ["name", "text", "application"]


@route("blocks/new/", "add_block")
class Add(Action):
    title, section, scope, form_class = "Add a block", "blocks", Scope.CURATE, BlockForm

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        put_block(self.actor, PutBlock(**data | {"application": data["application"] or None}, base_version=0))
        return self.done("The block now opens every context.", "blocks")


@route("blocks/<uuid:id>/edit/", "edit_block")
class Edit(Action):
    title, section, scope, form_class = "Edit a block", "blocks", Scope.CURATE, TextForm
    lead = "Saving makes a new version. If someone else saves first, you are told, and nothing is overwritten."

    def load(self) -> None:
        self.block = self.one(editable(self.actor, Kind.BLOCK))

    def initial(self) -> dict[str, Any]:
        return {"text": self.block.text}

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        old = self.block
        request = Remember(text=data["text"], kind="block", supersedes=old.id, tags=old.tags, metadata=old.metadata)
        remember(self.actor, request)
        return self.done("The new version is in force.", "blocks")
