"""Workspaces, a workspace's policy and webhooks, and erasing a whole workspace or tenant."""

from typing import Any, get_args

from django import forms
from django.http import HttpResponse

from erasure.models import Webhook
from erasure.requests import EraseInConsole, erase_in_console
from erasure.webhooks.subscriptions import CreateWebhook, create_webhook, delete_webhook
from memories.models import Kind
from memoryhub.console.pages import Action, Page, route
from tenants.models import Scope
from tenants.policy import Policy
from tenants.problems import Invalid
from tenants.provisioning import PRIVACY_SETTINGS, ChangePolicy, Named, change_policy, create_workspace
from tenants.schema import ById

RETENTION = "retention_days"


@route("settings/", "settings")
class Settings(Page):
    title, section, template = "Settings", "settings", "console/settings.html"

    def context(self) -> dict[str, Any]:
        self.lead = f"Of the workspace {self.viewer.workspace}."
        return {
            "policy": [
                (name, field.description, getattr(self.actor.policy, name))
                for name, field in Policy.model_fields.items()
            ],
            "webhooks": Webhook.objects.filter(workspace_id=self.actor.workspace_id).order_by("created_at"),
        }


def policy_field(name: str, value: Any) -> forms.Field:
    declared = Policy.model_fields[name]
    options: dict[str, Any] = {"initial": value, "help_text": declared.description}
    if isinstance(value, bool):
        return forms.BooleanField(required=False, **options)
    if isinstance(value, str):
        return forms.ChoiceField(choices=[(each, each.title()) for each in get_args(declared.annotation)], **options)
    return forms.IntegerField(required=declared.default is not None, **options)


@route("settings/policy/", "policy")
class EditPolicy(Action):
    title, section, template = "Edit the policy", "settings", "console/policy.html"
    lead = "Only an owner changes retention, and how erasures are reviewed."

    def load(self) -> None:
        if Scope.GOVERN not in self.actor.scopes:
            self.actor.require(Scope.MANAGE)

    def initial(self) -> dict[str, Any]:
        return {}

    def make_form(self, **options: Any) -> forms.Form:
        form, policy, is_owner = forms.Form(**options), self.actor.policy, Scope.OWN in self.actor.scopes
        for name, value in policy:
            if name != RETENTION:
                form.fields[name] = policy_field(name, value)
                form.fields[name].disabled = name in PRIVACY_SETTINGS and not is_owner
        for kind in Kind:
            days = policy.retention_days.get(kind)
            form.fields[f"keep_{kind}"] = forms.IntegerField(
                label=kind.label, min_value=1, initial=days, required=False, disabled=not is_owner
            )
        return form

    def context(self) -> dict[str, Any]:
        return {
            "general": [field for field in self.form if field.name in Policy.model_fields],
            "retention": [field for field in self.form if field.name not in Policy.model_fields],
        }

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        retention = {kind.value: days for kind in Kind if (days := data.pop(f"keep_{kind}"))}
        change_policy(self.actor, ChangePolicy(settings=data | {RETENTION: retention}))
        return self.done("The policy is saved.", "settings")


class NameForm(forms.Form):
    name = forms.CharField(max_length=256)


@route("settings/workspaces/new/", "create_workspace")
class CreateWorkspace(Action):
    title, button, section, scope, form_class = "Add a workspace", "Add workspace", "settings", Scope.MANAGE, NameForm
    lead = "It has its own memories, keys and policy."

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        self.request.session["place"] = f"{self.actor.tenant_id}:{create_workspace(self.actor, Named(**data)).id}"
        return self.done("You are now in the new workspace.", "index")


class WebhookForm(forms.Form):
    url = forms.CharField(label="URL", max_length=2_048)


@route("settings/webhooks/new/", "create_webhook")
class AddWebhook(Action):
    title, button, section, scope, form_class = "Add a webhook", "Add webhook", "settings", Scope.GOVERN, WebhookForm
    lead = "Changes to memories are pushed to it, signed and in order, without their text."

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        secret = create_webhook(self.actor, CreateWebhook(**data)).secret
        self.title, self.lead = "The webhook's secret", "It signs each delivery."
        return self.show("console/secret.html", lambda: {"secret": secret, "back": "settings"})


@route("settings/webhooks/<uuid:id>/delete/", "delete_webhook")
class DeleteWebhook(Action):
    title, button, section, scope, is_dangerous = "Delete this webhook", "Delete", "settings", Scope.GOVERN, True

    def load(self) -> None:
        self.webhook = self.one(Webhook.objects.all())
        self.lead = f"Nothing more is pushed to {self.webhook.url}."

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        delete_webhook(self.actor, ById(id=self.webhook.id))
        return self.done("The webhook is deleted.", "settings")


class EraseAllForm(forms.Form):
    reach = forms.ChoiceField(
        label="Erase all memories of",
        choices=[("workspace", "this workspace"), ("tenant", "every workspace of this tenant")],
        initial="workspace",
        widget=forms.RadioSelect,
    )
    name = forms.CharField(label="To confirm, type the name of that workspace or tenant", max_length=256)


@route("settings/erase/", "erase_all")
class EraseAll(Action):
    title, button, section, scope, form_class, is_dangerous = (
        "Erase everything",
        "Erase everything",
        "settings",
        Scope.OWN,
        EraseAllForm,
        True,
    )

    def context(self) -> dict[str, Any]:
        self.lead = f"You are in the workspace {self.viewer.workspace} of {self.viewer.tenant}. This cannot be undone."
        return {}

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        if data["name"] != str(self.viewer.tenant if data["reach"] == "tenant" else self.viewer.workspace).strip():
            raise Invalid(f"That is not the name of this {data['reach']}.")
        answer = erase_in_console(self.actor, EraseInConsole(reach=data["reach"], cascade=True))
        return self.done("The erasure is requested.", "erasure", answer.id)
