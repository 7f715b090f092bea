"""A grant has no more rights than the member who gave it has now."""

from typing import Any

from django.dispatch import receiver

from memoryhub.oauth.models import Consent
from tenants import audit
from tenants.actor import Actor
from tenants.keys import revoke_key
from tenants.members import role_changed
from tenants.models import Credential, Scope
from tenants.permissions import ROLE_SCOPES
from tenants.schema import ById


def grantable_by(role: str | None) -> frozenset[str]:
    """The scopes that a role may grant.

    One that cannot connect clients grants none: even `read` would show private text without a reason.
    """
    scopes = ROLE_SCOPES.get(role or "", frozenset())
    return scopes if Scope.MANAGE in scopes else frozenset()


@receiver(role_changed)
def follow_role(actor: Actor, login_id: int, role: str | None, **signal: Any) -> None:
    given = Consent.objects.filter(tenant_id=actor.tenant_id, user_id=login_id).values_list("credential_id", flat=True)
    for key in Credential.objects.filter(id__in=list(given), revoked_at=None):
        left = [scope for scope in key.scopes if scope in grantable_by(role)]
        if not left:
            revoke_key(actor, ById(id=key.id))
        elif left != key.scopes:
            Credential.objects.filter(id=key.id).update(scopes=left)
            audit.record(actor, "key.narrowed", key.id, scopes=left)
