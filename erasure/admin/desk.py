"""The register of privacy requests."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Case, Q, QuerySet, When
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.dateparse import parse_datetime

from erasure import desk
from erasure.admin.answering import (
    CarryOutErasureAction,
    CloseRequestAction,
    ExportForRequestAction,
    ReviewMentionsAction,
)
from erasure.mentions import mentions_left
from erasure.models import Erasure, PrivacyRequest, Reach
from erasure.names import name_digests
from erasure.people import people_like
from memoryhub.admin import display
from memoryhub.admin.base import TenantAdmin
from memoryhub.admin.fields import PEOPLE, LinesField, OperationForm, day_field, name_field
from memoryhub.admin.filters import choice_filter
from memoryhub.admin.viewer import current_viewer, viewer_of
from memoryhub.admin.views import done
from tenants.actor import Actor
from tenants.models import Scope, Subject

MOST_SUGGESTED = 10
# An initial, or a "de", is part of too many ids.
SHORTEST_NAME = 3
SENT = {
    "html": "Their data, as a page",
    "json": "Their data, as JSON",
    "certificate": "The certificate of erasure",
    "letter": "A written answer",
}
OWNER = choice_filter(
    "owner",
    "owner",
    {"me": ("Me", lambda: Q(owner_id=current_viewer().actor.member_id)), "none": ("No one", Q(owner_id=None))},
)


def _members() -> list[tuple[Any, str]]:
    members = current_viewer().tenant.memberships.order_by("user__username").values_list("user_id", "user__username")
    return [("", "No one yet"), *members]


def _owner_field() -> forms.Field:
    return forms.TypedChoiceField(label="Owner", choices=_members, coerce=int, empty_value=None, required=False)


def _notes_field() -> forms.Field:
    widget = forms.Textarea({"rows": 4})
    return forms.CharField(
        required=False, max_length=20_000, widget=widget, help_text="They are erased with the person."
    )


class LogForm(OperationForm):
    kind = forms.ChoiceField(label="A request for", choices=PrivacyRequest.Kind.choices, widget=forms.RadioSelect)
    person = name_field(
        required=True, suggest=PEOPLE, help_text="Their userId or name. You can join more of both next."
    )
    received_on = day_field()
    due_on = day_field(
        label="Deadline", required=False, help_text="By default, as the workspace's settings say for erasures."
    )
    reference = name_field(
        help_text="Your ticket number; by default, a new one. It outlasts an erasure, so put no name in it."
    )
    owner_id = _owner_field()
    notes = _notes_field()


def _suggested_for(name: str) -> list[str]:
    """The userIds that hold the whole name, or failing that one word of it: "Ana Silva" may be ana-42."""
    found = list(people_like(name)[:MOST_SUGGESTED])
    if not found:
        words = [word for word in name.split() if len(word) >= SHORTEST_NAME][:MOST_SUGGESTED]
        found = [person for word in words for person in people_like(word)[:MOST_SUGGESTED]]
    return [person.user_id for person in found]


class RequestForm(OperationForm):
    user_ids = forms.MultipleChoiceField(
        label="Their userIds",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Tick all that are this person.",
    )
    join = name_field(label="Join another userId", suggest=PEOPLE)
    names = LinesField(
        label="Their names",
        help_text="One to a line. Mentions are sought under each whole line, so give a first name its own line too.",
    )
    due_on = day_field(label="Deadline")
    owner_id = _owner_field()
    notes = _notes_field()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        own = self.instance.user_ids
        stems = {name.partition("@")[0] or name for name in (*own, *self.instance.names)}
        alike = {user_id for stem in sorted(stems)[:MOST_SUGGESTED] for user_id in _suggested_for(stem)}
        if not (own or alike):
            self.fields["user_ids"].help_text = "No userId looks like their names. If you know one, join it below."
        self.fields["user_ids"].choices = [(each, each) for each in (*own, *sorted(alike.difference(own)))]  # type: ignore[attr-defined]


@admin.register(PrivacyRequest)
class PrivacyRequestAdmin(TenantAdmin):
    lead = "People's requests for access, correction and erasure. Open ones come first, the soonest due on top."
    empty_text = "No request has been logged."
    list_display = ["case", "kind", "status", "owner", "received_on", "deadline"]
    list_filter = ["status", "kind", OWNER]
    date_hierarchy = "received_on"
    search_fields = ["reference", "user_ids", "names"]
    search_help_text = "A reference, a name, or the exact userId of someone erased"
    readonly_fields = ["kind", "status", "owner", "received_on", "deadline", "closed_at"]
    row_actions = [ReviewMentionsAction, ExportForRequestAction, CarryOutErasureAction, CloseRequestAction]
    add_scope = change_scope = Scope.GOVERN
    add_form, add_title, form, change_title = LogForm, "Log a request", RequestForm, "The person, and your notes"

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return not (obj and obj.closed_at) and super().has_change_permission(request, obj)

    def get_ordering(self, request: HttpRequest) -> Any:
        return [Case(When(closed_at=None, then="due_on")).asc(nulls_last=True), "-created_at"]

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        defaults = {"received_on": timezone.localdate(), "owner_id": viewer_of(request).actor.member_id}
        return defaults | super().get_changeform_initial_data(request)

    def search(self, request: HttpRequest, queryset: QuerySet[Any], term: str) -> QuerySet[Any]:
        return super().search(request, queryset, term) | queryset.filter(
            digests__overlap=name_digests(Reach.PERSON, term)
        )

    def summary(self, row: PrivacyRequest) -> str:
        return display.with_note(display.link(row), row.get_kind_display(), _whose(row), row.get_status_display())

    @admin.display(description="Request", ordering="reference")
    def case(self, row: PrivacyRequest) -> str:
        return display.with_note(self.label(row), _whose(row))

    def owner(self, row: PrivacyRequest) -> str:
        return current_viewer().username(row.owner_id) if row.owner_id else display.NOTHING

    @admin.display(ordering="due_on")
    def deadline(self, row: PrivacyRequest) -> str:
        return display.joined([f"{row.due_on:%-d %b %Y}", not row.closed_at and display.days_left(row.due_on)])

    def details(self, request: HttpRequest, row: PrivacyRequest) -> dict[str, Any]:
        viewer = viewer_of(request)
        # The count would show whether masked text holds a name, so only those who may reveal that text get it.
        is_counted = viewer.may(Scope.GOVERN) and not row.closed_at
        return {
            "people": Subject.objects.filter(user_id__in=row.user_ids),
            "left": mentions_left(viewer.actor, row) if is_counted else None,
            "holds": desk.holds_on_person(row),
            "unheld": desk.ids_outside_holds(row),
            "erasures": Erasure.objects.filter(id__in=row.erasure_ids).order_by("requested_at"),
            "sent": [
                each
                | {"what": SENT[each["what"]], "at": parse_datetime(each["at"]), "by": viewer.name_of(each["member"])}
                for each in row.sent
            ],
        }

    def create(self, request: HttpRequest, actor: Actor, data: dict[str, Any]) -> HttpResponse:
        logged = desk.log_request(actor, desk.LogRequest(**data))
        return done(request, "The request is logged.", display.admin_url(PrivacyRequest(id=logged.id)))

    def update(self, request: HttpRequest, actor: Actor, row: PrivacyRequest, form: Any) -> HttpResponse:
        data = dict(form.cleaned_data)
        data["user_ids"] = [*data["user_ids"], *filter(None, [data.pop("join")])]
        desk.change_request(actor, desk.ChangeRequest(id=row.id, **data))
        return done(request, "Saved.", display.admin_url(row))


def _whose(request: PrivacyRequest) -> str:
    return display.name(", ".join([*request.names, *request.user_ids]) or "No longer says who", 80)
