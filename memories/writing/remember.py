"""The write path. Every way in (REST, MCP, imports, mining, the console) goes through `write`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from memories import guard
from memories.attribution import attribute_new_turns
from memories.events import record_change
from memories.graph.triples import corrected_triple
from memories.index import indexing
from memories.index.traits import speaks_of_self
from memories.models import IdempotencyRecord, Kind, Link, Memory, Run, SourceKind, Status, Visibility
from memories.places import applications_named, runs_named, subjects_named
from memories.statements.changes import supersede
from memories.visibility import AGENT_BOUND, visible_memories
from memories.writing.comparing import may_replace
from memories.writing.derived import unchanged
from memories.writing.replays import REPEATABLE, Earlier, Marks
from memories.writing.request import BatchItem, Draft, Remember, RememberBatch, Remembered, RememberedBatch
from memories.writing.signals import announce_memories
from memories.writing.superseding import CURATED, find_replaced, next_version
from tenants.actor import Actor
from tenants.context import tenant_context
from tenants.databases import current_database, find_row
from tenants.models import Agent, Scope
from tenants.operation import operation
from tenants.problems import Invalid, NotFound, Problem, StateConflict


@dataclass
class Written:
    memory: Memory
    created: bool
    redactions: list[guard.Finding]
    supersedes: UUID | None = None


@operation("POST /v1/memories", scope=Scope.WRITE, statuses=(201, 200), atomic=False)
def remember(actor: Actor, request: Remember) -> Remembered:
    """Store something worth knowing later: a fact, decision, correction, preference or message.

    Write one self-contained statement. To change what is known, pass `supersedes` with the old memory's id, or reuse
    its `key`. If `mayReplace` lists a memory that this one does replace, send this again with `supersedes`.
    It is durable and can be recalled as soon as this returns.
    """
    result = write_one(actor, Draft(request))
    return Remembered.of(
        result.memory,
        created=result.created,
        supersedes=result.supersedes,
        redactions=result.redactions,
        may_replace=may_replace(actor, result.memory) if request.compare else [],
    )


@operation("POST /v1/memories/batch", scope=Scope.WRITE, statuses=(201,), atomic=False)
def remember_batch(actor: Actor, request: RememberBatch) -> RememberedBatch:
    """Store up to 500 memories, in order, all or nothing. A replayed item gives its first id."""
    results = write(actor, [Draft(item) for item in request.items], place="items")
    return RememberedBatch(
        items=[
            BatchItem(
                id=result.memory.id, created=result.created, state=result.memory.state, redactions=result.redactions
            )
            for result in results
            if isinstance(result, Written)
        ]
    )


def write_one(actor: Actor, draft: Draft) -> Written:
    (result,) = write(actor, [draft])
    assert isinstance(result, Written)
    return result


def write(
    actor: Actor,
    drafts: Sequence[Draft],
    *,
    place: str = "",
    skip_refused: bool = False,
    dry_run: bool = False,
    embed_later: bool = False,
    before_commit: Callable[[list[Written | Problem]], None] = lambda results: None,
) -> list[Written | Problem]:
    """Store drafts in one transaction, with one result for each.

    A refusal is raised, located under `place`, and nothing is written; with `skip_refused`, as imports want, it
    becomes that draft's result and the others go on. A dry run gives the same results, and embeds and keeps nothing.
    With `embed_later`, they are found by their words at once, and a worker embeds them.
    `before_commit` gets the results under the tenant's lock, and undoes the write if it raises.
    """
    results: dict[int, Written | Problem] = {}

    def refuse(index: int, problem: Problem) -> None:
        if not skip_refused:
            raise problem.within(f"{place}.{index}") if place else problem
        results[index] = problem

    entries: dict[int, _Entry] = {}
    for index, draft in enumerate(drafts):
        try:
            entries[index] = _Entry.of(actor, draft)
        except Problem as problem:
            refuse(index, problem)
    to_index = [] if dry_run else list(entries.values())
    memories = [entry.memory for entry in to_index]
    indexed = list(map(indexing.unembedded, memories)) if embed_later else indexing.prepare(memories)
    for entry, prepared in zip(to_index, indexed, strict=True):
        entry.prepared = prepared
    with tenant_context(actor.tenant_id, lock=True):
        batch = _Batch(actor, list(entries.values()))
        for index, entry in entries.items():
            try:
                results[index] = batch.add(entry)
            except Problem as problem:
                refuse(index, problem)
        batch.flush()
        in_order = [results[index] for index in range(len(drafts))]
        announce_memories(actor, [each.memory for each in in_order if isinstance(each, Written) and each.created])
        before_commit(in_order)
        if dry_run:
            transaction.set_rollback(True, using=current_database.get())
    return in_order


@dataclass
class _Entry:
    """A draft that has passed every check which needs no database."""

    draft: Draft
    request: Remember
    memory: Memory
    redactions: list[guard.Finding]
    prepared: indexing.Prepared | None = None

    @classmethod
    def of(cls, actor: Actor, draft: Draft) -> "_Entry":
        request = draft.request
        if actor.user_id:
            request = request.model_copy(update={"user_id": actor.person(request.user_id)})
        if request.kind in CURATED or request.visibility == Visibility.TENANT:
            actor.require(Scope.CURATE)
        if request.kind == Kind.BLOCK and len(request.text) > (most := actor.policy.block_characters):
            raise Invalid.field("text", f"a block of this workspace may have at most {most:,} characters")
        occurred_at = request.occurred_at or timezone.now()
        valid_from = request.valid_from or occurred_at
        if request.valid_to and request.valid_to <= valid_from:
            raise Invalid.field(
                "validTo", "must be later than validFrom, which defaults to occurredAt, and that to now"
            )
        labels = {"tags": request.tags, "metadata": request.metadata, "source": request.source or ""}
        screened = guard.screen(actor.policy, request.text, **labels, headings=list(draft.headings))
        headings = screened.labels.pop("headings")
        memory = Memory(
            tenant_id=actor.tenant_id,
            workspace_id=actor.workspace_id,
            agent_id=actor.agent_id,
            credential_id=actor.credential_id,
            member_id=actor.member_id,
            status=Status.QUARANTINED if screened.quarantine else Status.ACTIVE,
            kind=request.kind,
            visibility=request.visibility or Visibility.WORKSPACE,
            source_kind=request.source_kind,
            text=screened.text,
            **screened.labels,
            topic=request.topic or "",
            speaker=request.speaker or "",
            key=request.key or "",
            occurred_at=occurred_at,
            utc_offset=int((occurred_at.utcoffset() or timedelta()).total_seconds() / 60),
            valid_from=valid_from,
            valid_to=request.valid_to,
            expires_at=request.expires_at,
        )
        for name, value in draft.overrides.items():
            setattr(memory, name, value)
        if headings:
            memory.details = memory.details | {"headings": headings}
        if screened.quarantine:
            memory.details = memory.details | {"guard": screened.quarantine}
        return cls(draft, request, memory, screened.redactions)


class _Batch:
    """Collects new memories under the tenant's lock, and saves them in as few statements as their order allows."""

    def __init__(self, actor: Actor, entries: Sequence[_Entry]) -> None:
        self.actor = actor
        self.marks = {id(entry): Marks.of(actor, entry.draft, stored_text=entry.memory.text) for entry in entries}
        self.earlier = Earlier(list(self.marks.values()))
        self.unsaved: list[_Entry] = []
        self.clock = timezone.now()

    def add(self, entry: _Entry) -> Written:
        request, memory, marks = entry.request, entry.memory, self.marks[id(entry)]
        if first := self.earlier.find(marks):
            self.earlier.note(marks, first)
            return Written(first, created=False, redactions=entry.redactions)
        if request.supersedes or (request.key and any(request.key == other.memory.key for other in self.unsaved)):
            self.flush()
        if old := find_replaced(self.actor, request):
            _inherit(self.actor, entry, old)
        if memory.kind in CURATED:
            memory.details = memory.details | {"version": next_version(old, entry.draft.base_version)}
        if memory.visibility == Visibility.USER and not (request.user_id or memory.subject_id):
            raise Invalid.field("visibility", "`user` needs a userId")
        needed = set(request.depends_on)
        if needed and visible_memories(self.actor).filter(id__in=needed).count() < len(needed):
            raise NotFound(
                "dependsOn: no memory has one of these ids.", errors={"dependsOn": ["no memory has this id"]}
            )
        if entry.draft.derived_from and not unchanged(entry.draft.derived_from):
            raise StateConflict("What this was made from has just changed. Try again.", code="sources_changed")
        memory.recorded_at = entry.draft.overrides.get("recorded_at") or self._tick()
        memory.fingerprint = "" if memory.kind in REPEATABLE else marks.fingerprints[0]
        self.unsaved.append(entry)
        self.earlier.note(marks, memory)
        if old:
            self.flush()
            self._replace(old, memory)
        return Written(memory, created=True, redactions=entry.redactions, supersedes=old.id if old else None)

    def flush(self) -> None:
        entries, self.unsaved = self.unsaved, []
        if entries:
            self._place(entries)
            memories = Memory.objects.bulk_create([entry.memory for entry in entries])
            if prepared := [entry.prepared for entry in entries if entry.prepared is not None]:
                indexing.store(memories, prepared)
            Link.objects.bulk_create(
                Link(type=type, source=entry.memory, target_id=target_id, created_at=self._tick())
                for entry in entries
                for type, target_ids in (
                    (Link.Type.DEPENDS_ON, entry.request.depends_on),
                    (Link.Type.DERIVED_FROM, [source.id for source in entry.draft.derived_from]),
                )
                for target_id in dict.fromkeys(target_ids)
            )
            for status, change in ((Status.ACTIVE, "created"), (Status.QUARANTINED, "quarantined")):
                record_change(self.actor, change, [memory.id for memory in memories if memory.status == status])
        IdempotencyRecord.objects.bulk_create(self.earlier.new_records)
        self.earlier.new_records = []

    def _place(self, entries: Sequence[_Entry]) -> None:
        workspace_id = self.actor.workspace_id
        subjects = subjects_named(entry.request.user_id for entry in entries)
        applications = applications_named(workspace_id, (entry.request.application for entry in entries))
        runs = runs_named(workspace_id, (entry.request.run_id for entry in entries))
        agents = {each: find_row(Agent, id=each) for each in {entry.memory.agent_id for entry in entries} if each}
        for entry in entries:
            memory, request = entry.memory, entry.request
            memory.subject = subjects.get(request.user_id or "", memory.subject)
            memory.application = applications.get(request.application or "", memory.application)
            memory.run = runs.get(request.run_id or "")
            memory.agent = agents[memory.agent_id] if memory.agent_id else None
        attribute_new_turns([entry.memory for entry in entries if not entry.request.supersedes])
        if runs:
            Run.objects.filter(id__in=[run.id for run in runs.values()]).update(last_active_at=timezone.now())

    def _replace(self, old: Memory, new: Memory) -> None:
        if new.status == Status.ACTIVE:
            # Dated with its replacement, so that no `asOf` falls between the two.
            supersede(self.actor, old, new, learned_at=new.recorded_at)
            self.earlier.note_superseded(old)
        else:
            # A quarantined write changes nothing yet; releasing it restores this link.
            at = new.recorded_at
            Link.objects.create(
                type=Link.Type.REVISES,
                source=new,
                target=old,
                effective_at=new.valid_from,
                created_at=at,
                revoked_at=at,
            )

    def _tick(self) -> datetime:
        """Distinct times keep a batch in order."""
        self.clock = max(timezone.now(), self.clock + timedelta(microseconds=1))
        return self.clock


def _inherit(actor: Actor, entry: _Entry, old: Memory) -> None:
    memory = entry.memory
    memory.subject, memory.application = old.subject, old.application
    memory.visibility = entry.request.visibility or old.visibility
    memory.key = memory.key or old.key
    if old.headings and old.kind != Kind.MESSAGE and entry.prepared:
        # A passage's correction has its headings, and so is erased with its source. A worker embeds it with them.
        memory.details = memory.details | {"headings": old.headings}
        memory.source = memory.source or old.source
        entry.prepared = indexing.unembedded(memory)
    if not entry.request.run_id:
        memory.details = corrected_triple(old, memory.text) | memory.details
    # Whoever corrects someone's "I" puts their words right, and does not make them their own.
    if not memory.speaker and speaks_of_self(memory.text):
        memory.speaker = old.speaker or ("user" if old.source_kind == SourceKind.USER and old.agent_id else "")
    if actor.is_member_or_service and memory.visibility in AGENT_BOUND:
        memory.agent_id = old.agent_id
