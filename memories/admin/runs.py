"""Runs: what was said in them, and what consolidation kept."""

from collections import defaultdict
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.contrib import admin
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpRequest, HttpResponse

from consolidation.episodes import verdict
from consolidation.jobs import consolidation
from consolidation.models import Conflict, Consolidation
from consolidation.runs import OfRun, consolidate, run_status, run_view
from memories.admin.receipts import OutcomeInline
from memories.models import Memory, Outcome, Receipt, Run
from memories.sessions.store import run_entries, runs_with
from memories.visibility import visible_memories
from memoryhub.admin import display
from memoryhub.admin.actions import RowAction
from memoryhub.admin.base import TenantAdmin, count_of
from memoryhub.admin.fields import AGENTS, PEOPLE
from memoryhub.admin.filters import people_meant, text_filter, workspace_filter
from memoryhub.admin.memory_lists import named_memories, sample_of
from memoryhub.admin.viewer import current_viewer, viewer_of
from tenants.actor import Actor
from tenants.models import Agent, Job, Scope, Subject
from tenants.problems import Unavailable

MOST_SHOWN = 200
# An open run may have only session entries. This many of the latest are read to show whom it is about.
LATEST_ENTRIES = 4
MOST_NAMES = 2


def _involving(column: str, ids: list[UUID]) -> Q:
    actor, in_session = current_viewer().actor, set()
    with suppress(Unavailable):
        in_session = runs_with(actor.tenant_id, column, ids)
    stored = (
        rows.filter(run=OuterRef("pk"), **{f"{column}__any": ids})
        for rows in (visible_memories(actor), Receipt.objects)
    )
    return Q(*map(Exists, stored), id__any=in_session, _connector=Q.OR)


def _of_agent(name: str) -> Q:
    return _involving("agent_id", list(Agent.objects.filter(name__iexact=name).values_list("id", flat=True)))


class ConsolidateRunAction(RowAction):
    name, label, symbol = "consolidate", "Consolidate", "auto_awesome"
    title, button, scope = "Consolidate this run", "Consolidate", Scope.WRITE
    lead = "A worker keeps its episode, facts and procedure. Asking again is harmless."

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        consolidate(self.actor.in_workspace(self.row.workspace), OfRun(run_id=self.row.name))
        return self.finish("Consolidation is requested.")


@admin.register(Run)
class RunAdmin(TenantAdmin):
    lead = "An agent's tasks and conversations. Consolidation keeps what mattered in each."
    empty_text = "Runs appear here when an agent writes with a runId."
    list_display = ["run", "people", "agents", "status", "outcome", "memory_count", "last_active_at"]
    list_filter = [
        text_filter("person", "person", lambda text: _involving("subject_id", people_meant(text)), PEOPLE),
        text_filter("agent", "agent", _of_agent, AGENTS),
        workspace_filter(),
    ]
    date_hierarchy, ordering = "last_active_at", ["-last_active_at"]
    search_fields, search_help_text = ["name"], "Part of a runId"
    readonly_fields = ["people", "agents", "outcome", "workspace", "created_at", "last_active_at"]
    inlines = [OutcomeInline]
    row_actions = [ConsolidateRunAction]

    def visible_rows(self, actor: Actor) -> QuerySet[Run]:
        return Run.objects.annotate(memory_count=count_of(visible_memories(actor).filter(run=OuterRef("pk"))))

    def load_page(self, rows: list[Any]) -> None:
        actor = current_viewer().actor
        progress = {
            each.run_id: each for each in Consolidation.objects.filter(run__in=rows).only("run_id", "done_through")
        }
        jobs, signals, present = (
            defaultdict(list),
            defaultdict[Any, dict[str, bool]](dict),
            defaultdict[Any, set[Any]](set),
        )
        for job in Job.objects.filter(kind=consolidation.name, key__in=[str(run.id) for run in rows]).order_by(
            "created_at"
        ):
            jobs[job.key].append(job)
        for outcome in Outcome.objects.filter(run__in=rows).order_by("reported_at"):
            signals[outcome.run_id][outcome.signal] = outcome.succeeded
        for stored in (visible_memories(actor), Receipt.objects.all()):
            for run_id, *ids in stored.filter(run__in=rows).values_list("run_id", "subject_id", "agent_id").distinct():
                present[run_id].update(ids)
        with suppress(Unavailable):
            for entry in (each for run in rows for each in run_entries(actor.tenant_id, run.id, latest=LATEST_ENTRIES)):
                present[entry.run_id].update([entry.subject_id, entry.agent_id])
        people = Subject.objects.in_bulk(set().union(*present.values()) - {None})
        for run in rows:
            run.progress = run_status(run, progress.get(run.id, Consolidation()), jobs[str(run.id)])
            run.verdict = verdict(signals[run.id])
            run.people = sorted((people[each] for each in present[run.id] & people.keys()), key=str)
            run.agents = sorted(filter(None, map(current_viewer().agents.get, present[run.id])))

    @admin.display(ordering="name")
    def run(self, row: Run) -> str:
        return display.name(row, 80)

    def people(self, row: Any) -> str:
        return _few(list(map(display.link, row.people)))

    def agents(self, row: Any) -> str:
        return _few(list(map(display.name, row.agents)))

    def status(self, row: Any) -> str:
        return display.badge(row.progress)

    def outcome(self, row: Any) -> str:
        return display.badge(row.verdict)

    @admin.display(description="Memories", ordering="memory_count")
    def memory_count(self, row: Any) -> str:
        return display.number(row.memory_count)

    def details(self, request: HttpRequest, row: Run) -> dict[str, Any]:
        viewer = viewer_of(request)
        actor, view, entries = viewer.actor, run_view(viewer.actor, row), None
        with suppress(Unavailable):
            said = run_entries(actor.tenant_id, row.id)
            entries = display.Sample(said[-MOST_SHOWN:], len(said))
        kept = {
            "Episode": [view.episode_id] if view.episode_id else [],
            "Facts": view.fact_ids,
            "Procedures": view.procedure_ids,
            "Observations": view.observation_ids,
        }
        own = named_memories(actor).filter(run=row)
        is_its_own = (
            Q(source__run=row) | Q(target__run=row) | Q(source__any=view.fact_ids) | Q(target__any=view.fact_ids)
        )
        return {
            "progress": view,
            "entries": entries,
            "made": {label: sample_of(actor, ids, MOST_SHOWN) for label, ids in kept.items() if ids},
            "conflicts": display.Sample.of(
                admin.site.get_model_admin(Conflict).get_queryset(request).filter(is_its_own), MOST_SHOWN
            ),
            "memories": display.Sample.of(
                own.order_by("-recorded_at"), 10, display.admin_url(Memory, run=row.id, workspaces="all")
            ),
            "is_masked": own.filter(viewer.masked_memories()).exists()
            or any(map(viewer.masks, entries.rows if entries else [])),
        }


def _few(names: list[Any]) -> str:
    return display.joined([*names[:MOST_NAMES], names[MOST_NAMES:] and f"{len(names) - MOST_NAMES} more"], ", ")
