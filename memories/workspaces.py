"""Workspaces and their policy, as a resource of the API. It lies in this app because a policy names kinds of memory."""

from typing import Any
from uuid import UUID

from pydantic import Field, field_validator, model_validator
from pydantic.alias_generators import to_camel

from memories.models import Kind
from tenants.actor import Actor
from tenants.delegation import managed_workspaces
from tenants.keys import workspace_named
from tenants.models import Scope, Workspace
from tenants.operation import operation
from tenants.paging import Page, Paged, paginate
from tenants.policy import Policy
from tenants.problems import NotFound, StateConflict
from tenants.provisioning import ChangePolicy, add_workspace, change_policy
from tenants.schema import Input, Name, Output, Time


class PolicyChange(Policy, Input):
    """Only the settings that are given change."""

    @model_validator(mode="before")
    @classmethod
    def _in_either_spelling(cls, given: Any) -> Any:
        """The manual and the audit trail write `keep_turns`, and so does Python."""
        if not isinstance(given, dict):
            return given
        return {to_camel(name) if name in Policy.model_fields else name: value for name, value in given.items()}

    @field_validator("retention_days")
    @classmethod
    def _names_kinds(cls, days: dict[str, int]) -> dict[str, int]:
        if not set(days) <= set(Kind.values):
            raise ValueError(f"may name only these kinds: {', '.join(Kind.values)}")
        return days


class WorkspacePolicy(Policy, Output):
    pass


class CreateWorkspace(Input):
    name: Name
    policy: PolicyChange | None = None


class OfWorkspace(Input):
    workspace: Name = Field(description="Its name or id.")


class UpdateWorkspace(OfWorkspace):
    policy: PolicyChange


class WorkspaceView(Output):
    id: UUID
    name: str
    policy: WorkspacePolicy
    created_at: Time


@operation("POST /v1/workspaces", scope=Scope.MANAGE, statuses=(201,), free=True)
def create_workspace(actor: Actor, request: CreateWorkspace) -> WorkspaceView:
    """Add a workspace to the tenant. The key that makes it can use it at once, and issue keys for it."""
    actor.require_unbound()
    if Workspace.objects.filter(name=request.name).exists():
        message = "is taken by another workspace"
        raise StateConflict(f"name: {message}", code="name_taken", errors={"name": [message]})
    return _with_policy(actor, add_workspace(actor, request.name), request.policy or PolicyChange())


@operation("GET /v1/workspaces", scope=Scope.MANAGE, free=True)
def list_workspaces(actor: Actor, request: Paged) -> Page[WorkspaceView]:
    """The workspaces that you manage, newest first."""
    page, cursor = paginate(managed_workspaces(actor), request, by="created_at")
    return Page[WorkspaceView](items=list(map(_view, page)), next_cursor=cursor)


@operation("GET /v1/workspaces/{workspace}", scope=Scope.MANAGE, free=True)
def get_workspace(actor: Actor, request: OfWorkspace) -> WorkspaceView:
    """A workspace and its policy."""
    return _view(_access_workspace(actor, request.workspace))


@operation("PATCH /v1/workspaces/{workspace}", scope=Scope.MANAGE, destructive=True, free=True)
def update_workspace(actor: Actor, request: UpdateWorkspace) -> WorkspaceView:
    """Change settings of a workspace's policy. A shorter retention erases what is past it, within a minute."""
    return _with_policy(actor, _access_workspace(actor, request.workspace), request.policy)


def _access_workspace(actor: Actor, name: str) -> Workspace:
    if workspace := workspace_named(managed_workspaces(actor), name):
        return workspace
    raise NotFound("No workspace has this name or id.")


def _with_policy(actor: Actor, workspace: Workspace, change: PolicyChange) -> WorkspaceView:
    change_policy(actor.in_workspace(workspace), ChangePolicy(settings=change.model_dump(exclude_unset=True)))
    workspace.refresh_from_db()
    return _view(workspace)


def _view(workspace: Workspace) -> WorkspaceView:
    return WorkspaceView.from_row(workspace, policy=WorkspacePolicy.from_row(workspace.policy))
