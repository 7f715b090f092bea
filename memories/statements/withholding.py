"""Keeps a statement's words out of the copies whose readers may not have them, and puts them back.

A copy's `text` and its index hold only what its whole audience may read, so no reader has to know of cuts.
Everything here needs the tenant's lock.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Any
from uuid import UUID, uuid4

from django.db.models import Q
from django.utils import timezone

from memories.events import record_change
from memories.index import indexing
from memories.index.passages import Span
from memories.index.sentences import line_spans
from memories.lineage import updates_of
from memories.models import SUMMARY_KINDS, Kind, Link, Memory, Status
from memories.sessions import store
from memories.sessions.passages import pack
from memories.sessions.store import Entry
from memories.speakers import is_assistant
from memories.statements.copies import (
    ANY_COPY,
    Repeats,
    Statement,
    cut_text,
    look_elsewhere,
    read_statements,
    statements_in,
    stored_copies,
)
from memories.statements.cuts import Cause, CutText
from memories.statements.wording import without_gaps
from memories.visibility import RESTRICTED, About, Audience, unmasked, visible_memories
from tenants.actor import Actor
from tenants.context import after_commit, current_tenant_id, tenant_context
from tenants.jobs.kinds import JobError, Queue, job
from tenants.models import Job
from tenants.problems import Unavailable

# The request updates session entries itself. After this delay a job does it, in case the request died or Redis was
# down.
FALLBACK_DELAY = timedelta(seconds=2)
# The statements that may have to be cut out of a copy, for each cause.
AFFECTED = {
    Cause.VISIBILITY: Q(visibility__in=RESTRICTED),
    Cause.EXPIRY: Q(expires_at__isnull=False),
    Cause.STATUS: Q(status__in=[Status.QUARANTINED, Status.WITHHELD]),
    Cause.OUTDATED: Q(superseded_from__isnull=False) | Q(valid_to__isnull=False) | Q(links_in__type=Link.Type.UPDATES),
}


def recut(
    actor: Actor,
    memories: Iterable[Memory],
    cause: Cause,
    *,
    audiences: dict[UUID, Audience] | None = None,
    elsewhere: bool = True,
) -> None:
    """Cut these statements' words out of their copies, or restore them, as this one cause now requires.

    With `elsewhere`, turns of other runs that say the same count as copies too.
    """
    statements = in_turns = read_statements(memories)
    if not statements:
        return
    kinds = ANY_COPY
    if cause is Cause.OUTDATED:
        revised = Link.objects.filter(type=Link.Type.REVISES, target__any=[each.memory.id for each in statements])
        ever_superseded = set(revised.values_list("target_id", flat=True))
        in_turns = [each for each in statements if each.memory.id in ever_superseded]
        kinds = ANY_COPY & ~Q(kind=Kind.SKILL) if in_turns else Q(kind__in=SUMMARY_KINDS)
    if elsewhere:
        look_elsewhere(actor, in_turns, audiences or {})
    _save_cuts(actor, statements, stored_copies(statements, kinds), cause)
    _recut_entries_soon(in_turns, cause)


def recut_in(actor: Actor, copies: Collection[Memory], cause: Cause) -> None:
    """Like `recut`, for when it is the copies that are new or have changed, and not the statements in them."""
    copies = [copy for copy in copies if copy.kind in (*SUMMARY_KINDS, Kind.MESSAGE)]
    if not copies:
        return
    statements = read_statements(statements_in(copies).filter(AFFECTED[cause]).distinct())
    if statements and cause is Cause.OUTDATED:
        # This runs in every consolidation, and outdated words are no secret, so it skips the costly search for echoes.
        texts = cut_copies(statements, copies, cause)
        save_texts(actor, {copy: texts[copy.id] for copy in copies if copy.id in texts})
    elif statements:
        turns = stored_copies(statements, Q(kind=Kind.MESSAGE))
        _save_cuts(actor, statements, copies, cause, beside=[turn for turn in turns if turn not in copies])


def recut_in_entries(entries: Collection[Entry], cause: Cause) -> None:
    _recut_entries_soon(read_statements(statements_in(entries).filter(AFFECTED[cause]).distinct()), cause)


def _save_cuts(
    actor: Actor, statements: Sequence[Statement], copies: Sequence[Memory], cause: Cause, beside: Sequence[Memory] = ()
) -> None:
    """Cut and save the copies.

    The turns `beside` them are not changed: they only show in which words a statement was echoed.
    """
    if not any(copy.cuts or _may_lose_words(copy, cause) for copy in copies):
        return
    turns: list[Memory | Entry] = [*beside]
    # Where turns are not kept, the entries show it for as long as they last.
    kept = {each.run_id for each in (*copies, *beside) if each.kind == Kind.MESSAGE}
    unkept = {copy.run_id for copy in copies if _may_lose_words(copy, cause)} - kept
    with suppress(Unavailable):
        turns += [entry for run_id in unkept if run_id for entry in store.run_entries(actor.tenant_id, run_id)]
    texts = cut_copies(statements, [*copies, *turns], cause)
    save_texts(actor, {copy: texts[copy.id] for copy in copies if copy.id in texts})


def cut_copies(statements: Sequence[Statement], copies: Sequence[Memory | Entry], cause: Cause) -> dict[UUID, CutText]:
    """The new text of each copy that changes."""
    if not copies:
        return {}
    by_id, repeats = (
        {copy.id: copy for copy in copies},
        Repeats(each for each in copies if _may_lose_words(each, cause)),
    )
    texts = {copy.id: cut_text(copy) for copy in copies}
    outdated = outdated_ids([each.memory for each in statements]) if cause is Cause.OUTDATED else set()
    cut_before = defaultdict(set)
    for copy in copies:
        for cut in copy.cuts:
            cut_before[cut["statement"]].add(copy.id)
    for statement in statements:
        memory = statement.memory
        # Lifting cuts needs no search.
        found = repeats.of(statement) if memory.id in outdated or _is_limited(memory, cause) else {}
        for copy_id in cut_before[str(memory.id)].union(found):
            copy = by_id[copy_id]
            is_cut = _is_outdated(statement, copy) if memory.id in outdated else _is_withheld(memory, copy, cause)
            spans = found.get(copy_id) or texts[copy_id].spans_of(memory.id)
            texts[copy_id] = texts[copy_id].recut(memory.id, cause, spans if is_cut else [])
    return {copy_id: text for copy_id, text in texts.items() if text.cuts != by_id[copy_id].cuts}


def outdated_ids(memories: Collection[Memory]) -> set[UUID]:
    ended = {memory.id for memory in memories if memory.superseded_from or memory.valid_to}
    return ended | updates_of(memories).keys()


def _is_limited(statement: Memory, cause: Cause) -> bool:
    limits = {
        Cause.VISIBILITY: statement.visibility in RESTRICTED,
        Cause.EXPIRY: statement.expires_at is not None,
        Cause.STATUS: statement.status != Status.ACTIVE,
    }
    return limits.get(cause, False)


def _may_lose_words(copy: Memory | Entry, cause: Cause) -> bool:
    """A copy that is set aside itself stays whole, for whoever reviews it."""
    return cause is not Cause.STATUS or copy.status == Status.ACTIVE


def _is_outdated(statement: Statement, copy: Memory | Entry) -> bool:
    if copy.kind in SUMMARY_KINDS:
        return True
    memory = statement.memory
    if not memory.superseded_from or copy.id in statement.source_ids:
        return bool(memory.superseded_from)
    # What someone said after the change may be true again.
    is_echo = copy.kind == Kind.MESSAGE and is_assistant(copy.speaker)
    return memory.kind != Kind.MESSAGE and (is_echo or copy.occurred_at < memory.superseded_from)


def _is_withheld(statement: Memory, copy: Memory | Entry, cause: Cause) -> bool:
    if cause is Cause.VISIBILITY:
        return not Audience.of(copy).sees(Audience.of(statement)._replace(subject_id=None))
    if cause is Cause.EXPIRY:
        # Cut at once, not when the time comes, so that no job has to be punctual. The statement itself is still recalled.
        # An entry's own end is not to be relied on: a legal hold suspends it.
        ends = None if isinstance(copy, Entry) else copy.expires_at
        return bool(statement.expires_at and not (ends and ends <= statement.expires_at))
    return _is_limited(statement, cause) and _may_lose_words(copy, cause)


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


def carry_cuts(earlier: Memory, revision: Memory) -> None:
    """A revision is made from the lines that are shown. It takes over the others, so that an undo reaches it too."""
    if earlier.cuts:
        text = cut_text(revision).with_cut_lines_of(cut_text(earlier))
        revision.full_text, revision.cuts = text.whole if text.cuts else "", text.cuts
        revision.save(update_fields=["full_text", "cuts"])


def save_texts(actor: Actor, texts: Mapping[Memory, CutText]) -> None:
    reworded = [memory for memory, text in texts.items() if text.shown != memory.text]
    for memory, text in texts.items():
        set_text(memory, text)
    Memory.objects.bulk_update(texts, ["text", "full_text", "cuts", "metadata", "details"], batch_size=100)
    # A turn keeps its place in its conversation. Anything else that has no words left is not to be recalled at all.
    blank = {each.id for each in reworded if each.kind != Kind.MESSAGE and not without_gaps(each.text).strip()}
    indexing.reindex([memory for memory in reworded if memory.id not in blank])
    if blank:
        indexing.unindex(blank)
    record_change(actor, "updated", [memory.id for memory in reworded], fields=["text"])


def session_entries(statements: Iterable[Statement]) -> list[Entry]:
    """Raises `Unavailable` if Redis is down."""
    run_ids = set().union(*(statement.run_ids for statement in statements))
    return [entry for run_id in run_ids for entry in store.run_entries(current_tenant_id(), run_id)]


def save_entry_texts(entries: Iterable[Entry], texts: Mapping[UUID, CutText]) -> None:
    if texts:
        changed = [with_text(entry, texts[entry.id]) for entry in entries if entry.id in texts]
        store.replace_entries(current_tenant_id(), changed)


def with_text(entry: Entry, text: CutText) -> Entry:
    """An entry that changes is found by its words alone from then on: no model is called under the lock."""
    said = Memory(text=text.shown, speaker=entry.speaker, occurred_at=entry.occurred_at, utc_offset=entry.utc_offset)
    return entry.model_copy(update=text_fields(text) | {"passages": pack(indexing.unembedded(said))})


def _recut_entries_soon(statements: Sequence[Statement], cause: Cause) -> None:
    """Update the session entries after the commit, since Redis cannot roll back. A delayed job is the fallback."""
    runs = {str(each.memory.id): sorted(map(str, each.run_ids)) for each in statements if each.run_ids}
    if not runs:
        return
    tenant_id, key = current_tenant_id(), str(uuid4())

    def now() -> None:
        with suppress(Unavailable), tenant_context(tenant_id):
            _recut_entries(tenant_id, runs, cause)
            Job.objects.filter(kind=recut_entries.name, key=key, status=Job.Status.QUEUED).delete()

    recut_entries.enqueue(key, delay=FALLBACK_DELAY, runs=runs, cause=cause)
    after_commit(now)


@job("recut_entries", Queue.MAINTENANCE, max_attempts=1_000)
def recut_entries(job: Job) -> None:
    try:
        _recut_entries(job.tenant_id, job.payload["runs"], Cause(job.payload["cause"]))
    except Unavailable as problem:
        raise JobError(problem.detail) from None


def _recut_entries(tenant_id: UUID, runs: Mapping[str, list[str]], cause: Cause) -> None:
    with tenant_context(tenant_id, lock=True):
        statements = read_statements(Memory.objects.filter(id__any=runs.keys()))
        for statement in statements:
            statement.run_ids.update(map(UUID, runs[str(statement.memory.id)]))
        entries = session_entries(statements)
        save_entry_texts(entries, cut_copies(statements, entries, cause))


def restore_for(actor: Actor, memories: Iterable[Memory], about: UUID | About = About.ANYONE) -> None:
    """Give these loaded turns the words that were cut for others, and that the actor may still read. Do not save them."""
    turns = [memory for memory in memories if memory.kind == Kind.MESSAGE]
    texts = texts_for(actor, turns, about)
    for turn in turns:
        turn.text = texts.get(turn.id, turn.text)


def texts_for(actor: Actor, turns: Iterable[Memory | Entry], about: UUID | About) -> dict[UUID, str]:
    """For each turn that has cuts, its text with those statements restored that this actor may read."""
    turns = [turn for turn in turns if turn.cuts]
    if not turns:
        return {}
    cut_for = visible_memories(actor, about).filter(
        unmasked(actor), id__any={cut["statement"] for turn in turns for cut in turn.cuts}, status=Status.ACTIVE
    )
    readable = set(map(str, cut_for.exclude(expires_at__lte=timezone.now()).values_list("id", flat=True)))
    return {
        turn.id: CutText(turn.full_text, [cut for cut in turn.cuts if cut["statement"] not in readable]).shown
        for turn in turns
    }
