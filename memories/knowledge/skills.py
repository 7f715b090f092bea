"""Skills: named, versioned prompts."""

import difflib
from typing import Annotated, Any

from django.db.models import Q
from pydantic import Field

from memories.knowledge.skill_files import write_skill_file
from memories.knowledge.versions import BASE_VERSION, VERSION, Version, curated, pick, versions_of, write_again
from memories.models import Kind, Memory, Visibility
from memories.timeline import latest_unexpired
from memories.writing.remember import write_one
from memories.writing.request import Draft, Remember
from memories.writing.superseding import version_of
from tenants.actor import Actor
from tenants.context import tenant_context
from tenants.models import Scope
from tenants.operation import operation
from tenants.paging import Page, Paged, paginate
from tenants.schema import Input, Metadata, Name, Output, Text, parse

# A skill's name is also its folder's.
SkillName = Annotated[
    str, Field(max_length=64, pattern=r"^\w[\w .-]*$", description="Letters, digits, spaces, dots and hyphens.")
]


class SkillView(Version):
    description: str
    front_matter: dict[str, Any]

    @classmethod
    def of(cls, memory: Memory, **more: object) -> "SkillView":
        front_matter = dict(memory.metadata)
        return super().of(
            memory, description=str(front_matter.pop("description", "")), front_matter=front_matter, **more
        )

    def as_file(self) -> str:
        return write_skill_file({"name": self.name, "description": self.description} | self.front_matter, self.text)


class PutSkill(Input):
    name: SkillName
    text: Text = Field(description="The prompt: the body of a SKILL.md.")
    description: str | None = Field(None, max_length=2_000, description="When to use it; by default, as it was.")
    front_matter: Metadata | None = Field(None, description="A SKILL.md's other fields; by default, as they were.")
    visibility: Visibility | None = None
    base_version: int | None = BASE_VERSION


class GetSkill(Input):
    name: Name
    version: int | None = VERSION


class ListVersions(Paged):
    name: Name


class DiffSkill(Input):
    name: Name
    from_version: int | None = Field(None, ge=1, le=1_000_000, description="By default, the one before `toVersion`.")
    to_version: int | None = VERSION


class SkillDiff(Output):
    from_version: int
    to_version: int
    diff: str = Field(description="A unified diff of the two SKILL.md files.")


class RollBackSkill(Input):
    name: Name
    version: int = Field(ge=1, le=1_000_000)
    base_version: int | None = BASE_VERSION


@operation("PUT /v1/skills/{name}", scope=Scope.CURATE, atomic=False)
def put_skill(actor: Actor, request: PutSkill) -> SkillView:
    """Write a skill, or a new version of it. Earlier versions stay loadable."""
    with tenant_context(actor.tenant_id):
        own = curated(actor, Kind.SKILL).filter(latest_unexpired(), key=request.name, workspace_id=actor.workspace_id)
        before = (
            own.filter(Q(subject_id=actor.subject_id), application=None).values_list("metadata", flat=True).first()
            or {}
        )
    description = before.get("description", "") if request.description is None else request.description
    metadata = (before if request.front_matter is None else request.front_matter) | {"description": description}
    fields = {"text": request.text, "key": request.name, "metadata": metadata, "visibility": request.visibility}
    written = write_one(actor, Draft(parse(Remember, fields | {"kind": "skill"}), base_version=request.base_version))
    return SkillView.of(written.memory, redactions=written.redactions)


@operation("GET /v1/skills/{name}", scope=Scope.READ)
def get_skill(actor: Actor, request: GetSkill) -> SkillView:
    """Load a skill, at its latest or a pinned version."""
    return SkillView.of(pick(versions_of(actor, Kind.SKILL, request.name), request.version))


@operation("GET /v1/skills", scope=Scope.READ)
def list_skills(actor: Actor, request: Paged) -> Page[SkillView]:
    """The latest version of each skill."""
    page, cursor = paginate(
        curated(actor, Kind.SKILL).filter(latest_unexpired()).exclude(key=""), request, by="recorded_at"
    )
    return Page[SkillView](items=[SkillView.of(skill) for skill in page], next_cursor=cursor)


@operation("GET /v1/skills/{name}/versions", scope=Scope.READ)
def list_skill_versions(actor: Actor, request: ListVersions) -> Page[SkillView]:
    """A skill's versions, newest first."""
    page, cursor = paginate(versions_of(actor, Kind.SKILL, request.name), request, by="recorded_at")
    return Page[SkillView](items=[SkillView.of(skill) for skill in page], next_cursor=cursor)


@operation("GET /v1/skills/{name}/diff", scope=Scope.READ)
def diff_skill(actor: Actor, request: DiffSkill) -> SkillDiff:
    """What changed between two versions of a skill."""
    versions = versions_of(actor, Kind.SKILL, request.name)
    new = pick(versions, request.to_version)
    return diff_of(pick(versions, request.from_version or max(version_of(new) - 1, 1)), new)


def diff_of(old: Memory, new: Memory) -> SkillDiff:
    """Of two skills, or two blocks."""
    before, after = (
        (SkillView.of(each).as_file() if each.kind == Kind.SKILL else each.text).splitlines() for each in (old, new)
    )
    lines = difflib.unified_diff(before, after, f"version {version_of(old)}", f"version {version_of(new)}", lineterm="")
    return SkillDiff(from_version=version_of(old), to_version=version_of(new), diff="\n".join(lines))


@operation("POST /v1/skills/{name}/rollback", scope=Scope.CURATE, atomic=False)
def roll_back_skill(actor: Actor, request: RollBackSkill) -> SkillView:
    """Make an earlier version's text the latest, as a new version."""
    with tenant_context(actor.tenant_id):
        old = pick(versions_of(actor, Kind.SKILL, request.name), request.version)
    return SkillView.of(write_again(actor, old, request.base_version).memory)
