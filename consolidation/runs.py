"""Asking for a run's consolidation, and reading what came of it."""

from typing import Literal
from uuid import UUID

from django.db.models import QuerySet
from pydantic import Field

from consolidation.episodes import current_episode, verdict
from consolidation.jobs import consolidation, request_consolidation
from consolidation.models import Consolidation
from memories.learning.outcomes import run_signals
from memories.models import Credit, Kind, Memory, Run
from memories.sessions.access import access_run
from memories.visibility import visible
from tenants import audit
from tenants.actor import Actor
from tenants.models import Job, Scope
from tenants.operation import operation
from tenants.paging import Page, Paged, paginate
from tenants.problems import Forbidden
from tenants.schema import Input, Name, Output, Time

RunStatus = Literal["open", "consolidating", "consolidated", "failed"]


class OfRun(Input):
    run_id: Name


class RunView(Output):
    run_id: str
    status: RunStatus
    outcome: str = Field(description="success, failure or unknown")
    last_active_at: Time
    episode_id: UUID | None
    fact_ids: list[UUID] = Field(description="The facts that the run made or strengthened.")
    procedure_ids: list[UUID] = Field(description="The procedures that the run made, reinforced or weakened.")
    observation_ids: list[UUID]
    error: str | None = Field(description="Why the last attempt failed. Consolidate again to retry.")
    fallbacks: list[str] = Field(description="Each way in which the chat model failed, so that the rules stood in.")


@operation("POST /v1/runs/{runId}/consolidate", scope=Scope.WRITE, statuses=(202,))
def consolidate(actor: Actor, request: OfRun) -> RunView:
    """Keep what mattered in a run: its episode, facts and procedure. Call it when the task ends.

    It happens in the background, and by itself once the run has been idle. Asking again is harmless.
    """
    run = access_run(actor, request.run_id)
    run_jobs(run).filter(status__in=[Job.Status.FAILED, Job.Status.RETRYING]).delete()
    request_consolidation(run.id)
    audit.record(actor, "run.consolidation_requested", run.id)
    return run_view(actor, run)


@operation("GET /v1/runs/{runId}", scope=Scope.READ)
def get_run(actor: Actor, request: OfRun) -> RunView:
    """How far a run's consolidation is, and what it made."""
    return run_view(actor, access_run(actor, request.run_id))


@operation(scope=Scope.READ)
def list_runs(actor: Actor, request: Paged) -> Page[RunView]:
    """The workspace's runs, newest first."""
    if not actor.oversees:
        raise Forbidden("Runs are listed only in the console.", code="console_only")
    page, next_cursor = paginate(Run.objects.filter(workspace_id=actor.workspace_id), request, by="created_at")
    return Page[RunView](items=[run_view(actor, run) for run in page], next_cursor=next_cursor)


def run_jobs(run: Run) -> QuerySet[Job]:
    return Job.objects.filter(kind=consolidation.name, key=str(run.id))


def run_view(actor: Actor, run: Run) -> RunView:
    # Jobs first: what a finished job made is then sure to be seen below.
    jobs = list(run_jobs(run).order_by("created_at"))
    progress = run.consolidations.first() or Consolidation()
    seen = Memory.objects.filter(visible(actor)).order_by("recorded_at").values_list("id", flat=True)
    practised = Credit.objects.filter(run=run, signal=Credit.PRACTICE).values("memory_id")
    return RunView(
        run_id=run.name,
        status=run_status(run, progress, jobs),
        outcome=verdict(run_signals(run.id)),
        last_active_at=run.last_active_at,
        episode_id=seen.filter(id__in=current_episode(run)).first(),
        fact_ids=list(seen.filter(id__any=progress.fact_ids)),
        procedure_ids=list(seen.filter(id__in=practised)),
        observation_ids=list(seen.filter(run=run, kind=Kind.OBSERVATION, superseded_from=None)),
        error=(jobs[-1].error or None) if jobs else None,
        fallbacks=progress.fallbacks,
    )


def run_status(run: Run, progress: Consolidation, jobs: list[Job]) -> RunStatus:
    if any(job.finished_at is None for job in jobs):
        return "consolidating"
    if jobs and jobs[-1].status == Job.Status.FAILED:
        return "failed"
    return "consolidated" if progress.done_through and progress.done_through >= run.last_active_at else "open"
