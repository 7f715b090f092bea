from django.utils import timezone

from tenants import audit
from tenants.actor import Actor
from tenants.context import after_commit
from tenants.jobs.kinds import wake
from tenants.models import Job, Scope
from tenants.operation import operation
from tenants.problems import NotFound
from tenants.schema import ById, Done


@operation(scope=Scope.FORGET)
def retry_job(actor: Actor, request: ById) -> Done:
    """Run a failed job again now, with a full set of attempts."""
    job = Job.objects.filter(id=request.id, status__in=[Job.Status.FAILED, Job.Status.RETRYING]).first()
    if job is None:
        raise NotFound("No failed job has this id.")
    job.status, job.attempts, job.due_at, job.finished_at = Job.Status.RETRYING, 0, timezone.now(), None
    job.save()
    audit.record(actor, "job.retried", job.id)
    after_commit(lambda: wake(actor.tenant_id, job.queue))
    return Done()
