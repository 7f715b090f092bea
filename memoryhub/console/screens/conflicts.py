"""Memories that seem to contradict each other, side by side."""

from typing import Any

from django import forms
from django.http import HttpResponse

from consolidation.conflicts import RaiseConflict, ResolveConflict, open_conflicts, raise_conflict, resolve_conflict
from memoryhub.console.fields import StatementField
from memoryhub.console.lookups import is_id, memories_among
from memoryhub.console.pages import Action, Page, route
from memoryhub.console.screens.updates import workspace_updates
from tenants.models import Scope
from tenants.problems import Invalid, NotFound

LATEST_UPDATES = 10


@route("conflicts/", "conflicts")
class Conflicts(Page):
    title, section, template = "Conflicts", "conflicts", "console/conflicts.html"
    lead = "Until you decide, agents get both sides, marked as disputed. History keeps what you replace."

    def context(self) -> dict[str, Any]:
        page = self.paged(open_conflicts(self.actor).filter(source__workspace_id=self.actor.workspace_id), "created_at")
        return {
            "cursor": page["cursor"],
            "conflicts": [(link, [link.target, link.source]) for link in page["rows"]],
            "updates": workspace_updates(self.actor).order_by("-created_at")[:LATEST_UPDATES],
        }


class Pair(forms.Form):
    first = forms.UUIDField(label="One memory's id", help_text="Its page shows it, under Details.")
    second = forms.UUIDField(label="The other's id")


@route("conflicts/new/", "raise_conflict")
class Raise(Action):
    """The address may name the memories, as `?id=…&id=…`."""

    title, button, section, scope, form_class = "Raise a conflict", "Raise conflict", "conflicts", Scope.WRITE, Pair
    template = "console/selection.html"
    lead = "Name two facts that cannot both be true, here or by ticking them under Memories."

    def load(self) -> None:
        ids: list[Any] = list(filter(is_id, self.request.GET.getlist("id")))
        if len(ids) > 2:
            raise Invalid("Select two memories, and no more.")
        self.memories = memories_among(self.actor, ids)
        if ids and not self.memories:
            raise NotFound("This tenant has no such memory. It may have been erased.")

    def initial(self) -> dict[str, Any]:
        return {name: memory.id for name, memory in zip(Pair.base_fields, self.memories, strict=False)}

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        try:
            raise_conflict(self.actor, RaiseConflict(memory_ids=[data["first"], data["second"]]))
        except Invalid as refusal:
            raise Invalid(refusal.detail.replace("memoryIds:", "The memories")) from None
        return self.done("The conflict is raised. Agents get both sides, marked as disputed.", "conflicts")


class Decision(forms.Form):
    keep = forms.CharField(required=False, widget=forms.HiddenInput)
    text = StatementField(label="The statement that replaces both", required=False)


@route("conflicts/<uuid:id>/", "resolve_conflict")
class Resolve(Action):
    """Its page is for merging. The queue's buttons post `keep` here: a side's id, or `both`."""

    title, button, section, scope, form_class = "Merge two memories", "Merge", "conflicts", Scope.WRITE, Decision
    template = "console/selection.html"

    def load(self) -> None:
        self.link = self.one(open_conflicts(self.actor).select_related("source__workspace"))
        self.memories: list[Any] = [self.link.target, self.link.source]

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        if data["keep"] == "both":
            request = ResolveConflict(id=self.link.id, resolution="keep_both")
        elif data["keep"]:
            request = ResolveConflict(id=self.link.id, resolution="keep_one", keep_id=data["keep"])
        else:
            request = ResolveConflict(id=self.link.id, resolution="merge", text=data["text"])
        resolve_conflict(self.actor.in_workspace(self.memories[1].workspace), request)
        return self.done("The conflict is resolved.", "conflicts")
