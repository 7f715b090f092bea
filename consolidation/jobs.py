"""When consolidation happens: on request, on a late outcome, and once a run has been idle."""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef
from django.dispatch import receiver
from django.utils import timezone

from consolidation import upkeep
from consolidation.models import Consolidation
from consolidation.pipeline import consolidate_run
from consolidation.relations import FACTS_PER_BATCH
from consolidation.sources import SourcesChanged
from memories.learning.outcomes import outcome_changed
from memories.models import Memory, Run
from memories.profiles import ProfileOwner, refresh_profile
from tenants.actor import Actor, system_actor
from tenants.context import tenant_context
from tenants.jobs.kinds import JobError, Queue, deadlines, job, next_to_reach_age, periodic_task
from tenants.models import Job, Workspace

MOST_ATTEMPTS = 4
IDLE_RUNS_AT_ONCE = 500


def request_consolidation(run_id: UUID) -> None:
    Consolidation.objects.update_or_create(run_id=run_id, defaults={"requested_at": timezone.now()})
    consolidation.enqueue(run_id)


def request_profile(workspace_id: UUID, owner: ProfileOwner) -> None:
    if any(owner):
        subject, application = (str(each) if each else None for each in owner)
        key = f"{workspace_id}:{subject or application}"
        profile.enqueue(key, workspace=str(workspace_id), subject=subject, application=application)


@receiver(outcome_changed)
def _revise_for_late_outcome(run: Run, **signal: Any) -> None:
    if run.consolidations.exists():
        request_consolidation(run.id)


@job("consolidation", Queue.CONSOLIDATION)
def consolidation(job: Job) -> None:
    def attempt() -> None:
        with tenant_context(job.tenant_id):
            run = Run.objects.select_related("workspace").filter(id=job.key, consolidations__isnull=False).first()
        if run:
            consolidate_run(system_actor(run.workspace), run)

    _until_settled(attempt)


@job("profile", Queue.CONSOLIDATION)
def profile(job: Job) -> None:
    if actor := actor_in(job, job.payload["workspace"]):
        ids = (job.payload.get(name) for name in ("subject", "application"))
        refresh_profile(actor, ProfileOwner(*(UUID(each) if each else None for each in ids)))


@job("fact_check", Queue.CONSOLIDATION)
def fact_check(job: Job) -> None:
    """Compare one batch of new facts, then requeue, so that a large import does not keep runs waiting."""
    if actor := actor_in(job, job.key):
        facts = upkeep.check_next_facts(actor)
        with tenant_context(job.tenant_id, lock=True):
            upkeep.retire_unsupported_facts(actor)
            for owner in set(map(ProfileOwner.of, facts)):
                request_profile(actor.workspace_id, owner)
            if len(facts) == FACTS_PER_BATCH:
                fact_check.enqueue(job.key)


def actor_in(job: Job, workspace_id: str) -> Actor | None:
    """The service acting in the job's workspace, or None if that is gone."""
    with tenant_context(job.tenant_id):
        workspace = Workspace.objects.filter(id=workspace_id).first()
    return system_actor(workspace) if workspace else None


def _until_settled(attempt: Callable[[], None]) -> None:
    for _ in range(MOST_ATTEMPTS):
        try:
            return attempt()
        except (SourcesChanged, Consolidation.DoesNotExist):
            continue
    raise JobError("The sources kept changing during consolidation.")


@periodic_task
def consolidate_what_is_due(tenant_id: UUID) -> None:
    with tenant_context(tenant_id):
        actors = [system_actor(workspace) for workspace in Workspace.objects.all()]
        # Most visits are to idle tenants, and this spares them the two costliest queries.
        is_revised = upkeep.recent_revisions().exists()
    for actor in actors:
        idle_since = timezone.now() - timedelta(minutes=actor.policy.idle_minutes)
        requested = Consolidation.objects.filter(run=OuterRef("id"), requested_at__gte=OuterRef("last_active_at"))
        idle = Run.objects.filter(~Exists(requested), workspace_id=actor.workspace_id, last_active_at__lte=idle_since)
        with tenant_context(tenant_id):
            run_ids = list(idle.order_by("last_active_at").values_list("id", flat=True)[:IDLE_RUNS_AT_ONCE])
            if upkeep.unchecked_facts(actor).exists() or (is_revised and upkeep.unsupported_facts(actor).exists()):
                fact_check.enqueue(actor.workspace_id)
            for owner in upkeep.outdated_profiles(actor) if is_revised else ():
                request_profile(actor.workspace_id, owner)
        for run_id in run_ids:
            with tenant_context(tenant_id, lock=True):
                if Run.objects.filter(id=run_id).exists():
                    request_consolidation(run_id)


@deadlines
def next_to_fall_idle(since: datetime) -> Iterator[datetime | None]:
    """When the next run, or bulk load of notes, will have been idle for long enough to be consolidated."""
    for workspace in Workspace.objects.all():
        idle = timedelta(minutes=workspace.policy.idle_minutes)
        yield next_to_reach_age(Run.objects.filter(workspace=workspace), "last_active_at", idle, since)
        yield next_to_reach_age(Memory.objects.filter(workspace=workspace), "recorded_at", idle, since)
