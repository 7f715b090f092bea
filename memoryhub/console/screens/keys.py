"""API keys and OAuth grants: issue, rotate, revoke."""

from typing import Any

from django import forms
from django.conf import settings
from django.http import HttpResponse

from memoryhub.console.fields import Moment, name_field
from memoryhub.console.pages import Action, Page, route
from memoryhub.console.snippets import snippets
from tenants.context import tenant_context
from tenants.keys import DEFAULT_SCOPES, IssuedKey, IssueKey, issue_key, revoke_key, rotate_key
from tenants.models import Agent, Credential, Scope
from tenants.provisioning import Named, ensure_agent
from tenants.schema import ById


@route("keys/", "keys")
class Keys(Page):
    title, section, template = "Keys", "keys", "console/keys.html"
    lead = "What lets agents into this workspace, OAuth grants included."

    def context(self) -> dict[str, Any]:
        page = self.paged(
            Credential.objects.filter(workspace_ids__contains=[self.actor.workspace_id]).select_related("subject"),
            "created_at",
        )
        ids = {agent_id for key in page["rows"] for agent_id in key.agent_ids}
        return page | {"agents": dict(Agent.objects.filter(id__in=ids).values_list("id", "name"))}


class KeyForm(forms.Form):
    label = name_field(help_text="Where it will be used, so that you recognise it later.")
    agent = forms.CharField(
        max_length=256,
        widget=forms.TextInput({"list": "agents"}),
        help_text="It acts as this agent. A new name makes a new agent.",
    )
    scopes = forms.MultipleChoiceField(label="It may", widget=forms.CheckboxSelectMultiple, initial=DEFAULT_SCOPES)
    user_id = name_field(label="Person", help_text="Optional: the one userId that it may reach.")
    expires_at = Moment(label="Expires", help_text="Optional.")
    rate = forms.IntegerField(label="Requests a minute", min_value=1, required=False, help_text="Optional.")


class KeyAction(Action):
    section, scope = "keys", Scope.MANAGE

    def show_once(self, issued: IssuedKey) -> HttpResponse:
        self.title, self.lead = "Your new key", ""
        shown = {"secret": issued.api_key, "snippets": snippets(settings.PUBLIC_URL, issued.api_key), "back": "keys"}
        return self.show("console/secret.html", lambda: shown)


@route("keys/new/", "issue_key")
class Issue(KeyAction):
    title, button, template = "Issue a key", "Issue key", "console/issue_key.html"

    def make_form(self, **options: Any) -> forms.Form:
        form: Any = KeyForm(**options)
        described = settings.OAUTH2_PROVIDER["SCOPES"].items()
        form.fields["scopes"].choices = [
            (scope, f"{scope}: {text}") for scope, text in described if scope in self.actor.scopes
        ]
        return form

    def context(self) -> dict[str, Any]:
        self.lead = f"For the workspace {self.viewer.workspace}."
        return {"agents": Agent.objects.order_by("name")[:200]}

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        chosen = {name: value for name, value in data.items() if value and name != "agent"}
        with tenant_context(self.actor.tenant_id, lock=True):
            agent = ensure_agent(self.actor, Named(name=data["agent"]))
            issued = issue_key(
                self.actor, IssueKey(workspace_ids=[self.actor.workspace_id], agent_ids=[agent.id], **chosen)
            )
        return self.show_once(issued)


@route("keys/<uuid:id>/rotate/", "rotate_key")
class Rotate(KeyAction):
    title, button = "Rotate this key", "Rotate"

    def load(self) -> None:
        self.key = self.one(Credential.objects.all())
        self.lead = f"{self.key} stops working at once, and a new key takes over its rights. No memory is lost."

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        return self.show_once(rotate_key(self.actor, ById(id=self.key.id)))


@route("keys/<uuid:id>/revoke/", "revoke_key")
class Revoke(KeyAction):
    title, button, is_dangerous = "Revoke this key", "Revoke", True

    def load(self) -> None:
        self.key = self.one(Credential.objects.all())
        self.lead = f"{self.key} stops working at once. What it wrote stays."

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        revoke_key(self.actor, ById(id=self.key.id))
        return self.done("The key is revoked.", "keys")
