"""Delivers of a turn only what its facts do not say: they are delivered, marked or left out, each as it now stands."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple
from uuid import UUID

from memories.index.passages import Span
from memories.index.sql import array
from memories.index.terms import terms, words
from memories.models import Kind, Memory
from memories.queries import recall as queries
from memories.recall.experience import Experience
from memories.recall.items import ContextEntry
from memories.recall.query import Query
from memories.recall.scope import SearchScope
from memories.speakers import ROLES, is_assistant
from memories.statements.wording import SearchedText, merged, phrases_of, without_gaps
from tenants.databases import current_database

# The share of a fact's content by which the assistant's reply only says it back.
ECHOED = 0.4
FEWEST_WORDS_LEFT = 2
_JOINS_ON = re.compile(r"\b(?:and|but|also|so|plus),?$", re.IGNORECASE)
_FIRST_WORD = re.compile(r"[^\s,;.:!?–—-]")


class _Said(NamedTuple):
    fact: Memory
    spans: list[Span]


def in_sentences(
    scope: SearchScope, query: Query, experience: Experience, entries: Sequence[ContextEntry]
) -> Iterator[ContextEntry]:
    """Needs the tenant context. Cutting is slow, so a turn is cut only when it, or one of its facts, is next."""
    facts = _load_facts(scope, experience, entries)
    by_id = {entry.item.id: entry for entry in entries}
    turns_of: dict[UUID, list[ContextEntry]] = defaultdict(list)
    for entry in (entry for entry in entries if entry.item.kind == Kind.MESSAGE):
        for each in (entry.item.id, *(experience.facts_in(entry.hit) if entry.hit else ())):
            turns_of[each].append(entry)
    # What takes an entry's place, or None if nothing does.
    instead: dict[UUID, ContextEntry | None] = {}

    def cut(turn: ContextEntry) -> None:
        said = list(_facts_said(turn, experience, facts)) if facts else []
        own = [each for each in said if turn.hit and each.fact.id in experience.facts_in(turn.hit)]
        delivered = [each for each in own if each.fact.id in by_id and each.fact.id not in instead]
        delivered.sort(key=lambda each: -by_id[each.fact.id].item.score)
        rest = instead[turn.item.id] = _rest(turn, said, query)
        is_callers = not (turn.item.in_session or experience.record(turn.item.id).is_turn)
        if delivered and is_callers and (message := _as_message(turn, rest, own, delivered, by_id, experience)):
            instead.update(dict.fromkeys(each for each in message.item.duplicates if each in facts))
            instead.update({turn.item.id: None, message.statement: message})
        elif delivered and not rest:
            by_id[delivered[0].fact.id].item.duplicates += [turn.item.id, *turn.item.duplicates]

    for entry in entries:
        for turn in turns_of[entry.item.id]:
            if turn.item.id not in instead:
                cut(turn)
        if kept := instead.get(entry.item.id, entry):
            yield kept


def _load_facts(scope: SearchScope, experience: Experience, entries: Sequence[ContextEntry]) -> dict[UUID, Memory]:
    """Those that the entries' turns said or reply to, with only the fields that cutting reads."""
    hits = [entry.hit for entry in entries if entry.hit]
    ids = {each for hit in hits for each in (*experience.facts_in(hit), *experience.facts_before(hit))}
    rows = scope.fetch(queries.FACTS, ids=array(ids)) if ids else []
    facts = (Memory.from_db(current_database.get(), queries.FACT_COLUMNS, row) for row in rows)
    # A current fact that this search did not rank, by a filter or because it is newer, leaves its words to its turn.
    return {
        fact.id: fact
        for fact in facts
        if experience.is_ranked(fact.id) or not _is_current(fact) or experience.record(fact.id).is_updated
    }


def _is_current(fact: Memory) -> bool:
    return fact.state in ("active", "stale")


def _facts_said(entry: ContextEntry, experience: Experience, facts: dict[UUID, Memory]) -> Iterator[_Said]:
    text = SearchedText(entry.item.text)
    for fact in (facts[each] for each in (experience.facts_in(entry.hit) if entry.hit else ()) if each in facts):
        phrases = phrases_of(fact.text)
        spans = [
            span for phrase in phrases for span in text.quoting(phrase) or (text.behind(phrase) if fact.model else [])
        ]
        if spans:
            yield _Said(fact, spans)
    for fact in (facts[each] for each in (experience.facts_before(entry.hit) if entry.hit else ()) if each in facts):
        if spans := [span for phrase in phrases_of(fact.text)[-1:] for span in text.echoing(phrase, ECHOED)]:
            yield _Said(fact, spans)


def _rest(entry: ContextEntry, said: Sequence[_Said], query: Query) -> ContextEntry | None:
    """The part of a turn, outside its facts, that best fits the query. Any other entry stays whole."""
    text = entry.item.text
    if not without_gaps(text).strip():
        return None
    # What has ended is still the answer to a question about the past.
    ended = [
        each for each in said if each.fact.state == "expired" and query.asks_about_past and not each.fact.expires_at
    ]
    taken = merged((span for each in said if each not in ended for span in each.spans), text)
    if ended and not entry.item.in_session:
        entry.item.state, entry.item.valid_to = "expired", ended[0].fact.valid_to
    if not taken:
        return entry
    gaps = {gap: text[slice(*gap)] for gap in _gaps(text, taken)}
    if not gaps:
        return None
    unanswered = set(query.terms).difference(*(terms(each.fact.text) for each in said if _is_current(each.fact)))
    fits = {gap: (len(unanswered.intersection(terms(part))), len(words(part))) for gap, part in gaps.items()}
    best = max(fits, key=fits.__getitem__)
    answers, length = fits[best]
    is_spoken_for = is_assistant(entry.item.speaker or "") or (entry.hit and entry.hit.is_spoken_for)
    is_gone = not any(_is_current(each.fact) for each in said) and not ended
    if length < FEWEST_WORDS_LEFT or ((is_spoken_for or is_gone) and not answers):
        return None
    return entry.excerpt(*best)


def _gaps(text: str, taken: Sequence[Span]) -> Iterator[Span]:
    """What lies between the taken spans, less a word that only joined it to the next one."""
    for before, after in pairwise([Span(0, 0), *taken, Span(len(text), len(text))]):
        if first := _FIRST_WORD.search(text, before.end, after.start):
            part = text[first.start() : after.start].rstrip()
            part = _JOINS_ON.sub("", part) if after.start < len(text) else part
            yield Span(first.start(), first.start() + len(part.rstrip(" \n,;")))


def _is_all_of(said: _Said, turn: ContextEntry) -> bool:
    """A reply's fact holds its question too, and a chat model's has words of its own."""
    parts = (turn.item.text[slice(*span)] for span in merged(said.spans, turn.item.text))
    return any(part == said.fact.text or words(part) == words(said.fact.text) for part in parts)


def _as_message(
    message: ContextEntry,
    rest: ContextEntry | None,
    own: list[_Said],
    delivered: list[_Said],
    by_id: dict[UUID, ContextEntry],
    experience: Experience,
) -> ContextEntry | None:
    """A message that its caller wrote has their labels, so it is delivered itself, once, in the place of its facts."""
    if not all(_is_all_of(each, message) for each in delivered):
        return None
    if any(not _is_current(each.fact) or experience.record(each.fact.id).is_updated for each in own):
        # Its facts stand differently now, so it can speak for only one.
        delivered, wanted = delivered[:1], delivered[0].spans
    elif message.item.speaker and message.item.speaker.casefold() not in ROLES:
        # People who talk to each other say more than what lasts.
        wanted = [Span(0, len(message.item.text))]
    else:
        offset = (rest.item.start or 0) - (message.item.start or 0) if rest else 0
        wanted = [span for each in delivered for span in each.spans] + (
            [Span(offset, offset + len(rest.item.text))] if rest else []
        )
    facts = [by_id[each.fact.id].item for each in delivered]
    entry = message.excerpt(min(span.start for span in wanted), max(span.end for span in wanted))
    entry.fact_id, entry.is_latest = facts[0].id, by_id[facts[0].id].is_latest
    entry.item.duplicates = [
        *message.item.duplicates,
        *(each for fact in facts for each in (fact.id, *fact.duplicates)),
    ]
    entry.item.conflicts_with = [each for fact in facts for each in fact.conflicts_with]
    for name in ("score", "relevance", "valid_to", "superseded_from", "state"):
        setattr(entry.item, name, getattr(facts[0], name))
    return entry
