"""Why did the agent get this? A recall as any agent, which leaves no receipt and credits nothing."""

from typing import Any

from django import forms
from django.contrib import admin
from django.shortcuts import get_object_or_404

from memories.admin.replay import omission_of
from memories.learning.receipts import search_of, visible_receipts
from memories.models import Kind, Memory
from memories.recall.recall import Recall, recall_as
from memories.recall.request import Search
from memoryhub.admin.display import Sample, plainly
from memoryhub.admin.fields import PEOPLE, RUNS, Moment, agent_field, name_field
from memoryhub.admin.memory_lists import items_by_id
from memoryhub.admin.views import MemberView
from tenants.problems import StateConflict

FAINTEST = 0.005
MOST_EXPLAINED = 5
SIGNALS = {
    "meaning": ("Meaning", "It means something close to the query."),
    "words": ("Words", "It holds the query's words; rare ones count for more."),
    "phrase": ("Phrase", "It holds words of the query side by side."),
    "identifier": ("Identifier", "It holds, exactly, a code, path or version that the query names."),
    "key": ("Key", "The query names its key."),
    "window_words": ("Nearby words", "It, or the turns around it, hold the query's words."),
    "window_meaning": ("Nearby meaning", "It, or a turn near it, means something close to the query."),
    "run_words": ("Run's words", "Its conversation as a whole holds the query's words."),
    "run_meaning": ("Run's meaning", "Something in its conversation is close to the query."),
    "reply": ("Reply", "It answers a question that matches the query."),
    "speaker": ("Speaker", "The query names who said it, or whom it is about."),
    "said_then": ("Said at that time", "It was said in the period that the query names."),
    "about_then": ("About that time", "It tells of the days that the query names."),
    "answer_type": ("Kind of answer", "It gives a time for “when”, or a name for “who” and “where”."),
    "statement": ("Statement", "Someone chose to keep it, or speaks of themselves in it."),
    "substance": ("Length", "It is long enough to say something, and too short to match by chance."),
    "opening": ("Opening", "It comes early in its conversation, where people give their news."),
    "entity_hop": ("Shared name", "It shares a rare name with one of the best matches."),
    "fact_path": ("Two linked facts", "It states one of two facts of the graph that together answer the query."),
    "recency": ("Recency", "It is new."),
    "correction": ("Correction", "It corrects something else that matches."),
    "own_word": ("Own word", "The team wrote it, on a subject that mined documents also match."),
    "distilled": ("Distilled", "Consolidation kept it from what a person said."),
    "topic": ("Same subject", "It is a kept statement on the query's subject, in whatever words."),
    "standing": ("Standing rule", "The query sets a task, and this is a preference or rule."),
    "assistant": ("Assistant's words", "An assistant said it, and what people said comes first."),
    "question": ("Only asks", "It is a user's short question, which answers nothing."),
    "trust": ("Trust", "Tasks like this one went well, or badly, when it was used."),
    "stale": ("Stale", "It was reported as outdated, or has long gone unused."),
    "support": ("Support", "Several sources said it."),
}
# The form's fields, by the names of the arguments that they set.
FIELDS = {
    "query": "q",
    "application": "application",
    "runId": "run",
    "kinds": "kinds",
    "limit": "limit",
    "tokenBudget": "budget",
    "asOf": "as_of",
    "validAt": "valid_at",
}


def _number(label: str, most: int, placeholder: object) -> forms.IntegerField:
    widget = forms.NumberInput({"placeholder": placeholder})
    return forms.IntegerField(label=label, min_value=1, max_value=most, required=False, widget=widget)


class InspectorForm(forms.Form):
    q = forms.CharField(
        label="Query",
        max_length=20_000,
        required=False,
        widget=forms.SearchInput({"placeholder": "What the agent asked"}),
    )
    agent = agent_field("Any agent", label="As agent")
    person = name_field("userId, or * for all", suggest=PEOPLE)
    missing = name_field("Its id, or some of its words", label="Explain a missing memory")
    application = name_field()
    run = name_field("runId", suggest=RUNS)
    limit = _number("Most items", 200, "While relevant")
    budget = _number("Token budget", 1_000_000, 2000)
    as_of = Moment(label="As known on")
    valid_at = Moment(label="As true on")
    kinds = forms.MultipleChoiceField(choices=Kind.choices, required=False, widget=forms.CheckboxSelectMultiple)
    # The rest of the search comes from this receipt: its tags, metadata, profile and so on.
    receipt = forms.UUIDField(required=False, widget=forms.HiddenInput)


def bars(signals: dict[str, float], longest: float) -> list[dict[str, Any]]:
    return [
        {"signal": SIGNALS[name], "value": value, "width": min(round(100 * abs(value) / longest), 100)}
        for name, value in sorted(signals.items(), key=lambda signal: -abs(signal[1]))
        if abs(value) >= FAINTEST
    ]


class Inspector(MemberView):
    title, template_name = "Recall inspector", "admin/memories/inspector.html"
    lead = "See what an agent would get, and why. It leaves no receipt and credits nothing."

    def load(self) -> None:
        self.form = InspectorForm(self.request.GET)
        self.form.full_clean()
        self.more: dict[str, Any] = {}
        if receipt_id := self.form.cleaned_data.get("receipt"):
            receipt = get_object_or_404(visible_receipts(self.actor), id=receipt_id)
            if self.viewer.masks(receipt):
                raise StateConflict("This recall's query is masked. Reveal it first, on its receipt.")
            asked, self.actor = search_of(receipt), self.actor.in_workspace(receipt.workspace)
            self.more = {name: value for name, value in asked.items() if name not in (*FIELDS, "userId", "allUsers")}
            if "q" not in self.request.GET:
                person = "*" if asked.get("allUsers") else asked.get("userId")
                given = {field: asked.get(name) for name, field in FIELDS.items()}
                given |= {name: Moment().to_python(given[name]) for name in ("as_of", "valid_at")}
                self.form = InspectorForm(given | {"agent": receipt.agent_id, "person": person, "receipt": receipt_id})

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        context = super().get_context_data(form=self.form, more=plainly(self.more))
        if not (self.form.is_valid() and self.form.cleaned_data["q"]):
            return context
        wanted = self.form.cleaned_data
        arguments = {name: wanted[field] for name, field in FIELDS.items() if wanted[field]}
        arguments |= {"allUsers": True} if wanted["person"] == "*" else {"userId": wanted["person"]}
        # A profile cannot be rebuilt for a past time.
        arguments |= {"profile": False} if wanted["as_of"] or wanted["valid_at"] else {}
        found = recall_as(
            self.actor, wanted["agent"] and wanted["agent"].id, Search.model_validate(self.more | arguments)
        )
        return context | self._results(found)

    def _results(self, found: Recall) -> dict[str, Any]:
        delivered, cut = found.context.items, [entry.item for entry in found.context.cut]
        blocks = [*found.context.blocks, *found.context.blocks_left_out]
        given = [item.id for item in delivered] + [block.id for block in found.context.blocks]
        stored = items_by_id(self.actor, given + [item.id for item in cut] + [block.id for block in blocks])
        added = [signal for item in delivered + cut for signal in (item.explain or {}).items()]
        longest = max((abs(value) for _, value in added), default=0) or 1

        def hits(items: list[Any]) -> list[dict[str, Any]]:
            return [
                {"item": item, "stored": stored[item.id], "bars": bars(item.explain or {}, longest)}
                for item in items
                if item.id in stored
            ]

        return {
            "found": found,
            "explanation": found.explanation(),
            "delivered": hits(delivered),
            "cut": hits(cut),
            "signals": sorted({SIGNALS[name] for name, value in added if abs(value) >= FAINTEST}),
            "blocks": [(stored[block.id], block in found.context.blocks) for block in blocks if block.id in stored],
            "milliseconds": sum(found.milliseconds.values()),
            "is_masked": any(each not in stored or self.viewer.masks(stored[each]) for each in given),
            "given": [stored[each] for each in given if each in stored],
            "omissions": self._omissions(found, longest),
        }

    def _omissions(self, found: Recall, longest: float) -> Sample | None:
        if not (term := self.form.cleaned_data["missing"]):
            return None
        memories: Any = admin.site.get_model_admin(Memory)
        named = Sample.of(memories.with_words(self.request, term), MOST_EXPLAINED)
        named.rows = [omission_of(found, self.actor, memory.id) | {"memory": memory} for memory in named.rows]
        for row in named.rows:
            row["bars"] = bars(row["omission"].hit.signals, longest) if row["omission"] and row["omission"].hit else []
        return named
