"""Webhooks, which push a workspace's change feed to another service."""

from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse

from erasure.models import Webhook
from erasure.webhooks.subscriptions import CreateWebhook, create_webhook, delete_webhook
from memoryhub.admin import display
from memoryhub.admin.actions import RowAction
from memoryhub.admin.base import TenantAdmin
from memoryhub.admin.fields import OperationForm
from memoryhub.admin.filters import workspace_filter
from memoryhub.admin.viewer import current_viewer
from memoryhub.admin.views import show_secret
from tenants.actor import Actor
from tenants.models import Scope
from tenants.schema import ById


class WebhookForm(OperationForm):
    url = forms.CharField(label="URL", max_length=2_048)


class DeleteWebhookAction(RowAction):
    name, label, symbol, in_rows, is_dangerous = "delete", "Delete", "delete", True, True
    title, button, scope, lead = "Delete this webhook", "Delete", Scope.GOVERN, "Nothing more is pushed to it."

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        delete_webhook(self.actor.in_workspace(self.row.workspace), ById(id=self.row.id))
        return self.finish("The webhook is deleted.")


@admin.register(Webhook)
class WebhookAdmin(TenantAdmin):
    lead = add_lead = "A webhook gets each change to a memory, signed and in order, without its text."
    empty_text = "A webhook pushes the change feed to your own service."
    list_display = ["address", "state", "delivered_at", "created_at"]
    list_filter = [workspace_filter()]
    ordering = ["created_at"]
    readonly_fields = ["address", "state", "workspace", "failures", "delivered_at", "created_at", "id"]
    row_actions = [DeleteWebhookAction]
    add_scope, add_form, add_title = Scope.GOVERN, WebhookForm, "Add a webhook"

    def label(self, row: Webhook) -> str:
        """A URL may hold a token, so only those who may add one read it."""
        return display.name(row.url if current_viewer().may(Scope.GOVERN) else row, 100)

    def address(self, row: Webhook) -> str:
        return self.label(row)

    def state(self, row: Webhook) -> str:
        state = "off" if row.disabled_at else "retrying" if row.failures else "active"
        return display.with_note(display.badge(state), row.error and display.name(row.error))

    def create(self, request: HttpRequest, actor: Actor, data: dict[str, Any]) -> HttpResponse:
        secret, back = create_webhook(actor, CreateWebhook(**data)).secret, display.admin_url(Webhook)
        return show_secret(request, "The webhook's secret", secret, lead="It signs each delivery.", back=back)
