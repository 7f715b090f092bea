"""Who is looking: their tenant, workspace and role, and the private text that they have revealed."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import UTC, tzinfo
from functools import cached_property
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import Q
from django.http import HttpRequest

from memories.models import Check, Receipt
from memories.visibility import RESTRICTED
from memoryhub.admin.wording import only_these_roles
from tenants.actor import member_actor
from tenants.context import tenant_context
from tenants.models import Agent, Membership, Scope, Workspace

REVEAL_MINUTES = 15

_current: ContextVar["Viewer"] = ContextVar("viewer")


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
        revealed = self.session.get("revealed", {}) if self.may(Scope.REVEAL) else {}
        self.revealed = {key: until for key, until in revealed.items() if until > time.time()}
        self._usernames: dict[int, str] = {}

    def may(self, scope: str) -> bool:
        return scope in self.actor.scopes

    def require(self, scope: str) -> None:
        if not self.may(scope):
            raise PermissionDenied(only_these_roles(scope))

    def reveal(self, target_ids: Iterable[UUID]) -> None:
        until = time.time() + REVEAL_MINUTES * 60
        self.session["revealed"] = self.revealed | dict.fromkeys(map(str, target_ids), until)

    def masks(self, item: Any) -> bool:
        """Whether to mask a memory, session entry, receipt or check.

        Revealing a person or a run unmasks all that belongs to it.
        """
        is_private = bool(item.subject_id) if isinstance(item, Receipt | Check) else item.visibility in RESTRICTED
        covering = (item.id, item.subject_id, getattr(item, "run_id", None))
        return is_private and not any(str(each) in self.revealed for each in covering)

    def masked_memories(self, path: str = "") -> Q:
        """`masks`, as a condition. `path` leads to the memory from another model, such as `source__`."""
        return Q(**{f"{path}visibility__in": RESTRICTED}) & ~self._revealed(path)

    def masked_receipts(self) -> Q:
        return Q(subject__isnull=False) & ~self._revealed("")

    def masked_checks(self) -> Q:
        return Q(subject__isnull=False) & ~Q(id__in=list(self.revealed)) & ~Q(subject_id__in=list(self.revealed))

    def _revealed(self, path: str) -> Q:
        ids = list(self.revealed)
        return Q(**{f"{path}{column}__in": ids for column in ("id", "subject_id", "run_id")}, _connector=Q.OR)

    @cached_property
    def agents(self) -> dict[UUID | None, str]:
        """Names by id, for the rows that hold an agent's id and no foreign key."""
        return dict(Agent.objects.values_list("id", "name"))

    def username(self, login_id: int) -> str:
        if not self._usernames:
            self._usernames = dict(self.tenant.memberships.values_list("user_id", "user__username"))
        if login_id not in self._usernames:
            self._usernames[login_id] = str(User.objects.filter(id=login_id).first() or "A former member")
        return self._usernames[login_id]

    def name_of(self, member_id: int | None, agent_id: UUID | None = None) -> str:
        """Who did something. A member comes first: a private memory that they correct keeps its agent."""
        return self.username(member_id) if member_id else self.agents.get(agent_id, "MemoryHub")


def viewer_of(request: HttpRequest) -> Viewer:
    if "viewer" not in vars(request):
        vars(request)["viewer"] = Viewer(request)
    return vars(request)["viewer"]


def current_viewer() -> Viewer:
    """For columns and forms, to which Django passes no request."""
    return _current.get()


@contextmanager
def viewing(viewer: Viewer) -> Iterator[None]:
    token = _current.set(viewer)
    try:
        yield
    finally:
        _current.reset(token)


def viewer_context(request: HttpRequest) -> dict[str, Any]:
    """The context processor that gives the admin's templates `viewer`, and `can.SCOPE`."""
    viewer = vars(request).get("viewer")
    return {"viewer": viewer, "can": dict.fromkeys(map(str, viewer.actor.scopes), True)} if viewer else {}
