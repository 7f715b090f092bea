"""The lists of pairs of memories: open conflicts, resolved conflicts, and automatic replacements."""

from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.html import format_html

from consolidation.admin.decisions import (
    RaiseConflictView,
    ReopenConflictAction,
    ResolveConflictAction,
    UndoReplacementAction,
)
from consolidation.conflicts import RESOLUTION, open_conflicts, resolved_conflicts
from consolidation.models import Conflict, Replacement, ResolvedConflict
from consolidation.updates import updates_in_force
from memories.models import Link, Memory
from memoryhub.admin import display
from memoryhub.admin.base import TenantAdmin
from memoryhub.admin.filters import choice_filter, person_filter, workspace_filter
from memoryhub.admin.memory_lists import MASKED_FIELDS
from memoryhub.admin.viewer import current_viewer
from tenants.actor import Actor
from tenants.models import Scope

DECISIONS = {"keep_one": "Kept one", "keep_both": "Kept both", "merge": "Merged"}
METHODS = {
    "classifier": "Judged by its wording",
    "correction": "The speaker said so",
    "model": "Judged by the chat model",
}


class PairAdmin(TenantAdmin):
    """A link's `target` is the earlier side, and its `source` the later."""

    title = "Conflicts"
    masked_fields = MASKED_FIELDS
    list_display_links = None
    list_filter = [person_filter("source__subject_id"), workspace_filter("source__workspace_id")]
    date_hierarchy, ordering = "created_at", ["-created_at"]
    search_fields, search_help_text = ["source__text", "target__text"], "Words of either side"
    readonly_fields = ["earlier", "later", "about", "found"]

    def masked_rows(self) -> Q:
        return current_viewer().masked_memories("source__") | current_viewer().masked_memories("target__")

    def label(self, row: Link) -> str:
        return display.words(row._meta.verbose_name)

    def summary(self, row: Any) -> str:
        return format_html('<div class="pair"><div>{}</div><div>{}</div></div>', self.earlier(row), self.later(row))

    def details(self, request: HttpRequest, row: Link) -> dict[str, Any]:
        return {"revealable": [row.target, row.source]}

    def earlier(self, row: Any) -> str:
        return _side(row.target)

    def later(self, row: Any) -> str:
        return _side(row.source)

    def about(self, row: Any) -> str:
        return display.link(row.source.subject or row.source.application)

    @admin.display(ordering="created_at")
    def found(self, row: Link) -> str:
        return display.when(row.created_at)


def _side(memory: Memory) -> str:
    narrowed = memory.visibility != "workspace" and f"{memory.visibility} visibility"
    facts = [display.origin(memory), memory.source and display.name(memory.source), display.when(memory.occurred_at)]
    state = memory.state != "active" and display.badge(memory.state)
    return display.with_note(display.memory_link(memory, 400), *facts, f"trust {memory.trust:.2f}", narrowed, state)


@admin.register(Conflict)
class ConflictAdmin(PairAdmin):
    lead = "Until you decide, agents get both sides, marked as disputed. A decision can be undone."
    empty_text = "Nothing disagrees. Conflicts that consolidation finds will wait here."
    list_display = ["earlier", "later", "about", "found"]
    row_actions = [ResolveConflictAction]
    views = [("add/", RaiseConflictView, "add")]
    add_scope, add_title = Scope.WRITE, RaiseConflictView.title

    def visible_rows(self, actor: Actor) -> QuerySet[Link]:
        return open_conflicts(actor)


@admin.register(ResolvedConflict)
class ResolvedConflictAdmin(PairAdmin):
    lead, empty_text = (
        "What was decided, and by whom. Undoing opens the conflict again.",
        "No conflict has been decided.",
    )
    list_display = ["earlier", "later", "about", "decision"]
    readonly_fields = [*PairAdmin.readonly_fields, "decision"]
    date_hierarchy, ordering = "revoked_at", ["-revoked_at"]
    row_actions = [ReopenConflictAction]

    def visible_rows(self, actor: Actor) -> QuerySet[Link]:
        return resolved_conflicts(actor)

    @admin.display(ordering="revoked_at")
    def decision(self, row: Any) -> str:
        decider = current_viewer().name_of(row.member_id, row.agent_id)
        return display.with_note(DECISIONS[row.resolution], display.name(decider), display.when(row.revoked_at))


@admin.register(Replacement)
class ReplacementAdmin(PairAdmin):
    lead = "A marked memory is still recalled, after the later one; a superseded one is not. Undo it if both are true."
    empty_text = "Nothing has been marked or superseded."
    list_display = ["earlier", "later", "about", "effect"]
    list_filter = [
        choice_filter(
            "effect",
            "effect",
            {"marked": ("Marked", Q(type=Link.Type.UPDATES)), "superseded": ("Superseded", Q(type=Link.Type.REVISES))},
        ),
        *PairAdmin.list_filter,
    ]
    readonly_fields = [*PairAdmin.readonly_fields, "effect"]
    row_actions = [UndoReplacementAction]

    def visible_rows(self, actor: Actor) -> QuerySet[Link]:
        return updates_in_force(actor).exclude(method=RESOLUTION)

    @admin.display(ordering="created_at")
    def effect(self, row: Link) -> str:
        badge = display.badge("marked" if row.type == Link.Type.UPDATES else "superseded")
        return display.joined(
            [
                badge,
                display.with_note("", METHODS.get(row.method) or display.name(row.method)),
                display.with_note("", display.when(row.created_at)),
            ],
            "",
        )
