"""A procedure that keeps succeeding is proposed as a skill."""

import re
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet
from django.utils.text import slugify
from pydantic import Field

from memories.knowledge.skills import SkillName, SkillView
from memories.knowledge.versions import curated
from memories.models import Kind, Link, Memory, Visibility
from memories.timeline import latest_unexpired
from memories.writing.remember import write_one
from memories.writing.request import Draft, Remember
from tenants import audit
from tenants.actor import Actor
from tenants.context import tenant_context
from tenants.models import Scope
from tenants.operation import operation
from tenants.paging import Page, Paged, paginate
from tenants.problems import NotFound
from tenants.schema import ById, Done, Output

LEAST_TRUST = 0.5


class SkillProposal(Output):
    id: UUID = Field(description="The procedure's.")
    name: str
    description: str
    text: str
    successes: int

    @classmethod
    def of(cls, procedure: Memory) -> "SkillProposal":
        task = procedure.text.splitlines()[0].split(": ", 1)[-1]
        name = slugify(re.sub(r"[/.]", " ", task), allow_unicode=True)[:64].strip("-") or "procedure"
        return cls(id=procedure.id, name=name, description=task, text=procedure.text, successes=procedure.support)


class ApproveProposal(ById):
    name: SkillName | None = None
    base_version: int = Field(0, ge=0, description="To make it the next version of a skill: that skill's version.")


def proposed(actor: Actor) -> QuerySet[Memory]:
    """A skill is for the whole workspace, so a procedure that is restricted or about a person is never proposed."""
    approved = Link.objects.filter(target=OuterRef("id"), type=Link.Type.DERIVED_FROM, source__kind=Kind.SKILL)
    return (
        curated(actor, Kind.PROCEDURE)
        .filter(latest_unexpired(), ~Exists(approved), workspace_id=actor.workspace_id, visibility=Visibility.WORKSPACE)
        .filter(subject=None, full_text="", support__gte=actor.policy.skill_after_successes, trust__gte=LEAST_TRUST)
        .exclude(details__has_key="declined")
    )


def _access(actor: Actor, procedure_id: UUID) -> Memory:
    actor.require_unbound()
    if procedure := proposed(actor).filter(id=procedure_id).first():
        return procedure
    raise NotFound("No open proposal has this id.")


@operation("GET /v1/skill-proposals", scope=Scope.READ)
def list_skill_proposals(actor: Actor, request: Paged) -> Page[SkillProposal]:
    """Procedures that keep succeeding, and wait to be approved as skills."""
    page, cursor = paginate(proposed(actor), request, by="recorded_at")
    return Page[SkillProposal](items=[SkillProposal.of(procedure) for procedure in page], next_cursor=cursor)


@operation("POST /v1/skill-proposals/{id}/approve", scope=Scope.CURATE, atomic=False)
def approve_skill_proposal(actor: Actor, request: ApproveProposal) -> SkillView:
    """Make a proposed procedure a skill. That version is erased with the runs that taught it."""
    with tenant_context(actor.tenant_id):
        procedure = _access(actor, request.id)
    proposal = SkillProposal.of(procedure)
    metadata = {"description": proposal.description}
    skill = Remember(text=procedure.text, kind="skill", key=request.name or proposal.name, metadata=metadata)
    draft = Draft(skill, {"method": "approved"}, derived_from=[procedure], base_version=request.base_version)
    return SkillView.of(write_one(actor, draft).memory)


@operation("POST /v1/skill-proposals/{id}/decline", scope=Scope.CURATE)
def decline_skill_proposal(actor: Actor, request: ById) -> Done:
    """Stop proposing a procedure, until its steps change. It is still recalled."""
    procedure = _access(actor, request.id)
    procedure.details |= {"declined": True}
    procedure.save(update_fields=["details"])
    audit.record(actor, "proposal.declined", procedure.id)
    return Done()
