"""Refuses a session entry that a client queued offline, if its subject was erased while it waited."""

from datetime import datetime
from typing import Any

from django.db.models import Q
from django.dispatch import receiver

from erasure.models import Erasure, Reach
from erasure.names import name_digests
from erasure.targets import EVERYTHING
from memories.sessions.operations import AddEntry, late_entry_arrived
from tenants.actor import Actor

_IN_EFFECT = (*Erasure.RUNNING, Erasure.Status.COMPLETE, Erasure.Status.HELD)


@receiver(late_entry_arrived)
def was_erased_since(actor: Actor, entry: AddEntry, queued_at: datetime, **signal: Any) -> bool:
    """Whether the entry's run, person, application or workspace has been erased since `queued_at`."""
    names = {Reach.RUN: entry.run_id, Reach.PERSON: actor.person(entry.user_id), Reach.APPLICATION: entry.application}
    digests = [digest for reach, name in names.items() for digest in name_digests(reach, name or "")]
    return Erasure.objects.filter(
        Q(target_digest__in=digests) | Q(reach__in=EVERYTHING),
        Q(workspace_id=actor.workspace_id) | Q(all_workspaces=True) | Q(reach=Reach.TENANT),
        Q(requested_at__gte=queued_at) | Q(hidden_at__gte=queued_at),
        status__in=_IN_EFFECT,
    ).exists()
