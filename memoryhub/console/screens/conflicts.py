"""Memories that seem to contradict each other, side by side."""

from typing import Any

from django import forms
from django.http import HttpResponse

from consolidation.conflicts import ResolveConflict, open_conflicts, resolve_conflict
from memoryhub.console.fields import StatementField
from memoryhub.console.pages import Action, Page, route
from tenants.models import Scope


@route("conflicts/", "conflicts")
class Conflicts(Page):
    title, section, template = "Conflicts", "conflicts", "console/conflicts.html"
    lead = "Until you decide, agents get both sides, marked as disputed. History keeps what you replace."

    def context(self) -> dict[str, Any]:
        page = self.paged(open_conflicts(self.actor).filter(source__workspace_id=self.actor.workspace_id), "created_at")
        return {"cursor": page["cursor"], "conflicts": [(link, [link.target, link.source]) for link in page["rows"]]}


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
