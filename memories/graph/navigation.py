"""The taxonomy, hallways between entities that occur together, and bounded walks from an entity."""

from collections import Counter, defaultdict
from itertools import combinations
from typing import Literal
from uuid import UUID

from django.db.models import QuerySet
from pydantic import Field

from memories.graph.triples import ALIAS_OF, Aliases, Within, facts_in, naming, reachable
from memories.index.dates import CALENDAR_WORDS
from memories.models import Memory, Mention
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
# Capitalised often enough for the entity index to take them for names.
NOT_ENTITIES = {*CALENDAR_WORDS, "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"}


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


class GraphNode(Output):
    name: str
    hop: int


class GraphEdge(Output):
    type: Literal["fact", "hallway"]
    source: str
    target: str
    predicate: str | None = None
    memory_id: UUID | None = None
    memories: int = 1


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
    memories = reachable(actor, request)
    aliases = Aliases(memories)
    found = _hallways(memories, aliases, aliases.keys(request.entity) if request.entity else None)
    return Page[Hallway](items=found[: request.limit], next_cursor=None)


@operation("GET /v1/graph/traverse", scope=Scope.READ)
def traverse(actor: Actor, request: Traverse) -> Neighbourhood:
    """Walk from an entity along current facts and hallways, within a number of hops and of entities."""
    memories = reachable(actor, request)
    aliases = Aliases(memories)
    frontier = [aliases.name(request.entity)] if request.entity else []
    nodes = {aliases.key(name): GraphNode(name=name, hop=0) for name in frontier}
    edges: dict[tuple[str, str | None, str], GraphEdge] = {}
    truncated = False
    for hop in range(1, request.hops + 1):
        keys = {key for name in frontier for key in aliases.keys(name)}
        frontier = []
        for edge in _edges(memories, aliases, keys or None):
            source, target = aliases.key(edge.source), aliases.key(edge.target)
            new = {key: name for key, name in ((source, edge.source), (target, edge.target)) if key not in nodes}
            if len(nodes) + len(new) > request.limit or len(edges) >= EDGES_FOR_EACH_NODE * request.limit:
                truncated = True
                continue
            nodes |= {key: GraphNode(name=name, hop=hop) for key, name in new.items()}
            frontier += new.values()
            edge.source, edge.target = nodes[source].name, nodes[target].name
            edges.setdefault((source, edge.predicate, target), edge)
        if truncated or not frontier or not request.entity:
            break
    return Neighbourhood(nodes=list(nodes.values()) if edges else [], edges=list(edges.values()), truncated=truncated)


def _edges(memories: QuerySet[Memory], aliases: Aliases, keys: set[str] | None) -> list[GraphEdge]:
    """Facts, then the hallways that no fact explains."""
    facts = facts_in(memories).filter(in_force()).exclude(details__triple__predicate=ALIAS_OF)
    rows = (facts.filter(naming(keys)) if keys else facts).order_by("-recorded_at")[:MOST_MEMORIES]
    edges = [
        GraphEdge(
            type="fact",
            source=aliases.name(stated["subject"]),
            target=aliases.name(stated["object"]),
            predicate=stated["predicate"],
            memory_id=memory_id,
        )
        for memory_id, stated in rows.values_list("id", "details__triple")
    ]
    degree = Counter(name for edge in edges for name in (edge.source, edge.target))
    edges.sort(key=lambda edge: -degree[edge.source] - degree[edge.target])
    explained = {frozenset(map(aliases.key, (edge.source, edge.target))) for edge in edges}
    together: Counter[tuple[str, ...]] = Counter()
    for hallway in _hallways(memories, aliases, keys):
        if frozenset(map(aliases.key, hallway.entities)) not in explained:
            together[tuple(hallway.entities)] += hallway.memories
    return edges + [GraphEdge(type="hallway", source=a, target=b, memories=n) for (a, b), n in together.most_common()]


def _hallways(memories: QuerySet[Memory], aliases: Aliases, keys: set[str] | None) -> list[Hallway]:
    first_hand = memories.filter(in_force(), method=Memory.VERBATIM)
    if keys:
        # The entity index keeps the underscores of an identifier.
        spellings = keys | {key.replace(" ", "_") for key in keys}
        first_hand = first_hand.filter(id__in=Mention.objects.filter(key__in=spellings).values("memory_id"))
    latest = first_hand.order_by("-recorded_at").values_list("id", "application__name", "topic", "recorded_at")
    rows = list(latest[:MOST_MEMORIES])
    names: dict[str, str] = {}
    named: dict[UUID, set[str]] = defaultdict(set)
    mentions = Mention.objects.filter(memory__any=[row[0] for row in rows]).order_by("id")
    for memory_id, name in mentions.values_list("memory_id", "name"):
        if len(named[memory_id]) < MOST_NAMES_IN_A_MEMORY and name.lower().removesuffix("s") not in NOT_ENTITIES:
            names.setdefault(key := aliases.key(name), aliases.name(name))
            named[memory_id].add(key)
    found: dict[tuple[str | None, str, str], Hallway] = {}
    for memory_id, application, topic, recorded_at in reversed(rows):
        for first, second in combinations(sorted(named[memory_id]), 2):
            if keys and not keys & {first, second}:
                continue
            if not (hallway := found.get((application, first, second))):
                hallway = found[application, first, second] = Hallway(
                    entities=[names[first], names[second]],
                    application=application,
                    topics=[],
                    memories=0,
                    first_at=recorded_at,
                )
            hallway.memories += 1
            if topic and topic not in hallway.topics:
                hallway.topics.append(topic)
    return sorted(found.values(), key=lambda hallway: -hallway.memories)
