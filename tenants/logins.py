"""Puts what happens to a login into the audit trail of each tenant that it belongs to."""

from contextlib import suppress
from typing import Any

from axes.signals import user_locked_out
from django.contrib.auth.signals import user_logged_in, user_login_failed
from django.dispatch import receiver

from tenants import audit
from tenants.actor import member_actor
from tenants.context import tenant_context
from tenants.models import Event, Membership, Workspace
from tenants.problems import Unavailable

LOCKED_OUT = "login.locked_out"


def record_for_login(username: str, type: str, **details: Any) -> None:
    """An unknown username is recorded nowhere: it may be a password, typed into the wrong box."""
    for membership in Membership.objects.filter(user__username=username.replace("\x00", "")):
        with suppress(Unavailable), tenant_context(membership.tenant_id):
            own = Event.objects.filter(actor_member_id=membership.user_id, type__startswith="login.")
            # Repeated lock-outs are recorded once, so that someone who keeps guessing cannot flood the trail.
            if type != LOCKED_OUT or own.order_by("-position").values_list("type", flat=True).first() != LOCKED_OUT:
                audit.record(member_actor(membership, Workspace.objects.earliest("created_at")), type, **details)


@receiver(user_logged_in)
def _signed_in(user: Any, **signal: Any) -> None:
    is_single_sign_on = "oidc" in getattr(user, "backend", "")
    record_for_login(user.username, "login.succeeded", method="single sign-on" if is_single_sign_on else "password")


@receiver(user_login_failed)
def _failed(credentials: dict[str, Any], request: Any = None, **signal: Any) -> None:
    if not getattr(request, "axes_locked_out", False):
        record_for_login(credentials.get("username") or "", "login.failed")


@receiver(user_locked_out)
def _locked_out(username: str | None, **signal: Any) -> None:
    record_for_login(username or "", LOCKED_OUT)
