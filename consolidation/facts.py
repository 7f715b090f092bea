"""Keeps a run's facts: a repeat strengthens what is known, and anything else is saved."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from django.db.models import F

from consolidation.distil.material import DistilledFact, SourceText
from consolidation.distil.reading import Reader
from consolidation.models import Consolidation
from consolidation.sources import RunItem, add_sources, as_sources, current_memories, derive, rechecked, save
from memories.events import record_change
from memories.index import indexing
from memories.index.holders import holders_of
from memories.index.traits import likeness, speaks_of_self
from memories.learning.lifecycle import revive
from memories.lineage import updates_of
from memories.models import FACT_KINDS, Delivery, Memory, Run, SourceKind
from memories.speakers import USER_SPEAKERS, source_kind_of
from memories.visibility import Audience
from memories.writing.derived import erased_before
from tenants.actor import Actor

# Each batch holds the tenant's lock for a moment, and is complete in itself.
SOURCES_PER_BATCH = 40
# "Exam tomorrow", said twice in one day, is one fact.
SAME_END = timedelta(hours=12)


@dataclass
class _Candidate:
    memory: Memory
    said: list[RunItem]
    origin: SourceText
    # None for a memory that its writer stored as a fact already.
    prepared: indexing.Prepared | None = None

    @property
    def is_stored(self) -> bool:
        return self.memory is self.said[0]


def keep_facts(
    actor: Actor,
    run: Run,
    said: Sequence[RunItem],
    unread: Sequence[RunItem],
    facts: Sequence[DistilledFact],
    read: Reader,
) -> None:
    """Store those of the facts whose last source is among `unread`."""
    said_by_id, source_by_id = {str(each.id): each for each in said}, {source.id: source for source in as_sources(said)}
    order = {source_id: place for place, source_id in enumerate(said_by_id)}
    by_last_source = defaultdict(list)
    for fact in facts:
        cited = sorted(fact.source_ids, key=order.__getitem__)
        # A person's statement stays theirs, though a model cites the assistant's reply to it too.
        origin = max(
            reversed(cited), key=lambda each: not (source_by_id[each].by_assistant or source_by_id[each].by_tool)
        )
        by_last_source[cited[-1]].append(
            _candidate(actor, run, fact, [said_by_id[i] for i in cited], source_by_id[origin])
        )
    for batch in _batches(unread):
        candidates = [candidate for each in batch for candidate in by_last_source[str(each.id)]]
        unsaved = [candidate for candidate in candidates if not candidate.is_stored]
        for candidate, prepared in zip(
            unsaved, indexing.prepare([each.memory for each in unsaved], read.for_index), strict=True
        ):
            candidate.prepared = prepared
        with rechecked(actor, [*batch, *(source for candidate in candidates for source in candidate.said)]):
            progress = Consolidation.objects.get(run=run)
            already_read = set(progress.read_ids)
            kept = _reconcile(
                actor, run, [each for each in _not_erased(candidates) if each.said[-1].id not in already_read]
            )
            progress.read_ids = list(already_read | {each.id for each in batch})
            progress.fact_ids = list(dict.fromkeys(progress.fact_ids + kept))
            progress.save(update_fields=["read_ids", "fact_ids"])


def _not_erased(candidates: Sequence[_Candidate]) -> list[_Candidate]:
    """A deleted fact returns only if a person says it again."""
    erasures = erased_before([candidate.memory for candidate in candidates])
    return [
        candidate
        for candidate, erased_at in zip(candidates, erasures, strict=True)
        if not erased_at
        or candidate.is_stored
        or (candidate.origin.by_user and candidate.said[-1].recorded_at > erased_at)
    ]


def _batches(said: Sequence[RunItem]) -> Iterator[Sequence[RunItem]]:
    return (said[start : start + SOURCES_PER_BATCH] for start in range(0, len(said), SOURCES_PER_BATCH))


def _candidate(actor: Actor, run: Run, fact: DistilledFact, said: list[RunItem], origin: SourceText) -> _Candidate:
    last = said[-1]
    if isinstance(last, Memory) and origin.is_tagged and fact.method == "tagged":
        return _Candidate(last, said, origin)
    ends = [fact.valid_to, *(each.valid_to for each in said if isinstance(each, Memory))]
    given = last.source_kind if isinstance(last, Memory) else SourceKind.AGENT
    memory = derive(
        actor,
        said,
        run_id=run.id,
        kind=fact.kind,
        text=fact.text,
        tags=[fact.category] if fact.category != fact.kind else [],
        speaker=origin.speaker,
        topic=last.topic if isinstance(last, Memory) else "",
        source_kind=source_kind_of(origin.speaker) if given == SourceKind.AGENT else given,
        valid_to=min(filter(None, ends), default=None),
        method=fact.method,
        model=fact.model,
        details={"importance": fact.importance},
    )
    return _Candidate(memory, said, origin)


def _reconcile(actor: Actor, run: Run, candidates: Sequence[_Candidate]) -> list[UUID]:
    """Returns the facts that were made or strengthened."""
    known = _saying_the_same(actor, [candidate.memory for candidate in candidates])
    recalled = set(Delivery.objects.filter(receipt__run=run).values_list("memory_id", flat=True))
    kept, new = [], []
    repeats: list[tuple[Memory, _Candidate]] = []
    for candidate in candidates:
        memory = candidate.memory
        same = next((other for other in known[_duplicate_hash(memory)] if _absorbs(other, memory)), None)
        if same and (candidate.origin.by_user or same.id not in recalled):
            repeats.append((same, candidate))
        # Merge only into a distilled fact. A note would not change when this turn is narrowed or erased.
        if same and not candidate.is_stored and same.method != Memory.VERBATIM:
            kept.append(same.id)
            continue
        if candidate.prepared is not None:
            new.append((memory, candidate.prepared, candidate.said))
        known[_duplicate_hash(memory)].insert(0, memory)
        kept.append(memory.id)
    save(actor, new)
    _strengthen(actor, repeats)
    return kept


def _saying_the_same(actor: Actor, memories: Sequence[Memory]) -> dict[int, list[Memory]]:
    """Stored facts with the same wording, by duplicate hash, distilled ones first.

    Replaced facts are left out: saying one again is news.
    """
    holder_ids = set().union(*holders_of({memory: memory.text for memory in memories}).values())
    holders = list(
        current_memories(actor).filter(id__any=holder_ids - {each.id for each in memories}, kind__in=FACT_KINDS)
    )
    replaced, found = updates_of(holders), defaultdict(list)
    for holder in sorted(holders, key=lambda each: each.method == Memory.VERBATIM):
        if holder.id not in replaced:
            found[_duplicate_hash(holder)].append(holder)
    return found


def _duplicate_hash(fact: Memory) -> int:
    speaker = fact.speaker.casefold() if speaks_of_self(fact.text) else ""
    return likeness(fact.text, fact.subject_id, "" if speaker in USER_SPEAKERS else speaker)


def _absorbs(known: Memory, repeat: Memory) -> bool:
    """Whether the repeat can strengthen the known fact.

    Both need the same audience, or the count would reveal a hidden source.
    """
    lasts_as_long = all(
        end is None or (later is not None and later <= end + SAME_END)
        for end, later in ((known.valid_to, repeat.valid_to), (known.expires_at, repeat.expires_at))
    )
    return lasts_as_long and Audience.of(known) == Audience.of(repeat) and known.application_id == repeat.application_id


def _strengthen(actor: Actor, repeats: Sequence[tuple[Memory, _Candidate]]) -> None:
    sources: dict[Memory, dict[UUID, RunItem]] = defaultdict(dict)
    for known, repeat in repeats:
        sources[known] |= {said.id: said for said in repeat.said}
    for known, said in sources.items():
        Memory.objects.filter(id=known.id).update(support=F("support") + len(said))
    # What an agent wrote itself stands on its own, and must not go when a later repeat of it is erased.
    add_sources(
        [(known, each) for known, said in sources.items() if known.method != Memory.VERBATIM for each in said.values()]
    )
    record_change(actor, "updated", [known.id for known in sources], fields=["support"])
    revive(actor, [known.id for known in sources])
