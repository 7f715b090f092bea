"""Who may enter a tenant's console, and in which role."""

import hashlib
import re
import secrets
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet
from django.dispatch import Signal
from django.utils import timezone

from tenants import audit
from tenants.actor import Actor, member_actor
from tenants.context import tenant_context
from tenants.models import Invitation, Membership, Role, Scope, Tenant, Workspace
from tenants.operation import operation
from tenants.permissions import roles_with
from tenants.problems import NotFound, StateConflict
from tenants.schema import ById, Done, Input, Name, Output

INVITATION_DAYS = 7
# Like a key, an invitation names its tenant, so that it is looked up under row-level security.
TOKEN_FORM = re.compile(r"(?P<tenant>[0-9a-f]{32})-[0-9a-f]{48}")

# Sent with `actor`, `login_id` and `role`, which is None for a removed member. OAuth grants are narrowed to match.
role_changed = Signal()


class OfMember(Input):
    login_id: int


class SetRole(OfMember):
    role: Role


class Invite(Input):
    label: Name
    role: Role
    email: str = ""


class Invited(Output):
    token: str


@operation(scope=Scope.OWN)
def set_role(actor: Actor, request: SetRole) -> Done:
    """Give a login this role, making it a member if it is none."""
    if request.role != Role.OWNER:
        _keep_an_owner(actor, request.login_id)
    _, is_new = Membership.objects.update_or_create(
        tenant_id=actor.tenant_id, user_id=request.login_id, defaults={"role": request.role}
    )
    audit.record(actor, "member.added" if is_new else "member.changed", login=request.login_id, role=request.role)
    _follow_role(actor, request.login_id, request.role)
    return Done()


@operation(scope=Scope.OWN, destructive=True)
def remove_member(actor: Actor, request: OfMember) -> Done:
    """Take a login out of the tenant at once. Its invitations and OAuth grants end; keys that it issued keep working."""
    _keep_an_owner(actor, request.login_id)
    if not Membership.objects.filter(tenant_id=actor.tenant_id, user_id=request.login_id).delete()[0]:
        raise NotFound("This login is not a member.")
    audit.record(actor, "member.removed", login=request.login_id)
    _follow_role(actor, request.login_id, None)
    return Done()


@operation(scope=Scope.OWN)
def invite(actor: Actor, request: Invite) -> Invited:
    """Make a link that lets one person join. This answer is the only place where it is ever shown."""
    token = f"{actor.tenant_id.hex}-{secrets.token_hex(24)}"
    expires_at = timezone.now() + timedelta(days=INVITATION_DAYS)
    invitation = Invitation.objects.create(
        **request.model_dump(), digest=_digest(token), member_id=actor.member_id, expires_at=expires_at
    )
    audit.record(actor, "invitation.created", invitation.id, reason=f"For {request.label}", role=request.role)
    return Invited(token=token)


@operation(scope=Scope.OWN)
def withdraw_invitation(actor: Actor, request: ById) -> Done:
    """Make an invitation's link stop working."""
    invitation = Invitation.objects.filter(id=request.id).first()
    if invitation is None:
        raise NotFound("No invitation has this id.")
    _withdraw(actor, invitation)
    return Done()


def open_invitations(tenant_id: UUID) -> QuerySet[Invitation]:
    """Those that have not expired, and whose sender still has the right to invite."""
    owners = Membership.objects.filter(tenant_id=tenant_id, role__in=roles_with(Scope.OWN))
    stands = Q(member_id=None) | Q(member_id__in=list(owners.values_list("user_id", flat=True)))
    return Invitation.objects.filter(stands, expires_at__gt=timezone.now())


def find_invitation(token: str) -> tuple[Tenant, Invitation]:
    form = TOKEN_FORM.fullmatch(token)
    if form and (tenant := Tenant.objects.filter(id=UUID(form["tenant"])).first()):
        with tenant_context(tenant.id):
            if invitation := open_invitations(tenant.id).filter(digest=_digest(token)).first():
                return tenant, invitation
    raise NotFound("It has been used, was withdrawn or has expired. Ask an owner for a new one.")


def accept_invitation(token: str, user: Any) -> None:
    tenant, _ = find_invitation(token)
    with tenant_context(tenant.id, lock=True):
        _, invitation = find_invitation(token)
        membership, is_new = Membership.objects.get_or_create(
            tenant=tenant, user=user, defaults={"role": invitation.role, "email": invitation.email}
        )
        if not is_new:
            raise StateConflict("You are already a member. Pass the link on to the person whom it is for.")
        actor = member_actor(membership, Workspace.objects.earliest("created_at"))
        audit.record(
            actor, "invitation.accepted", invitation.id, reason=f"For {invitation.label}", role=invitation.role
        )
        invitation.delete()


def _follow_role(actor: Actor, login_id: int, role: Role | None) -> None:
    if role not in roles_with(Scope.OWN):
        for invitation in Invitation.objects.filter(member_id=login_id):
            _withdraw(actor, invitation)
    role_changed.send(Membership, actor=actor, login_id=login_id, role=role)


def _withdraw(actor: Actor, invitation: Invitation) -> None:
    audit.record(actor, "invitation.withdrawn", invitation.id, reason=f"For {invitation.label}")
    invitation.delete()


def _keep_an_owner(actor: Actor, login_id: int) -> None:
    owners = Membership.objects.filter(tenant_id=actor.tenant_id, role=Role.OWNER).values_list("user_id", flat=True)
    if list(owners) == [login_id]:
        raise StateConflict("A tenant needs an owner. Make someone else one first.", code="last_owner")


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
