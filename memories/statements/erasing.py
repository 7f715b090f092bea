"""Removes a statement's words from its copies for good, and keeps them from being copied again."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID

from memories.index.passages import Span
from memories.models import Kind, Memory, Tombstone
from memories.sessions.store import Entry
from memories.statements.changes import supersede
from memories.statements.copies import Repeats, Statement, cut_text, look_elsewhere, read_statements, stored_copies
from memories.statements.cuts import CutText
from memories.statements.withholding import save_entry_texts, save_texts, session_entries, sources_outside
from memories.statements.wording import Phrase, SearchedText
from tenants.actor import Actor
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


def plan_excision(actor: Actor, erased: Iterable[Memory], *, going_whole: Collection[UUID]) -> Excision:
    plan = Excision(read_statements(erased))
    look_elsewhere(actor, plan.statements, {})
    memories, entries = stored_copies(plan.statements), []
    try:
        entries = session_entries(plan.statements)
    except Unavailable:
        plan.lacks_entries = True
    copies: list[Memory | Entry] = [*memories, *entries]
    repeats, spans = Repeats(copies), defaultdict(list)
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
        _digests(memory.workspace_id, memory.subject_id, phrase)[0] for memory, phrase in said if len(phrase.stems) > 1
    ]


def without_erased(texts: Sequence[tuple[CutText, UUID | None, datetime | None]], workspace_id: UUID) -> list[CutText]:
    """Each text, given with its person and when it was recorded, less the sentences that were erased since then.

    A text from a file has no such time: it loses them whenever they were erased.
    """
    digests = [
        {span: _digests(workspace_id, subject_id, phrase) for span, phrase in SearchedText(text.whole).sentences}
        for text, subject_id, _ in texts
    ]
    wanted = {digest for own in digests for group in own.values() for digest in group}
    erased_at = dict(Tombstone.objects.filter(digest__in=wanted).values_list("digest", "created_at"))

    def is_erased(group: list[str], recorded_at: datetime | None) -> bool:
        return any(recorded_at is None or recorded_at <= erased_at[digest] for digest in group if digest in erased_at)

    return [
        text.erased(span for span, group in own.items() if is_erased(group, recorded_at))
        for (text, _, recorded_at), own in zip(texts, digests, strict=True)
    ]


def holds_erased_words(copy: Memory | Entry, tombstones: Collection[str]) -> bool:
    """Reads a copy afresh, for the scan that verifies an erasure."""
    text = SearchedText(cut_text(copy).whole)
    phrases = (phrase for _, phrase in (*text.sentences, *text.lines))
    return any(
        digest in tombstones for each in phrases for digest in _digests(copy.workspace_id, copy.subject_id, each)
    )


def _digests(workspace_id: UUID, subject_id: UUID | None, sentence: Phrase) -> list[str]:
    return keyed_hashes("sentence", workspace_id, subject_id, sentence.tokens)
