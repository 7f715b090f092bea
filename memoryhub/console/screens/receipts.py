"""What exactly was delivered, what came of it, and how the same recall differs today."""

from typing import Any

from django import forms
from django.db.models import Exists, OuterRef

from memories.learning.receipts import visible_receipts
from memories.models import Credit, Outcome
from memories.recall.omissions import why_left_out
from memories.recall.recall import Recall, recall
from memories.recall.request import Search
from memoryhub.console.fields import agent_field, any_of, name_field
from memoryhub.console.lookups import as_agent, items_by_id
from memoryhub.console.pages import Page, route

MOST_EXPLAINED = 10
MOST_DUPLICATES = 5


class ReceiptFilters(forms.Form):
    words = name_field(label="Query holds")
    agent = agent_field()
    person = name_field("userId")
    run = name_field("runId")
    outcome = any_of([("succeeded", "Succeeded"), ("failed", "Failed")])
    memory = forms.UUIDField(required=False, widget=forms.HiddenInput)


@route("receipts/", "receipts")
class Receipts(Page):
    title, section, template, filter_class = "Receipts", "receipts", "console/receipts.html", ReceiptFilters

    def context(self) -> dict[str, Any]:
        wanted = self.wanted
        self.lead = "The recalls that delivered one memory." if wanted.get("memory") else "Every recall leaves one."
        columns = {
            "words": "request__query__icontains",
            "agent": "agent",
            "person": "subject__user_id",
            "run": "run__name",
            "memory": "deliveries__memory_id",
        }
        rows = visible_receipts(self.actor).filter(
            workspace_id=self.actor.workspace_id,
            **{column: wanted[name] for name, column in columns.items() if wanted.get(name)},
        )
        if wanted.get("outcome"):
            rows = rows.filter(
                Exists(Outcome.objects.filter(receipt=OuterRef("pk"), succeeded=wanted["outcome"] == "succeeded"))
            )
        return self.paged(rows.select_related("agent", "subject").prefetch_related("outcomes"), "created_at")


@route("receipts/<uuid:id>/", "receipt")
class ReceiptPage(Page):
    title, section, template = "Receipt", "receipts", "console/receipt.html"
    today: Recall | None = None

    def load(self) -> None:
        self.receipt = self.one(visible_receipts(self.actor).select_related("agent", "subject", "run", "workspace"))

    def compute(self) -> None:
        receipt = self.receipt
        if receipt.request:
            # A key that is bound to a person need not name them.
            person = {"userId": receipt.subject.user_id, "allUsers": False} if receipt.subject else {}
            asker = as_agent(self.actor.in_workspace(receipt.workspace), receipt.agent_id)
            # A message that only called a tool is kept without its content, which a search asks for.
            turns = {"messages": [{"content": None} | message for message in receipt.request.get("messages", [])]}
            self.today = recall(asker, Search.model_validate(receipt.request | person | turns))

    def context(self) -> dict[str, Any]:
        receipt, today = self.receipt, self.today
        deliveries = list(receipt.deliveries.order_by("rank", "id"))
        now: list[Any] = [*today.context.blocks, *today.context.items] if today else []
        ranks = {item.id: rank for rank, item in enumerate(now, 1)}
        then = [delivery.memory_id for delivery in deliveries]
        folded = [each for delivery in deliveries for each in delivery.duplicates[:MOST_DUPLICATES]]
        stored = items_by_id(self.actor, [*then, *ranks, *folded])
        verdicts = dict(receipt.credits.filter(signal=Credit.FEEDBACK).values_list("memory_id", "verdict"))
        dropped = [each for each in then if each not in ranks and each in stored][:MOST_EXPLAINED]
        omissions = {each: why_left_out(today, each) for each in dropped} if today else {}
        return {
            "receipt": receipt,
            "deliveries": [
                {
                    "delivery": delivery,
                    "stored": stored.get(delivery.memory_id),
                    "duplicates": [stored.get(each) for each in delivery.duplicates[:MOST_DUPLICATES]],
                    "more_duplicates": len(delivery.duplicates[MOST_DUPLICATES:]),
                    "verdict": verdicts.get(delivery.memory_id),
                    "rank": ranks.get(delivery.memory_id),
                    "omission": omissions.get(delivery.memory_id),
                }
                for delivery in deliveries
            ],
            "newcomers": [(rank, stored[each]) for each, rank in ranks.items() if each not in then and each in stored],
            "outcomes": receipt.outcomes.order_by("reported_at"),
            "asked": today and today.request,
        }
