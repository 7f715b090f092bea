"""Workspaces and their settings."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from erasure.admin.requesting import EraseAllAction
from memories.workspaces import CreateWorkspace, create_workspace
from memoryhub.admin import display
from memoryhub.admin.base import TenantAdmin
from memoryhub.admin.fields import OperationForm, name_field
from memoryhub.admin.viewer import current_viewer, viewer_of
from memoryhub.admin.views import done
from tenants.actor import Actor
from tenants.admin.policy import FIELDSETS, PolicyForm
from tenants.models import Scope, Workspace
from tenants.policy import Policy
from tenants.provisioning import ChangePolicy, change_policy


class WorkspaceNameForm(OperationForm):
    name = name_field(required=True)


@admin.register(Workspace)
class WorkspaceAdmin(TenantAdmin):
    title = "Workspace settings"
    lead = add_lead = "Each workspace has its own memories, keys and settings."
    list_display = ["workspace", "retention", "erasures", "created_at"]
    search_fields, search_help_text, ordering = ["name"], "Part of a name", ["created_at"]
    row_actions = [EraseAllAction]
    add_scope, add_form, add_title = Scope.MANAGE, WorkspaceNameForm, "Add a workspace"
    form, fieldsets = PolicyForm, FIELDSETS

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return any(map(viewer_of(request).may, (Scope.MANAGE, Scope.GOVERN)))

    @admin.display(ordering="name")
    def workspace(self, row: Workspace) -> str:
        return display.joined([self.label(row), row == current_viewer().workspace and display.badge("current")])

    def retention(self, row: Workspace) -> str:
        kinds = len(row.policy.retention_days)
        return f"Limited for {display.counted(kinds, 'kind')}" if kinds else "Memories are kept"

    def erasures(self, row: Workspace) -> str:
        return "Need a second person" if row.policy.erasure_needs_approval else "Go ahead at once"

    def details(self, request: HttpRequest, row: Workspace) -> dict[str, Any]:
        return {"policy": [(Policy.model_fields[name], value) for name, value in row.policy]}

    def create(self, request: HttpRequest, actor: Actor, data: dict[str, Any]) -> HttpResponse:
        request.session["place"] = f"{actor.tenant_id}:{create_workspace(actor, CreateWorkspace(**data)).id}"
        return done(request, "You are now in the new workspace.", reverse("admin:index"))

    def update(self, request: HttpRequest, actor: Actor, row: Workspace, form: Any) -> HttpResponse:
        change_policy(actor.in_workspace(row), ChangePolicy(settings=form.settings()))
        return done(request, "The settings are saved.", display.admin_url(row))
