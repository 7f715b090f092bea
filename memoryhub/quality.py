"""How well recall is doing. The console's Quality screen and the Prometheus metrics both read these figures."""

from collections import Counter
from datetime import date, datetime, timedelta
from typing import Any
from uuid import UUID

from django.db.models import BooleanField, Count, ExpressionWrapper, Func, Max, Q, QuerySet, Sum, TextField, Value
from django.db.models.fields.json import KT
from django.db.models.functions import Least, Lower, TruncDate
from django.utils import timezone

from consolidation.conflicts import open_conflicts
from memories.checks.operations import IN_STATE
from memories.checks.running import INTERVAL, live_checks
from memories.models import Credit, Kind, Link, Receipt, Status
from tenants.actor import Actor, system_actor
from tenants.models import Workspace

METRICS_WINDOW = timedelta(days=1)
# A check is overdue once it has gone this long without a run.
OVERDUE = INTERVAL + timedelta(hours=2)
LOW_TRUST = 0.4


class QualityPeriod:
    """What happened in some workspaces since a moment. Use it in the tenant context."""

    def __init__(self, workspace_ids: list[UUID], start: datetime) -> None:
        self.receipts = Receipt.objects.filter(workspace_id__in=workspace_ids, created_at__gte=start)
        self.empty_receipts = self.receipts.filter(is_empty=True)
        self.penalties = Credit.objects.filter(
            amount__lt=0, created_at__gte=start, receipt__workspace_id__in=workspace_ids
        )

    def feedback(self, verdict: str) -> QuerySet[Credit]:
        return self.penalties.filter(signal=Credit.FEEDBACK, verdict=verdict)

    def unanswered(self, most: int) -> list[dict[str, Any]]:
        """The commonest queries that found nothing, each with its `count` and its latest `receipt`.

        Those about a person are counted apart from the rest: a shared row would give their masked words away. The rest
        are left out once the same words have found something.
        """
        wording = Func(Lower(KT("request__query")), Value(" ?.!\n"), function="btrim", output_field=TextField())
        kept = self.receipts.filter(request__isnull=False).annotate(
            wording=wording, is_personal=ExpressionWrapper(Q(subject__isnull=False), BooleanField())
        )
        empty = kept.filter(is_empty=True)
        groups = empty.values("wording", "is_personal").annotate(count=Count("*"), at=Max("created_at"))
        commonest = list(groups.order_by("-count", "-at")[: 10 * most])
        found = kept.filter(is_empty=False, subject=None, wording__in=[group["wording"] for group in commonest])
        answered = dict(found.values_list("wording").annotate(at=Max("created_at")))
        commonest = [
            group
            for group in commonest
            if group["is_personal"] or answered.get(group["wording"], group["at"]) <= group["at"]
        ][:most]
        latest = {
            (receipt.wording, receipt.is_personal): receipt
            for receipt in empty.filter(created_at__in=[group["at"] for group in commonest]).order_by("created_at")
        }
        return [
            {"count": group["count"], "receipt": receipt}
            for group in commonest
            if (receipt := latest.get((group["wording"], group["is_personal"])))
        ]

    def misleading(self, most: int) -> list[dict[str, Any]]:
        """The memories, still in recall, that were penalised most: each `memory_id` with its counts.

        Failed tasks count only against one whose trust is low, since a much used memory shares in many failures.
        They never count against a block, which is in every context whatever was asked.
        """
        is_judged = Q(signal=Credit.FEEDBACK, verdict__in=Credit.MISLEADING)
        is_failure = Q(verdict="failure", memory__trust__lt=LOW_TRUST) & ~Q(memory__kind=Kind.BLOCK)
        blamed = self.penalties.filter(
            is_judged | is_failure, memory__status=Status.ACTIVE, memory__superseded_from=None
        )
        counts = {verdict: Count("id", filter=Q(verdict=verdict)) for verdict in Credit.MISLEADING}
        failed = Count("receipt_id", filter=Q(verdict="failure"), distinct=True)
        by_memory: Any = blamed.values("memory_id").annotate(**counts, failed=failed, penalty=Sum("amount"))
        return list(by_memory.order_by("penalty", "memory_id")[:most])


def by_day(rows: QuerySet[Any]) -> Counter[date]:
    """How many rows were created on each day, in the current time zone."""
    return Counter(dict(rows.values_list(TruncDate("created_at")).annotate(count=Count("*")).order_by()))


def open_conflicts_by_day(actor: Actor, days: list[date]) -> Counter[date]:
    """How many were open in the actor's workspace at the end of each day.

    One ends with a decision, or when a side is superseded or runs out. One that ended in another way is not counted.
    """
    here = Q(source__workspace_id=actor.workspace_id)
    opened = by_day(open_conflicts(actor).filter(here))
    ends = [f"{side}__{end}" for side in ("source", "target") for end in ("superseded_from", "expires_at", "valid_to")]
    links = Link.objects.filter(here, type=Link.Type.CONTRADICTS).annotate(ended_at=Least("revoked_at", *ends))
    ended = links.filter(ended_at__lte=timezone.now(), ended_at__date__gt=days[0])
    spans = ended.values_list(TruncDate("created_at"), TruncDate("ended_at")).annotate(count=Count("*")).order_by()
    return Counter(
        {
            day: sum(count for first, count in opened.items() if first <= day)
            + sum(count for first, last, count in spans if first <= day < last)
            for day in days
        }
    )


def tenant_figures() -> dict[str, int]:
    """Of all the current tenant's workspaces. Recalls and feedback are those of the last 24 hours."""

    def counts(rows: QuerySet[Any], **rules: Q) -> dict[str, int]:
        return rows.aggregate(**{name: Count("pk", filter=rule) for name, rule in rules.items()})

    now, workspaces = timezone.now(), list(Workspace.objects.all())
    if not workspaces:
        return {}
    period = QualityPeriod([workspace.id for workspace in workspaces], now - METRICS_WINDOW)
    overdue = Q(checked_at__lt=now - OVERDUE) | Q(checked_at=None, created_at__lt=now - OVERDUE)
    return {
        **counts(live_checks(), **IN_STATE, overdue=overdue),
        **counts(period.receipts, answered=Q(is_empty=False), empty=Q(is_empty=True)),
        **counts(period.penalties, **{verdict: Q(verdict=verdict) for verdict in Credit.MISLEADING}),
        "conflicts": open_conflicts(system_actor(workspaces[0])).count(),
    }
