"""Runs: what was said in them, and what consolidation kept."""

from collections import defaultdict
from contextlib import suppress
from typing import Any

from django import forms
from django.db.models import Count
from django.http import HttpResponse

from consolidation.episodes import verdict
from consolidation.jobs import consolidation
from consolidation.models import Consolidation
from consolidation.runs import OfRun, consolidate, run_status, run_view
from memories.models import Outcome, Run
from memories.sessions.store import run_entries
from memories.visibility import visible_memories
from memoryhub.console.fields import name_field
from memoryhub.console.lookups import memories_among, named_memories
from memoryhub.console.pages import Action, Page, route
from tenants.models import Job, Scope
from tenants.problems import Unavailable

MOST_ENTRIES = 200


class RunFilters(forms.Form):
    q = name_field("Part of a runId", label="Search")


@route("runs/", "runs")
class Runs(Page):
    title, section, template, filter_class = "Runs", "runs", "console/runs.html", RunFilters
    lead = "An agent's tasks and conversations. Consolidation keeps what mattered in each."

    def context(self) -> dict[str, Any]:
        found = Run.objects.filter(workspace_id=self.actor.workspace_id, name__icontains=self.wanted.get("q", ""))
        page = self.paged(found, "created_at")
        runs = page["rows"]
        progress = {each.run_id: each for each in Consolidation.objects.filter(run__in=runs)}
        counts = dict(visible_memories(self.actor).filter(run__in=runs).values_list("run_id").annotate(Count("id")))
        jobs, signals = defaultdict(list), defaultdict[Any, dict[str, bool]](dict)
        for job in Job.objects.filter(kind=consolidation.name, key__in=[str(run.id) for run in runs]).order_by(
            "created_at"
        ):
            jobs[job.key].append(job)
        for outcome in Outcome.objects.filter(run__in=runs).order_by("reported_at"):
            signals[outcome.run_id][outcome.signal] = outcome.succeeded
        page["rows"] = [
            (
                run,
                run_status(run, progress.get(run.id, Consolidation()), jobs[str(run.id)]),
                verdict(signals[run.id]),
                counts.get(run.id, 0),
            )
            for run in runs
        ]
        return page


class AboutRun(Page):
    section = "runs"

    def load(self) -> None:
        self.run = self.one(Run.objects.select_related("workspace"))


@route("runs/<uuid:id>/", "run")
class RunPage(AboutRun):
    title, template = "Run", "console/run.html"

    def context(self) -> dict[str, Any]:
        view, entries = run_view(self.actor, self.run), None
        with suppress(Unavailable):
            entries = run_entries(self.actor.tenant_id, self.run.id, latest=MOST_ENTRIES)
        kept = {
            "Episode": [view.episode_id] if view.episode_id else [],
            "Facts": view.fact_ids,
            "Procedures": view.procedure_ids,
            "Observations": view.observation_ids,
        }
        made = {label: memories_among(self.actor, ids, 40) for label, ids in kept.items() if ids}
        page = self.paged(named_memories(self.actor).filter(run=self.run), "recorded_at")
        is_masked = any(map(self.viewer.masks, [*(entries or []), *page["rows"]]))
        return page | {"run": self.run, "view": view, "entries": entries, "made": made, "is_masked": is_masked}


@route("runs/<uuid:id>/consolidate/", "consolidate")
class Consolidate(AboutRun, Action):
    title, button, scope = "Consolidate this run", "Consolidate", Scope.WRITE
    lead = "A worker keeps its episode, facts and procedure. Asking again is harmless."

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        consolidate(self.actor.in_workspace(self.run.workspace), OfRun(run_id=self.run.name))
        return self.done("Consolidation is requested.", "run", self.run.id)
