"""Skills, their versions, and the procedures that are proposed as skills."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse

from memories.knowledge import proposals
from memories.knowledge.skills import PutSkill, RollBackSkill, SkillView, diff_of, put_skill, roll_back_skill
from memories.models import Kind
from memories.timeline import living
from memories.writing.superseding import version_of
from memoryhub.console.fields import StatementField
from memoryhub.console.pages import PAGE_SIZE, Action, Page, download, route
from memoryhub.console.screens.blocks import editable
from tenants.models import Scope
from tenants.schema import ById


@route("skills/", "skills")
class Skills(Page):
    title, section, template = "Skills", "skills", "console/skills.html"
    lead = "Named, versioned prompts that agents load when they need them."

    def context(self) -> dict[str, Any]:
        waiting = proposals.proposed(self.actor).order_by("-support")[:PAGE_SIZE]
        skills = self.paged(editable(self.actor, Kind.SKILL).filter(living()), "recorded_at")
        return skills | {"proposals": [proposals.SkillProposal.of(procedure) for procedure in waiting]}


class OfSkill(Page):
    section = "skills"

    def load(self) -> None:
        skills = editable(self.actor, Kind.SKILL)
        self.skill = skill = self.one(skills)
        same = (
            skills.filter(key=skill.key, subject=skill.subject, application=skill.application)
            if skill.key
            else skills.filter(id=skill.id)
        )
        self.versions = same.order_by("-recorded_at")
        self.latest = self.versions[0]


@route("skills/<uuid:id>/", "skill")
class Skill(OfSkill):
    template = "console/skill.html"

    def context(self) -> dict[str, Any]:
        self.title = self.skill.key or "Skill"
        self.lead = SkillView.of(self.skill).description
        before = self.versions.filter(recorded_at__lt=self.skill.recorded_at).first()
        lines = diff_of(before, self.skill).diff.split("\n")[2:] if before else []
        return {
            "skill": self.skill,
            "latest": self.latest,
            "before": before,
            "diff": lines,
            "versions": self.versions[:PAGE_SIZE],
        }


@route("skills/<uuid:id>/SKILL.md", "skill_file")
class File(OfSkill):
    def get(self, request: HttpRequest) -> HttpResponse:
        return download(SkillView.of(self.skill).as_file(), "SKILL.md", "text/markdown; charset=utf-8")


class NameForm(forms.Form):
    name = forms.RegexField(r"^\w[\w .-]*$", max_length=64, help_text="Letters, digits, spaces, dots and hyphens.")


class SkillForm(NameForm):
    description = forms.CharField(max_length=2_000, required=False, help_text="When an agent should use it.")
    text = StatementField(label="Prompt")


@route("skills/new/", "add_skill")
class Add(Action):
    title, section, scope, form_class = "Add a skill", "skills", Scope.CURATE, SkillForm

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        return self.done("Agents can load it now.", "skill", put_skill(self.actor, PutSkill(**data, base_version=0)).id)


@route("skills/<uuid:id>/edit/", "edit_skill")
class Edit(OfSkill, Action):
    title, scope, form_class = "Edit a skill", Scope.CURATE, SkillForm
    lead = "Saving makes a new version. If someone else saves first, you are told, and nothing is overwritten."

    def initial(self) -> dict[str, Any]:
        return SkillView.of(self.skill).model_dump(include={"name", "description", "text"})

    def make_form(self, **options: Any) -> forms.Form:
        form = SkillForm(**options)
        form.fields["name"].disabled = True
        return form

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        saved = put_skill(self.actor, PutSkill(**data, base_version=version_of(self.skill)))
        return self.done(f"Version {saved.version} is in force.", "skill", saved.id)


@route("skills/<uuid:id>/roll-back/", "roll_back_skill")
class RollBack(OfSkill, Action):
    title, button, scope = "Roll back to this version", "Roll back", Scope.CURATE
    lead = "Its text becomes the latest, as a new version. No version is lost."

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        saved = roll_back_skill(self.actor, RollBackSkill(name=self.skill.key, version=version_of(self.skill)))
        return self.done(f"Version {saved.version} is in force.", "skill", saved.id)


class OfProposal(Action):
    section, scope = "skills", Scope.CURATE

    def load(self) -> None:
        self.proposal = proposals.SkillProposal.of(self.one(proposals.proposed(self.actor)))


@route("skills/proposals/<uuid:id>/approve/", "approve_proposal")
class Approve(OfProposal):
    title, button, form_class = "Approve as a skill", "Approve", NameForm

    def initial(self) -> dict[str, Any]:
        return {"name": self.proposal.name}

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        skill = proposals.approve_skill_proposal(self.actor, proposals.ApproveProposal(id=self.proposal.id, **data))
        return self.done("Agents can load it now.", "skill", skill.id)


@route("skills/proposals/<uuid:id>/decline/", "decline_proposal")
class Decline(OfProposal):
    title, button = "Decline this proposal", "Decline"
    lead = "The procedure is still recalled. It is proposed again only if its steps change."

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        proposals.decline_skill_proposal(self.actor, ById(id=self.proposal.id))
        return self.done("It is no longer proposed.", "skills")
