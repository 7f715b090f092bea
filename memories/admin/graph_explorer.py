"""The graph to explore, and the memories behind each of its dots and lines. static/console/graph.js draws it."""

from datetime import datetime, time
from typing import Any

from django import forms
from django.db.models import Q
from django.http import Http404
from django.urls import reverse
from django.utils import timezone

from memories.graph import facts
from memories.graph.history import Graph
from memories.graph.navigation import GraphEdge, GraphNode, Traverse, mentioning, traverse
from memories.graph.triples import ALIAS_OF, Within, key_of, naming, reachable
from memories.models import EntityType, Memory
from memoryhub.admin.fields import PEOPLE, name_field
from memoryhub.admin.views import MemberView

MOST_NODES, MOST_FACTS, MOST_SUGGESTIONS, MOST_MEMORIES = 40, 100, 500, 30


class GraphFilters(forms.Form):
    entity = name_field("A name, or a part of one")
    day = forms.DateField(label="On", required=False, widget=forms.DateInput({"type": "date"}))
    person = name_field("Everyone", suggest=PEOPLE)
    hops = forms.ChoiceField(choices=[("", "2"), ("1", "1"), ("3", "3")], required=False)

    entity.widget.attrs |= {"list": "entity-names", "autocomplete": "off"}

    def clean_day(self) -> Any:
        if (day := self.cleaned_data["day"]) and not 1000 <= day.year <= 9998:
            raise forms.ValidationError("Enter a year from 1000 to 9998.")
        return day


class Behind(forms.Form):
    """What to list the memories for: an entity, two entities named together, or a fact from `entity` to `other`."""

    entity, predicate, other = name_field(required=True), name_field(), name_field()


class GraphView(MemberView):
    def load(self) -> None:
        self.filters = GraphFilters(self.request.GET)
        self.filters.full_clean()
        person = self.filters.cleaned_data.get("person")
        self.within: dict[str, Any] = {"user_id": person, "all_users": not person}
        self.graph = Graph(reachable(self.actor, Within(**self.within)))

    def address(self, page: str, **query: str | None) -> str:
        """It keeps the filters that the member has chosen."""
        kept = {name: self.filters.cleaned_data.get(name) for name in ("day", "person", "hops")}
        return reverse(f"admin:{page}", query={name: value for name, value in (query | kept).items() if value})


class Explorer(GraphView):
    title, template_name = "Graph", "admin/memories/graph.html"
    lead = "Who and what the memories name, and how they are related. Restricted memories are left out."

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        entity, day, _, hops = map(self.filters.cleaned_data.get, GraphFilters.base_fields)
        valid_at = day and timezone.make_aware(datetime.combine(day, time.max))
        asked = self.within | {"entity": entity}
        walk = traverse(self.actor, Traverse(hops=int(hops or 2), limit=MOST_NODES, valid_at=valid_at, **asked))
        timeline = facts.get_timeline(self.actor, facts.Timeline(limit=MOST_FACTS, **asked))
        ids = {node.name: f"node-{place}" for place, node in enumerate(walk.nodes)}
        nodes = [self._node(node, ids) for node in sorted(walk.nodes, key=lambda node: key_of(node.name))]
        return super().get_context_data(
            form=self.filters,
            entity=entity,
            day=day,
            names=self.graph.entities.names()[:MOST_SUGGESTIONS],
            nodes=nodes,
            elements=[{"data": each} for each in (*nodes, *(self._edge(edge, ids) for edge in walk.edges))],
            types=[type for type in EntityType.values if any(node.type == type for node in walk.nodes)],
            is_truncated=walk.truncated,
            timeline=[(fact, self._behind(fact.subject, fact.predicate, fact.object)) for fact in timeline.items],
            has_more_facts=bool(timeline.next_cursor),
        )

    def _behind(self, entity: str, predicate: str | None = None, other: str | None = None) -> str:
        return self.address("graph_memories", entity=entity, predicate=predicate, other=other)

    def _node(self, node: GraphNode, ids: dict[str, str]) -> dict[str, Any]:
        return {
            "id": ids[node.name],
            "label": node.name,
            "type": node.type,
            "isAsked": node.hop == 0,
            "address": self._behind(node.name),
            "around": self.address("graph", entity=node.name),
        }

    def _edge(self, edge: GraphEdge, ids: dict[str, str]) -> dict[str, Any]:
        return {
            "source": ids[edge.source],
            "target": ids[edge.target],
            "label": (edge.predicate or "").replace("_", " "),
            "type": edge.type,
            "address": self._behind(edge.source, edge.predicate, edge.target),
        }


class MemoriesBehind(GraphView):
    title, template_name = "Memories in the graph", "admin/memories/graph_memories.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        if not (form := Behind(self.request.GET)).is_valid():
            raise Http404
        entity, entities = form.cleaned_data["entity"], self.graph.entities
        rule = self._stating(**form.cleaned_data)
        memories = list(self.graph.memories.filter(rule).order_by("-occurred_at")[: MOST_MEMORIES + 1])
        return super().get_context_data(
            **form.cleaned_data,
            type=entities.type(entity),
            other_names=entities.other_names(entity),
            around=self.address("graph", entity=entity),
            memories=memories[:MOST_MEMORIES],
            has_more=len(memories) > MOST_MEMORIES,
        )

    def _stating(self, entity: str, predicate: str | None, other: str | None) -> Q:
        """The memories behind an entity or a fact.

        Ended ones and denials are included, since they explain its present state.
        """
        keys, triples = self.graph.entities.keys, self.graph.triples
        if not other:
            named = mentioning(keys(entity)) & Q(method=Memory.VERBATIM)
            return named | Q(id__in=triples.filter(naming(keys(entity))).values("memory_id"))
        if not predicate:
            return mentioning(keys(entity)) & mentioning(keys(other)) & Q(method=Memory.VERBATIM)
        subjects, objects = ({key_of(name)} if predicate == ALIAS_OF else keys(name) for name in (entity, other))
        between = triples.filter(naming(subjects, "outgoing"), naming(objects, "incoming"))
        return Q(id__in=between.filter(Q(predicate=predicate) | Q(is_denial=True)).values("memory_id"))
