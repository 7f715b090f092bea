"""Compares a fact with those already known, and records what it corrects, contradicts or touches."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple
from uuid import UUID

from consolidation.distil.claims import read_claim
from consolidation.distil.conflicts import Relation, relate
from consolidation.distil.language import LONGEST_SENTENCE, overlap
from consolidation.neighbours import sharing_words
from consolidation.sources import standing
from memories.models import FACT_KINDS, Link, Memory, Visibility
from memories.statements.changes import supersede
from memories.visibility import Audience
from tenants import audit
from tenants.actor import Actor

COMPARED_PER_FACT = 25
MOST_RELATED = 3
MOST_CONFLICTS = 3
# A correction that shares this much with a fact is about that fact, even where no rule sees how they differ.
DOUBTFUL_OVERLAP = 0.4


class Finding(NamedTuple):
    type: Link.Type
    later: Memory
    earlier: Memory


class KnownFacts:
    """The standing facts that could bear on some new ones. Load it under the tenant's lock."""

    def __init__(self, actor: Actor, new: Sequence[Memory]) -> None:
        self._facts: list[Memory] = []
        # Places in `_facts`.
        self._by_stem: dict[str, list[int]] = defaultdict(list)
        self._corrected: set[UUID] = set()
        facts = standing(actor).filter(kind__in=FACT_KINDS).exclude(id__in=[memory.id for memory in new])
        for subject_id in {memory.subject_id for memory in new}:
            texts = [
                f"{memory.speaker} {memory.text[:LONGEST_SENTENCE]}"
                for memory in new
                if memory.subject_id == subject_id
            ]
            for memory in sharing_words(actor, facts, texts, subject_id=subject_id, each=COMPARED_PER_FACT):
                self._index(memory)

    def compare(self, memory: Memory) -> list[tuple[Memory, Relation]]:
        """Closest first."""
        closeness: dict[int, float] = defaultdict(float)
        for holders in (self._by_stem[stem] for stem in _stems(memory)):
            for place in holders:
                closeness[place] += 1 / len(holders)
        closest = (self._facts[place] for place in sorted(closeness, key=closeness.__getitem__, reverse=True))
        comparable = (other for other in closest if other.id not in self._corrected)
        found = []
        for other in islice((other for other in comparable if _are_comparable(memory, other)), COMPARED_PER_FACT):
            if relation := _relation(*_in_order(other, memory)):
                found.append((other, relation))
        return found

    def add(
        self, memory: Memory, found: Sequence[tuple[Memory, Relation]], *, is_explicit_correction: bool
    ) -> list[Finding]:
        """Take in a new fact, given what `compare` found for it."""
        findings = []
        contradicted = [other for other, relation in found if relation is Relation.CONTRADICTS][:MOST_CONFLICTS]
        related = [other for other, relation in found if relation is not Relation.CONTRADICTS][:MOST_RELATED]
        for other in contradicted:
            earlier, later = _in_order(other, memory)
            if is_explicit_correction and later is memory and _may_replace(memory, other):
                self._corrected.add(other.id)
                findings.append(Finding(Link.Type.REVISES, memory, other))
            else:
                findings.append(Finding(Link.Type.CONTRADICTS, later, earlier))
        doubted = next((other for other, relation in found if relation is Relation.RELATED), None)
        if (
            is_explicit_correction
            and not contradicted
            and doubted
            and overlap(_stems(memory), _stems(doubted)) >= DOUBTFUL_OVERLAP
        ):
            earlier, later = _in_order(doubted, memory)
            findings.append(Finding(Link.Type.CONTRADICTS, later, earlier))
            related = [other for other in related if other is not doubted]
        self._index(memory)
        return findings + [Finding(Link.Type.RELATED, memory, other) for other in related]

    def _index(self, memory: Memory) -> None:
        for stem in _stems(memory):
            self._by_stem[stem].append(len(self._facts))
        self._facts.append(memory)


def record_relations(actor: Actor, findings: Sequence[Finding]) -> None:
    ids = {memory.id for finding in findings for memory in (finding.later, finding.earlier)}
    # A pair is judged once: an operator's "keep both" stands.
    judged = Link.objects.filter(source__any=ids, target__any=ids, type__in=[Link.Type.CONTRADICTS, Link.Type.RELATED])
    pairs = {frozenset(pair) for pair in judged.values_list("source_id", "target_id")}
    links = []
    for type, later, earlier in findings:
        if type == Link.Type.REVISES:
            supersede(actor, earlier, later)
        elif frozenset((later.id, earlier.id)) not in pairs:
            links.append(Link(type=type, source=later, target=earlier))
    for link in Link.objects.bulk_create(links):
        if link.type == Link.Type.CONTRADICTS:
            audit.record(actor, "conflict.opened", link.id)


def _stems(memory: Memory) -> frozenset[str]:
    return read_claim(memory.text[:LONGEST_SENTENCE], memory.speaker).stems or frozenset(
        [memory.text[:LONGEST_SENTENCE]]
    )


def _in_order(known: Memory, new: Memory) -> tuple[Memory, Memory]:
    return (known, new) if known.occurred_at <= new.occurred_at else (new, known)


def _relation(earlier: Memory, later: Memory) -> Relation | None:
    if max(len(earlier.text), len(later.text)) > LONGEST_SENTENCE:
        return Relation.REPEATS if earlier.text == later.text else None
    return relate(earlier.text, later.text, earlier_speaker=earlier.speaker, later_speaker=later.speaker)


def _are_comparable(first: Memory, second: Memory) -> bool:
    """About the same person, at the same time, in the same application, and someone can see both."""
    earlier, later = sorted((first, second), key=lambda memory: memory.valid_from)
    keepers = {Audience.of(first).keeper_id, Audience.of(second).keeper_id} - {None}
    applications = {first.application_id, second.application_id} - {None}
    overlap_in_time = earlier.valid_to is None or earlier.valid_to > later.valid_from
    return first.subject_id == second.subject_id and len(keepers) <= 1 and len(applications) <= 1 and overlap_in_time


def _may_replace(correction: Memory, old: Memory) -> bool:
    """All who knew the old fact must get the new one; what is tenant-wide only a curator changes."""
    reaches_all = Audience.of(old).sees(Audience.of(correction)) and correction.application_id in (
        None,
        old.application_id,
    )
    return reaches_all and old.visibility != Visibility.TENANT
