"""Keeps a statement's words out of the copies whose readers may not have them, and puts them back.

A copy's `text` and its index hold only what its whole audience may read, so no reader has to know of cuts.
Everything here needs the tenant's lock.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.utils import timezone

from memories.events import record_change
from memories.index import indexing
from memories.index.passages import Span
from memories.index.sentences import line_spans
from memories.lineage import updates_of
from memories.models import Memory, Status
from memories.sessions import store
from memories.sessions.passages import pack
from memories.sessions.store import Entry
from memories.statements.copies import Repeats, Statement, cut_text, look_elsewhere, read_statements, stored_copies
from memories.statements.cuts import Cause, CutText
from memories.visibility import Audience, visible_memories
from tenants.actor import Actor
from tenants.context import after_commit, current_tenant_id, tenant_context
from tenants.jobs.kinds import JobError, Queue, job
from tenants.models import Job
from tenants.problems import Unavailable


def recut(
    actor: Actor, memories: Iterable[Memory], cause: Cause, *, audiences: dict[UUID, Audience] | None = None
) -> None:
    """Bring the copies of these statements in line with how the statements now stand in this one respect."""
    statements = read_statements(memories)
    if cause is not Cause.OUTDATED:
        look_elsewhere(actor, statements, audiences or {})
    copies = stored_copies(statements, summaries_only=cause is Cause.OUTDATED)
    texts = cut_copies(statements, copies, cause)
    save_texts(actor, {copy: texts[copy.id] for copy in copies if copy.id in texts})
    if cause is not Cause.OUTDATED:
        _recut_entries_soon(statements, cause)


def cut_copies(statements: Sequence[Statement], copies: Sequence[Memory | Entry], cause: Cause) -> dict[UUID, CutText]:
    """The new text of each copy that changes."""
    if not copies:
        return {}
    by_id, repeats = {copy.id: copy for copy in copies}, Repeats(copies)
    texts = {copy.id: cut_text(copy) for copy in copies}
    outdated = outdated_ids([each.memory for each in statements]) if cause is Cause.OUTDATED else set()
    for statement in statements:
        memory, found = statement.memory, repeats.of(statement)
        cut_before = [copy.id for copy in copies if copy.cuts and texts[copy.id].spans_of(memory.id)]
        for copy_id in {*found, *cut_before}:
            is_cut = memory.id in outdated or _is_withheld(memory, by_id[copy_id], cause)
            spans = found.get(copy_id) or texts[copy_id].spans_of(memory.id)
            texts[copy_id] = texts[copy_id].recut(memory.id, cause, spans if is_cut else [])
    return {copy_id: text for copy_id, text in texts.items() if text.cuts != by_id[copy_id].cuts}


def outdated_ids(memories: Collection[Memory]) -> set[UUID]:
    ended = {memory.id for memory in memories if memory.superseded_from or memory.valid_to}
    return ended | updates_of(memories).keys()


def _is_withheld(statement: Memory, copy: Memory | Entry, cause: Cause) -> bool:
    if cause is Cause.VISIBILITY:
        return not Audience.of(copy).sees(Audience.of(statement)._replace(subject_id=None))
    if cause is Cause.EXPIRY:
        # Cut at once, not when the time comes, so that no job has to be punctual. The statement itself is still recalled.
        return bool(statement.expires_at and not (copy.expires_at and copy.expires_at <= statement.expires_at))
    return cause is Cause.STATUS and statement.status != Status.ACTIVE


def text_fields(text: CutText) -> dict[str, Any]:
    return {"text": text.shown, "full_text": text.whole if text.cuts else "", "cuts": text.cuts}


def set_text(memory: Memory, text: CutText) -> None:
    """A summary's `details` name the source of each of its last lines, and its `metadata` those of the lines shown."""
    for name, value in text_fields(text).items():
        setattr(memory, name, value)
    if "sources" in memory.details:
        cut = [Span(each["start"], each["end"]) for each in text.cuts]
        memory.metadata = memory.metadata | {"sources": sources_outside(memory.details["sources"], text.whole, cut)}


def sources_outside(sources: list[str], summary: str, spans: Collection[Span]) -> list[str]:
    cited = zip(reversed(line_spans(summary)), reversed(sources), strict=False)
    return [source for line, source in cited if not any(s < line.end and line.start < e for s, e in spans)][::-1]


def save_texts(actor: Actor, texts: Mapping[Memory, CutText]) -> None:
    reworded = [memory for memory, text in texts.items() if text.shown != memory.text]
    for memory, text in texts.items():
        set_text(memory, text)
    Memory.objects.bulk_update(texts, ["text", "full_text", "cuts", "metadata", "details"], batch_size=100)
    indexing.reindex(reworded)
    record_change(actor, "updated", [memory.id for memory in reworded], fields=["text"])


def session_entries(statements: Iterable[Statement]) -> list[Entry]:
    """Raises `Unavailable` if Redis is down."""
    run_ids = set().union(*(statement.run_ids for statement in statements))
    return [entry for run_id in run_ids for entry in store.run_entries(current_tenant_id(), run_id)]


def save_entry_texts(entries: Iterable[Entry], texts: Mapping[UUID, CutText]) -> None:
    """An entry that changes is found by its words alone from then on: no model is called under the lock."""
    changed = []
    for entry in (entry for entry in entries if entry.id in texts):
        fields = text_fields(texts[entry.id])
        said = Memory(
            text=fields["text"], speaker=entry.speaker, occurred_at=entry.occurred_at, utc_offset=entry.utc_offset
        )
        changed.append(entry.model_copy(update=fields | {"passages": pack(indexing.unembedded(said))}))
    store.replace_entries(current_tenant_id(), changed)


def _recut_entries_soon(statements: Sequence[Statement], cause: Cause) -> None:
    """Redis takes no part in a rollback, so it changes once the request stands. The job makes sure that it does."""
    runs = {str(each.memory.id): sorted(map(str, each.run_ids)) for each in statements if each.run_ids}
    if not runs:
        return
    tenant_id = current_tenant_id()

    def now() -> None:
        with suppress(Unavailable):
            _recut_entries(tenant_id, runs, cause)

    recut_entries.enqueue(f"{cause}:{min(runs)}:{timezone.now().isoformat()}", runs=runs, cause=cause)
    after_commit(now)


@job(Queue.MAINTENANCE, max_attempts=1_000)
def recut_entries(owed: Job) -> None:
    try:
        _recut_entries(owed.tenant_id, owed.payload["runs"], Cause(owed.payload["cause"]))
    except Unavailable as problem:
        raise JobError(problem.detail) from None


def _recut_entries(tenant_id: UUID, runs: Mapping[str, list[str]], cause: Cause) -> None:
    with tenant_context(tenant_id, lock=True):
        statements = read_statements(Memory.objects.filter(id__any=runs.keys()))
        for statement in statements:
            statement.run_ids.update(map(UUID, runs[str(statement.memory.id)]))
        entries = session_entries(statements)
        save_entry_texts(entries, cut_copies(statements, entries, cause))


def restore_for(actor: Actor, memories: Iterable[Memory]) -> None:
    """Give these loaded turns the words that were cut for others, and that the actor may still read. Do not save them."""
    turns = [memory for memory in memories if memory.cuts and memory.method == Memory.VERBATIM]
    if not turns or actor.oversees:
        return
    cut_for = visible_memories(actor).filter(id__any={cut["statement"] for turn in turns for cut in turn.cuts})
    readable = set(map(str, cut_for.exclude(expires_at__lte=timezone.now()).values_list("id", flat=True)))
    for turn in turns:
        turn.text = CutText(turn.full_text, [cut for cut in turn.cuts if cut["statement"] not in readable]).shown
