"""Recovering from bad writes: sets aside, reversibly, chosen memories or all that one writer wrote."""

from collections.abc import Collection, Iterable
from typing import Any
from uuid import UUID

from django.db.models import Q
from django.utils import timezone
from pydantic import Field

from consolidation.models import EntrySource
from erasure.edits import redo, undo, undoable
from erasure.models import Claim, Edit, Erasure, Quarantine
from erasure.targets import only_one
from memories.events import record_change
from memories.lineage import descendants, later_versions, unrevoked_links
from memories.models import Kind, Link, Memory, Run, Status
from memories.sessions.store import Entry, find_entries, set_status, tenant_entries
from memories.statements.changes import AS_TWIN, WITH_SOURCE, revoke, status_changed, supersede
from memories.statements.cuts import Cause
from memories.statements.twins import link_twins, twins_of
from memories.statements.withholding import recut_in_entries
from memories.visibility import visible_memories
from tenants import audit
from tenants.actor import Actor
from tenants.models import Agent, Credential, Scope
from tenants.operation import operation
from tenants.problems import NotFound
from tenants.schema import ById, Input, Name, Output, Time


class QuarantineWrites(Input):
    key_id: UUID | None = None
    agent: Name | None = None
    run_id: Name | None = None
    memory_ids: list[UUID] = Field([], max_length=10_000)
    since: Time | None = None
    until: Time | None = None
    dry_run: bool = False


class Quarantined(Output):
    id: UUID | None = Field(description="Null on a dry run.")
    memories: int = Field(description="With what was derived from them.")
    session_entries: int
    reinstated: list[UUID] = Field([], description="What they had superseded, which is recalled again.")
    edits_undone: int = Field(0, description="The writer's changes to visibility, expiry, tags and metadata.")
    warnings: list[str] = []


class ReleaseMemories(Input):
    memory_ids: list[UUID]


class Released(Output):
    memories: int


@operation("POST /v1/quarantines", scope=Scope.GOVERN, destructive=True, free=True)
def quarantine_writes(actor: Actor, request: QuarantineWrites) -> Quarantined:
    """Take out of recall all that a key, agent or run wrote in a time window, with what was derived from it.

    What it had superseded comes back, and a key's or an agent's edits are undone.
    Releasing the quarantine undoes the whole step.
    """
    actor.require_unbound()
    return _quarantine(actor, request)


@operation(scope=Scope.FORGET, free=True)
def quarantine_in_console(actor: Actor, request: QuarantineWrites) -> Quarantined:
    """The same, for every member who may erase."""
    return _quarantine(actor, request)


@operation("DELETE /v1/quarantines/{id}", scope=Scope.GOVERN, free=True)
def release_quarantine(actor: Actor, request: ById) -> Released:
    """Undo a quarantine: its memories return to recall, and supersede again what they had superseded."""
    actor.require_unbound()
    return _release_quarantine(actor, request)


@operation(scope=Scope.FORGET, free=True)
def release_quarantine_in_console(actor: Actor, request: ById) -> Released:
    """The same, for every member who may erase."""
    return _release_quarantine(actor, request)


@operation(scope=Scope.FORGET, free=True)
def release_memories(actor: Actor, request: ReleaseMemories) -> Released:
    """Let quarantined memories into recall after review, with what was set aside only because they were."""
    ids = set(request.memory_ids)
    # Where a writer was quarantined, a fact may have come from their session entries too.
    by_choice = Quarantine.objects.filter(credential_id=None, agent_id=None, run_id=None).values("id")
    links = Link.objects.filter(type__in=[Link.Type.DERIVED_FROM, Link.Type.REPEATS], revoked_at=None)
    while True:
        followers = links.filter(target__any=ids, source__quarantine_id__in=by_choice).exclude(source__any=ids)
        others = links.filter(source__in=followers.values("source_id")).exclude(target__any=ids)
        free = followers.exclude(source__in=others.exclude(target__status=Status.ACTIVE).values("source_id"))
        if not (more := set(free.values_list("source_id", flat=True))):
            return _release(actor, Q(id__any=ids))
        ids |= more


def _quarantine(actor: Actor, request: QuarantineWrites) -> Quarantined:
    quarantine, warnings = _new_quarantine(actor, request)
    writer = {
        name: getattr(quarantine, name) for name in ("credential_id", "agent_id", "run_id") if getattr(quarantine, name)
    }
    window = {
        lookup: time
        for lookup, time in (("recorded_at__gte", quarantine.since), ("recorded_at__lt", quarantine.until))
        if time
    }
    # A member who distrusts a key, or has chosen memories, means them in whichever workspace they are.
    home = None if actor.is_member_or_service and not (quarantine.agent_id or quarantine.run_id) else actor.workspace_id
    at_home, of_home = ({"workspace_id": home}, {"memory__workspace_id": home}) if home else ({}, {})
    written = Memory.objects.filter(**writer) if writer else visible_memories(actor).filter(id__any=request.memory_ids)
    written = written.filter(**at_home)
    stored = tenant_entries(actor.tenant_id, workspace_id=home, **writer) if writer else []
    own_entries = [entry for entry in stored if _is_in_window(quarantine, entry)]
    entries = [entry for entry in own_entries if entry.status == Status.ACTIVE]
    ids = set(written.filter(**window).values_list("id", flat=True))
    # Twins follow only chosen memories. Distrusting one writer says nothing about another who wrote the same.
    twins = {} if writer else twins_of(actor, list(written.filter(**window)))
    if writer:
        distilled = EntrySource.objects.filter(**writer, **window, **of_home)
        ids.update(distilled.values_list("memory_id", flat=True))
    else:
        ids |= {twin.id for own in twins.values() for twin in own}
    # A profile is about more than one writer's words, so it only loses their lines.
    named = Q(id__any=request.memory_ids) | ~Q(kind=Kind.PROFILE)
    affected = Memory.objects.filter(named, id__any=ids | descendants(ids))
    active = affected.filter(status=Status.ACTIVE)
    people = dict(active.values_list("id", "subject_id"))
    ids = set(people)
    undone = _revisions_to_undo(ids)
    reinstated = visible_memories(actor).filter(id__any={link.target_id for link in undone} - ids)
    when = {lookup.replace("recorded_at", "at"): time for lookup, time in window.items()}
    edits = (
        undoable(Edit.objects.filter(**writer, **when, **of_home))
        if quarantine.credential_id or quarantine.agent_id
        else []
    )
    if not (ids or entries or edits):
        place = "this workspace" if home else "any workspace"
        warnings.append(f"Nothing that agents can recall in {place} matches this, so nothing is set aside.")
    elif unknown := len(set(request.memory_ids)) - (written.count() if request.memory_ids else 0):
        warnings.append(f"{unknown:,} of these ids match no memory.")
    answer = Quarantined(
        id=None,
        memories=len(ids),
        session_entries=len(entries),
        reinstated=list(reinstated.values_list("id", flat=True)),
        edits_undone=len(edits),
        warnings=warnings,
    )
    if request.dry_run:
        return answer
    withheld_entry_ids = [entry.id for entry in own_entries if entry.status == Status.WITHHELD]
    quarantine.total, quarantine.entry_ids = len(ids), [*(entry.id for entry in entries), *withheld_entry_ids]
    quarantine.save()
    undo(actor, edits, quarantine.id)
    link_twins(twins)
    active.update(status=Status.QUARANTINED, quarantine_id=quarantine.id)
    affected.filter(status=Status.WITHHELD, quarantine_id=None).update(quarantine_id=quarantine.id)
    _update_held_claims(quarantine, is_quarantined=True)
    record_change(actor, "quarantined", ids)
    revoke(actor, undone, at=quarantine.created_at)
    status_changed(actor, ids, elsewhere=not writer)
    _record(actor, "quarantine.placed", quarantine, {*people.values(), *(entry.subject_id for entry in entries)})
    if entries:
        set_status(actor.tenant_id, entries, Status.QUARANTINED)
    return answer.model_copy(update={"id": quarantine.id})


def _new_quarantine(actor: Actor, request: QuarantineWrites) -> tuple[Quarantine, list[str]]:
    """An unsaved quarantine for the request, with any warnings about the writer that it names."""
    given = (request.key_id, request.agent, request.run_id, request.memory_ids)
    only_one(sum(map(bool, given)), ["keyId", "agent", "runId", "memoryIds"])
    quarantine = Quarantine(workspace_id=actor.workspace_id, since=request.since, until=request.until)
    if request.agent:
        quarantine.agent_id = _id_of(Agent.objects.filter(name=request.agent).first(), "agent")
    if request.run_id:
        quarantine.run_id = _id_of(
            Run.objects.filter(workspace_id=actor.workspace_id, name=request.run_id).first(), "runId"
        )
    if not request.key_id:
        return quarantine, []
    key = Credential.objects.filter(id=request.key_id).first()
    if key is None or not (actor.is_member_or_service or actor.workspace_id in key.workspace_ids):
        raise NotFound("keyId: no key of this workspace has this id.", errors={"keyId": ["no key has this id"]})
    quarantine.credential_id = key.id
    if actor.workspace_id not in key.workspace_ids:
        quarantine.workspace_id = key.workspace_ids[0]
    is_partial = not actor.is_member_or_service and len(set(key.workspace_ids)) > 1
    return quarantine, [
        "This key opens other workspaces too. What it wrote there is not set aside."
    ] if is_partial else []


def _record(actor: Actor, type: str, quarantine: Quarantine, people: Iterable[UUID | None]) -> None:
    """Write the audit event. It names the writer, and also the person if the memories are all about one."""
    named = set(people) - {None}
    writer = {"key": quarantine.credential_id, "agent": quarantine.agent_id, "run": quarantine.run_id}
    details: dict[str, Any] = {name: row_id for name, row_id in writer.items() if row_id}
    audit.record(
        actor,
        type,
        quarantine.id,
        subject_id=named.pop() if len(named) == 1 else None,
        memories=quarantine.total,
        **details,
    )


def _update_held_claims(quarantine: Quarantine, *, is_quarantined: bool) -> None:
    """Record on held erasures' claims whether cancelling should leave the item quarantined."""
    withheld = Memory.objects.filter(quarantine_id=quarantine.id, status=Status.WITHHELD).values_list("id", flat=True)
    held = Erasure.objects.filter(status=Erasure.Status.HELD).values("id")
    claims = Claim.objects.filter(erasure_id__in=held, item_id__any=[*withheld, *quarantine.entry_ids])
    claims.update(was_quarantined=is_quarantined)


def _id_of(row: Agent | Run | None, field: str) -> UUID:
    if row is None:
        raise NotFound(f"{field}: nothing has this name.", errors={field: ["nothing has this name"]})
    return row.id


def _is_in_window(quarantine: Quarantine, entry: Entry) -> bool:
    return (not quarantine.since or quarantine.since <= entry.recorded_at) and (
        not quarantine.until or entry.recorded_at < quarantine.until
    )


def _revisions_to_undo(memory_ids: Collection[UUID]) -> list[Link]:
    """Where a sound memory has since replaced the poisoned one, that stays the current version."""
    sound = Memory.objects.filter(status=Status.ACTIVE).exclude(id__any=memory_ids)
    links = unrevoked_links(Link.Type.REVISES).filter(source__any=memory_ids)
    return [
        link for link in links if link.source_id and not sound.filter(id__any=later_versions(link.source_id)).exists()
    ]


def _release_quarantine(actor: Actor, request: ById) -> Released:
    quarantines = (
        Quarantine.objects.all()
        if actor.is_member_or_service
        else Quarantine.objects.filter(workspace_id=actor.workspace_id)
    )
    quarantine = quarantines.filter(id=request.id, released_at=None).first()
    if quarantine is None:
        raise NotFound("No quarantine in force has this id.")
    _hand_over(quarantine)
    people = set(Memory.objects.filter(quarantine_id=quarantine.id).values_list("subject_id", flat=True).distinct())
    _update_held_claims(quarantine, is_quarantined=False)
    released = _release(actor, Q(quarantine_id=quarantine.id))
    redo(actor, quarantine.id)
    quarantine.released_at = timezone.now()
    quarantine.save(update_fields=["released_at"])
    _record(actor, "quarantine.released", quarantine, people)
    if entries := [
        entry for entry in find_entries(actor.tenant_id, quarantine.entry_ids) if entry.status == Status.QUARANTINED
    ]:
        recut_in_entries(entries, Cause.STATUS)
        set_status(actor.tenant_id, entries, Status.ACTIVE)
    return released


def _hand_over(quarantine: Quarantine) -> None:
    """Hand over to a later quarantine the memories that derive from, or are twins of, one that it has set aside."""
    own = Memory.objects.filter(quarantine_id=quarantine.id, status=Status.QUARANTINED)
    following = Link.objects.filter(
        type__in=[Link.Type.DERIVED_FROM, Link.Type.REPEATS], revoked_at=None, target__status=Status.QUARANTINED
    )
    held_back = following.filter(source__in=own, target__quarantine_id__isnull=False).exclude(target__in=own)
    while others := dict(
        held_back.exclude(source__kind=Kind.PROFILE).values_list("source_id", "target__quarantine_id")
    ):
        for memory_id, other_id in others.items():
            own.filter(id=memory_id).update(quarantine_id=other_id)


def _release(actor: Actor, which: Q) -> Released:
    memories = Memory.objects.filter(which, status=Status.QUARANTINED)
    ids = list(memories.values_list("id", flat=True))
    memories.update(status=Status.ACTIVE, quarantine_id=None)
    record_change(actor, "released", ids)
    for link in _undone_by_quarantine(ids):
        # An earlier pass of this loop may have superseded the target already, as a twin.
        link.target.refresh_from_db(fields=["superseded_from"])
        if (
            link.source
            and not unrevoked_links(Link.Type.REVISES).filter(source=link.source, target=link.target).exists()
        ):
            _supersede_again(actor, link.source, link)
    status_changed(actor, ids, elsewhere=False)
    return Released(memories=len(ids))


def _undone_by_quarantine(memory_ids: Collection[UUID]) -> list[Link]:
    """These memories' `revises` links, where the last thing that happened to one is that a quarantine revoked it."""
    # Superseding again reaches the twins and the derived facts by itself.
    links = Link.objects.filter(type=Link.Type.REVISES, source__any=memory_ids).exclude(
        method__in=[AS_TWIN, WITH_SOURCE]
    )
    latest = {
        (link.source_id, link.target_id): link
        for link in links.select_related("source", "target").order_by("created_at")
    }
    revoked_at = {link.revoked_at for link in latest.values() if link.revoked_at}
    placed_at = set(Quarantine.objects.filter(created_at__in=revoked_at).values_list("created_at", flat=True))
    # The guard sets a memory aside as it is recorded, so its link is revoked as it is made.
    return [link for link in latest.values() if link.revoked_at in (*placed_at, link.created_at)]


def _supersede_again(actor: Actor, released: Memory, link: Link) -> None:
    """Restore a link that the quarantine revoked.

    If the old memory was replaced again meanwhile, that newer version wins.
    """
    if not link.target.superseded_from:
        supersede(actor, link.target, released, effective_at=link.effective_at, method=link.method)
    elif not released.superseded_from:
        supersede(actor, released, Memory.objects.filter(id__any=later_versions(link.target_id)[-1:]).first())
