"""Finds the memory that a write supersedes, and checks that the writer may replace it."""

from collections import defaultdict
from collections.abc import Collection
from uuid import UUID

from django.db.models import Q

from memories.lineage import later_versions
from memories.models import Kind, Memory, Status
from memories.visibility import (
    AGENT_BOUND,
    CURATED,
    NAMED_RELATIONS,
    Audience,
    is_as_wide,
    require_changeable,
    visible_memories,
)
from memories.writing.request import Remember
from tenants.actor import Actor
from tenants.problems import Forbidden, Invalid, NotFound, StateConflict


def version_of(memory: Memory) -> int:
    return int(memory.details.get("version", 1))


def next_version(old: Memory | None, base_version: int | None) -> int:
    current = version_of(old) if old else 0
    if base_version not in (None, current):
        taken = "This name is taken" if base_version == 0 else f"You edited version {base_version}"
        message = f"{taken}, and the current version is {current}. Read it, and make your edit again."
        raise StateConflict(message, code="stale_edit", errors={"baseVersion": [message]}, currentVersion=current)
    return current + 1


def find_replaced(actor: Actor, request: Remember) -> Memory | None:
    """The memory that a request supersedes, by id or by reusing its key, if the actor may do that."""
    old = _named(actor, request.supersedes) if request.supersedes else None
    holder = _key_holder(actor, request, old) if request.key else None
    if old and holder and holder.id != old.id:
        raise StateConflict(
            "key: another memory holds this key.",
            code="key_taken",
            errors={"key": ["is taken"]},
            currentId=str(holder.id),
        )
    if old := old or holder:
        _check_replacement(actor, request, old)
    return old


def _named(actor: Actor, memory_id: UUID) -> Memory:
    old = visible_memories(actor).filter(id=memory_id).select_related(*NAMED_RELATIONS).first()
    if old is None:
        raise NotFound("supersedes: no memory has this id.", errors={"supersedes": ["no memory has this id"]})
    if old.superseded_from:
        current = visible_memories(actor).filter(id__in=later_versions(old.id)[-1:]).first()
        detail = f"the current version is {current.id}" if current else "what replaced it is gone"
        raise StateConflict(
            f"supersedes: this memory is already superseded; {detail}.",
            code="already_superseded",
            errors={"supersedes": [f"is already superseded; {detail}"]},
            currentId=current and str(current.id),
        )
    return old


def _key_holder(actor: Actor, request: Remember, old: Memory | None) -> Memory | None:
    """A key is one name per workspace, application and person, and per agent where only that agent sees it."""
    holders = visible_memories(actor).filter(
        Q(kind=request.kind) if request.kind in CURATED else ~Q(kind__in=CURATED),
        Q(application_id=old.application_id) if old else Q(application__name=request.application),
        Q(subject_id=old.subject_id) if old else Q(subject__user_id=request.user_id),
        workspace_id=actor.workspace_id,
        key=request.key,
        status=Status.ACTIVE,
        superseded_from=None,
    )
    own = Q(visibility__in=AGENT_BOUND, agent_id=old.agent_id if old else actor.agent_id)
    shared = ~Q(visibility__in=AGENT_BOUND)
    visibility = request.visibility or (old and old.visibility)
    holders = holders.filter(own | shared if not visibility else own if visibility in AGENT_BOUND else shared)
    found = holders.exclude(key="").select_related(*NAMED_RELATIONS).order_by("-recorded_at")
    return max(found, key=lambda holder: holder.visibility in AGENT_BOUND, default=None)


def sharing_a_key(memory_ids: Collection[UUID]) -> list[list[Memory]]:
    """For memories that did not come by the write path: the current ones with the same key or profile, oldest first."""
    current = Memory.objects.filter(~Q(key="") | Q(kind=Kind.PROFILE), status=Status.ACTIVE, superseded_from=None)
    given = current.filter(id__any=memory_ids)
    rivals = current.filter(workspace_id__in=given.values("workspace_id"), key__in=given.values("key"))
    holders = defaultdict(list)
    for memory in rivals.order_by("recorded_at"):
        family = memory.kind if memory.kind in (*CURATED, Kind.PROFILE) else None
        application_id = None if family == Kind.PROFILE and memory.subject_id else memory.application_id
        place = (memory.workspace_id, application_id, memory.subject_id, Audience.of(memory).keeper_id)
        holders[*place, family, memory.key].append(memory)
    return [group for group in holders.values() if group[1:] and any(each.id in memory_ids for each in group)]


def _check_replacement(actor: Actor, request: Remember, old: Memory) -> None:
    require_changeable(actor, old)
    if old.kind == Kind.DIARY:
        raise Invalid.field("supersedes", "a diary is append-only")
    if request.user_id not in (None, old.subject and old.subject.user_id):
        raise Invalid.field("userId", "a replacement is about the same person as the memory that it supersedes")
    if request.application not in (None, old.application and old.application.name):
        raise Invalid.field("application", "a replacement stays in the application of the memory that it supersedes")
    if request.visibility not in (None, old.visibility):
        if not is_as_wide(request.visibility or "", old.visibility):
            raise Invalid.field("visibility", f"a replacement may not be narrower than `{old.visibility}`")
        if not actor.is_member_or_service and old.agent_id != actor.agent_id:
            raise Forbidden("Only a memory's author changes its visibility.", code="not_author")
