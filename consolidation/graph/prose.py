"""Chooses the sentences of a memory that the graph reads."""

import re
from collections.abc import Sequence

from consolidation.distil.own_words import own_sentences
from consolidation.graph.material import GraphText
from memories.models import FACT_KINDS, Kind, Memory, SourceKind
from memories.recall.echoes import without_recalled_context
from memories.speakers import ROLES, TOOL_SPEAKERS, USER_SPEAKERS, is_assistant
from memories.statements.wording import SUPERSEDED, WITHHELD, SearchedText, phrases_of, question_and_reply

READ_KINDS = (*FACT_KINDS, Kind.MESSAGE, Kind.BLOCK, Kind.DIARY)
# A line break inside a sentence: after a long line, or before a small letter. Not after a heading, nor before a list.
_WRAPPED = re.compile(r"^(?!#)(?:.{50,}[^.!?:|\n]\n(?= {0,3}[^\W\d])|.*[^.!?:|\n]\n(?= {0,3}[a-z]))", re.MULTILINE)
_CODE = re.compile(r"[={}]|\w\(|->|>>>|^(?:import|from [\w.]+ import|def|class|return|raise|assert) ")


def is_prose(memory: Memory) -> bool:
    """Summaries only repeat other memories. Of an assistant's or a tool's turn, only what is distilled counts."""
    is_machines = is_assistant(memory.speaker) or memory.speaker.casefold() in TOOL_SPEAKERS
    return memory.kind in READ_KINDS and not (memory.kind == Kind.MESSAGE and is_machines)


def text_of(memory: Memory, derived: Sequence[Memory]) -> GraphText:
    """The sentences to read.

    Those that facts were `derived` from are left out, so that their triples follow the fact.
    """
    text = without_recalled_context(question_and_reply(memory.text)[1]).replace(SUPERSEDED, WITHHELD)
    text = _WRAPPED.sub(lambda line: line[0][:-1] + " ", text)
    searched = SearchedText(text)
    taken = [
        span
        for fact in derived
        for phrase in phrases_of(fact.full_text or fact.text)
        for span in searched.quoting(phrase) or (searched.behind(phrase) if fact.model else [])
    ]
    sentences = [
        text[start:end]
        for start, end in own_sentences(text)
        if not _CODE.search(text[start:end]) and not any(span.start < end and start < span.end for span in taken)
    ]
    person = memory.subject.user_id if memory.subject else ""
    return GraphText(sentences, memory.occurred_locally.date(), _speaker(memory, person), person)


def _speaker(memory: Memory, person: str) -> str:
    """A speaker who has only a role is the person whom the memory is about."""
    role = memory.speaker.casefold()
    if role and role not in ROLES:
        return memory.speaker
    is_theirs = role in USER_SPEAKERS or memory.source_kind in (SourceKind.USER, SourceKind.IMPORT)
    return person if is_theirs else ""
