"""API keys and OAuth grants: issue, rotate, revoke."""

from functools import partial
from typing import Any, get_args

from django import forms
from django.conf import settings
from django.contrib import admin
from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse

from memoryhub.admin import display
from memoryhub.admin.actions import BulkAction, RowAction
from memoryhub.admin.base import TenantAdmin
from memoryhub.admin.fields import AGENTS, PEOPLE, Moment, OperationForm, name_field
from memoryhub.admin.filters import choice_filter, person_filter, row_filter, workspace_filter
from memoryhub.admin.snippets import snippets
from memoryhub.admin.viewer import current_viewer
from memoryhub.admin.views import MemberView, show_secret
from tenants.actor import Actor
from tenants.issuing import CreateKey, KeyState, create_key, in_state
from tenants.keys import DEFAULT_SCOPES, OAUTH_LABEL, IssuedKey, rotate_key
from tenants.models import Agent, Credential, Event, Scope
from tenants.schema import ById

STATE = choice_filter(
    "state", "state", {state: (state.capitalize(), partial(in_state, state)) for state in get_args(KeyState)}
)


def _own_scopes() -> list[tuple[str, str]]:
    described = settings.OAUTH2_PROVIDER["SCOPES"] | {"manage": "Add workspaces and agents, and issue keys like itself"}
    return [(scope, f"{scope}: {text}") for scope, text in described.items() if current_viewer().may(scope)]


class KeyForm(OperationForm):
    label = name_field(help_text="Where it will be used, so that you recognise it later.")
    agent = name_field(required=True, suggest=AGENTS, help_text="It acts as this agent. A new name makes a new agent.")
    scopes = forms.MultipleChoiceField(
        label="It may", choices=_own_scopes, widget=forms.CheckboxSelectMultiple, initial=DEFAULT_SCOPES
    )
    user_id = name_field(label="Person", suggest=PEOPLE, help_text="Optional: the one userId that it may reach.")
    expires_at = Moment(label="Expires", help_text="Optional.")
    rate = forms.IntegerField(label="Requests a minute", min_value=1, required=False, help_text="Optional.")
    tenant_wide = forms.BooleanField(
        label="Every workspace and agent",
        required=False,
        help_text="Present and future ones. For a backend that sets up customers with the manage scope.",
    )


def _show_once(request: HttpRequest, issued: IssuedKey) -> HttpResponse:
    ways = snippets(settings.PUBLIC_URL, issued.api_key)
    return show_secret(request, "Your new key", issued.api_key, snippets=ways, back=display.admin_url(Credential))


class RotateKeyAction(RowAction):
    name, label, symbol, in_rows = "rotate", "Rotate", "autorenew", True
    title, button, scope = "Rotate this key", "Rotate", Scope.MANAGE
    lead = "It stops working at once, and a new key takes over its rights. Memories, and keys that it issued, stay."

    @classmethod
    def applies_to(cls, row: Credential) -> bool:
        return row.state == "active" and not row.label.startswith(OAUTH_LABEL)

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        return _show_once(self.request, rotate_key(self.actor, ById(id=self.row.id)))


class RevokeKeysAction(BulkAction):
    name = change = "revoke"
    label, symbol, scope, in_rows, is_dangerous = "Revoke", "block", Scope.MANAGE, True, True
    lead, message, possible = (
        "A revoked key stops working at once, and so does every key that it issued. What they wrote stays.",
        "Revoked {}.",
        Q(revoked_at=None),
    )


class Connect(MemberView):
    title, template_name = "Keys", "admin/tenants/credential/connect.html"
    lead = "Issue a key, then use it in one of these ways."

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(snippets=snippets(settings.PUBLIC_URL, "YOUR_KEY"))


@admin.register(Credential)
class CredentialAdmin(TenantAdmin):
    lead = "What lets agents into this workspace, OAuth grants included."
    empty_text = "This workspace has no key yet. Issue one to connect an agent."
    list_display = ["key", "agents", "may", "current_state", "last_used_at"]
    list_filter = [
        STATE,
        person_filter(),
        row_filter("agent", "agent", Agent, lambda agent_id: Q(agent_ids__contains=[agent_id])),
        workspace_filter("workspace_ids__contains"),
    ]
    date_hierarchy, ordering = "created_at", ["-created_at"]
    search_fields, search_help_text = ["label", "ending"], "A label, a key's last characters, or an id"
    readonly_fields = [
        "current_state",
        "agents",
        "may",
        "subject",
        "rate",
        "issued_by",
        "created_at",
        "expires_at",
        "last_used_at",
        "id",
    ]
    row_actions = [RotateKeyAction, RevokeKeysAction]
    site_views = [("connect/", Connect, "connect")]
    add_scope, add_form, add_title = Scope.MANAGE, KeyForm, "Issue a key"
    add_lead = "It works in this workspace."

    def visible_rows(self, actor: Actor) -> QuerySet[Credential]:
        issued = Event.objects.filter(type="key.issued", target_id=OuterRef("id"))
        return Credential.objects.annotate(member_id=Subquery(issued.values("actor_member_id")[:1]))

    def load_page(self, rows: list[Any]) -> None:
        issuers = Credential.objects.in_bulk({row.issuer_id for row in rows if row.issuer_id})
        for row in rows:
            row.issuer = issuers.get(row.issuer_id)

    def issued_by(self, row: Any) -> str:
        if row.member_id:
            return display.name(current_viewer().username(row.member_id))
        return display.link(row.issuer) if row.issuer else "the server's operator"

    @admin.display(ordering="label")
    def key(self, row: Credential) -> str:
        return display.with_note(
            display.name(row.label or "Unlabelled"),
            f"Ends in {row.ending}",
            display.joined(["issued", display.when(row.created_at), "by", self.issued_by(row)]),
            row.expires_at and display.joined(["expires", display.when(row.expires_at)]),
            row.subject and display.joined(["only for", display.name(row.subject)]),
            row.rate and f"{row.rate:,} a minute",
        )

    def agents(self, row: Credential) -> str:
        if row.is_tenant_wide:
            return "All, in every workspace"
        return display.joined((display.name(current_viewer().agents.get(each, "")) for each in row.agent_ids), ", ")

    @admin.display(description="Scopes")
    def may(self, row: Credential) -> str:
        return display.joined(map(display.badge, row.scopes))

    @admin.display(description="State")
    def current_state(self, row: Credential) -> str:
        return display.badge(row.state)

    def create(self, request: HttpRequest, actor: Actor, data: dict[str, Any]) -> HttpResponse:
        chosen = {name: value for name, value in data.items() if value and name != "agent"}
        return _show_once(request, create_key(actor, CreateKey(agents=[data["agent"]], **chosen)))
