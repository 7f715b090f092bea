"""The list of memories, with its search by meaning, and a memory's page."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.views.main import ORDER_VAR
from django.db.models import FloatField, Func, JSONField, QuerySet, TextField, Value
from django.db.models.functions import Cast
from django.http import HttpRequest, HttpResponse

from erasure.admin.memory_actions import EraseMemoriesAction, QuarantineMemoriesAction, ReleaseMemoriesAction
from memories.admin import filters, graph
from memories.admin.changes import CorrectMemoryAction, RaiseConflictAction, RescopeAction, written_message
from memories.admin.history import History
from memories.admin.inspector import Inspector
from memories.models import Memory, SourceKind
from memories.recall.lookup import best_matches
from memories.writing.editing import UpdateMemory, update_memory
from memories.writing.remember import remember
from memories.writing.request import Remember
from memoryhub.admin import display
from memoryhub.admin.fields import PEOPLE, LinesField, Moment, OperationForm, StatementField, name_field
from memoryhub.admin.filters import person_filter, workspace_filter
from memoryhub.admin.memory_lists import MemoryListAdmin
from memoryhub.admin.viewer import viewer_of
from memoryhub.admin.views import done
from tenants.actor import Actor
from tenants.models import Scope

MOST_MATCHES = 200


class RememberForm(OperationForm):
    text = StatementField(help_text="One statement that makes sense on its own.")
    kind = forms.ChoiceField(
        choices=[(kind, kind.title()) for kind in ("fact", "decision", "preference", "pattern", "reference")]
    )
    user_id = name_field(label="Person", suggest=PEOPLE, help_text="Optional: the userId of whom it is about.")


class LabelsForm(OperationForm):
    tags = LinesField(help_text="One to a line.")
    expires_at = Moment(label="Expires", help_text="Agents no longer get it from then on.")


@admin.register(Memory)
class MemoryAdmin(MemoryListAdmin):
    lead = "All that this workspace remembers."
    empty_text = "Nothing is remembered yet. Keys shows how to connect an agent."
    list_display = ["statement", "kind", "subject", "current_state", "trust_gauge", "recorded_at"]
    list_filter = [
        filters.MATCH_BY,
        person_filter(),
        "agent",
        "kind",
        "visibility",
        filters.STATE,
        filters.TRUST,
        filters.AS_OF,
        filters.OF_RUN,
        filters.OF_IMPORT,
        workspace_filter(),
    ]
    date_hierarchy = "recorded_at"
    search_help_text = "A question, some words, or an id"
    row_actions = [
        CorrectMemoryAction,
        RaiseConflictAction,
        RescopeAction,
        QuarantineMemoriesAction,
        ReleaseMemoriesAction,
        EraseMemoriesAction,
    ]
    site_views = [("inspector/", Inspector, "inspector"), *graph.VIEWS]

    add_scope = change_scope = Scope.WRITE
    add_form, add_title = RememberForm, "Add a memory"
    add_lead = "Every agent of this workspace will be able to recall it."
    form, change_title = LabelsForm, "Tags and expiry"

    @admin.display(description="Trust", ordering="trust")
    def trust_gauge(self, row: Memory) -> str:
        return display.gauge(row.trust)

    @admin.display(description="Match")
    def match(self, row: Any) -> str:
        return f"{row.relevance:.0%}" if hasattr(row, "relevance") else display.NOTHING

    def get_list_display(self, request: HttpRequest) -> Any:
        is_by_meaning = request.GET.get("q", "").strip() and not request.GET.get("by")
        return [*super().get_list_display(request), *(["match"] if is_by_meaning else [])]

    def search(self, request: HttpRequest, queryset: QuerySet[Any], term: str) -> QuerySet[Any]:
        """The filters apply before the ranking, so a match is never lost to memories that they leave out."""
        if request.GET.get("by"):
            return super().search(request, queryset, term)
        viewer = viewer_of(request)
        workspaces = viewer.workspaces if request.GET.get("workspaces") else [viewer.workspace]
        found = [best_matches(viewer.actor.in_workspace(each), term, queryset, MOST_MATCHES) for each in workspaces]
        relevance: dict[UUID, float] = {key: value for each in found for key, value in each.relevance.items()}
        notes = list(dict.fromkeys(warning for each in found for warning in each.warnings))
        if any(each.is_cut for each in found):
            notes.append(
                f"These are the {len(relevance)} best matches, and there are more. Add a filter, or match by exact words."
            )
        # Counts of facets search again, with fewer filters.
        vars(request).setdefault("search_notes", notes)
        by_id = Value({str(key): value for key, value in relevance.items()}, JSONField())
        score = Cast(
            Func(by_id, Cast("id", TextField()), function="jsonb_extract_path_text", output_field=TextField()),
            FloatField(),
        )
        matches = queryset.filter(id__any=relevance.keys()).annotate(relevance=score)
        return matches if request.GET.get(ORDER_VAR) else matches.order_by("-relevance", "-recorded_at", "id")

    def with_words(self, request: HttpRequest, term: str) -> QuerySet[Memory]:
        """The memory with this id in any workspace, or else the unmasked memories that contain these words."""
        rows = self.get_queryset(request)
        by_id = self.with_id(rows, term)
        return by_id if by_id.exists() else super().search(request, rows.exclude(self.masked_rows()), term)

    def details(self, request: HttpRequest, row: Memory) -> dict[str, Any]:
        return History(viewer_of(request), row).context()

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        if obj and viewer_of(request).masks(obj) and self.has_change_permission(request):
            return [("Expiry", {"fields": ["expires_at"]})]
        return super().get_fieldsets(request, obj)

    def create(self, request: HttpRequest, actor: Actor, data: dict[str, Any]) -> HttpResponse:
        written = remember(actor, Remember(**data, source_kind=SourceKind.USER))
        message, level = written_message("Remembered", written)
        return done(request, message, display.admin_url(Memory(id=written.id)), level)

    def update(self, request: HttpRequest, actor: Actor, row: Memory, form: Any) -> HttpResponse:
        changed = {"expires_at": form.cleaned_data["expires_at"]} if "expires_at" in form.changed_data else {}
        if not viewer_of(request).masks(row):
            changed["tags"] = form.cleaned_data["tags"]
        saved = update_memory(actor.in_workspace(row.workspace), UpdateMemory(id=row.id, **changed))
        if saved.tags != changed.get("tags", saved.tags):
            return done(
                request, "Saved, less what the guard took out of its tags.", display.admin_url(row), messages.WARNING
            )
        return done(request, "Saved.", display.admin_url(row))
