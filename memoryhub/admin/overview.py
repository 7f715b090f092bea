"""What needs me today, and how is the workspace doing?"""

from datetime import date
from typing import Any

from django.conf import settings
from django.db.models import Aggregate, Count, FloatField, Q, QuerySet, Value
from django.db.models.functions import TruncDate

from erasure.models import Erasure
from memories.models import Kind, Outcome, Receipt
from memories.visibility import visible_memories
from memoryhub.admin.charts import Chart, last_days
from memoryhub.admin.display import counted
from memoryhub.admin.navigation import OPEN_ERASURES
from memoryhub.admin.snippets import snippets
from memoryhub.admin.views import MemberView
from tenants.plans import quota_of

DAYS = 14


class Median(Aggregate):
    template = "percentile_cont(0.5) WITHIN GROUP (ORDER BY %(expressions)s)"
    output_field = FloatField()


class Overview(MemberView):
    title, template_name = "Overview", "admin/index.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        here = Q(workspace_id=self.actor.workspace_id)
        memories, receipts = visible_memories(self.actor).filter(here), Receipt.objects.filter(here)
        total = memories.count()
        # A profile is written anew after each fact, and would only repeat it.
        latest = memories.exclude(kind=Kind.PROFILE).order_by("-recorded_at")
        return super().get_context_data(
            lead=f"{counted(total, 'memory')} in {self.viewer.workspace}.",
            total=total,
            snippets=snippets(settings.PUBLIC_URL, "YOUR_KEY"),
            charts=self._charts(memories, receipts) if total else [],
            quota=quota_of(self.actor.tenant_id),
            next_due=Erasure.objects.filter(status__in=OPEN_ERASURES).order_by("due_at").first(),
            latest=latest.select_related("subject", "application")[:5],
            recalls=receipts.select_related("subject").order_by("-created_at")[:5],
        )

    def _charts(self, memories: QuerySet[Any], receipts: QuerySet[Any]) -> list[Chart]:
        start, days = last_days(DAYS)

        def daily(rows: QuerySet[Any], at: str, second: Any) -> dict[date, tuple[float, float]]:
            """By day: how many rows, and one more aggregate from the same scan."""
            grouped = rows.filter(**{f"{at}__gte": start}).values_list(TruncDate(at))
            found = {day: (count, more) for day, count, more in grouped.annotate(count=Count("*"), more=second)}
            return {day: found.get(day, (0, 0)) for day in days}

        workspace_id = self.actor.workspace_id
        reported = Outcome.objects.filter(Q(receipt__workspace_id=workspace_id) | Q(run__workspace_id=workspace_id))
        writes, timed = daily(memories, "recorded_at", Value(0)), daily(receipts, "created_at", Median("milliseconds"))
        outcomes = daily(reported, "reported_at", Count("id", filter=Q(succeeded=False)))
        reports, failures = map(sum, zip(*outcomes.values(), strict=True))
        latest = next((median for count, median in reversed(timed.values()) if count), None)
        return [
            Chart("Writes", f"{sum(count for count, _ in writes.values()):,}", f"in {DAYS} days", writes),
            Chart(
                "Recalls",
                f"{sum(count for count, _ in timed.values()):,}",
                f"in {DAYS} days",
                {day: (count, 0) for day, (count, _) in timed.items()},
            ),
            Chart(
                "Recall latency",
                f"{latest:,.0f} ms" if latest else "–",
                "latest daily median",
                {day: (median, 0) for day, (_, median) in timed.items()},
            ),
            Chart(
                "Outcomes",
                f"{1 - failures / reports:.0%}" if reports else "–",
                f"of {reports:,} succeeded" if reports else "none reported",
                outcomes,
            ),
        ]
