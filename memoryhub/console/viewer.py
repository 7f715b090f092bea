"""Who is looking: their tenant, workspace, time zone, and the private text that they have revealed."""

import time
from contextlib import suppress
from datetime import UTC, tzinfo
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from django.http import HttpRequest

from memories.visibility import RESTRICTED
from tenants.actor import member_actor
from tenants.context import tenant_context
from tenants.models import Membership, Scope, Workspace

REVEAL_MINUTES = 15


def memberships_of(request: HttpRequest) -> list[Membership]:
    """The newest first, which is where a new session starts."""
    if not request.user.is_active:
        return []
    if "memberships" not in vars(request):
        found = Membership.objects.filter(user_id=request.user.pk).select_related("tenant").order_by("-created_at")
        vars(request)["memberships"] = list(found)
    return vars(request)["memberships"]


def zone_of(request: HttpRequest) -> tzinfo:
    with suppress(KeyError, ValueError, OSError):
        return ZoneInfo(request.COOKIES["zone"])
    return UTC


class Viewer:
    """The session holds only ids, and they are checked against the login's memberships on every request."""

    def __init__(self, request: HttpRequest) -> None:
        self.session, self.memberships = request.session, memberships_of(request)
        tenant_id, _, workspace_id = self.session.get("place", "").partition(":")
        self.membership = next(
            (each for each in self.memberships if str(each.tenant_id) == tenant_id), self.memberships[0]
        )
        self.tenant = self.membership.tenant
        with tenant_context(self.tenant.id):
            self.workspaces = list(Workspace.objects.order_by("created_at"))
        self.workspace = next((each for each in self.workspaces if str(each.id) == workspace_id), self.workspaces[0])
        self.actor = member_actor(self.membership, self.workspace)
        self.place = f"{self.tenant.id}:{self.workspace.id}"
        self.revealed = {key: until for key, until in self.session.get("revealed", {}).items() if until > time.time()}

    def reveal(self, target_id: UUID) -> None:
        self.session["revealed"] = self.revealed | {str(target_id): time.time() + REVEAL_MINUTES * 60}

    def masks(self, item: Any) -> bool:
        """Of a memory or a session entry. Revealing a person or a run covers all that belongs to it."""
        if item.visibility not in RESTRICTED:
            return False
        is_revealed = any(str(each) in self.revealed for each in (item.id, item.subject_id, item.run_id))
        return not (is_revealed and Scope.REVEAL in self.actor.scopes)
