"""The graph to explore, an entity's timeline, and the taxonomy with its tunnels."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from memories.graph import facts
from memories.graph.navigation import Neighbourhood, Traverse, traverse
from memories.graph.triples import Within, facts_in, reachable
from memories.graph.tunnels import ListTunnels, list_tunnels
from memories.reading.status import taxonomy
from memoryhub.console import layout
from memoryhub.console.fields import Moment, name_field
from memoryhub.console.pages import Action, Page, route
from tenants.models import Scope

MOST_NODES = 30


class GraphFilters(forms.Form):
    entity = name_field("Such as a product or a supplier")
    person = name_field("Everyone")
    hops = forms.ChoiceField(choices=[("", "2"), ("1", "1"), ("3", "3")], required=False)


@route("graph/", "graph")
class Graph(Page):
    title, section, template, filter_class = "Graph", "graph", "console/graph.html", GraphFilters
    lead = "Choose an entity to see what surrounds it. Restricted memories are left out."

    def context(self) -> dict[str, Any]:
        entity, person = self.wanted.get("entity") or None, self.wanted.get("person") or None
        within: dict[str, Any] = {"entity": entity, "user_id": person, "all_users": not person}
        walk = traverse(self.actor, Traverse(hops=int(self.wanted.get("hops") or 2), limit=MOST_NODES, **within))
        timeline = facts.get_timeline(self.actor, facts.Timeline(limit=100, **within))
        return {"entity": entity, "walk": walk, "timeline": timeline, "canvas": layout, **_drawing(walk)}


def _drawing(walk: Neighbourhood) -> dict[str, Any]:
    if not walk.nodes:
        return {}
    number = {node.name: place for place, node in enumerate(walk.nodes)}
    points = layout.lay_out(len(number), [(number[edge.source], number[edge.target]) for edge in walk.edges])
    lines: dict[tuple[str, str], dict[str, Any]] = {}
    for edge in walk.edges:
        (x1, y1), (x2, y2) = points[number[edge.source]], points[number[edge.target]]
        place = {"x1": x1, "y1": y1, "x2": x2, "y2": y2, "x": (x1 + x2) // 2, "y": (y1 + y2) // 2}
        line = lines.setdefault((edge.source, edge.target), place | {"type": edge.type, "labels": []})
        line["labels"] += [edge.predicate.replace("_", " ")] if edge.predicate else []
    dots = [
        {"name": node.name, "hop": node.hop, "x": x, "y": y} for node, (x, y) in zip(walk.nodes, points, strict=True)
    ]
    return {"dots": dots, "lines": lines.values()}


class GraphAction(Action):
    section, scope = "graph", Scope.WRITE

    def show_entity(self, name: str) -> HttpResponse:
        return redirect(reverse("admin:graph", query={"entity": name}))


class FactForm(forms.Form):
    subject = forms.CharField(max_length=256)
    predicate = forms.CharField(max_length=256, help_text="Such as uses or works at.")
    object = forms.CharField(max_length=256)
    valid_from = Moment(label="True from")
    valid_to = Moment(label="True until")


@route("graph/facts/new/", "add_fact")
class AddFact(GraphAction):
    title, form_class = "Add a fact", FactForm

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        return self.show_entity(facts.add_fact(self.actor, facts.AddFact(**data)).subject)


class EndForm(forms.Form):
    ended_at = Moment(label="It stopped being true on", help_text="By default, now.")


@route("graph/facts/<uuid:id>/end/", "end_fact")
class EndFact(GraphAction):
    title, button, form_class = "End a fact", "End it", EndForm

    def load(self) -> None:
        self.fact = self.one(facts_in(reachable(self.actor, Within(all_users=True))).select_related("subject"))
        self.lead = f"“{self.fact.text}” stays in the timeline, and is no longer recalled."

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        stated = {part: self.fact.details["triple"][part] for part in facts.Triple.model_fields}
        person = self.fact.subject and self.fact.subject.user_id
        facts.invalidate_fact(self.actor, facts.InvalidateFact(user_id=person, **stated, **data))
        return self.show_entity(stated["subject"])


class MergeForm(forms.Form):
    alias = forms.CharField(max_length=256, label="This name")
    entity = forms.CharField(max_length=256, label="Is another name of")


@route("graph/merge/", "merge_entities")
class Merge(GraphAction):
    title, button, form_class = "Merge two entities", "Merge", MergeForm
    lead = "It is kept as a fact. End that fact to part them again."

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        return self.show_entity(facts.merge_entities(self.actor, facts.MergeEntities(**data)).object)


@route("graph/topics/", "topics")
class Topics(Page):
    title, section, template = "Topics and tunnels", "graph", "console/topics.html"
    lead = "How this workspace's memories are filed, and where applications meet."

    def context(self) -> dict[str, Any]:
        return {"applications": taxonomy(self.actor), "tunnels": list_tunnels(self.actor, ListTunnels()).items}
