"""Why did the agent get this? A recall as any agent, which leaves no receipt and credits nothing."""

from typing import Any

from django import forms

from memories.recall.omissions import why_left_out
from memories.recall.recall import Recall, recall
from memories.recall.request import Search
from memoryhub.console.fields import Moment, agent_field, name_field
from memoryhub.console.lookups import as_agent, holding_words, items_by_id, named_memories
from memoryhub.console.pages import Page, route

FAINTEST = 0.005
LABELS = {
    "window_words": "Nearby words",
    "window_meaning": "Nearby meaning",
    "said_then": "Said at that time",
    "about_then": "About that time",
    "entity_hop": "Shared name",
}


class Question(forms.Form):
    q = forms.CharField(
        label="Query",
        max_length=20_000,
        required=False,
        widget=forms.SearchInput({"placeholder": "What the agent asked"}),
    )
    agent = agent_field(label="As agent")
    person = name_field("userId, or * for all")
    application = name_field()
    run = name_field("runId")
    budget = forms.IntegerField(
        label="Token budget",
        min_value=1,
        max_value=1_000_000,
        required=False,
        widget=forms.NumberInput({"placeholder": 2000}),
    )
    as_of = Moment(label="As known on")
    missing = name_field("Its id, or exact words", label="Explain a missing memory")


def bars(signals: dict[str, float], longest: float) -> list[dict[str, Any]]:
    return [
        {"name": LABELS.get(name, name), "value": value, "width": min(round(100 * abs(value) / longest), 100)}
        for name, value in sorted(signals.items(), key=lambda signal: -abs(signal[1]))
        if abs(value) >= FAINTEST
    ]


@route("inspector/", "inspector")
class Inspector(Page):
    title, section, template, filter_class = "Recall inspector", "inspector", "console/inspector.html", Question
    lead = "See what an agent would get, and why. It leaves no receipt and credits nothing."
    found: Recall | None = None

    def compute(self) -> None:
        wanted = self.wanted
        if not (self.filters and self.filters.is_valid() and wanted["q"]):
            return
        everyone = wanted["person"] == "*"
        request = Search(
            query=wanted["q"],
            user_id=None if everyone else wanted["person"] or None,
            all_users=everyone,
            application=wanted["application"] or None,
            run_id=wanted["run"] or None,
            token_budget=wanted["budget"] or 2_000,
            as_of=wanted["as_of"],
        )
        self.found = recall(as_agent(self.actor, wanted["agent"] and wanted["agent"].id), request)

    def context(self) -> dict[str, Any]:
        if not (found := self.found):
            return {}
        delivered, cut = found.context.items, [entry.item for entry in found.context.cut]
        blocks = [*found.context.blocks, *found.context.blocks_left_out]
        given = [item.id for item in delivered] + [block.id for block in found.context.blocks]
        stored = items_by_id(self.actor, given + [item.id for item in cut] + [block.id for block in blocks])
        longest = (
            max((abs(value) for item in delivered + cut for value in (item.explain or {}).values()), default=0) or 1
        )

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
            "blocks": [(stored[block.id], block in found.context.blocks) for block in blocks if block.id in stored],
            "milliseconds": sum(found.milliseconds.values()),
            "is_masked": any(each not in stored or self.viewer.masks(stored[each]) for each in given),
            "omissions": self._omissions(found, longest),
        }

    def _omissions(self, found: Recall, longest: float) -> list[dict[str, Any]]:
        if not self.wanted["missing"]:
            return []
        named = named_memories(self.actor).filter(holding_words(self.wanted["missing"])).order_by("-recorded_at")[:3]
        explained = [(memory, why_left_out(found, memory.id)) for memory in named]
        return [
            {
                "memory": memory,
                "omission": omission,
                "bars": bars(omission.hit.signals, longest) if omission and omission.hit else [],
            }
            for memory, omission in explained
        ]
