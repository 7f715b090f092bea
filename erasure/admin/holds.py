"""Legal holds."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse

from erasure.holds import PlaceHold, place_hold, release_hold, visible_holds
from erasure.models import Erasure, Hold
from erasure.plan import plan_of
from erasure.tracking import visible_erasures
from memoryhub.admin import display
from memoryhub.admin.actions import RowAction
from memoryhub.admin.base import TenantAdmin
from memoryhub.admin.display import Sample
from memoryhub.admin.fields import PEOPLE, OperationForm, name_field, reason_field, suggestions_at
from memoryhub.admin.filters import choice_filter
from memoryhub.admin.viewer import current_viewer
from memoryhub.admin.views import done_with_warnings
from tenants.actor import Actor
from tenants.models import Credential, Scope
from tenants.problems import Invalid
from tenants.schema import ById

# Each held erasure must be planned again to learn which holds keep it.
MOST_PLANNED = 10
REACHES = {
    "user_id": "A person, in every workspace",
    "run_id": "A run",
    "application": "An application",
    "source": "A source",
    "memory_id": "One memory",
    "whole_workspace": "This whole workspace",
}
STATE = choice_filter(
    "state",
    "state",
    {"released": ("Released", Q(released_at__isnull=False)), "all": ("All", Q())},
    default=("In force", Q(released_at=None)),
)


class HoldForm(OperationForm):
    reach = forms.ChoiceField(label="Hold", choices=list(REACHES.items()))
    name = forms.CharField(
        label="Its userId, runId, name or id",
        max_length=2_048,
        required=False,
        widget=forms.TextInput({"data-suggest": suggestions_at(PEOPLE)}),
    )
    reference = name_field(help_text="Optional: a ticket or case number. It outlasts the hold.")
    reason = reason_field("Such as the case or the order that requires it.")


class ReleaseHoldAction(RowAction):
    name, label, symbol, in_rows, possible = "release", "Release", "lock_open", True, Q(released_at=None)
    title, button, scope, is_dangerous = "Release this hold", "Release", Scope.GOVERN, True
    lead = "Erasures that wait for it go ahead, and retention applies again."
    template_name = "admin/erasure/hold/release.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        held = visible_erasures(self.actor).filter(status=Erasure.Status.HELD).order_by("requested_at")
        planned = Sample.of(held, MOST_PLANNED)
        freed = [each for each in planned.rows if list(plan_of(self.actor, each).holds) == [self.row]]
        return super().get_context_data(freed=freed, unplanned=planned.more, **kwargs)

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        release_hold(self.actor, ById(id=self.row.id))
        return self.finish("The hold is released.")


@admin.register(Hold)
class HoldAdmin(TenantAdmin):
    title, lead = "Legal holds", "A hold keeps data from erasure and retention until it is released."
    empty_text = "No hold is in force."
    list_display = ["on", "reference", "reaches", "placed", "released"]
    list_filter = [STATE, "reach"]
    date_hierarchy, ordering = "placed_at", ["-placed_at"]
    search_fields, search_help_text = (
        ["target_name", "reference", "reason"],
        "A name, a reference, or words of the reason",
    )
    readonly_fields = ["reach", "target", "reference", "reason", "reaches", "placed", "released", "id"]
    row_actions = [ReleaseHoldAction]
    add_scope, add_form, add_title = Scope.GOVERN, HoldForm, "Place a hold"
    add_lead = "It also covers what is written later."

    def label(self, row: Hold) -> str:
        return display.joined([display.words(row.reach), display.name(row.target_name or f"hold {str(row.id)[:8]}")])

    def on(self, row: Hold) -> str:
        return display.with_note(self.label(row), row.reason and display.name(row.reason, 200))

    @admin.display(description="On")
    def target(self, row: Hold) -> str:
        if row.target_id:
            return display.link(display.rows_by_id([row.target_id]).get(row.target_id))
        return display.name(row.target_name or display.NOTHING, 300)

    def visible_rows(self, actor: Actor) -> QuerySet[Hold]:
        return visible_holds(actor).select_related("workspace")

    def load_page(self, rows: list[Any]) -> None:
        keys = Credential.objects.in_bulk(
            {each for row in rows for each in (row.credential_id, row.releasing_credential_id)} - {None}
        )
        for row in rows:
            row.key, row.releasing_key = keys.get(row.credential_id), keys.get(row.releasing_credential_id)

    def reaches(self, row: Hold) -> str:
        return "Every workspace" if row.all_workspaces else display.name(row.workspace)

    @admin.display(ordering="placed_at")
    def placed(self, row: Any) -> str:
        return display.with_note(
            display.when(row.placed_at), display.name(row.key or current_viewer().name_of(row.member_id))
        )

    @admin.display(ordering="released_at")
    def released(self, row: Any) -> str:
        by = row.releasing_key or (row.releasing_member_id and current_viewer().username(row.releasing_member_id))
        return display.with_note(display.when(row.released_at), by and display.name(by))

    def create(self, request: HttpRequest, actor: Actor, data: dict[str, Any]) -> HttpResponse:
        if not (target := data["reach"] == "whole_workspace" or data["name"]):
            raise Invalid.field("name", "Name what the hold is on")
        placed = place_hold(
            actor, PlaceHold(**{data["reach"]: target}, reason=data["reason"], reference=data["reference"])
        )
        return done_with_warnings(
            request, "The hold is in force.", display.admin_url(Hold(id=placed.id)), placed.warnings
        )
