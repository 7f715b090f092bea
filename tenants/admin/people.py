"""All that is held about someone, across the tenant's workspaces."""

from contextlib import suppress
from typing import Any

from django.contrib import admin
from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Subquery
from django.http import HttpRequest

from erasure.admin.exporting import ExportPersonAction
from erasure.admin.requesting import ErasePersonAction
from erasure.models import Erasure, Hold, Reach
from erasure.people import people_like
from memories.models import Kind, Memory, Receipt, Status
from memories.sessions.store import tenant_entries
from memories.visibility import visible_memories
from memoryhub.admin import display
from memoryhub.admin.base import TenantAdmin, count_of
from memoryhub.admin.filters import choice_filter
from memoryhub.admin.memory_lists import named_memories
from memoryhub.admin.navigation import OPEN_ERASURES
from memoryhub.admin.viewer import viewer_of
from tenants.actor import Actor
from tenants.models import Credential, Subject
from tenants.problems import Unavailable

SHOWN = 10


@admin.register(Subject)
class SubjectAdmin(TenantAdmin):
    lead = "Those whom memories are about, in every workspace of this tenant."
    empty_text = "People appear here when an agent writes with a userId."
    list_display = ["person", "held", "latest_memory", "first_seen"]
    list_filter = [choice_filter("hold", "legal hold", {"yes": ("Under a hold", Q(is_held=True))})]
    date_hierarchy, ordering = "created_at", ["-created_at"]
    search_fields, search_help_text = ["user_id"], "Any part of a name or a userId"
    row_actions = [ExportPersonAction, ErasePersonAction]

    def visible_rows(self, actor: Actor) -> QuerySet[Subject]:
        held = visible_memories(actor).filter(subject=OuterRef("pk"))
        return Subject.objects.annotate(
            memory_count=count_of(held),
            latest_at=Subquery(held.order_by("-recorded_at").values("recorded_at")[:1]),
            is_held=Exists(Hold.objects.filter(reach=Reach.PERSON, released_at=None, target_name=OuterRef("user_id"))),
        )

    def search(self, request: HttpRequest, queryset: QuerySet[Any], term: str) -> QuerySet[Any]:
        return queryset.filter(id__in=people_like(term))

    def label(self, row: Subject) -> str:
        return display.name(row, 32)

    @admin.display(ordering="user_id")
    def person(self, row: Any) -> str:
        return display.joined([display.name(row, 100), row.is_held and display.badge("held")])

    @admin.display(description="Memories", ordering="memory_count")
    def held(self, row: Any) -> str:
        return display.number(row.memory_count)

    @admin.display(ordering="latest_at")
    def latest_memory(self, row: Any) -> str:
        return display.when(row.latest_at)

    @admin.display(ordering="created_at")
    def first_seen(self, row: Subject) -> str:
        return display.when(row.created_at)

    def details(self, request: HttpRequest, row: Subject) -> dict[str, Any]:
        viewer, entries = viewer_of(request), None
        memories, receipts = named_memories(viewer.actor).filter(subject=row), row.receipts.order_by("-created_at")
        with suppress(Unavailable):
            entries = len(tenant_entries(viewer.actor.tenant_id, subject_id=row.id))
        named, everywhere = (
            {"reach": Reach.PERSON, "target_name": row.user_id},
            {"person": row.user_id, "workspaces": "all"},
        )
        return {
            "person": row,
            "profiles": memories.filter(kind=Kind.PROFILE, superseded_from=None, status=Status.ACTIVE).select_related(
                "workspace"
            ),
            "kinds": memories.values_list("kind").annotate(count=Count("id")).order_by("-count"),
            "is_masked": memories.filter(viewer.masked_memories()).exists()
            or receipts.filter(viewer.masked_receipts()).exists(),
            "entries": entries,
            "memories": display.Sample.of(
                memories.order_by("-recorded_at"), SHOWN, display.admin_url(Memory, **everywhere)
            ),
            "receipts": display.Sample.of(receipts, SHOWN, display.admin_url(Receipt, **everywhere)),
            "keys": Credential.objects.filter(subject=row).count(),
            "holds": Hold.objects.filter(released_at=None, **named),
            "erasures": Erasure.objects.filter(status__in=[*OPEN_ERASURES, Erasure.Status.PENDING], **named),
        }
