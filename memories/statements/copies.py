"""Finds the turns, session entries and summaries that repeat a statement, and where in them its words are."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar
from uuid import UUID

from django.db.models import Q, QuerySet

from memories.index.holders import holders_of
from memories.index.passages import Span
from memories.lineage import descendants, unrevoked_links
from memories.models import FACT_KINDS, SUMMARY_KINDS, Kind, Link, Memory, Status
from memories.sessions.store import Entry
from memories.speakers import ROLES, is_assistant
from memories.statements.cuts import CutText
from memories.statements.wording import Phrase, SearchedText, phrases_of, question_and_reply
from memories.visibility import Audience, visible
from tenants.actor import Actor

Copy = TypeVar("Copy", Memory, Entry)

# A sentence in other words repeats a statement if it has this share of the statement's content words.
REPEATED = 0.75
# The lower share for where a repeat is likely: the assistant's reply to it, and text that a chat model wrote.
LIKELY_REPEATED = 0.5
# Outside its own runs, a statement of fewer words is too likely to be found by chance.
FEWEST_WORDS_ELSEWHERE = 3
# A skill is a summary too, if it was approved from a procedure.
LINED_KINDS = (*SUMMARY_KINDS, Kind.SKILL)
STATEMENT_KINDS = (*FACT_KINDS, Kind.MESSAGE)
# A note is never a copy: what an agent wrote itself stands whole, or follows its twin whole.
ANY_COPY = Q(kind__in=[*LINED_KINDS, Kind.MESSAGE]) | (Q(kind__in=FACT_KINDS) & ~Q(method=Memory.VERBATIM))


def cut_text(copy: Memory | Entry) -> CutText:
    return CutText(copy.full_text or copy.text, copy.cuts, by_lines=copy.kind in LINED_KINDS)


@dataclass
class Statement:
    """A fact, note or turn, with where it was said."""

    memory: Memory
    # The turns and session entries that it was taken from.
    source_ids: set[UUID] = field(default_factory=set)
    run_ids: set[UUID] = field(default_factory=set)
    # Turns of other runs that hold its words.
    elsewhere_ids: set[UUID] = field(default_factory=set)
    # The memories from which its words are cut at present.
    cut_ids: set[UUID] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.phrases = phrases_of(cut_text(self.memory).whole)


def read_statements(memories: Iterable[Memory]) -> list[Statement]:
    found = {
        memory.id: Statement(memory, run_ids={memory.run_id} if memory.run_id else set())
        for memory in memories
        if memory.kind in STATEMENT_KINDS and memory.text
    }
    _add_earlier_cuts(found)
    derived = [each.memory.id for each in found.values() if each.memory.method != Memory.VERBATIM or each.run_ids]
    if not derived:
        return list(found.values())
    links = unrevoked_links(Link.Type.DERIVED_FROM).filter(source__any=derived, target__kind=Kind.MESSAGE)
    owners: dict[UUID, list[Statement]] = defaultdict(list, {each: [found[each]] for each in derived})
    for statement_id, turn_id, run_id in links.values_list("source_id", "target_id", "target__run_id"):
        found[statement_id].source_ids.add(turn_id)
        found[statement_id].run_ids.update([run_id] if run_id else [])
        owners[turn_id].append(found[statement_id])
    entries = Memory.objects.filter(id__any=owners.keys(), entry_sources__isnull=False)
    for memory_id, entry_id, run_id in entries.values_list("id", "entry_sources__entry_id", "entry_sources__run_id"):
        for statement in owners[memory_id]:
            statement.source_ids.add(entry_id)
            statement.run_ids.add(run_id)
    return list(found.values())


def _add_earlier_cuts(statements: dict[UUID, Statement]) -> None:
    """Add the copies that were cut before. Cut words are not in the index, so only the cuts record where they are."""
    if not statements:
        return
    workspace_ids = {statement.memory.workspace_id for statement in statements.values()}
    copies = Memory.objects.filter(workspace_id__in=workspace_ids).exclude(full_text="")
    if len(statements) == 1:
        copies = copies.filter(cuts__contains=[{"statement": str(*statements)}])
    for copy_id, kind, speaker, run_id, cuts in copies.values_list("id", "kind", "speaker", "run_id", "cuts"):
        for statement in filter(None, (statements.get(UUID(cut["statement"])) for cut in cuts)):
            statement.cut_ids.add(copy_id)
            if kind == Kind.MESSAGE:
                statement.run_ids.update([run_id] if run_id else [])
                statement.elsewhere_ids.update([] if is_assistant(speaker) else [copy_id])


def statements_in(copies: Collection[Memory | Entry]) -> QuerySet[Memory]:
    """The facts, notes and turns that these turns, entries and summaries may repeat."""
    links = unrevoked_links(Link.Type.DERIVED_FROM)
    sources = list(links.filter(source__any=[copy.id for copy in copies]).values_list("target_id", "target__run_id"))
    run_ids = ({copy.run_id for copy in copies} | {run_id for _, run_id in sources}) - {None}
    ids = {source_id for source_id, _ in sources}
    # A fact that was said again belongs to the run that said it first.
    ids.update(links.filter(target__run__any=run_ids, target__kind=Kind.MESSAGE).values_list("source_id", flat=True))
    ids.update(Memory.objects.filter(entry_sources__run_id__any=run_ids).values_list("id", flat=True))
    ids.update(Memory.objects.filter(run__any=run_ids).values_list("id", flat=True))
    return Memory.objects.filter(id__any=ids, kind__in=STATEMENT_KINDS).exclude(status=Status.ERASED)


def look_elsewhere(actor: Actor, statements: Collection[Statement], audiences: dict[UUID, Audience]) -> None:
    """Add the turns that say the same in runs that are not consolidated yet, or in no run.

    `audiences` has a statement's audience from before the change, where that is what changed.
    """
    notes = {
        each.memory: each
        for each in statements
        if each.memory.kind != Kind.MESSAGE and len(each.phrases) == 1 and not each.memory.key
        if len(each.phrases[0].tokens.split()) >= FEWEST_WORDS_ELSEWHERE
    }
    holders = holders_of({note: statement.phrases[0].text for note, statement in notes.items()})
    if not holders:
        return
    turns = Memory.objects.filter(visible(actor), id__any=set().union(*holders.values()), kind=Kind.MESSAGE).in_bulk()
    for note, statement in notes.items():
        audience = audiences.get(note.id) or Audience.of(note)
        for turn in (turns[holder_id] for holder_id in holders[note.id] if holder_id in turns):
            is_same_place = turn.application_id == note.application_id and Audience.of(turn).sees(audience)
            if (
                is_same_place
                and not is_assistant(turn.speaker)
                and SearchedText(turn.text).quoting(statement.phrases[0])
            ):
                statement.elsewhere_ids.add(turn.id)
                statement.run_ids.update([turn.run_id] if turn.run_id else [])


def stored_copies(statements: Collection[Statement], kinds: Q = ANY_COPY) -> list[Memory]:
    """All memories that may repeat these statements, or have been cut for them before."""
    if not statements:
        return []
    ids = {statement.memory.id for statement in statements}
    run_ids = set().union(*(statement.run_ids for statement in statements))
    turn_ids = set().union(*(statement.source_ids | statement.elsewhere_ids for statement in statements))
    # A large erasure hides its memories before it blanks them, and a legal hold may still keep them.
    near = Memory.objects.filter(kinds).exclude(text="")
    found = list(near.filter(run__any=run_ids).exclude(kind=Kind.SKILL)) if run_ids else []
    built_on = descendants(ids | {copy.id for copy in found if copy.kind != Kind.MESSAGE})
    others = (built_on | turn_ids).union(*(each.cut_ids for each in statements)) - {copy.id for copy in found}
    return found + (list(near.filter(id__any=others)) if others else [])


class Repeats:
    """Tells where each of some copies repeats a statement."""

    def __init__(self, copies: Iterable[Memory | Entry]) -> None:
        in_order = sorted(copies, key=lambda copy: (copy.occurred_at, copy.recorded_at))
        self._texts = {copy.id: SearchedText(cut_text(copy).whole) for copy in in_order}
        self._turns: dict[UUID | None, list[Memory | Entry]] = defaultdict(list)
        self._derived: dict[UUID | None, list[Memory]] = defaultdict(list)
        self._profiles = [copy for copy in in_order if isinstance(copy, Memory) and copy.kind == Kind.PROFILE]
        for copy in in_order:
            if isinstance(copy, Entry) or copy.kind == Kind.MESSAGE:
                self._turns[copy.run_id].append(copy)
            elif copy.kind != Kind.PROFILE:
                self._derived[None if copy.kind == Kind.PROCEDURE else copy.run_id].append(copy)

    def of(self, statement: Statement) -> dict[UUID, list[Span]]:
        found = dict(self._in_turns(statement))
        # A summary may have taken its line from another wording, or from the assistant's echo.
        wordings = {self._texts[turn_id].text[slice(*span)] for turn_id, spans in found.items() for span in spans}
        phrases = [*statement.phrases, *map(Phrase, wordings - {phrase.text for phrase in statement.phrases})]
        for copy in (copy for run_id in (None, *statement.run_ids) for copy in self._derived[run_id]):
            if copy.id != statement.memory.id and (spans := self._in_derived(statement, phrases, copy)):
                found[copy.id] = spans
        holders = set(map(str, [statement.memory.id, *found]))
        for profile in self._profiles:
            cited = zip(self._texts[profile.id].lines, profile.details.get("sources", []), strict=False)
            if spans := [span for (span, _), source_id in cited if source_id in holders]:
                found[profile.id] = spans
        return found

    def _in_turns(self, statement: Statement) -> Iterator[tuple[UUID, list[Span]]]:
        memory = statement.memory
        telling = [phrase for phrase in statement.phrases if len(phrase.stems) > 1]
        # By run and store: whether the assistant has yet to reply to a turn that holds the statement.
        awaits_reply: dict[tuple[UUID | None, type], bool] = defaultdict(
            lambda: memory.kind == Kind.MESSAGE and not is_assistant(memory.speaker)
        )
        for turn in (turn for run_id in (None, *statement.run_ids) for turn in self._turns[run_id]):
            text, thread = self._texts[turn.id], (turn.run_id, type(turn))
            spans: list[Span] = []
            if turn.id == memory.id:
                continue
            if turn.id in statement.source_ids:
                spans = [span for phrase in statement.phrases for span in text.quoting(phrase)]
                # A chat model rewords what it reads, and a source may have said the same in other words.
                if memory.model or not spans:
                    unquoted = (phrase for phrase in statement.phrases if not text.quoting(phrase))
                    spans += [span for phrase in unquoted for span in text.behind(phrase)]
            elif (turn.run_id not in statement.run_ids and turn.id not in statement.elsewhere_ids) or (
                turn.subject_id not in (None, memory.subject_id)
            ):
                continue
            elif is_assistant(turn.speaker):
                is_reply = awaits_reply[thread] and turn.occurred_at >= memory.occurred_at
                awaits_reply[thread] &= not is_reply
                share = LIKELY_REPEATED if is_reply else REPEATED
                spans = [span for phrase in telling for span in text.echoing(phrase, share)]
                if is_reply and not telling and memory.kind != Kind.MESSAGE:
                    spans = [span for phrase in statement.phrases for span in text.echoing(phrase, 1)]
            elif memory.kind != Kind.MESSAGE and _may_be_same_speaker(turn.speaker, memory.speaker):
                sought = statement.phrases if turn.id in statement.elsewhere_ids else telling
                spans = [span for phrase in sought for span in text.quoting(phrase)]
            if spans:
                awaits_reply[thread] = not is_assistant(turn.speaker)
                yield turn.id, spans

    def _in_derived(self, statement: Statement, phrases: list[Phrase], copy: Memory) -> list[Span]:
        text, memory = self._texts[copy.id], statement.memory
        if copy.subject_id and memory.subject_id and copy.subject_id != memory.subject_id:
            return []
        if copy.kind in LINED_KINDS:
            share = LIKELY_REPEATED if copy.model or memory.model else REPEATED
            spans = [span for phrase in phrases for span in text.lines_from(phrase, share)]
            # A procedure that lacks a step cannot be followed, so it goes whole.
            return [span for span, _ in text.lines] if spans and copy.kind == Kind.PROCEDURE else spans
        telling = [phrase for phrase in phrases if len(phrase.stems) > 1]
        # A turn's own facts follow it whole.
        if memory.kind == Kind.MESSAGE and (is_assistant(memory.speaker) or not is_assistant(copy.speaker)):
            return []
        if is_assistant(copy.speaker) and not is_assistant(memory.speaker):
            # It was taken from the assistant's echo, or is a clause of that.
            return [span for span, own in text.sentences if any(own.repeats(phrase, REPEATED) for phrase in telling)]
        if not _may_be_same_speaker(copy.speaker, memory.speaker):
            return []
        # Two facts can answer one question, and each keeps it.
        question = question_and_reply(memory.text)[0]
        return [span for phrase in telling if phrase.text not in question for span in text.quoting(phrase)]


def _may_be_same_speaker(first: str, second: str) -> bool:
    return len({first.casefold(), second.casefold()} - ROLES - {""}) <= 1
