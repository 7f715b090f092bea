"""Removes a statement's words from its copies for good, and keeps them from being copied again."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from django.db.models import F, QuerySet

from memories.index.passages import Span
from memories.models import Kind, Memory, Run, Tombstone
from memories.sessions import store
from memories.sessions.store import Entry
from memories.statements.changes import supersede
from memories.statements.copies import Repeats, Statement, cut_text, look_elsewhere, read_statements, stored_copies
from memories.statements.cuts import Cause, CutText
from memories.statements.withholding import save_entry_texts, save_texts, session_entries, sources_outside
from memories.statements.wording import Phrase, SearchedText
from memories.visibility import Audience
from tenants.actor import Actor
from tenants.context import current_tenant_id
from tenants.hashing import keyed_hashes
from tenants.problems import Unavailable


@dataclass
class Excision:
    """The words that an erasure takes out of memories and session entries that otherwise stay."""

    statements: list[Statement] = field(default_factory=list)
    memories: list[Memory] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    # By memory or entry.
    spans: dict[UUID, list[Span]] = field(default_factory=dict)
    # Redis was down, so the statements must keep their text until their entries have been searched.
    lacks_entries: bool = False


class Said(NamedTuple):
    """A text, with the person, agent and time that decide whether a tombstone applies to it."""

    text: CutText
    subject_id: UUID | None
    # The one agent who sees it, if only one does.
    keeper_id: UUID | None
    # None for a text from a file, which loses its erased sentences whenever they were erased.
    recorded_at: datetime | None

    @classmethod
    def of(cls, copy: Memory | Entry) -> "Said":
        return cls(cut_text(copy), copy.subject_id, Audience.of(copy).keeper_id, copy.recorded_at)


def plan_excision(actor: Actor, erased: Iterable[Memory | Entry], *, going_whole: Collection[UUID]) -> Excision:
    plan = Excision(read_statements(each if isinstance(each, Memory) else _as_turn(each) for each in erased))
    look_elsewhere(actor, plan.statements, {})
    memories, entries = stored_copies(plan.statements), []
    try:
        entries = session_entries(plan.statements)
    except Unavailable:
        plan.lacks_entries = True
    copies: list[Memory | Entry] = [*memories, *entries]
    repeats = Repeats(copies)
    spans: dict[UUID, list[Span]] = defaultdict(list)
    cut_before = [copy for copy in copies if copy.cuts]
    for statement in plan.statements:
        for copy_id, found in repeats.of(statement).items():
            spans[copy_id] += found
        for copy in cut_before:
            spans[copy.id] += cut_text(copy).spans_of(statement.memory.id)
    plan.spans = {copy_id: own for copy_id, own in spans.items() if own and copy_id not in going_whole}
    plan.memories = [memory for memory in memories if memory.id in plan.spans]
    plan.entries = [entry for entry in entries if entry.id in plan.spans]
    return plan


def _as_turn(entry: Entry) -> Memory:
    shared = {"id", "workspace_id", "run_id", "subject_id", "speaker", "text", "full_text", "cuts", "occurred_at"}
    return Memory(kind=Kind.MESSAGE, **entry.model_dump(include=shared))


def excise(actor: Actor, plan: Excision) -> None:
    """Needs the tenant's lock. Session entries change at once, since no later step has the words to look for."""
    texts = {}
    for memory in plan.memories:
        text = cut_text(memory)
        if "sources" in memory.details:
            memory.details["sources"] = sources_outside(memory.details["sources"], text.whole, plan.spans[memory.id])
        memory.details.pop("triple", None)
        texts[memory] = text.erased(plan.spans[memory.id])
    save_texts(actor, texts)
    for memory in plan.memories:
        # A procedure that lacks a step cannot be followed.
        if memory.kind == Kind.PROCEDURE and not memory.superseded_from:
            supersede(actor, memory, None)
    if plan.entries:
        save_entry_texts(plan.entries, {each.id: cut_text(each).erased(plan.spans[each.id]) for each in plan.entries})


def sentence_tombstones(plan: Excision) -> list[str]:
    """Keyed hashes of the sentences that hold the erased words, for `without_erased`."""
    said = [
        (each.memory, phrase) for each in plan.statements for phrase in each.phrases if each.memory.kind != Kind.MESSAGE
    ]
    for turn in (memory for memory in plan.memories if memory.kind == Kind.MESSAGE):
        for (start, end), sentence in SearchedText(cut_text(turn).whole).sentences:
            if any(start < span.end and span.start < end for span in plan.spans[turn.id]):
                said.append((turn, sentence))
    return [
        _digests(memory.workspace_id, Said.of(memory), phrase)[0] for memory, phrase in said if len(phrase.stems) > 1
    ]


def without_erased(texts: Sequence[Said], workspace_id: UUID) -> list[CutText]:
    """Each text, less the sentences that were erased after it was recorded."""
    found = _erased_spans(texts, workspace_id, Tombstone.objects.all())
    return [said.text.erased(spans) for said, spans in zip(texts, found, strict=True)]


def _erased_spans(texts: Sequence[Said], workspace_id: UUID, tombstones: QuerySet[Tombstone]) -> list[list[Span]]:
    digests = [{span: _digests(workspace_id, said, phrase) for span, phrase in _parts(said.text)} for said in texts]
    wanted = {digest for own in digests for group in own.values() for digest in group}
    erased_at = dict(tombstones.filter(digest__in=wanted).values_list("digest", "created_at"))

    def is_erased(group: list[str], recorded_at: datetime | None) -> bool:
        return any(recorded_at is None or recorded_at <= erased_at[digest] for digest in group if digest in erased_at)

    return [
        [span for span, group in own.items() if is_erased(group, said.recorded_at)]
        for said, own in zip(texts, digests, strict=True)
    ]


def plan_for_open_runs(erasure_id: UUID, workspace_id: UUID, since: datetime) -> Excision:
    """Find erased sentences in the entries of unconsolidated runs.

    Nothing links to those entries, so all of them are read.
    """
    runs = Run.objects.filter(workspace_id=workspace_id, last_active_at__gte=since - store.LIFETIME)
    plan, tombstones = Excision(), Tombstone.objects.filter(erasure_id=erasure_id)
    for run_id in runs.exclude(consolidations__done_through__gte=F("last_active_at")).values_list("id", flat=True):
        try:
            entries = store.run_entries(current_tenant_id(), run_id)
        except Unavailable:
            return Excision(lacks_entries=True)
        found = _erased_spans(list(map(Said.of, entries)), workspace_id, tombstones)
        plan.spans |= {entry.id: spans for entry, spans in zip(entries, found, strict=True) if spans}
        plan.entries += [entry for entry in entries if entry.id in plan.spans]
    return plan


def withhold_words(actor: Actor, plan: Excision, cut_id: UUID) -> None:
    """Under a legal hold the words only leave recall. No statement is left for the cuts to name, so they get this id."""
    copies: list[Memory | Entry] = [*plan.memories, *plan.entries]
    texts = {copy.id: cut_text(copy).recut(cut_id, Cause.STATUS, plan.spans[copy.id]) for copy in copies}
    save_texts(actor, {memory: texts[memory.id] for memory in plan.memories})
    save_entry_texts(plan.entries, {entry.id: texts[entry.id] for entry in plan.entries})


def holds_erased_words(copy: Memory | Entry, tombstones: Collection[str]) -> bool:
    """Reads a copy afresh, for the scan that verifies an erasure."""
    said = Said.of(copy)
    return any(
        digest in tombstones for _, part in _parts(said.text) for digest in _digests(copy.workspace_id, said, part)
    )


def _parts(text: CutText) -> list[tuple[Span, Phrase]]:
    searched = SearchedText(text.whole)
    return searched.lines if text.by_lines else searched.sentences


def _digests(workspace_id: UUID, said: Said, sentence: Phrase) -> list[str]:
    """The hashes by which a sentence's tombstone is found; the first is the one to store.

    They include the agent of a private text, so that one agent's erasure does not reach another's private memory.
    """
    return [
        digest
        for keeper_id in dict.fromkeys([said.keeper_id, None])
        for digest in keyed_hashes("sentence", workspace_id, said.subject_id, keeper_id, sentence.tokens)
    ]
