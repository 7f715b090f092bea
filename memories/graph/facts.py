"""Subject, predicate, object, and when it was true."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from typing import Literal
from uuid import UUID

from django.utils import timezone
from pydantic import Field

from memories import guard
from memories.graph.ending import end_triples
from memories.graph.entities import type_by_form
from memories.graph.history import ALWAYS, FOREVER, Fact, Graph
from memories.graph.predicates import family_of
from memories.graph.triples import ALIAS_OF, Within, key_of, naming, predicate_of, reachable, triple
from memories.lineage import unrevoked_links
from memories.models import EntityType, Link, Visibility
from memories.visibility import visible_memories
from memories.writing.remember import write_one
from memories.writing.request import Draft, Remember
from tenants.actor import Actor
from tenants.models import Scope
from tenants.operation import operation
from tenants.paging import Page, Paged, encode_cursor, paginate
from tenants.policy import Policy
from tenants.problems import Invalid, NotFound
from tenants.schema import Input, Name, Output, Source, Time

TRIPLES_AT_ONCE = 500


class TripleInput(Input):
    subject: Name
    predicate: Name = Field(description="Such as `works_at`; case and spaces do not matter.")
    object: Name


class Placed(Input):
    user_id: Name | None = Field(None, description="The person whom it is about, never the caller.")
    application: Name | None = None
    visibility: Visibility | None = None


class AddFact(TripleInput, Placed):
    valid_from: Time | None = Field(None, description="Without it, the fact has no known start.")
    valid_to: Time | None = Field(None, description="The first moment at which it is no longer true.")
    occurred_at: Time | None = Field(None, description="When it was said; by default, now.")
    source: Source | None = None


class InvalidateFact(TripleInput, Within):
    ended_at: Time | None = Field(None, description="By default, now.")


class MergeEntities(Placed):
    alias: Name = Field(description="Another name of the entity, or an entity to merge into it.")
    entity: Name


class Timeline(Within, Paged):
    entity: Name | None = Field(None, description="A name. If no entity has it, those with these words in their names.")
    predicate: Name | None = None
    direction: Literal["outgoing", "incoming", "both"] = "both"


class QueryFacts(Timeline):
    valid_at: Time | None = Field(None, description="Ask what was true at this time.")
    as_of: Time | None = Field(None, description="Ask what was known at this time.")


class GraphFact(Output):
    id: UUID = Field(description="Of a memory that states it. That memory may state other facts too.")
    subject: str
    predicate: str
    object: str
    subject_type: EntityType = EntityType.THING
    object_type: EntityType = EntityType.THING
    valid_from: Time | None
    valid_to: Time | None
    current: bool
    source: str | None
    memory_ids: list[UUID] = Field([], description="All the memories that state it.")
    derived_from: list[UUID] = Field(description="The memories that it was read from.")
    redactions: list[guard.Finding] = []


def fact_draft(policy: Policy, request: AddFact) -> Draft:
    parts = [request.subject, predicate_of(request.predicate).replace("_", " "), request.object]
    text = " ".join(parts)
    kept = guard.screen(policy, text).text
    details = triple(*(part if part in kept else "[redacted]" for part in parts))
    fields = request.model_dump(exclude=set(TripleInput.model_fields))
    if not request.valid_from:
        details["has_no_start"] = True
        fields["valid_from"] = request.valid_to and request.valid_to - timedelta(seconds=1)
    return Draft(Remember(text=text, tags=["graph"], **fields), {"details": details})


@operation("POST /v1/graph/facts", scope=Scope.WRITE, statuses=(201,), atomic=False)
def add_fact(actor: Actor, request: AddFact) -> GraphFact:
    """Add a subject–predicate–object fact to the graph. It is also recalled as a sentence. It ends no other fact."""
    written = write_one(actor, fact_draft(actor.policy, request))
    memory, now = written.memory, timezone.now()
    stated = memory.details["triple"]
    start = None if memory.details.get("has_no_start") else memory.valid_from
    end = min(filter(None, (memory.valid_to, memory.superseded_from)), default=None)
    family = family_of(stated["predicate"])
    return GraphFact(
        id=memory.id,
        **{part: stated[part] for part in TripleInput.model_fields},
        subject_type=EntityType(type_by_form(stated["subject"]) or family.subject or EntityType.THING),
        object_type=EntityType(type_by_form(stated["object"]) or family.object or EntityType.THING),
        valid_from=start,
        valid_to=end,
        current=(start or ALWAYS) <= now < (end or FOREVER),
        source=memory.source or None,
        memory_ids=[memory.id],
        derived_from=[],
        redactions=written.redactions,
    )


@operation("POST /v1/graph/aliases", scope=Scope.WRITE, statuses=(201,), atomic=False)
def merge_entities(actor: Actor, request: MergeEntities) -> GraphFact:
    """Say that two names are one entity. It is stored as an `alias_of` fact; invalidate that to part them again."""
    if key_of(request.alias) == key_of(request.entity):
        raise Invalid.field("alias", "is the same name already; case and accents do not matter")
    place = request.model_dump(include=set(Placed.model_fields))
    return add_fact(actor, AddFact(subject=request.alias, predicate=ALIAS_OF, object=request.entity, **place))


@operation("POST /v1/graph/invalidate", scope=Scope.WRITE)
def invalidate_fact(actor: Actor, request: InvalidateFact) -> Page[GraphFact]:
    """Say that a fact stopped being true. Its history stays, for `validAt` and `asOf`."""
    ended_at, predicate = request.ended_at or timezone.now(), predicate_of(request.predicate)
    graph = Graph(reachable(actor, request))
    keys = (lambda name: {key_of(name)}) if predicate == ALIAS_OF else graph.entities.keys
    same = naming(keys(request.subject), "outgoing") & naming(keys(request.object), "incoming")
    living = list(graph.triples.filter(same, predicate=predicate, memory__superseded_from=None))
    supports = (support for fact in graph.facts_of(living) for support in fact.supports)
    found = [support for support in supports if support.triple in living and support.end > ended_at]
    if not found:
        raise NotFound("No such fact is in force.")
    started = [support.triple for support in found if support.start <= ended_at]
    if not started:
        raise Invalid.field("endedAt", "is before the fact became true")
    ended = graph.facts_of(end_triples(actor, started, ended_at))
    return Page[GraphFact](items=shown(actor, graph, ended), next_cursor=None)


@operation("GET /v1/graph/facts", scope=Scope.READ)
def query_facts(actor: Actor, request: QueryFacts) -> Page[GraphFact]:
    """The facts about an entity, under any of its names, that are true now or were at another time."""
    true_at = request.valid_at or request.as_of or timezone.now()
    graph = Graph(reachable(actor, request), request.as_of)
    facts, cursor = _page(graph, request, lambda fact: fact.holds_at(true_at))
    return Page[GraphFact](items=shown(actor, graph, facts, true_at), next_cursor=cursor)


@operation("GET /v1/graph/timeline", scope=Scope.READ)
def get_timeline(actor: Actor, request: Timeline) -> Page[GraphFact]:
    """All that has been true of an entity, in the order in which it began."""
    graph = Graph(reachable(actor, request))
    facts, cursor = _page(graph, request, lambda fact: True)
    return Page[GraphFact](items=shown(actor, graph, facts), next_cursor=cursor)


def _page(graph: Graph, request: Timeline, is_wanted: Callable[[Fact], bool]) -> tuple[list[Fact], str | None]:
    """One page of facts in order of time. A fact is sorted by its earliest triple."""
    triples = graph.triples.filter(is_denial=False)
    if request.entity:
        triples = triples.filter(naming(graph.entities.keys_matching(request.entity), request.direction))
    if request.predicate:
        triples = triples.filter(predicate=predicate_of(request.predicate))
    found: list[Fact] = []
    cursor = request.cursor
    while True:
        rows, cursor = paginate(
            triples, Paged(cursor=cursor, limit=TRIPLES_AT_ONCE), by="valid_from", newest_first=False
        )
        by_first = {fact.supports[0].triple.id: fact for fact in graph.facts_of(rows) if is_wanted(fact)}
        found += [by_first[row.id] for row in rows if row.id in by_first]
        if len(found) > request.limit:
            last = found[request.limit - 1].supports[0].triple
            return found[: request.limit], encode_cursor(last.valid_from.isoformat(), last.id)
        if not cursor:
            return found, None


def shown(actor: Actor, graph: Graph, facts: Sequence[Fact], true_at: datetime | None = None) -> list[GraphFact]:
    now = timezone.now()
    stating = [fact.triples_at(true_at or now) for fact in facts]
    links = unrevoked_links(Link.Type.DERIVED_FROM).filter(
        source__any={each.memory_id for triples in stating for each in triples}, target__in=visible_memories(actor)
    )
    sources = defaultdict(list)
    for source_id, target_id in links.values_list("source_id", "target_id"):
        sources[source_id].append(target_id)
    views = []
    for fact, triples in zip(facts, stating, strict=True):
        read_from = (sources[each.memory_id] or [each.memory_id] for each in triples if not each.is_given)
        views.append(
            GraphFact(
                id=triples[0].memory_id,
                subject=fact.subject,
                predicate=fact.predicate,
                object=fact.object,
                subject_type=graph.entities.type(fact.subject),
                object_type=graph.entities.type(fact.object),
                valid_from=None if fact.start == ALWAYS else fact.start,
                valid_to=None if fact.end == FOREVER else fact.end,
                current=fact.holds_at(now),
                source=triples[0].memory.source or None,
                memory_ids=fact.memory_ids_at(true_at or now),
                derived_from=list(dict.fromkeys(each for ids in read_from for each in ids)),
            )
        )
    return views
