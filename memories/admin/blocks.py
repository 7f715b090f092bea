"""Blocks, the texts that open every context, and what they share with skills."""

from typing import Any

from django.contrib import admin, messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse

from memories.admin.changes import written_message
from memories.knowledge.block_budgets import budgets_needed
from memories.knowledge.blocks import BlockView, PutBlock, RollBackBlock, budget_warnings, put_block, roll_back_block
from memories.knowledge.skills import diff_of
from memories.knowledge.versions import curated
from memories.models import Block, Kind, Memory
from memories.timeline import latest_unexpired
from memories.visibility import unmasked
from memories.writing.remember import remember
from memories.writing.request import Remember
from memories.writing.superseding import version_of
from memoryhub.admin import display
from memoryhub.admin.actions import RowAction
from memoryhub.admin.fields import OperationForm, StatementField, name_field
from memoryhub.admin.filters import choice_filter
from memoryhub.admin.memory_lists import MemoryListAdmin
from memoryhub.admin.viewer import current_viewer
from memoryhub.admin.views import done
from tenants.actor import Actor
from tenants.models import Scope

MOST_VERSIONS = 50


class CuratedAdmin(MemoryListAdmin):
    """Each row is one version. What is restricted stays under Memories, where it is masked."""

    kind: Kind
    masked_fields = ()
    list_filter = [choice_filter("versions", "versions", {"all": ("All", Q())}, default=("Latest", latest_unexpired))]
    search_fields = ["key", "text"]
    add_scope = change_scope = Scope.CURATE
    change_title = "Save a new version"

    def visible_rows(self, actor: Actor) -> QuerySet[Memory]:
        return curated(actor, self.kind).filter(unmasked(actor), workspace_id=actor.workspace_id)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        # An earlier version shows no form. A POST is let through, so that a stale edit is told about the conflict.
        is_open = not obj or request.method == "POST" or not obj.superseded_from
        return is_open and super().has_change_permission(request, obj)

    def details(self, request: HttpRequest, row: Memory) -> dict[str, Any]:
        """`?compare=` names the version to compare it with; by default, the one before."""
        versions = self.get_queryset(request).filter(_same_chain(row)).order_by("-details__version", "-recorded_at")
        others = versions.exclude(id=row.id)
        chosen = self.with_id(others, request.GET.get("compare", "")).first()
        other = chosen or others.filter(details__version__lt=version_of(row)).first()
        pair = sorted([other, row], key=version_of) if other else []
        every = display.admin_url(self.model, versions="all", q=row.key)
        return {
            "compared": other,
            "comparison": pair and f"Changes from version {version_of(pair[0])} to version {version_of(pair[1])}",
            "diff": pair and diff_of(*pair).diff.split("\n")[2:],
            "versions": display.Sample.of(versions, MOST_VERSIONS, every),
        }

    def label(self, row: Memory) -> str:
        return display.name(row.key or "Unnamed")

    def version(self, row: Memory) -> int:
        return version_of(row)

    @admin.display(ordering="recorded_at")
    def changed(self, row: Memory) -> str:
        return display.with_note(display.when(row.recorded_at), display.author(row))


def _same_chain(row: Memory) -> Q:
    return Q(key=row.key, subject=row.subject, application=row.application) if row.key else Q(id=row.id)


class RollBackAction(RowAction):
    name, label, symbol, is_primary = "roll-back", "Roll back to this", "undo", True
    title, button, scope = "Roll back to this version", "Roll back", Scope.CURATE
    lead = "Its text becomes the latest, as a new version. No version is lost."


class RollBackBlockAction(RollBackAction):
    @classmethod
    def applies_to(cls, row: Memory) -> bool:
        return bool(row.superseded_from and row.key)

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        named = BlockView.of(self.row).model_dump(include={"name", "version", "user_id", "application"})
        saved = roll_back_block(self.actor, RollBackBlock(**named))
        return _told(self.request, f"Version {saved.version} is saved.", saved.warnings)


def _told(request: HttpRequest, message: str, warnings: list[str], level: int = messages.SUCCESS) -> HttpResponse:
    return done(
        request, " ".join([message, *warnings]), display.admin_url(Block), messages.WARNING if warnings else level
    )


class TextForm(OperationForm):
    text = StatementField(help_text="If someone else saves first, you are told, and nothing is overwritten.")


class BlockForm(OperationForm):
    name = name_field(required=True, help_text="Such as conventions or persona.")
    text = StatementField()
    application = name_field("Every application")


@admin.register(Block)
class BlockAdmin(CuratedAdmin):
    kind = Kind.BLOCK
    lead = "Short standing texts that open a context, whatever an agent asks. They may take half of its token budget."
    empty_text = "No blocks yet. Add your conventions or a persona."
    list_display = ["block", "subject", "application", "delivered", "version", "changed"]
    readonly_fields = ["subject", "application", "delivered", "version", "changed"]
    row_actions = [RollBackBlockAction]
    add_form, add_title, form = BlockForm, "Add a block", TextForm

    @admin.display(ordering="key")
    def block(self, row: Memory) -> str:
        return display.with_note(self.label(row), display.text_of(row, 400))

    def load_page(self, rows: list[Any]) -> None:
        super().load_page(rows)
        needed = budgets_needed(current_viewer().actor, rows)
        for row in rows:
            row.budget_needed = needed.get(row.id)

    @admin.display(description="At the default budget")
    def delivered(self, row: Any) -> str:
        if row.budget_needed:
            return display.with_note(display.badge("left_out"), f"Needs a budget of {row.budget_needed:,} tokens")
        return display.badge("delivered") if row.state in ("active", "stale") else display.NOTHING

    def create(self, request: HttpRequest, actor: Actor, data: dict[str, Any]) -> HttpResponse:
        return _told(request, "The block is saved.", put_block(actor, PutBlock(**data, base_version=0)).warnings)

    def update(self, request: HttpRequest, actor: Actor, row: Memory, form: Any) -> HttpResponse:
        edit = Remember(
            text=form.cleaned_data["text"], kind="block", supersedes=row.id, tags=row.tags, metadata=row.metadata
        )
        message, level = written_message("The new version is saved", saved := remember(actor, edit))
        return _told(request, message, budget_warnings(actor, Memory.objects.get(id=saved.id)), level)
