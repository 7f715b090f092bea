"""A job reads each memory once, and stores its triples. Writing a memory only leaves `is_graphed` false."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from uuid import UUID

from django.db.models import QuerySet

from consolidation.distil.endpoint import ChatEndpoint, ModelFailed, configured_endpoint
from consolidation.graph import grammar
from consolidation.graph.chat import read_by_model
from consolidation.graph.material import Entity, GraphFindings, GraphText, StatedFact
from consolidation.graph.prose import is_prose, text_of
from memories.graph.triples import is_given, key_of, row_of, store_given
from memories.index.languages import is_foreign
from memories.index.sentences import sentence_spans
from memories.index.terms import fold, words
from memories.lineage import unrevoked_links
from memories.models import FACT_KINDS, EntityType, Kind, Link, Memory, Mention, Status, Triple
from memories.visibility import Audience
from memories.writing.derived import erased_before
from tenants.context import tenant_context
from tenants.jobs.kinds import Queue, job, poller
from tenants.models import Job

logger = logging.getLogger(__name__)

MEMORIES_PER_BATCH, CHARACTERS_PER_BATCH = 100, 100_000
# A memory may have this many words beyond its one fact, such as "now", and still count as saying nothing else.
SPARE_WORDS = 2


def unread_memories() -> QuerySet[Memory]:
    return Memory.objects.filter(is_graphed=False, status=Status.ACTIVE)


@poller
def look_for_unread() -> None:
    """Enqueue the job if memories are unread, whatever wrote them, unless one is already queued or retrying."""
    unfinished = Job.objects.filter(kind=fill_graph.name, finished_at=None)
    if unread_memories().exists() and not unfinished.exists():
        fill_graph.enqueue()


@job("fill_graph", Queue.CONSOLIDATION, max_attempts=12)
def fill_graph(job: Job) -> None:
    """Read one batch, then requeue. The newest memories go first, so that a backlog does not delay new notes."""
    with tenant_context(job.tenant_id):
        batch, size = [], 0
        for memory in unread_memories().select_related("subject").order_by("-recorded_at")[:MEMORIES_PER_BATCH]:
            if size < CHARACTERS_PER_BATCH:
                batch.append(memory)
                size += len(memory.text)
    read_memories(job.tenant_id, batch, configured_endpoint())
    with tenant_context(job.tenant_id):
        if unread_memories().exists():
            fill_graph.enqueue()


def read_memories(
    tenant_id: UUID, memories: Sequence[Memory], endpoint: ChatEndpoint | None = None, *, is_final: bool = True
) -> None:
    """Store the triples of these memories.

    Call it outside any transaction. Unless `is_final`, the job will read them again.
    """
    prose = [memory for memory in memories if is_prose(memory) and not is_given(memory)]
    with tenant_context(tenant_id):
        derived = _facts_derived_from(prose)
        texts = {memory: _without_deleted(memory, text_of(memory, derived[memory.id])) for memory in prose}
    findings = dict(zip(texts, grammar.read(list(texts.values())), strict=True))
    if endpoint:
        _ask_model(endpoint, texts, findings)
    with tenant_context(tenant_id, lock=True):
        present = dict(unread_memories().filter(id__any=[each.id for each in memories]).values_list("id", "text"))
        now_derived = _facts_derived_from(prose)
        # What changed meanwhile stays unread.
        same = [
            each for each in memories if present.get(each.id) == each.text and now_derived[each.id] == derived[each.id]
        ]
        read = {memory: findings[memory] for memory in same if memory in findings}
        Triple.objects.filter(memory__any=[memory.id for memory in same]).delete()
        # Triples that callers gave are stored again too, since those from before an upgrade have no entity types.
        store_given(same)
        Triple.objects.bulk_create(
            _triple(memory, fact, len(found.facts)) for memory, found in read.items() for fact in found.facts
        )
        _type_mentions(read, derived)
        Memory.objects.filter(id__any=[memory.id for memory in same]).update(is_graphed=is_final)
        _reread_sources([memory for memory in read if memory.method != Memory.VERBATIM])


def _facts_derived_from(memories: Sequence[Memory]) -> dict[UUID, list[Memory]]:
    links = unrevoked_links(Link.Type.DERIVED_FROM).filter(
        target__any=[memory.id for memory in memories], source__kind__in=FACT_KINDS
    )
    found = defaultdict(list)
    for link in links.select_related("source").order_by("source_id"):
        if link.source and not is_given(link.source):
            found[link.target_id].append(link.source)
    return found


def _reread_sources(facts: Sequence[Memory]) -> None:
    """Have the turns behind these facts read again, so that their sentences do not give the same triples twice."""
    sources = (
        unrevoked_links(Link.Type.DERIVED_FROM).filter(source__any=[fact.id for fact in facts]).values("target_id")
    )
    stating = Triple.objects.filter(memory__in=sources, is_given=False).values("memory_id")
    Memory.objects.filter(id__in=stating, is_graphed=True).update(is_graphed=False)


def _without_deleted(memory: Memory, text: GraphText) -> GraphText:
    """Release 0.1 kept a passage's facts as memories. One that was deleted then does not return."""
    if "mined" not in memory.details or "origin" in memory.details:
        return text
    erased = erased_before(
        [Memory(workspace_id=memory.workspace_id, kind=Kind.FACT, text=each) for each in text.sentences]
    )
    return replace(text, sentences=[each for each, at in zip(text.sentences, erased, strict=True) if not at])


def _ask_model(endpoint: ChatEndpoint, texts: dict[Memory, GraphText], findings: dict[Memory, GraphFindings]) -> None:
    """Let the chat model read all but the turns, which it has already distilled. No request mixes audiences."""
    groups = defaultdict(list)
    for memory in (memory for memory in texts if memory.kind != Kind.MESSAGE):
        groups[memory.workspace_id, Audience.of(memory)].append(memory)
    try:
        for group in groups.values():
            for memory, facts in zip(group, read_by_model(endpoint, [texts[each] for each in group]), strict=True):
                findings[memory].facts = list(dict.fromkeys(facts))
    except ModelFailed as failure:
        logger.warning("The chat model failed (%s); reading the graph's facts by the parser", failure)


def _triple(memory: Memory, fact: StatedFact, facts_in_memory: int) -> Triple:
    row = row_of(memory, fact.subject.name, fact.predicate, fact.object.name)
    row.subject_type, row.object_type, row.is_denial = fact.subject.type, fact.object.type, fact.is_denial
    if fact.since and fact.since != memory.occurred_locally.date():
        row.valid_from = _midnight(fact.since, memory)
    if fact.until:
        row.valid_to = _midnight(fact.until, memory)
        if row.valid_to <= row.valid_from:
            row.valid_from, row.has_start = row.valid_to - timedelta(seconds=1), False
    if facts_in_memory == 1 and memory.kind in FACT_KINDS and len(sentence_spans(memory.text)) == 1:
        told = words(f"{row.subject} {row.predicate} {row.object}")
        row.is_whole = len(set(words(memory.text)).difference(told)) <= SPARE_WORDS
    return row


def _midnight(day: date, memory: Memory) -> datetime:
    return datetime.combine(day, time(), memory.occurred_locally.tzinfo)


def _type_mentions(read: dict[Memory, GraphFindings], derived: dict[UUID, list[Memory]]) -> None:
    """The search index takes any capitalised word for a name. Hallways count only those that the parser agrees with."""
    entities = {
        memory.id: {key_of(each.name): each for each in (*found.names, *_ends(found))}
        for memory, found in read.items()
        # The parser skips foreign text, and sentences that became facts, so it cannot judge their mentions.
        if not is_foreign(memory.text) and not derived[memory.id]
    }
    by_type, renamed = defaultdict(list), []
    for mention in Mention.objects.filter(memory__any=entities):
        key, known = key_of(mention.name), entities[mention.memory_id]
        # The index has "Ask Norvik" for Norvik, and "PostgreSQL" for PostgreSQL 16.
        if key not in known and (inner := known.get(key.partition(" ")[2])):
            key, mention.name, mention.key = key_of(inner.name), inner.name, fold(inner.name)
            renamed.append(mention)
        is_named = any(f" {key} " in f" {other} " for other in known)
        type = known[key].type if key in known else ""
        by_type[type or (EntityType.THING if is_named else Mention.NO_ENTITY)].append(mention.id)
    Mention.objects.bulk_update(renamed, ["key", "name"])
    for type, ids in by_type.items():
        Mention.objects.filter(id__in=ids).update(type=type)


def _ends(found: GraphFindings) -> list[Entity]:
    return [end for fact in found.facts for end in (fact.subject, fact.object)]
