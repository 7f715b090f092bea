"""Turns judged pairs of facts into links: `follows`, `updates`, `contradicts`, `restates`, `related` or a correction."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from uuid import UUID

from django.db.models import Q

from consolidation.distil.changes import LIKELY_REPEAT, Judgement
from consolidation.distil.language import (
    DENIALS,
    content_stems,
    corrects_explicitly,
    denied_words,
    specifics,
    stem,
    words,
)
from consolidation.sources import current_memories
from memories.events import record_change
from memories.lineage import unrevoked_links, updates_of
from memories.models import Kind, Link, Memory, SourceKind, Visibility
from memories.models.memory import PARTLY_CORRECTED
from memories.speakers import is_assistant
from memories.statements.changes import supersede
from memories.statements.cuts import Cause
from memories.statements.withholding import recut
from memories.visibility import Audience
from tenants import audit
from tenants.actor import Actor

# Thresholds on the probability that the later fact replaces the earlier. From the first, recall orders the two; from
# the second, it marks the earlier as outdated; from the third, an operator is asked.
ORDERED, MARKED, DISPUTED = 0.02, 0.3, 0.6
MARKED_NOTE = 0.7
# The probability from which a correction supersedes. It is lower if the writer gave it that `kind` than if it only
# starts with "No,".
CORRECTED, TAGGED_CORRECTED = 0.55, 0.25
# From this probability, a change also marks the facts that came between it and the one that it replaces.
CARRIED_ON = 0.04
RELATED = 0.5
MOST_LINKS_OF_A_TYPE = 5
CLASSIFIER, MODEL, CORRECTION = "classifier", "model", "correction"
# "I prefer short answers" and "keep answers short" differ only in these.
_WISHING = content_stems("prefer like want keep")


@dataclass(frozen=True)
class JudgedPair:
    earlier: Memory
    later: Memory
    probabilities: Judgement
    method: str = CLASSIFIER


def record_links(actor: Actor, findings: Sequence[list[JudgedPair]]) -> None:
    """Store the links.

    Needs the tenant's lock. A pair that is already linked is skipped, so an operator's decision stands.
    """
    ids = {memory.id for own in findings for each in own for memory in (each.earlier, each.later)}
    now = current_memories(actor).filter(id__any=ids, full_text="").in_bulk()
    between = Link.objects.filter(source__any=ids, target__any=ids).exclude(type=Link.Type.DERIVED_FROM)
    judged = set(map(frozenset, between.values_list("source_id", "target_id")))
    links: list[Link] = []
    considered = []
    for own in findings:
        fresh = [
            replace(each, earlier=now[each.earlier.id], later=now[each.later.id])
            for each in sorted(own, key=lambda each: (-each.probabilities.replaces, each.probabilities.unrelated))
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
            for type in _links_for(finding):
                by_type[type].append(
                    Link(type=type, source=finding.later, target=finding.earlier, method=finding.method)
                )
        links += [link for own_links in by_type.values() for link in own_links[:MOST_LINKS_OF_A_TYPE]]
    may_mark = any(link.type in (Link.Type.UPDATES, Link.Type.RESTATES) for link in links)
    marked_before = updates_of(now.values()) if may_mark else {}
    links = Link.objects.bulk_create(link for link in links if {link.source_id, link.target_id} <= now.keys())
    links += Link.objects.bulk_create(_mark_successors(links, considered))
    for link in (link for link in links if link.type == Link.Type.CONTRADICTS):
        audit.record(actor, "conflict.opened", link.id)
    if marks := [link for link in links if link.type == Link.Type.UPDATES]:
        marks += _mark_restatements(marks)
        _note_partial_corrections(marks, considered, marked_before)
        marked = {link.target for link in marks}
        record_change(actor, "updated", [memory.id for memory in marked], fields=["updated_by"])
        recut(actor, marked, Cause.OUTDATED)


def _note_partial_corrections(
    marks: Sequence[Link], findings: Sequence[list[JudgedPair]], marked_before: Collection[UUID]
) -> None:
    """Note on each marked fact whether a part of it still holds. One mark of the whole settles that none does."""
    judged = {(each.later.id, each.earlier.id): each for own in findings for each in own}
    facts = Memory.objects.filter(id__any=[mark.target_id for mark in marks]).only("details").in_bulk()
    seen = set(marked_before)
    for mark in marks:
        finding = judged.get((mark.source_id, mark.target_id)) if mark.source_id else None
        if not (finding and _corrects_a_part(finding)):
            facts[mark.target_id].details.pop(PARTLY_CORRECTED, None)
        elif mark.target_id not in seen:
            facts[mark.target_id].details[PARTLY_CORRECTED] = True
        seen.add(mark.target_id)
    Memory.objects.bulk_update(facts.values(), ["details"])


def _corrects_a_part(finding: JudgedPair) -> bool:
    earlier, later = finding.earlier, finding.later
    values = specifics(later.text)
    gives_only_numbers = later.kind == Kind.CORRECTION and values and all(map(str.isdigit, values))
    denies_a_word = denied_words(later.text) & content_stems(earlier.text)
    return bool(denies_a_word or gives_only_numbers) and _says_more(earlier, later)


def _links_for(finding: JudgedPair) -> Iterator[Link.Type]:
    later, probabilities = finding.later, finding.probabilities
    if _restates(finding):
        yield Link.Type.RESTATES
    elif probabilities.replaces >= max(_least_to_mark(finding), probabilities.adds) and not later.valid_to:
        if _may_update(finding):
            yield Link.Type.UPDATES
        # No conflict is opened for what people say about themselves, or for an assistant's word against a person's.
        is_own_word = later.subject_id and later.source_kind == SourceKind.USER
        if probabilities.replaces >= DISPUTED and not (
            is_own_word or is_assistant(later.speaker) > is_assistant(finding.earlier.speaker)
        ):
            yield Link.Type.CONTRADICTS
    else:
        # A weak `follows` link helps with loosely worded turns. Notes are explicit, and do not need it.
        if probabilities.replaces >= ORDERED and later.method != Memory.VERBATIM and not is_assistant(later.speaker):
            yield Link.Type.FOLLOWS
        if probabilities.unrelated <= RELATED:
            yield Link.Type.RELATED


def _least_to_mark(finding: JudgedPair) -> float:
    """Notes need a higher probability than conversation: they state changes outright, and many are alike without
    conflicting. A correction has said that it conflicts.
    """
    is_note = finding.later.method == Memory.VERBATIM and finding.later.kind != Kind.CORRECTION
    return MARKED_NOTE if is_note and finding.method != MODEL else MARKED


def _restates(finding: JudgedPair) -> bool:
    earlier, later, probabilities = finding.earlier, finding.later, finding.probabilities
    has_same_words = content_stems(earlier.text) - _WISHING == content_stems(later.text) - _WISHING
    is_likely = probabilities.repeats + probabilities.replaces * has_same_words >= LIKELY_REPEAT
    return is_likely and _values(earlier) == _values(later) and Audience.of(earlier) == Audience.of(later)


def _mark_successors(links: Sequence[Link], findings: Sequence[list[JudgedPair]]) -> list[Link]:
    """What restates an old statement replaces those that had replaced it. What replaces it does too, if plausibly so."""
    onto_old = [link for link in links if link.type in (Link.Type.UPDATES, Link.Type.RESTATES)]
    between = unrevoked_links(Link.Type.UPDATES).filter(target__any=[link.target_id for link in onto_old])
    successors = list(between.values_list("target_id", "source_id"))
    least = {
        (new, link.source_id): CARRIED_ON if link.type == Link.Type.UPDATES else 0
        for link in onto_old
        for old, new in successors
        if old == link.target_id
    }
    return [
        Link(type=Link.Type.UPDATES, source=each.later, target=each.earlier, method=each.method)
        for own in findings
        for each in own
        if least.get((each.earlier.id, each.later.id), MARKED) <= each.probabilities.replaces < MARKED
        and _may_update(each)
        and not _restates(each)
    ]


def _may_update(finding: JudgedPair) -> bool:
    """A temporary state replaces nothing, and an assistant's or a tool's statement never replaces a person's."""
    earlier, later = (
        is_assistant(each.speaker) or each.source_kind == SourceKind.TOOL for each in (finding.earlier, finding.later)
    )
    return not finding.later.valid_to and later <= earlier


def _mark_restatements(marks: Sequence[Link]) -> list[Link]:
    """What replaces a statement replaces its other wordings too."""
    targets = [mark.target_id for mark in marks]
    same = unrevoked_links(Link.Type.RESTATES).filter(Q(source__any=targets) | Q(target__any=targets))
    wordings = [(link.source, link.target) for link in same.select_related("source", "target") if link.source]
    more = [
        Link(type=mark.type, source=mark.source, target=other, method=mark.method)
        for mark in marks
        for pair in wordings
        for other in pair
        if mark.source and mark.target in pair and other != mark.target and when_said(other) < when_said(mark.source)
    ]
    return Link.objects.bulk_create(more, ignore_conflicts=True)


def _values(memory: Memory) -> tuple[list[str], bool]:
    """The fact's names and numbers, and whether it is negated.

    Facts that differ in these never count as restatements.
    """
    return [word.casefold() for word in specifics(memory.text)], not DENIALS.isdisjoint(words(memory.text.casefold()))


def _corrects(finding: JudgedPair) -> bool:
    """Whether the later fact supersedes the earlier.

    It must reach everyone who saw that one, which must not be shared tenant-wide.
    """
    old, new = finding.earlier, finding.later
    is_explicit = new.kind == Kind.CORRECTION and (not new.model or corrects_explicitly(new.text))
    if not is_explicit or _says_more(old, new):
        return False
    reaches_all = Audience.of(old).sees(Audience.of(new)) and new.application_id in (None, old.application_id)
    is_clear = finding.probabilities.replaces >= max(
        CORRECTED if new.method in ("rules", MODEL) else TAGGED_CORRECTED, finding.probabilities.adds
    )
    return is_clear and reaches_all and _may_update(finding) and old.visibility != Visibility.TENANT


def _says_more(old: Memory, correction: Memory) -> bool:
    """Whether superseding would lose something: "It's 18 Canal Road, not 8" leaves the town of an address unsaid."""
    before, after = ({*map(stem, specifics(each.text))} for each in (old, correction))
    unsaid = before - content_stems(correction.text)
    replaced = 0 if denied_words(correction.text) & before else max(len(after - before), 1)
    return "mined" in old.details or len(unsaid) > replaced


def when_said(memory: Memory) -> tuple[object, ...]:
    return memory.occurred_at, memory.recorded_at
