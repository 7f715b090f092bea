"""Unmasking private text, with a reason that goes into the audit trail."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect

from memories.models import Memory, Run
from memoryhub.console.fields import reason_field
from memoryhub.console.pages import Action, route
from memoryhub.console.signin import next_address
from memoryhub.console.viewer import REVEAL_MINUTES
from tenants import audit
from tenants.actor import Actor
from tenants.models import Scope, Subject
from tenants.operation import operation
from tenants.problems import NotFound
from tenants.schema import ById, Done, Reason

COVERS = {Memory: "this memory", Subject: "all that is held about this person", Run: "this run"}


class Reveal(ById):
    reason: Reason


@operation(scope=Scope.REVEAL)
def reveal_text(actor: Actor, request: Reveal) -> Done:
    """Record why a member reads the private text of a memory, a person or a run."""
    audit.record(actor, "text.revealed", request.id, reason=request.reason)
    return Done()


class RevealForm(forms.Form):
    reason = reason_field("It is kept in the audit trail, with your name.")


@route("reveal/<uuid:id>/", "reveal")
class RevealText(Action):
    title, button, scope, form_class = "Reveal private text", "Reveal", Scope.REVEAL, RevealForm

    def load(self) -> None:
        for model, covered in COVERS.items():
            if model._default_manager.filter(pk=self.kwargs["id"]).exists():
                self.lead = f"For {REVEAL_MINUTES} minutes, you will see the private text of {covered}."
                return
        raise NotFound("This tenant has no such memory, person or run.")

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        reveal_text(self.actor, Reveal(id=self.kwargs["id"], **data))
        self.viewer.reveal(self.kwargs["id"])
        return redirect(next_address(self.request))
