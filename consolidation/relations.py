"""Compares new facts with their neighbours, and records what each replaces, restates or touches.

Facts are compared after they are saved. So of two that are saved at once, at least one meets the other.
"""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from uuid import UUID

from django.db.models import Q

from consolidation.distil.changes import Judgement, Side, judge
from consolidation.distil.classifiers import fitted
from consolidation.distil.endpoint import ModelFailed, configured_endpoint
from consolidation.distil.facts import importance
from consolidation.distil.judging import judge_by_model
from consolidation.distil.language import (
    DENIALS,
    LONGEST_SENTENCE,
    content_stems,
    corrects_explicitly,
    specifics,
    words,
)
from consolidation.distil.reading import Reader
from consolidation.neighbours import nearest
from consolidation.sources import standing
from memories.events import record_change
from memories.index.traits import speaks_of_self
from memories.lineage import standing_links
from memories.models import FACT_KINDS, Kind, Link, Memory, SourceKind, Status, Visibility
from memories.profiles import LEAST_IMPORTANCE
from memories.speakers import ROLES, is_assistant
from memories.statements.changes import supersede
from memories.statements.cuts import Cause
from memories.statements.withholding import recut
from memories.visibility import Audience
from tenants import audit
from tenants.actor import Actor
from tenants.context import tenant_context

logger = logging.getLogger(__name__)

# Each batch holds the tenant's lock for a moment.
FACTS_PER_LOOKUP, FACTS_PER_BATCH = 200, 40
# People word a change loosely, so what they said is compared with more neighbours than notes, or a very long run, are.
NEIGHBOURS, FEW_NEIGHBOURS = 20, 5
# From these chances that one replaces the other: they are put in order, marked, and put before an operator.
ORDERED, MARKED, DISPUTED = 0.007, 0.3, 0.6
# A correction supersedes from this chance; sooner if its writer gave it that `kind`, and did not just open with "No,".
CORRECTED, TAGGED_CORRECTED = 0.55, 0.25
CARRIED_ON = 0.04
RESTATED, RELATED = 0.5, 0.5
MOST_LINKS_OF_A_TYPE = 5
ASKED_OF_MODEL = 4
CLASSIFIER, MODEL, CORRECTION = "classifier", "model", "correction"
# "I prefer short answers" and "keep answers short" differ only in these.
_WISHING = content_stems("prefer like want keep")


@dataclass(frozen=True)
class Finding:
    earlier: Memory
    later: Memory
    chances: Judgement
    method: str = CLASSIFIER


def relate(actor: Actor, facts: Sequence[Memory], read: Reader) -> list[str]:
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
            unread = (fact for fact in batch if "importance" not in fact.details)
            weighed = {
                fact.id: max(importance(fact.text, read), LEAST_IMPORTANCE * (fact.method != "rules"))
                for fact in unread
            }
            with tenant_context(actor.tenant_id, lock=True):
                _record(actor, findings)
                _note_compared(list(batch), weighed)
    return failures


def _note_compared(batch: Sequence[Memory], importances: dict[UUID, float]) -> None:
    """A fact that replaces another is at least as important, or a profile would lose both."""
    ids = [fact.id for fact in batch]
    replacing = Link.objects.filter(source__any=ids, type__in=[Link.Type.UPDATES, Link.Type.REVISES], revoked_at=None)
    inherited: dict[UUID, float] = defaultdict(float)
    for fact_id, weight in replacing.values_list("source_id", "target__details__importance"):
        inherited[fact_id] = max(inherited[fact_id], weight or 0)
    facts = list(Memory.objects.filter(id__any=ids).exclude(status=Status.ERASED).only("details", "speaker", "method"))
    for fact in facts:
        own = fact.details.get("importance", importances.get(fact.id, 0))
        is_assistants = is_assistant(fact.speaker) and fact.method not in (Memory.VERBATIM, "tagged")
        fact.details |= {"importance": 0 if is_assistants else max(own, inherited[fact.id]), "compared": True}
    Memory.objects.bulk_update(facts, ["details"])


def _classified(
    actor: Actor, facts: Sequence[Memory], read: Reader, *, is_bulk: bool
) -> Iterator[tuple[Memory, list[list[Finding]]]]:
    """For each fact, how it stands to its earlier neighbours, and to its later ones."""
    short = [fact for fact in facts if len(fact.text) <= LONGEST_SENTENCE]
    counts = {
        fact: NEIGHBOURS if (fact.subject_id or fact.run_id) and not is_bulk else FEW_NEIGHBOURS for fact in short
    }
    with tenant_context(actor.tenant_id):
        near = nearest(actor, standing(actor).filter(kind__in=FACT_KINDS, full_text=""), counts)
    known = {fact: [other for other in near.get(fact, ()) if _are_comparable(fact, other)] for fact in facts}
    every = list({*(fact for fact in facts if known[fact]), *(other for own in known.values() for other in own)})
    sides = dict(zip(every, Side.all([(each.text, each.occurred_at) for each in every], read, fitted()), strict=True))

    def judged(fact: Memory, others: list[Memory], *, is_later: bool) -> list[Finding]:
        chances = judge(sides[fact], [sides[other] for other in others], new_is_later=is_later) if others else []
        pairs = ((other, fact) if is_later else (fact, other) for other in others)
        return [Finding(*pair, each) for pair, each in zip(pairs, chances, strict=True)]

    for fact in facts:
        before = [other for other in known[fact] if _time(other) < _time(fact)]
        # It arrived late, or beside them. Later notes, and the later facts of its own run, come to it by themselves.
        elsewhere = (
            each for each in known[fact] if each.details.get("compared") or each.run_id not in (None, fact.run_id)
        )
        after = [other for other in elsewhere if other not in before]
        yield fact, [judged(fact, before, is_later=True), judged(fact, after, is_later=False)]


def _asked_of_model(findings: list[list[Finding]]) -> list[list[Finding]]:
    """With a chat model's verdicts, if one is configured, on the pairs that are likeliest to be related."""
    if not (endpoint := configured_endpoint()):
        return findings
    asked = [each for own in findings for each in sorted(own, key=lambda each: each.chances.unrelated)[:ASKED_OF_MODEL]]
    verdicts = judge_by_model(endpoint, [(each.earlier.text, each.later.text) for each in asked])
    judged = {asked[place]: replace(asked[place], chances=chances, method=MODEL) for place, chances in verdicts.items()}
    return [[judged.get(each, each) for each in own] for own in findings]


def _record(actor: Actor, findings: Sequence[list[Finding]]) -> None:
    """Needs the tenant's lock. A pair is judged once, so an operator's undo or "keep both" stands."""
    ids = {memory.id for own in findings for each in own for memory in (each.earlier, each.later)}
    now = standing(actor).filter(id__any=ids, full_text="").in_bulk()
    between = Link.objects.filter(source__any=ids, target__any=ids).exclude(type=Link.Type.DERIVED_FROM)
    judged = set(map(frozenset, between.values_list("source_id", "target_id")))
    links: list[Link] = []
    considered = []
    for own in findings:
        fresh = [
            replace(each, earlier=now[each.earlier.id], later=now[each.later.id])
            for each in sorted(own, key=lambda each: (-each.chances.replaces, each.chances.unrelated))
            if {each.earlier.id, each.later.id} <= now.keys()
            and frozenset((each.earlier.id, each.later.id)) not in judged
        ]
        considered.append(fresh)
        by_type = defaultdict(list)
        for place, finding in enumerate(fresh):
            judged.add(frozenset((finding.earlier.id, finding.later.id)))
            if place == 0 and _corrects(finding):
                supersede(actor, now.pop(finding.earlier.id), finding.later, method=CORRECTION)
                continue
            for type, method in _links_for(finding):
                by_type[type].append(Link(type=type, source=finding.later, target=finding.earlier, method=method))
        links += [link for own_links in by_type.values() for link in own_links[:MOST_LINKS_OF_A_TYPE]]
    links = Link.objects.bulk_create(link for link in links if {link.source_id, link.target_id} <= now.keys())
    links += Link.objects.bulk_create(_mark_successors(links, considered))
    for link in (link for link in links if link.type == Link.Type.CONTRADICTS):
        audit.record(actor, "conflict.opened", link.id)
    if marks := [link for link in links if link.type == Link.Type.UPDATES]:
        marked = {link.target for link in [*marks, *_mark_restatements(marks)]}
        record_change(actor, "updated", [memory.id for memory in marked], fields=["updated_by"])
        recut(actor, marked, Cause.OUTDATED)


def _links_for(finding: Finding) -> Iterator[tuple[Link.Type, str]]:
    later, chances = finding.later, finding.chances
    if _restates(finding):
        yield Link.Type.RESTATES, finding.method
    elif chances.replaces >= MARKED and _may_update(finding):
        yield Link.Type.UPDATES, finding.method
        # What people say of themselves needs no one's decision.
        if chances.replaces >= DISPUTED and not (later.subject_id and later.source_kind == SourceKind.USER):
            yield Link.Type.CONTRADICTS, finding.method
    else:
        # A note says what it is about, so it needs no such guess.
        if chances.replaces >= ORDERED and later.method != Memory.VERBATIM and not is_assistant(later.speaker):
            yield Link.Type.FOLLOWS, finding.method
        if chances.unrelated <= RELATED:
            yield Link.Type.RELATED, finding.method


def _restates(finding: Finding) -> bool:
    earlier, later, chances = finding.earlier, finding.later, finding.chances
    has_same_words = content_stems(earlier.text) - _WISHING == content_stems(later.text) - _WISHING
    is_likely = chances.repeats + chances.replaces * has_same_words >= RESTATED
    return is_likely and _values(earlier) == _values(later) and Audience.of(earlier) == Audience.of(later)


def _mark_successors(links: Sequence[Link], findings: Sequence[list[Finding]]) -> list[Link]:
    """What replaces or restates an old statement also replaces those that came in between, if it plausibly could."""
    onto_old = [link for link in links if link.type in (Link.Type.UPDATES, Link.Type.RESTATES)]
    between = standing_links(Link.Type.UPDATES).filter(target__any=[link.target_id for link in onto_old])
    successors = list(between.values_list("target_id", "source_id"))
    wanted = {(new, link.source_id) for link in onto_old for old, new in successors if old == link.target_id}
    return [
        Link(type=Link.Type.UPDATES, source=each.later, target=each.earlier, method=each.method)
        for own in findings
        for each in own
        if (each.earlier.id, each.later.id) in wanted
        and CARRIED_ON <= each.chances.replaces < MARKED
        and _may_update(each)
    ]


def _may_update(finding: Finding) -> bool:
    """A passing state replaces nothing, and an assistant's word does not replace a person's."""
    return not finding.later.valid_to and is_assistant(finding.later.speaker) <= is_assistant(finding.earlier.speaker)


def _mark_restatements(marks: Sequence[Link]) -> list[Link]:
    """What replaces a statement replaces its other wordings too."""
    targets = [mark.target_id for mark in marks]
    same = standing_links(Link.Type.RESTATES).filter(Q(source__any=targets) | Q(target__any=targets))
    wordings = [(link.source, link.target) for link in same.select_related("source", "target") if link.source]
    more = [
        Link(type=mark.type, source=mark.source, target=other, method=mark.method)
        for mark in marks
        for pair in wordings
        for other in pair
        if mark.source and mark.target in pair and other != mark.target and _time(other) < _time(mark.source)
    ]
    return Link.objects.bulk_create(more, ignore_conflicts=True)


def _time(memory: Memory) -> tuple[object, ...]:
    return memory.occurred_at, memory.recorded_at


def _values(memory: Memory) -> tuple[list[str], bool]:
    """Its names and numbers, and whether it denies: wordings that differ in these are never taken for one."""
    return [word.casefold() for word in specifics(memory.text)], not DENIALS.isdisjoint(words(memory.text.casefold()))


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
    return overlap_in_time and len(second.text) <= LONGEST_SENTENCE and all(len(each) <= 1 for each in apart)


def _corrects(finding: Finding) -> bool:
    """All who knew the old fact must get the new one; what is tenant-wide only a curator changes."""
    old, new = finding.earlier, finding.later
    is_explicit = new.kind == Kind.CORRECTION and (not new.model or corrects_explicitly(new.text))
    reaches_all = Audience.of(old).sees(Audience.of(new)) and new.application_id in (None, old.application_id)
    is_clear = finding.chances.replaces >= max(
        CORRECTED if new.method in ("rules", MODEL) else TAGGED_CORRECTED, finding.chances.adds
    )
    return is_explicit and is_clear and reaches_all and _may_update(finding) and old.visibility != Visibility.TENANT
