"""What exactly was delivered, what came of it, and how the same recall differs today."""

from typing import Any
from uuid import UUID

from django.contrib import admin
from django.db.models import Exists, OuterRef, Q, QuerySet, prefetch_related_objects
from django.http import HttpRequest

from memories.admin.checks import MakeCheckAction
from memories.admin.replay import omission_of
from memories.learning.receipts import search_of, visible_receipts
from memories.lineage import descendants
from memories.models import Credit, Delivery, Memory, Outcome, Receipt
from memories.recall.recall import recall_as
from memories.recall.request import Search
from memoryhub.admin import display
from memoryhub.admin.base import ReadOnlyInline, TenantAdmin
from memoryhub.admin.fields import RUNS
from memoryhub.admin.filters import choice_filter, person_filter, row_filter, text_filter, workspace_filter
from memoryhub.admin.memory_lists import items_by_id
from memoryhub.admin.viewer import current_viewer, viewer_of
from tenants.actor import Actor

MOST_DUPLICATES = 5


def delivering(memory_id: UUID) -> Q:
    """Receipts that delivered it, or something derived from it. Each counts once."""
    deliveries = Delivery.objects.filter(memory_id__any=[memory_id, *descendants([memory_id])])
    return Q(id__in=deliveries.values("receipt_id"))


def _with_outcome(*, succeeded: bool) -> Q:
    return Q(Exists(Outcome.objects.filter(receipt=OuterRef("pk"), succeeded=succeeded)))


OUTCOME = choice_filter(
    "outcome",
    "outcome",
    {"succeeded": ("Succeeded", _with_outcome(succeeded=True)), "failed": ("Failed", _with_outcome(succeeded=False))},
)


class OutcomeInline(ReadOnlyInline):
    model, ordering = Outcome, ["reported_at"]
    verbose_name_plural, empty_text = "What came of it", "No outcome was reported."
    fields = readonly_fields = ("what", "result", "reported")

    @admin.display(description="Signal")
    def what(self, row: Outcome) -> str:
        return display.words(row.signal)

    def result(self, row: Outcome) -> str:
        return display.badge("succeeded" if row.succeeded else "failed")

    def reported(self, row: Outcome) -> str:
        return display.when(row.reported_at)


@admin.register(Receipt)
class ReceiptAdmin(TenantAdmin):
    lead, empty_text = "Every recall leaves one.", "No agent has recalled anything yet."
    masked_fields = ("request", "task")
    list_display = ["query", "agent", "subject", "outcome", "tokens", "created_at"]
    list_filter = [
        person_filter(),
        "agent",
        text_filter("run", "run", lambda name: Q(run__name=name), RUNS),
        OUTCOME,
        choice_filter("found", "found", {"nothing": ("Nothing", Q(is_empty=True))}),
        row_filter("memory", "delivered", Memory, delivering),
        workspace_filter(),
    ]
    date_hierarchy, ordering = "created_at", ["-created_at"]
    search_fields, search_help_text = ["request__query"], "Words of the query, or an id"
    readonly_fields = ["agent", "subject", "run", "workspace", "tokens", "took", "id"]
    inlines = [OutcomeInline]
    row_actions = [MakeCheckAction]

    def visible_rows(self, actor: Actor) -> QuerySet[Receipt]:
        return visible_receipts(actor)

    def load_page(self, rows: list[Any]) -> None:
        prefetch_related_objects(rows, "outcomes")

    def masked_rows(self) -> Q:
        return current_viewer().masked_receipts()

    def label(self, row: Receipt, length: int = 60) -> str:
        if not row.request:
            return display.masked("About an unknown person" if row.is_person_unknown else "Query not kept")
        return (
            display.masked("Query about a person")
            if current_viewer().masks(row)
            else display.name(row.request["query"], length)
        )

    def summary(self, row: Receipt) -> str:
        asker = current_viewer().name_of(None, row.agent_id)
        return display.with_note(
            display.link(row), asker, row.subject and display.name(row.subject), display.when(row.created_at)
        )

    def query(self, row: Receipt) -> str:
        return self.label(row, 140)

    def outcome(self, row: Receipt) -> str:
        return display.joined(display.badge("succeeded" if each.succeeded else "failed") for each in row.outcomes.all())

    def took(self, row: Receipt) -> str:
        return f"{row.milliseconds:,.0f} ms"

    def details(self, request: HttpRequest, row: Receipt) -> dict[str, Any]:
        viewer = viewer_of(request)
        actor = viewer.actor.in_workspace(row.workspace)
        today = recall_as(actor, row.agent_id, Search.model_validate(search_of(row))) if row.request else None
        deliveries = list(row.deliveries.order_by("rank", "id"))
        now: list[Any] = [*today.context.blocks, *today.context.items] if today else []
        ranks = {item.id: rank for rank, item in enumerate(now, 1)}
        then = [delivery.memory_id for delivery in deliveries]
        stored = items_by_id(
            actor, [*then, *ranks, *(each for one in deliveries for each in one.duplicates[:MOST_DUPLICATES])]
        )
        verdicts = dict(row.credits.filter(signal=Credit.FEEDBACK).values_list("memory_id", "verdict"))
        dropped = {
            each: omission_of(today, actor, each) for each in then if today and each not in ranks and each in stored
        }
        return {
            "is_masked": viewer.masks(row),
            "can_repeat": bool(today),
            "revealable": [row, *stored.values()] if row.request else list(stored.values()),
            "deliveries": [
                {
                    "delivery": delivery,
                    "stored": stored.get(delivery.memory_id),
                    "duplicates": display.Sample(
                        list(map(stored.get, delivery.duplicates[:MOST_DUPLICATES])), len(delivery.duplicates)
                    ),
                    "verdict": verdicts.get(delivery.memory_id),
                    "rank": ranks.get(delivery.memory_id),
                    **dropped.get(delivery.memory_id, {}),
                }
                for delivery in deliveries
            ],
            "newcomers": [(rank, stored[each]) for each, rank in ranks.items() if each not in then and each in stored],
        }
