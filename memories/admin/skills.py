"""Skills, their versions, and the procedures that are proposed as skills."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from memories.admin.blocks import CuratedAdmin, RollBackAction
from memories.knowledge import proposals
from memories.knowledge.skills import PutSkill, RollBackSkill, SkillView, put_skill, roll_back_skill
from memories.models import Kind, Memory, Proposal, Skill
from memories.writing.superseding import version_of
from memoryhub.admin import display
from memoryhub.admin.actions import RowAction
from memoryhub.admin.fields import OperationForm, StatementField
from memoryhub.admin.memory_lists import MemoryListAdmin
from memoryhub.admin.views import done, download
from tenants.actor import Actor
from tenants.models import Scope
from tenants.schema import ById


class SkillNameForm(forms.Form):
    name = forms.RegexField(r"^\w[\w .-]*$", max_length=64, help_text="Letters, digits, spaces, dots and hyphens.")


class PromptForm(OperationForm):
    description = forms.CharField(max_length=2_000, required=False, help_text="When an agent should use it.")
    text = StatementField(label="Prompt")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["description"] = self.instance.metadata.get("description")


class SkillForm(PromptForm, SkillNameForm):
    pass


def _is_editable(skill: Memory) -> bool:
    """Only a workspace's common skills are written by name."""
    return bool(skill.key and not skill.subject_id and not skill.application_id)


def _in_force(request: HttpRequest, saved: SkillView) -> HttpResponse:
    redacted = ", less what the guard took out" if saved.redactions else ""
    return done(request, f"Version {saved.version} is in force{redacted}.", display.admin_url(Skill(id=saved.id)))


class DownloadSkillAction(RowAction):
    name, label, symbol = "download", "SKILL.md", "download"

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return download(SkillView.of(self.row).as_file(), "SKILL.md", "text/markdown; charset=utf-8")

    http_method_names = ["get"]


class RollBackSkillAction(RollBackAction):
    @classmethod
    def applies_to(cls, row: Memory) -> bool:
        return bool(row.superseded_from) and _is_editable(row)

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        return _in_force(
            self.request, roll_back_skill(self.actor, RollBackSkill(name=self.row.key, version=version_of(self.row)))
        )


@admin.register(Skill)
class SkillAdmin(CuratedAdmin):
    kind = Kind.SKILL
    lead, empty_text = "Named, versioned prompts that agents load when they need them.", "No skills yet."
    list_display = ["skill", "version", "changed"]
    row_actions = [DownloadSkillAction, RollBackSkillAction]
    add_form, add_title, form = SkillForm, "Add a skill", PromptForm

    @admin.display(ordering="key")
    def skill(self, row: Memory) -> str:
        return display.with_note(self.label(row), row.metadata.get("description"))

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return (not obj or _is_editable(obj)) and super().has_change_permission(request, obj)

    def details(self, request: HttpRequest, row: Memory) -> dict[str, Any]:
        return super().details(request, row) | {"lead": SkillView.of(row).description}

    def create(self, request: HttpRequest, actor: Actor, data: dict[str, Any]) -> HttpResponse:
        return _in_force(request, put_skill(actor, PutSkill(**data, base_version=0)))

    def update(self, request: HttpRequest, actor: Actor, row: Memory, form: Any) -> HttpResponse:
        return _in_force(
            request, put_skill(actor, PutSkill(name=row.key, **form.cleaned_data, base_version=version_of(row)))
        )


class ApproveProposalAction(RowAction):
    name, label, symbol, is_primary, in_rows = "approve", "Approve", "check", True, True
    title, button, scope, form_class = "Approve as a skill", "Approve", Scope.CURATE, SkillNameForm

    def get_initial(self) -> dict[str, Any]:
        return {"name": proposals.SkillProposal.of(self.row).name}

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        return _in_force(
            self.request,
            proposals.approve_skill_proposal(self.actor, proposals.ApproveProposal(id=self.row.id, **data)),
        )


class DeclineProposalAction(RowAction):
    name, label, symbol, in_rows = "decline", "Decline", "close", True
    title, button, scope = "Decline this proposal", "Decline", Scope.CURATE
    lead = "The procedure is still recalled. It is proposed again only if its steps change."

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        proposals.decline_skill_proposal(self.actor, ById(id=self.row.id))
        return self.finish("It is no longer proposed.")


@admin.register(Proposal)
class ProposalAdmin(MemoryListAdmin):
    title, lead, empty_text = (
        "Skills",
        "Procedures that keep succeeding.",
        "No procedure has succeeded often enough yet.",
    )
    list_display = ["statement", "successes", "recorded_at"]
    ordering, statement_length = ["-support"], 600
    row_actions = [ApproveProposalAction, DeclineProposalAction]
    opens_as_memory = True

    def visible_rows(self, actor: Actor) -> QuerySet[Memory]:
        return proposals.proposed(actor)

    @admin.display(ordering="support")
    def successes(self, row: Memory) -> int:
        return row.support
