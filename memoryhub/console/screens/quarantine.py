"""Writes that are kept out of recall, and setting aside all that one writer wrote."""

from typing import Any

from django import forms
from django.http import HttpResponse

from erasure.models import Quarantine
from erasure.quarantine import QuarantineWrites, quarantine_in_console, release_quarantine_in_console
from memories.models import Run, Status
from memoryhub.console.fields import Moment, agent_field, name_field
from memoryhub.console.impact import reinstated_by
from memoryhub.console.lookups import named_memories
from memoryhub.console.pages import PAGE_SIZE, Action, Page, route
from tenants.models import Agent, Credential, Scope
from tenants.problems import Invalid, Problem
from tenants.schema import ById


@route("quarantine/", "quarantine")
class Quarantined(Page):
    title, section, template = "Quarantine", "quarantine", "console/quarantine.html"
    lead = "No agent can recall these. Release what is sound, and erase the rest."

    def context(self) -> dict[str, Any]:
        here = {"workspace_id": self.actor.workspace_id}
        steps = list(Quarantine.objects.filter(released_at=None, **here).order_by("-created_at")[:PAGE_SIZE])
        names = {
            key.id: f"Written with {key}"
            for key in Credential.objects.filter(id__in=[step.credential_id for step in steps])
        }
        names |= {
            agent.id: f"Written by {agent}" for agent in Agent.objects.filter(id__in=[step.agent_id for step in steps])
        }
        names |= {
            run.id: f"Written in {run.name}" for run in Run.objects.filter(id__in=[step.run_id for step in steps])
        }
        return self.paged(named_memories(self.actor).filter(status=Status.QUARANTINED, **here), "recorded_at") | {
            "steps": [
                (step, names.get(step.credential_id or step.agent_id or step.run_id or step.id)) for step in steps
            ]
        }


class Writer(forms.Form):
    agent = agent_field("–")
    key = forms.ModelChoiceField(
        Credential.objects.order_by("-created_at"), empty_label="–", label="or key", required=False
    )
    run = name_field("runId", label="or run")
    since = Moment(label="From")
    until = Moment()


@route("quarantine/new/", "quarantine_writer")
class QuarantineWriter(Action):
    title, button, section, scope = "Quarantine a writer", "Quarantine", "quarantine", Scope.FORGET
    template, filter_class = "console/quarantine_writer.html", Writer
    lead = "Takes all that an agent, key or run wrote out of recall, with what was derived. It can be undone."

    def _request(self, *, dry_run: bool) -> QuarantineWrites:
        wanted = self.wanted
        if (
            not (self.filters and self.filters.is_valid())
            or sum(bool(wanted[name]) for name in ("agent", "key", "run")) != 1
        ):
            raise Invalid("Choose one agent, key or run.")
        return QuarantineWrites(
            agent=wanted["agent"] and wanted["agent"].name,
            key_id=wanted["key"] and wanted["key"].id,
            run_id=wanted["run"] or None,
            since=wanted["since"],
            until=wanted["until"],
            dry_run=dry_run,
        )

    def context(self) -> dict[str, Any]:
        try:
            preview = quarantine_in_console(self.actor, self._request(dry_run=True))
        except Problem as problem:
            return {"hint": problem.detail}
        return {"preview": preview} | reinstated_by(self.actor, preview)

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        quarantine_in_console(self.actor, self._request(dry_run=False))
        return self.done("Quarantined.", "quarantine")


@route("quarantine/<uuid:id>/undo/", "undo_quarantine")
class Undo(Action):
    title, button, section, scope = "Undo this quarantine", "Undo", "quarantine", Scope.FORGET
    lead = "Its memories return to recall, and replace again what they had replaced."

    def load(self) -> None:
        self.step = self.one(Quarantine.objects.filter(released_at=None))

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        release_quarantine_in_console(self.actor, ById(id=self.step.id))
        return self.done("The quarantine is undone.", "quarantine")
