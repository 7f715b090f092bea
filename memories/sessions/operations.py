"""Writing and reading a run's session entries."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, Literal
from uuid import UUID, uuid4

from django.dispatch import Signal
from django.utils import timezone
from pydantic import Field

from memories import guard
from memories.index import indexing
from memories.models import Application, Memory, Run, Status, Visibility
from memories.places import applications_named, runs_named, subjects_named
from memories.sessions import store
from memories.sessions.passages import pack
from memories.sessions.store import Entry
from memories.statements.erasing import Said, without_erased
from memories.statements.withholding import texts_for
from memories.statements.wording import ERASED
from memories.visibility import About, about_person, admits, visible
from memories.writing.replays import key_reused, key_spent
from memories.writing.signals import announce_entry
from tenants import audit
from tenants.actor import Actor
from tenants.context import tenant_context
from tenants.hashing import keyed_hashes
from tenants.models import Agent, Event, Scope, Subject
from tenants.operation import operation
from tenants.paging import Page, Paged, bad_cursor, decode_cursor, encode_cursor
from tenants.problems import Invalid, StateConflict
from tenants.schema import Input, Name, Output, Text, Time

EntryKind = Literal["message", "fact", "decision", "correction", "violation", "pattern", "reference", "preference"]


class AddEntry(Input):
    run_id: Name
    text: Text
    kind: EntryKind = Field(
        "message", description="Any kind but `message` is kept as a fact when the run consolidates."
    )
    user_id: Name | None = Field(None, description="The person whom it is about, never the caller.")
    speaker: Name | None = Field(None, description="A name, or a role: `user`, `assistant`, `tool`.")
    application: Name | None = None
    visibility: Visibility = Visibility.WORKSPACE
    occurred_at: Time | None = Field(None, description="When it was said; by default, now.")
    idempotency_key: Name | None = Field(None, description="Makes a retry safe.")
    queued_seconds: float | None = Field(
        None, ge=0, le=1e9, description="How long it waited to be sent. What was erased meanwhile stays erased."
    )


# Sent with `actor`, `entry` and `queued_at`. A receiver answers whether an erasure since then would have taken the entry.
late_entry_arrived = Signal()


class EntryView(Output):
    id: UUID
    run_id: str
    text: str
    kind: str
    state: str
    visibility: Visibility
    agent: str | None
    user_id: str | None
    application: str | None
    speaker: str | None
    occurred_at: Time
    recorded_at: Time
    expires_at: Time


class AddedEntry(EntryView):
    redactions: list[guard.Finding] = Field(description="What the workspace's guard took out.")


class ListEntries(Paged):
    run_id: Name
    user_id: Name | None = Field(None, description="Only this person's entries, and those about no one.")


@operation("POST /v1/runs/{runId}/entries", scope=Scope.WRITE, statuses=(201,), atomic=False)
def add_entry(actor: Actor, request: AddEntry) -> AddedEntry:
    """Note a turn or a step in the run's session memory.

    It lasts 48 hours and is recalled only with this `runId`. Consolidation keeps what mattered.
    """
    user_id = actor.person(request.user_id)
    if request.visibility == Visibility.TENANT:
        actor.require(Scope.CURATE)
    if request.visibility == Visibility.USER and not user_id:
        raise Invalid.field("visibility", "`user` needs a userId")
    queued_at = None if request.queued_seconds is None else timezone.now() - timedelta(seconds=request.queued_seconds)
    screened = guard.screen(actor.policy, request.text)
    occurred_at = request.occurred_at or timezone.now()
    when = {"occurred_at": occurred_at, "utc_offset": store.minutes_from_utc(occurred_at)}
    (prepared,) = indexing.prepare([Memory(text=screened.text, speaker=request.speaker or "", **when)])
    with tenant_context(actor.tenant_id, lock=True):
        if queued_at and _was_erased_since(actor, request, queued_at):
            raise StateConflict("Its run, person or application was erased while this entry waited.", code="erased")
        now = timezone.now()
        run = runs_named(actor.workspace_id, [request.run_id])[request.run_id]
        subject = subjects_named([user_id]).get(user_id or "")
        application = applications_named(actor.workspace_id, [request.application]).get(request.application or "")
        entry = Entry(
            id=_entry_id(actor, run, request),
            workspace_id=actor.workspace_id,
            run_id=run.id,
            agent_id=actor.agent_id,
            credential_id=actor.credential_id,
            subject_id=subject.id if subject else None,
            application_id=application.id if application else None,
            visibility=request.visibility,
            status=Status.QUARANTINED if screened.quarantine else Status.ACTIVE,
            kind=request.kind,
            speaker=request.speaker or "",
            text=screened.text,
            occurred_at=occurred_at,
            recorded_at=now,
            passages=pack(prepared),
        )
        if request.idempotency_key and (first := store.find_entry(actor.tenant_id, entry.id)):
            # With words erased from it, nothing is left to compare them with.
            if (first.full_text or first.text) != entry.text and ERASED not in (first.full_text or first.text):
                raise key_reused()
            return AddedEntry(**dict(entry_views(run, [first])[0]), redactions=screened.redactions)
        if request.idempotency_key and Event.objects.filter(target_id=entry.id).exists():
            raise key_spent("was erased or has expired")
        if queued_at:
            entry = _without_words_erased_since(entry, queued_at)
        Run.objects.filter(id=run.id).update(last_active_at=now)
        audit.record(actor, "entry.created", entry.id)
        entry = announce_entry(actor, entry)
        (view,) = entry_views(run, [entry])
        # Last, because Redis takes no part in a rollback.
        store.add_entry(actor.tenant_id, entry)
    return AddedEntry(**dict(view), redactions=screened.redactions)


def _was_erased_since(actor: Actor, request: AddEntry, queued_at: datetime) -> bool:
    answers = late_entry_arrived.send(None, actor=actor, entry=request, queued_at=queued_at)
    return any(was_erased for _, was_erased in answers)


def _without_words_erased_since(entry: Entry, queued_at: datetime) -> Entry:
    (kept,) = without_erased([Said.of(entry)._replace(recorded_at=queued_at)], entry.workspace_id)
    if kept.whole == entry.text:
        return entry
    # No model is called under the tenant's lock, so the rest is found by its words until it is kept as a turn.
    rest = indexing.unembedded(Memory(text=kept.whole, speaker=entry.speaker, occurred_at=entry.occurred_at))
    return entry.model_copy(update={"text": kept.whole, "passages": pack(rest)})


def _entry_id(actor: Actor, run: Run, request: AddEntry) -> UUID:
    if not request.idempotency_key:
        return uuid4()
    writer = (actor.workspace_id, actor.agent_id, actor.subject_id)
    return UUID(keyed_hashes("entry", *writer, run.name, request.idempotency_key)[0], version=4)


@operation("GET /v1/runs/{runId}/entries", scope=Scope.READ)
def list_entries(actor: Actor, request: ListEntries) -> Page[EntryView]:
    """A run's session entries, oldest first."""
    about = about_person(actor, request.user_id, otherwise=About.EVERYONE)
    try:
        (after,) = map(int, decode_cursor(request.cursor)) if request.cursor else [0]
    except ValueError:
        raise bad_cursor() from None
    run = Run.objects.filter(workspace_id=actor.workspace_id, name=request.run_id).first()
    if run is None:
        return Page[EntryView](items=[], next_cursor=None)
    entries = visible_entries(actor, run.id, about, after=after)
    texts = texts_for(actor, entries[: request.limit], about)
    page = [entry.model_copy(update={"text": texts.get(entry.id, entry.text)}) for entry in entries[: request.limit]]
    next_cursor = encode_cursor(page[-1].position) if len(entries) > len(page) else None
    return Page[EntryView](items=entry_views(run, page), next_cursor=next_cursor)


def visible_entries(actor: Actor, run_id: UUID, about: UUID | About = About.ANYONE, **window: int) -> list[Entry]:
    rule = visible(actor, about)
    return [entry for entry in store.run_entries(actor.tenant_id, run_id, **window) if admits(rule, entry)]


def entry_views(run: Run, entries: Sequence[Entry]) -> list[EntryView]:
    def names(model: Any, field: str, relation: str) -> dict[UUID | None, str]:
        ids = {getattr(entry, relation) for entry in entries} - {None}
        return dict(model.objects.filter(id__in=ids).values_list("id", field))

    agents, people = names(Agent, "name", "agent_id"), names(Subject, "user_id", "subject_id")
    applications = names(Application, "name", "application_id")
    return [
        EntryView(
            **entry.model_dump(include={"id", "text", "kind", "visibility", "occurred_at", "recorded_at"}),
            run_id=run.name,
            state=entry.status,
            agent=agents.get(entry.agent_id),
            user_id=people.get(entry.subject_id),
            application=applications.get(entry.application_id),
            speaker=entry.speaker or None,
            expires_at=entry.expires_at,
        )
        for entry in entries
    ]
