"""The taxonomy, hallways, and bounded walks from an entity.

A hallway joins two entities that memories name together.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime
from itertools import combinations
from typing import Literal, NamedTuple
from uuid import UUID

from django.db.models import Q
from django.utils import timezone
from pydantic import Field

from memories.graph.entities import may_be_entity
from memories.graph.history import Graph
from memories.graph.triples import ALIAS_OF, Within, key_of, naming, reachable
from memories.models import EntityType, Memory, Mention, Triple
from memories.reading.status import ApplicationCount, taxonomy
from memories.timeline import in_force
from tenants.actor import Actor
from tenants.models import Scope
from tenants.operation import operation
from tenants.paging import Page
from tenants.schema import Name, Nothing, Output, Time

# Hallways are counted in the latest so many memories that name the entities in question.
MOST_MEMORIES = 5_000
MOST_NAMES_IN_A_MEMORY = 24
EDGES_FOR_EACH_NODE = 4
MOST_IDS_IN_AN_EDGE = 20


class ListHallways(Within):
    entity: Name | None = None
    limit: int = Field(50, ge=1, le=500)


class Hallway(Output):
    entities: list[str]
    application: str | None
    topics: list[str]
    memories: int = Field(description="How many name both.")
    first_at: Time


class Traverse(Within):
    entity: Name | None = Field(None, description="Where to start; by default, the best connected entities.")
    hops: int = Field(2, ge=1, le=5)
    limit: int = Field(50, ge=2, le=200, description="The most entities.")
    valid_at: Time | None = Field(None, description="Walk the graph as it was, or will be, at this time.")


class GraphNode(Output):
    name: str
    hop: int
    type: EntityType = EntityType.THING
    other_names: list[str] = Field([], description="Its short names and aliases.")


class GraphEdge(Output):
    type: Literal["fact", "hallway"]
    source: str
    target: str
    predicate: str | None = None
    memory_id: UUID | None = None
    memories: int = 1
    memory_ids: list[UUID] = Field([], description="Up to 20 of the memories that state the fact, or name both.")


class Neighbourhood(Output):
    nodes: list[GraphNode]
    edges: list[GraphEdge]
    truncated: bool


@operation("GET /v1/taxonomy", scope=Scope.READ)
def get_taxonomy(actor: Actor, request: Nothing) -> Page[ApplicationCount]:
    """Applications and their topics, with how many memories each holds."""
    return Page[ApplicationCount](items=taxonomy(actor), next_cursor=None)


@operation("GET /v1/graph/hallways", scope=Scope.READ)
def list_hallways(actor: Actor, request: ListHallways) -> Page[Hallway]:
    """Pairs of entities that memories name together, the most frequent first."""
    graph = Graph(reachable(actor, request))
    keys = graph.entities.keys_matching(request.entity) if request.entity else None
    found: dict[tuple[str | None, str, str], Hallway] = {}
    for pair in _pairs(graph, keys, in_force(), unless=Q(is_denial=True)):
        new = Hallway(
            entities=pair.names, application=pair.application, topics=[], memories=0, first_at=pair.recorded_at
        )
        hallway = found.setdefault((pair.application, *pair.names), new)
        hallway.memories += 1
        if pair.topic and pair.topic not in hallway.topics:
            hallway.topics.append(pair.topic)
    ranked = sorted(found.values(), key=lambda hallway: -hallway.memories)
    return Page[Hallway](items=ranked[: request.limit], next_cursor=None)


@operation("GET /v1/graph/traverse", scope=Scope.READ)
def traverse(actor: Actor, request: Traverse) -> Neighbourhood:
    """Walk from an entity along the facts and hallways that hold, within a number of hops and of entities."""
    graph = Graph(reachable(actor, request))
    entities, true_at = graph.entities, request.valid_at or timezone.now()

    def node(name: str, hop: int) -> GraphNode:
        return GraphNode(name=name, hop=hop, type=entities.type(name), other_names=entities.other_names(name))

    frontier = entities.matching(request.entity)[: request.limit // 2] if request.entity else []
    nodes = {entities.key(name): node(name, 0) for name in frontier}
    edges: dict[tuple[str, str | None, str], GraphEdge] = {}
    truncated = False
    for hop in range(1, request.hops + 1):
        keys = {key for name in frontier for key in entities.keys(name)}
        frontier = []
        for edge in _edges(graph, keys or None, true_at):
            source, target = entities.key(edge.source), entities.key(edge.target)
            new = {key: name for key, name in ((source, edge.source), (target, edge.target)) if key not in nodes}
            if len(nodes) + len(new) > request.limit or len(edges) >= EDGES_FOR_EACH_NODE * request.limit:
                truncated = True
                continue
            nodes |= {key: node(name, hop) for key, name in new.items()}
            frontier += new.values()
            edge.source, edge.target = nodes[source].name, nodes[target].name
            edges.setdefault((source, edge.predicate, target), edge)
        if truncated or not frontier or not request.entity:
            break
    return Neighbourhood(nodes=list(nodes.values()) if edges else [], edges=list(edges.values()), truncated=truncated)


def _edges(graph: Graph, keys: set[str] | None, true_at: datetime) -> list[GraphEdge]:
    """Facts, then the hallways that no fact explains."""
    triples = graph.triples.filter(naming(keys) if keys else Q(), is_denial=False).exclude(predicate=ALIAS_OF)
    edges = []
    for fact in graph.facts_of(triples.order_by("-valid_from")[:MOST_MEMORIES]):
        if fact.holds_at(true_at):
            ids = fact.memory_ids_at(true_at)
            ends = {"source": fact.subject, "target": fact.object, "predicate": fact.predicate}
            behind = {"memory_id": ids[0], "memories": len(ids), "memory_ids": ids[:MOST_IDS_IN_AN_EDGE]}
            edges.append(GraphEdge(type="fact", **ends, **behind))
    degree = Counter(name for edge in edges for name in (edge.source, edge.target))
    edges.sort(key=lambda edge: (-degree[edge.source] - degree[edge.target], edge.source, edge.target))
    explained = {frozenset(map(graph.entities.key, (edge.source, edge.target))) for edge in edges}
    together: dict[tuple[str, str], list[UUID]] = defaultdict(list)
    # A memory that relates two names draws its fact, or nothing if that does not hold.
    for pair in _pairs(graph, keys, in_force(valid_at=true_at), unless=Q()):
        if frozenset(map(graph.entities.key, pair.names)) not in explained:
            together[pair.names].insert(0, pair.memory_id)
    return edges + [
        GraphEdge(type="hallway", source=first, target=second, memories=len(ids), memory_ids=ids[:MOST_IDS_IN_AN_EDGE])
        for (first, second), ids in sorted(together.items(), key=lambda each: -len(each[1]))
    ]


class _Pair(NamedTuple):
    names: tuple[str, str]
    memory_id: UUID
    application: str | None
    topic: str
    recorded_at: datetime


def mentioning(keys: set[str]) -> Q:
    """Memories that name one of these. The entity index keeps the underscores of an identifier."""
    mentions = Mention.objects.filter(key__in=keys | {key.replace(" ", "_") for key in keys})
    return Q(id__in=mentions.values("memory_id"))


def _pairs(graph: Graph, keys: set[str] | None, rule: Q, *, unless: Q) -> Iterator[_Pair]:
    """Each pair of entities that a memory names, oldest first.

    A pair is skipped if a triple that matches `unless` relates it.
    """
    entities = graph.entities
    first_hand = graph.memories.filter(rule, mentioning(keys) if keys else Q(), method=Memory.VERBATIM)
    latest = first_hand.order_by("-recorded_at").values_list("id", "application__name", "topic", "recorded_at")
    rows = list(latest[:MOST_MEMORIES])
    ids = [row[0] for row in rows]
    names: dict[str, str] = {}
    named: dict[UUID, set[str]] = defaultdict(set)
    mentions = Mention.objects.filter(memory__any=ids).exclude(type=Mention.NO_ENTITY).order_by("id")
    for memory_id, name in mentions.values_list("memory_id", "name"):
        if len(named[memory_id]) < MOST_NAMES_IN_A_MEMORY and may_be_entity(name):
            names.setdefault(key := entities.key(name), entities.name(name))
            named[memory_id].add(key)
    related: dict[UUID, list[tuple[str, str]]] = defaultdict(list)
    for memory_id, *ends in Triple.objects.filter(unless, memory__any=ids).values_list(
        "memory_id", "subject", "object"
    ):
        subject, object = (f" {entities.key(name)} {key_of(name)} " for name in ends)
        related[memory_id] += [(subject, object), (object, subject)]
    for memory_id, application, topic, recorded_at in reversed(rows):
        for first, second in combinations(sorted(named[memory_id]), 2):
            # The index has "PostgreSQL" where the triple has "PostgreSQL 16".
            is_related = any(f" {first} " in one and f" {second} " in other for one, other in related[memory_id])
            if not is_related and (not keys or keys & {first, second}):
                yield _Pair((names[first], names[second]), memory_id, application, topic, recorded_at)
