"""Compares new facts with their neighbours, to find what each replaces, restates or touches.

Facts are compared after they are saved. So of two that are saved at once, at least one meets the other.
"""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice
from uuid import UUID

from consolidation.caution import with_caution
from consolidation.distil.changes import ComparedStatement, judge
from consolidation.distil.classifiers import fitted
from consolidation.distil.endpoint import ModelFailed, configured_endpoint
from consolidation.distil.essentials import importance
from consolidation.distil.judging import judge_by_model
from consolidation.distil.language import LONGEST_SENTENCE, abandoned_words, content_stems
from consolidation.distil.reading import Reader
from consolidation.findings import MODEL, JudgedPair, record_links, when_said
from consolidation.neighbours import nearest
from consolidation.sources import current_memories, source_ids
from memories.index.traits import speaks_of_self
from memories.models import FACT_KINDS, Kind, Link, Memory, SourceKind, Status
from memories.profiles import LEAST_IMPORTANCE
from memories.speakers import ROLES, is_assistant
from memories.visibility import Audience
from tenants.actor import Actor
from tenants.context import tenant_context

logger = logging.getLogger(__name__)

# Each batch holds the tenant's lock for a moment.
FACTS_PER_LOOKUP, FACTS_PER_BATCH = 200, 40
# Facts from conversation are worded loosely, so they get more neighbours. Notes and bulk loads get fewer.
NEIGHBOURS, FEW_NEIGHBOURS = 20, 5
ASKED_OF_MODEL = 4
# The classifier was not fitted on documents, so it must be this sure that a passage is outdated: less so if the passage
# has the very words that the change abandons.
PASSAGE_CORRECTED, PASSAGE_NAMED = 0.9, 0.7


def compare_with_neighbours(actor: Actor, facts: Sequence[Memory], read: Reader) -> list[str]:
    """Compare saved facts with what is known. Call it outside any transaction. Gives the ways in which a model failed."""
    failures: list[str] = []
    for start in range(0, len(facts), FACTS_PER_LOOKUP):
        compared = _classified(
            actor, facts[start : start + FACTS_PER_LOOKUP], read, is_bulk=len(facts) > FACTS_PER_LOOKUP
        )
        while batch := dict(islice(compared, FACTS_PER_BATCH)):
            findings = [own for both in batch.values() for own in both]
            try:
                findings = findings if failures else _asked_of_model(findings)
            except ModelFailed as failure:
                logger.warning("The chat model failed (%s); judging changes by the classifier", failure)
                failures.append(str(failure))
            findings += _outdated_passages(actor, list(batch), read)
            unread = (fact for fact in batch if "importance" not in fact.details)
            weighed = {
                fact.id: max(importance(fact.text, read), LEAST_IMPORTANCE * (fact.method != "rules"))
                for fact in unread
            }
            with tenant_context(actor.tenant_id, lock=True):
                record_links(actor, findings)
                _note_compared(list(batch), weighed)
    return failures


def _note_compared(batch: Sequence[Memory], importances: dict[UUID, float]) -> None:
    """A fact that replaces another is at least as important, or a profile would lose both."""
    ids = [fact.id for fact in batch]
    replacing = Link.objects.filter(source__any=ids, type__in=[Link.Type.UPDATES, Link.Type.REVISES], revoked_at=None)
    inherited: dict[UUID, float] = defaultdict(float)
    for fact_id, weight in replacing.values_list("source_id", "target__details__importance"):
        inherited[fact_id] = max(inherited[fact_id], LEAST_IMPORTANCE if weight is None else weight)
    facts = list(Memory.objects.filter(id__any=ids).exclude(status=Status.ERASED).only("details", "speaker", "method"))
    for fact in facts:
        own = fact.details.get("importance", importances.get(fact.id, 0))
        is_assistants = is_assistant(fact.speaker) and fact.method not in (Memory.VERBATIM, "tagged")
        fact.details |= {"importance": 0 if is_assistants else max(own, inherited[fact.id]), "compared": True}
    Memory.objects.bulk_update(facts, ["details"])


def _classified(
    actor: Actor, facts: Sequence[Memory], read: Reader, *, is_bulk: bool
) -> Iterator[tuple[Memory, list[list[JudgedPair]]]]:
    """Each fact with two lists of judged pairs: with its earlier neighbours, and with its later ones."""
    short = [fact for fact in facts if len(fact.text) <= LONGEST_SENTENCE]
    counts = {
        fact: NEIGHBOURS if (fact.subject_id or fact.run_id) and not is_bulk else FEW_NEIGHBOURS for fact in short
    }
    with tenant_context(actor.tenant_id):
        near = nearest(
            actor,
            current_memories(actor).filter(kind__in=FACT_KINDS, full_text="").exclude(details__has_key="mined"),
            counts,
        )
        same_moment = (
            (fact, other) for fact, others in near.items() for other in others if other.occurred_at == fact.occurred_at
        )
        turns = source_ids(list(set(chain.from_iterable(same_moment))))
    # "We have moved. The new address is…" tells of one change twice, so a turn's facts are no rivals.
    known = {
        fact: [
            other
            for other in near.get(fact, ())
            if _are_comparable(fact, other) and not _are_from_one_turn(fact, other, turns)
        ]
        for fact in facts
    }
    every = list({*(fact for fact in facts if known[fact]), *(other for own in known.values() for other in own)})
    sides = _statements(every, read)

    def judged(fact: Memory, others: list[Memory], *, is_later: bool) -> list[JudgedPair]:
        probabilities = judge(sides[fact], [sides[other] for other in others], new_is_later=is_later) if others else []
        pairs = ((other, fact) if is_later else (fact, other) for other in others)
        return [
            JudgedPair(old, new, with_caution(each, sides[old], sides[new], read))
            for (old, new), each in zip(pairs, probabilities, strict=True)
        ]

    for fact in facts:
        before = [other for other in known[fact] if when_said(other) < when_said(fact)]
        # Later neighbours that would not otherwise meet this fact. New notes, and later facts of its run, will look
        # back at it.
        elsewhere = (
            each for each in known[fact] if each.details.get("compared") or each.run_id not in (None, fact.run_id)
        )
        after = [other for other in elsewhere if other not in before]
        yield fact, [judged(fact, before, is_later=True), judged(fact, after, is_later=False)]


def _statements(memories: Sequence[Memory], read: Reader) -> dict[Memory, ComparedStatement]:
    sides = ComparedStatement.all([(each.text, each.occurred_at) for each in memories], read, fitted())
    return {memory: replace(side, run_id=memory.run_id) for memory, side in zip(memories, sides, strict=True)}


def _outdated_passages(actor: Actor, facts: Sequence[Memory], read: Reader) -> list[list[JudgedPair]]:
    """For each fact that corrects or abandons something, the one mined passage that it clearly contradicts, if any."""
    changes = [
        fact
        for fact in facts
        if len(fact.text) <= LONGEST_SENTENCE and (fact.kind == Kind.CORRECTION or abandoned_words(fact.text))
    ]
    if not changes:
        return []
    with tenant_context(actor.tenant_id):
        mined = current_memories(actor).filter(kind=Kind.REFERENCE, full_text="", details__has_key="mined")
        near = nearest(actor, mined, dict.fromkeys(changes, FEW_NEIGHBOURS))
    found = []
    for fact in changes:
        passages = [each for each in near[fact] if _are_comparable(fact, each) and when_said(each) < when_said(fact)]
        if named := abandoned_words(fact.text):
            passages = [each for each in passages if named <= content_stems(each.text)]
        new, *old = _statements([fact, *passages], read).values()
        clear = [
            JudgedPair(passage, fact, judgement)
            for passage, side, judgement in zip(passages, old, judge(new, old), strict=True)
            if judgement.replaces >= (PASSAGE_NAMED if named else PASSAGE_CORRECTED) and side.own.stems & new.own.stems
        ]
        found.append(sorted(clear, key=lambda each: each.probabilities.replaces)[-1:])
    return found


def _asked_of_model(findings: list[list[JudgedPair]]) -> list[list[JudgedPair]]:
    """With a chat model's verdicts, if one is configured, on the pairs that are likeliest to be related."""
    if not (endpoint := configured_endpoint()):
        return findings
    asked = [
        each for own in findings for each in sorted(own, key=lambda each: each.probabilities.unrelated)[:ASKED_OF_MODEL]
    ]
    verdicts = judge_by_model(endpoint, [(each.earlier.text, each.later.text) for each in asked])
    judged = {
        asked[place]: replace(asked[place], probabilities=probabilities, method=MODEL)
        for place, probabilities in verdicts.items()
    }
    return [[judged.get(each, each) for each in own] for own in findings]


def _are_from_one_turn(first: Memory, second: Memory, turns: Mapping[UUID, set[UUID]]) -> bool:
    """And neither corrects the other."""
    is_shared = first.occurred_at == second.occurred_at and bool(turns[first.id] & turns[second.id])
    return is_shared and Kind.CORRECTION not in (first.kind, second.kind)


def _are_comparable(first: Memory, second: Memory) -> bool:
    """About the same person and thing, at the same time, and someone can see both."""
    earlier, later = sorted((first, second), key=lambda memory: memory.valid_from)
    selves = {each.speaker.casefold() for each in (first, second) if speaks_of_self(each.text)} - ROLES - {""}
    apart = (
        selves,
        {Audience.of(first).keeper_id, Audience.of(second).keeper_id} - {None},
        {first.key, second.key} - {""},
    )
    overlap_in_time = earlier.valid_to is None or earlier.valid_to > later.valid_from
    # A document does not replace itself.
    has_one_source = first.source and first.source == second.source and first.source_kind == SourceKind.DOCUMENT
    return (
        not has_one_source
        and overlap_in_time
        and len(second.text) <= LONGEST_SENTENCE
        and all(len(each) <= 1 for each in apart)
    )
