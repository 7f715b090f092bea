"""Mails the members who must act: once for each approval that waits, and once for each deadline that is near."""

from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.db.models import Exists, OuterRef, Q
from django.urls import reverse
from django.utils import timezone

from erasure.models import Erasure, PrivacyRequest
from erasure.requests import requesting_member
from tenants import audit, mail
from tenants.actor import system_actor
from tenants.context import tenant_context
from tenants.jobs.kinds import Queue, job, periodic_task
from tenants.models import Event, Job, Membership, Scope, Workspace
from tenants.permissions import roles_with

NEAR = timedelta(days=5)
SUBJECTS = {"approval": "an erasure waits for your approval", "deadline": "a deadline is near"}


def _due_notices() -> list[tuple[str, Erasure | PrivacyRequest]]:
    def unsent(notice: str) -> Q:
        return ~Q(Exists(Event.objects.filter(target_id=OuterRef("id"), type=f"mail.{notice}")))

    soon = timezone.now() + NEAR
    unfinished = Erasure.objects.filter(status__in=[*Erasure.WAITING, Erasure.Status.FAILED])
    requests = PrivacyRequest.objects.filter(unsent("deadline"), closed_at=None, due_on__lte=soon.date())
    return [
        *(("approval", each) for each in unfinished.filter(unsent("approval"), status=Erasure.Status.AWAITING_REVIEW)),
        *(("deadline", each) for each in unfinished.filter(unsent("deadline"), due_at__lte=soon)),
        *(("deadline", each) for each in requests),
    ]


def _addresses(notice: str, row: Erasure | PrivacyRequest) -> list[str]:
    members = Membership.objects.filter(tenant_id=row.tenant_id, user__is_active=True).select_related("user")
    officers = members.filter(role__in=roles_with(Scope.GOVERN))
    if isinstance(row, Erasure):
        groups = [officers.exclude(user_id=requesting_member(row) or 0) if notice == "approval" else officers]
    else:
        groups = [members.filter(user_id=row.owner_id or 0), officers]
    found = ({member.email or member.user.email for member in group} - {""} for group in groups)
    return sorted(next(filter(None, found), ()))


@periodic_task
def look_for_notices(tenant_id: UUID) -> None:
    if mail.is_on():
        with tenant_context(tenant_id):
            is_under_way = Job.objects.filter(kind=send_notices.name, finished_at=None).exists()
            if not is_under_way and any(_addresses(*notice) for notice in _due_notices()):
                send_notices.enqueue()


@job("send_notices", Queue.MAINTENANCE, max_attempts=20)
def send_notices(job: Job) -> None:
    with tenant_context(job.tenant_id):
        actor = system_actor(Workspace.objects.earliest("created_at"))
        notices = [(notice, row, _addresses(notice, row)) for notice, row in _due_notices()]
    for notice, row, addresses in notices:
        if addresses:
            link = settings.PUBLIC_URL + reverse(f"admin:erasure_{row._meta.model_name}_change", args=[row.id])
            due = row.due_at.date() if isinstance(row, Erasure) else row.due_on
            mail.send(
                addresses,
                SUBJECTS[notice],
                f"{SUBJECTS[notice].capitalize()}. It is due on {due:%d %B %Y}.\n\n{link}\n",
            )
            with tenant_context(job.tenant_id):
                audit.record(actor, f"mail.{notice}", row.id, recipients=len(addresses))
