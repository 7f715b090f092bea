"""Correcting and re-scoping memories."""

from typing import Any, get_args

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.utils.text import get_text_list
from pydantic import ValidationError

from memories.index.traits import speaks_of_self
from memories.models import Kind, Memory, SourceKind, Visibility
from memories.visibility import AGENT_BOUND, RESTRICTED
from memories.writing.remember import remember
from memories.writing.request import Remember, Remembered, WritableKind
from memoryhub.admin import display
from memoryhub.admin.actions import RowAction
from memoryhub.admin.fields import Moment, StatementField, agent_field
from memoryhub.admin.memory_lists import MemoryChange
from memoryhub.admin.reveal import reveal_address
from memoryhub.admin.views import done
from memoryhub.admin.wording import show_refusal
from tenants.models import Scope
from tenants.problems import Invalid, Problem, StateConflict

WRITABLE = get_args(WritableKind)


def written_message(verb: str, written: Remembered) -> tuple[str, int]:
    """The message to show after a write, and its level.

    It warns whenever agents will not get exactly what was typed.
    """
    caveats = []
    if written.redactions:
        rules: list[Any] = sorted({display.words(finding.rule).lower() for finding in written.redactions})
        caveats.append(f"The guard took out: {get_text_list(rules, 'and')}.")
    if written.state == "quarantined":
        caveats.append("The guard set it aside, so no agent gets it until it is released.")
    elif written.state == "expired":
        caveats.append("No agent gets it, because its dates have passed.")
    return " ".join([f"{verb}.", *caveats]), messages.WARNING if caveats else messages.SUCCESS


class CorrectForm(forms.Form):
    text = StatementField(label="What is right")
    since = forms.ChoiceField(
        label="The old version",
        choices=[("always", "was never true"), ("now", "was true until the new one starts")],
        initial="always",
        widget=forms.RadioSelect,
    )
    valid_from = Moment(
        label="True from", help_text="Empty: from when the old one was, if that was never true; else from now."
    )
    valid_to = Moment(label="True until", help_text="Empty: it has no end.")
    expires_at = Moment(label="Expires", help_text="Empty: agents get it for as long as it is true.")


class CorrectMemoryAction(RowAction):
    name, label, symbol, is_primary = "correct", "Correct", "edit", True
    title, button, scope, form_class = "Correct a memory", "Save correction", Scope.WRITE, CorrectForm
    lead = "Agents get the new version from now on. The old one stays in its history."
    template_name = "admin/memories/memory/correct.html"

    @classmethod
    def applies_to(cls, row: Memory) -> bool:
        return not row.superseded_from and row.kind != Kind.DIARY

    def refusal(self) -> str:
        return (
            "A diary is never changed."
            if self.row.kind == Kind.DIARY
            else "A newer version has replaced this one. Correct that."
        )

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if self.viewer.masks(self.row):
            return redirect(reveal_address(request, self.ids))
        return super().get(request, *args, **kwargs)

    def get_initial(self) -> dict[str, Any]:
        dates = {"valid_to": self.row.valid_to, "expires_at": self.row.expires_at}
        return dates if self.viewer.masks(self.row) else dates | {"text": self.row.text}

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        old, changed = self.row, set(self.get_form().changed_data).intersection(self.request.POST)
        # The form shows no seconds, so a date that was left alone is taken from the old version.
        ends = {name: data[name] if name in changed else getattr(old, name) for name in ("valid_to", "expires_at")}
        request = Remember(
            text=data["text"],
            kind=old.kind if old.kind in WRITABLE else "fact",
            supersedes=old.id,
            source_kind=old.source_kind,
            speaker=_speaker_of(old, data["text"]),
            valid_from=data["valid_from"] or (old.valid_from if data["since"] == "always" else None),
            topic=old.topic or None,
            tags=old.tags,
            metadata=old.metadata if old.kind in WRITABLE else {},
            **ends,
        )
        if request.valid_to and request.valid_to <= (request.valid_from or timezone.now()):
            raise Invalid.field("validTo", "must be after the new version starts, or empty")
        written = remember(self.actor.in_workspace(old.workspace), request)
        message, level = written_message("Corrected", written)
        return done(self.request, message, display.admin_url(Memory(id=written.id)), level)


def _speaker_of(old: Memory, correction: str) -> str | None:
    """A correction keeps the original speaker, so that "I" in it does not come to mean the operator."""
    is_agents_own = old.source_kind == SourceKind.AGENT and speaks_of_self(correction)
    return old.speaker or (old.agent.name if old.agent and is_agents_own else None)


class RaiseConflictAction(RowAction):
    """Only hands two ticked memories over to the form under Conflicts."""

    name, label, scope, takes_many = "conflict", "Raise a conflict", Scope.WRITE, True

    @classmethod
    def applies_to(cls, row: Memory) -> bool:
        return False

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if self.count != 2:
            raise Invalid("A conflict is between two memories. Tick exactly two.")
        return redirect(reverse("admin:consolidation_conflict_add", query={"id": self.ids}))

    post = get


class RescopeForm(forms.Form):
    visibility = forms.ChoiceField(
        label="Who may recall it",
        widget=forms.RadioSelect,
        choices=[
            (Visibility.PRIVATE, "Private: its agent, when it names the person"),
            (Visibility.AGENT, "Agent: only its agent"),
            (Visibility.USER, "User: any agent of the workspace, when it names the person"),
            (Visibility.WORKSPACE, "Workspace: any agent of the workspace"),
            (Visibility.TENANT, "Tenant: any agent, in every workspace"),
        ],
    )
    agent_id = agent_field("–", label="Its agent", help_text="For Private and Agent, where no agent wrote the memory.")


class RescopeAction(MemoryChange):
    name = change = "rescope"
    label, symbol, scope, form_class = "Re-scope", "group", Scope.WRITE, RescopeForm
    lead = "It also reaches twins, and the turns and summaries that repeat it. Widening again undoes that."
    message = "Changed who may recall {}."
    # The choice whose effects the page shows.
    previewed = ""

    @property
    def button(self) -> str:  # type: ignore[override]
        return self.label if self.previewed else "Preview"

    def get_form(self, form_class: Any = None) -> Any:
        form = super().get_form()
        if not self.queryset.filter(agent=None).exists():
            del form.fields["agent_id"]
        return form

    def get_initial(self) -> dict[str, Any]:
        return {"visibility": self.queryset.values_list("visibility", flat=True)[0]}

    def arguments(self, data: dict[str, Any]) -> dict[str, Any]:
        """Validated up front, since a job would fail only after it had changed some of the memories."""
        visibility, agent = data["visibility"], data.get("agent_id")
        if visibility not in RESTRICTED and self.queryset.filter(self.viewer.masked_memories()).exists():
            raise StateConflict("Widening a private memory unmasks it. Reveal it first, with a reason.")
        if visibility == Visibility.USER and (count := self.queryset.filter(subject=None).count()):
            raise Invalid(f"“User” needs a person, and this selection has {self.counted(count)} about no one.")
        if visibility in AGENT_BOUND and not agent and self.queryset.filter(agent=None).exists():
            raise Invalid.field("agentId", "is needed, or no agent could recall what an operator wrote")
        return {"visibility": visibility, "agent_id": agent and str(agent.id)}

    def form_valid(self, form: Any) -> HttpResponse:
        """Show a preview first, and again whenever the choice has changed. Only a previewed choice is carried out."""
        choice = " ".join(self.request.POST.get(name, "") for name in RescopeForm.base_fields)
        if self.request.POST.get("previewed", choice) == choice:
            return super().form_valid(form)
        try:
            effects = self.effects(self.arguments(form.cleaned_data))
        except (Problem, ValidationError) as refusal:
            return self.form_invalid(form, show_refusal(form, refusal))
        self.previewed = choice
        return self.render_to_response(self.get_context_data(form=form, effects=effects))
