"""Is recall getting better or worse, and what should be put right first?"""

from collections import Counter
from datetime import date
from typing import Any

from django.db.models import Count

from memories.admin import check_results
from memories.checks.operations import IN_STATE, visible_checks
from memories.models import Check, Credit
from memoryhub.admin import display
from memoryhub.admin.charts import Chart, last_days
from memoryhub.admin.memory_lists import items_by_id
from memoryhub.admin.views import MemberView
from memoryhub.quality import QualityPeriod, by_day, open_conflicts_by_day

# The periods that can be chosen, in days; the first is the default.
PERIODS = (14, 60)
WEEK = 7
SHOWN = 6


class Quality(MemberView):
    title, template_name = "Quality", "admin/memories/quality.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        length = next((each for each in PERIODS if str(each) == self.request.GET.get("days")), PERIODS[0])
        start, days = last_days(length)
        period = QualityPeriod([self.actor.workspace_id], start)
        checks = visible_checks(self.actor).filter(workspace_id=self.actor.workspace_id)
        counts = checks.aggregate(**{state: Count("pk", filter=rule) for state, rule in IN_STATE.items()})
        failing = display.Sample(
            list(checks.filter(IN_STATE["failing"]).select_related("subject").order_by("-failing_since")[:SHOWN]),
            counts["failing"],
            display.admin_url(Check, state="failing"),
        )
        check_results.load_results(failing.rows)
        for check in failing.rows:
            check.changes = check_results.what_changed(check)
        unanswered, misleading = period.unanswered(SHOWN), period.misleading(SHOWN)
        stored = items_by_id(self.actor, [row["memory_id"] for row in misleading])
        return super().get_context_data(
            lead=f"How recall has done in {self.viewer.workspace} over the last {length} days.",
            other_periods=[each for each in PERIODS if each != length],
            counts=counts,
            failing=failing,
            charts=self._charts(period, days),
            unanswered=unanswered,
            misleading=[row | {"memory": stored[row["memory_id"]]} for row in misleading if row["memory_id"] in stored],
            revealable=[*failing.rows, *(row["receipt"] for row in unanswered), *stored.values()],
        )

    def _charts(self, period: QualityPeriod, days: list[date]) -> list[Chart]:
        recalls, empty = by_day(period.receipts), by_day(period.empty_receipts)
        conflicts = open_conflicts_by_day(self.actor, days)

        def weeks(counts: Counter[date]) -> list[int]:
            """The sums of the last seven days, and of the seven before."""
            return [sum(counts[day] for day in week) for week in (days[-WEEK:], days[-2 * WEEK : -WEEK])]

        def chart(title: str, now: object, note: str, counts: Counter[date], before: str) -> Chart:
            return Chart(title, str(now), note, {day: (counts[day], 0) for day in days}, comparison=before)

        share, earlier = (
            f"{part / whole:.0%}" if whole else "–" for part, whole in zip(weeks(empty), weeks(recalls), strict=True)
        )
        charts = [
            Chart(
                "Empty recalls",
                share,
                "this week",
                {day: (recalls[day], empty[day]) for day in days},
                bad_label="empty",
                comparison=f"{earlier} the week before" if weeks(recalls)[1] else "No recalls the week before",
            )
        ]
        for verdict in Credit.MISLEADING:
            judged = by_day(period.feedback(verdict))
            now, before = map(display.number, weeks(judged))
            charts.append(chart(f"Judged {verdict}", now, "this week", judged, f"{before} the week before"))
        now, before = (display.number(conflicts[day]) for day in (days[-1], days[-1 - WEEK]))
        return [*charts, chart("Open conflicts", now, "now", conflicts, f"{before} a week ago")]
