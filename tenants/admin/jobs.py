"""Background work: whether workers keep up, how far a job is, and what failed."""

import re
from typing import Any
from uuid import UUID

from django.contrib import admin
from django.db.models import Case, Q, QuerySet, When
from django.db.models.fields.json import KT
from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html

from memoryhub.admin import display
from memoryhub.admin.actions import BulkAction
from memoryhub.admin.base import TenantAdmin
from memoryhub.admin.viewer import viewer_of
from memoryhub.bulk import CHANGES
from tenants.actor import Actor
from tenants.jobs.health import LONGEST_LAG_SECONDS, periodic_lag_seconds, queue_health
from tenants.models import Job, Scope

# For the kinds whose stored names do not speak for themselves.
LABELS = {
    "consolidation": "Consolidate a run",
    "profile": "Update a profile",
    "fact_check": "Compare new facts",
    "purge_erasure": "Purge and verify an erasure",
    "mining": "Mine a document",
    "embed_later": "Embed memories",
    "mark_unused_stale": "Mark unused facts as stale",
    "recut_entries": "Update session entries",
    "reconcile_copies": "Update turns and summaries",
    "excise_deleted_facts": "Cut deleted facts out of turns",
}


class RetryJobsAction(BulkAction):
    name = change = "retry"
    label, symbol, scope, in_rows = "Retry", "replay", Scope.FORGET, True
    possible = Q(status__in=[Job.Status.FAILED, Job.Status.RETRYING])
    lead, message = "It runs again now, with a full set of attempts.", "Queued {} again."


@admin.register(Job)
class JobAdmin(TenantAdmin):
    lead, empty_text = (
        "This tenant's background work, and the workers that take it. Failed jobs come first.",
        "No jobs.",
    )
    list_display = ["job", "about", "status", "progress", "attempts", "created_at"]
    list_filter = ["status", "queue"]
    date_hierarchy = "created_at"
    search_fields, search_help_text = ["kind", "key", "error"], "Words of an error, or an id"
    readonly_fields = ["status", "progress", "about", "error", "queue", "attempts", "created_at", "finished_at", "id"]
    row_actions = [RetryJobsAction]

    def get_ordering(self, request: HttpRequest) -> Any:
        return [Case(When(status=Job.Status.FAILED, then=0), default=1).asc(), "-created_at"]

    def visible_rows(self, actor: Actor) -> QuerySet[Job]:
        # A bulk change's payload holds the ids of all its rows.
        return Job.objects.defer("payload").annotate(change=KT("payload__change"), made=KT("payload__made"))

    def load_page(self, rows: list[Any]) -> None:
        """A job's key is made of the ids of what it works on, the most particular last."""
        named = {
            row: list(map(UUID, re.findall(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", f"{row.key} {row.made}")))
            for row in rows
        }
        found = display.rows_by_id({each for ids in named.values() for each in ids})
        for row, ids in named.items():
            row.subject = next((found[each] for each in reversed(ids) if each in found), None)

    def label(self, row: Any) -> str:
        if row.change in CHANGES:
            return CHANGES[row.change].description
        return LABELS.get(row.kind) or display.words(row.kind)

    def summary(self, row: Job) -> str:
        return display.with_note(display.link(row), display.name(row.error, 300))

    @admin.display(ordering="kind")
    def job(self, row: Job) -> str:
        return display.with_note(self.label(row), row.error and display.name(row.error, 300))

    def about(self, row: Any) -> str:
        return display.link(row.subject)

    def progress(self, row: Job) -> str:
        if not row.total:
            return display.NOTHING
        told = f"{row.done:,} of {row.total:,}"
        return format_html(
            '<progress value="{}" max="{}" aria-label="Progress"></progress> {}', row.done, row.total, told
        )

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        lag = periodic_lag_seconds(tenant_id := viewer_of(request).tenant.id)
        minutes_behind = round(lag / 60) if lag > LONGEST_LAG_SECONDS else 0
        return super().changelist_view(request, {"queues": queue_health([tenant_id]), "minutes_behind": minutes_behind})

    def details(self, request: HttpRequest, row: Job) -> dict[str, Any]:
        return {"is_live": not row.finished_at}
