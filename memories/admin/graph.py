"""Changing the graph's facts and names, and the taxonomy with its tunnels."""

from typing import Any

from django import forms
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse

from memories.admin.graph_explorer import Explorer, MemoriesBehind
from memories.graph import facts, history
from memories.graph.triples import Within, reachable
from memories.graph.tunnels import ListTunnels, list_tunnels
from memories.reading.status import taxonomy
from memoryhub.admin.fields import Moment
from memoryhub.admin.views import MemberView, OperationFormView
from tenants.models import Scope


class GraphAction(OperationFormView):
    scope = Scope.WRITE

    def show_entity(self, name: str) -> HttpResponse:
        return redirect(reverse("admin:graph", query={"entity": name}))


class FactForm(forms.Form):
    subject = forms.CharField(max_length=256)
    predicate = forms.CharField(max_length=256, help_text="Such as uses or works at.")
    object = forms.CharField(max_length=256)
    valid_from = Moment(label="True from")
    valid_to = Moment(label="True until")


class AddFactAction(GraphAction):
    title, form_class = "Add a fact", FactForm

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        return self.show_entity(facts.add_fact(self.actor, facts.AddFact(**data)).subject)


class EndForm(forms.Form):
    ended_at = Moment(label="It stopped being true on", help_text="By default, now.")


class EndFactAction(GraphAction):
    title, button, form_class = "End a fact", "End it", EndForm

    def load(self) -> None:
        memories = reachable(self.actor, Within(all_users=True)).select_related("subject")
        self.memory = get_object_or_404(memories, id=self.kwargs["id"])
        # A memory may state several facts. The address then names one.
        graph = history.Graph(reachable(self.actor, Within(all_users=True)))
        asked = [(part, self.request.GET[part]) for part in facts.TripleInput.model_fields if part in self.request.GET]
        stated = graph.facts_of(graph.triples.filter(memory=self.memory))
        found = [fact for fact in stated if all(getattr(fact, part) == value for part, value in asked)]
        if len(found) != 1:
            raise Http404
        (self.fact,) = found
        said = f"{self.fact.subject} {self.fact.predicate.replace('_', ' ')} {self.fact.object}"
        self.lead = f"“{said}” stays in the timeline. A memory that says nothing else is no longer recalled."

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        stated = {part: getattr(self.fact, part) for part in facts.TripleInput.model_fields}
        person = self.memory.subject and self.memory.subject.user_id
        facts.invalidate_fact(self.actor, facts.InvalidateFact(user_id=person, **stated, **data))
        return self.show_entity(stated["subject"])


class MergeForm(forms.Form):
    alias = forms.CharField(max_length=256, label="This name")
    entity = forms.CharField(max_length=256, label="Is another name of")


class MergeEntitiesAction(GraphAction):
    title, button, form_class = "Merge two entities", "Merge", MergeForm
    lead = "It is kept as a fact. End that fact to part them again."

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        return self.show_entity(facts.merge_entities(self.actor, facts.MergeEntities(**data)).object)


class Topics(MemberView):
    title, template_name = "Graph", "admin/memories/topics.html"
    lead = "How this workspace's memories are filed, and where applications meet."

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        tunnels = list_tunnels(self.actor, ListTunnels()).items
        return super().get_context_data(applications=taxonomy(self.actor), tunnels=tunnels)


VIEWS = [
    ("graph/", Explorer, "graph"),
    ("graph/memories/", MemoriesBehind, "graph_memories"),
    ("graph/topics/", Topics, "topics"),
    ("graph/merge/", MergeEntitiesAction, "merge_entities"),
    ("graph/facts/new/", AddFactAction, "add_fact"),
    ("graph/facts/<uuid:id>/end/", EndFactAction, "end_fact"),
]
