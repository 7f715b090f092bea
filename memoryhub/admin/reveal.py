"""Unmasking private text, with a reason that goes into the audit trail."""

from typing import Any
from uuid import UUID

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.text import get_text_list

from memories.models import Check, Memory, Receipt, Run
from memoryhub.admin.display import counted
from memoryhub.admin.fields import reason_field
from memoryhub.admin.signin import next_address
from memoryhub.admin.viewer import REVEAL_MINUTES
from memoryhub.admin.views import OperationFormView
from tenants import audit
from tenants.actor import Actor
from tenants.models import Scope, Subject
from tenants.operation import operation
from tenants.problems import NotFound
from tenants.schema import ById, Done, Reason

MOST_REVEALED = 50
COVERS: dict[Any, str] = {
    Memory: "this memory",
    Receipt: "this recall",
    Subject: "this person",
    Run: "this run",
    Check: "this check",
}


class Reveal(ById):
    reason: Reason


@operation(scope=Scope.REVEAL)
def reveal_text(actor: Actor, request: Reveal) -> Done:
    """Record why a member reads the private text of a memory, a receipt, a check, a person or a run."""
    audit.record(actor, "text.revealed", request.id, reason=request.reason)
    return Done()


def reveal_address(request: HttpRequest, ids: list[UUID]) -> str:
    return reverse("admin:reveal", query={"id": ids[:MOST_REVEALED], "next": request.get_full_path()})


class RevealForm(forms.Form):
    reason = reason_field("It is kept in the audit trail, with your name.")


class RevealText(OperationFormView):
    title, button, scope, form_class = "Reveal private text", "Reveal", Scope.REVEAL, RevealForm

    def load(self) -> None:
        try:
            asked = list(self.kwargs.values()) or list(map(UUID, self.request.GET.getlist("id")[:MOST_REVEALED]))
        except ValueError:
            asked = []
        self.ids: list[UUID] = []
        covered = []
        for model, one in COVERS.items():
            if found := list(model.objects.filter(id__in=asked).values_list("id", flat=True)):
                self.ids += found
                covered.append(counted(len(found), "", model._meta.verbose_name_plural) if found[1:] else one)
        if not self.ids:
            raise NotFound("What you want to reveal is not here, or not any more.")
        self.lead = f"For {REVEAL_MINUTES} minutes, you will see the private text of {get_text_list(covered, 'and')}."

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        for target_id in self.ids:
            reveal_text(self.actor, Reveal(id=target_id, **data))
        self.viewer.reveal(self.ids)
        return redirect(next_address(self.request))
