"""What all lists of memories share, in whichever app, and what previews say of a change to memories."""

from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.contrib import admin
from django.db.models import Max, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from memories.lineage import descendants_of_many
from memories.models import Memory, Visibility
from memories.sessions.store import find_entries
from memories.visibility import NAMED_RELATIONS, visible_memories
from memoryhub.admin import display
from memoryhub.admin.actions import SHOWN, BulkAction
from memoryhub.admin.base import TenantAdmin
from memoryhub.admin.viewer import current_viewer
from memoryhub.bulk import CHANGES
from tenants.actor import Actor
from tenants.context import lock_tenant, rolled_back
from tenants.models import Event
from tenants.problems import Unavailable

MASKED_FIELDS = ("text", "full_text", "topic", "key", "tags", "metadata", "details")
MOST_REMEMBERED = 5_000
# By a memory event's type, or by the field that it names.
EFFECTS = {
    "visibility": "Change who may recall them too",
    "memory.quarantined": "Are set aside too",
    "memory.released": "Are released too",
    "memory.superseded": "Are no longer recalled",
    "superseded_from": "What agents get again",
    "text": "Turns and summaries that lose or regain these words",
}


class MemoryListAdmin(TenantAdmin):
    masked_fields: Collection[str] = MASKED_FIELDS
    search_fields = ["text"]
    search_help_text = "Words, or an id"
    ordering = ["-recorded_at"]
    statement_length = 160
    # For a list whose rows need no page besides the one that every memory has.
    opens_as_memory = False

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        if self.opens_as_memory:
            return redirect(display.admin_url(Memory(id=self.get_object(request, object_id).id)))
        return super().change_view(request, object_id, *args, **kwargs)

    def visible_rows(self, actor: Actor) -> QuerySet[Any]:
        return named_memories(actor)

    def search(self, request: HttpRequest, queryset: QuerySet[Any], term: str) -> QuerySet[Any]:
        """Scans the texts once, where the count, the page and the dates would each scan them."""
        matches = super().search(request, queryset, term)
        found = list(matches.order_by().values_list("id", flat=True)[:MOST_REMEMBERED])
        return queryset.filter(id__any=found) if len(found) < MOST_REMEMBERED else matches

    def masked_rows(self) -> Q:
        return current_viewer().masked_memories()

    def label(self, row: Memory) -> str:
        return display.text_of(row, 60)

    def summary(self, row: Memory) -> str:
        facts = (display.words(row.kind), row.subject and display.name(row.subject), display.author(row))
        return display.with_note(display.memory_link(row), *facts, row.state, f"{row.visibility} visibility")

    @admin.display(description="Memory")
    def statement(self, row: Memory) -> str:
        narrowed = row.visibility != Visibility.WORKSPACE and f"{row.visibility} visibility"
        place = row.application and display.name(row.application)
        return display.with_note(display.text_of(row, self.statement_length), display.author(row), place, narrowed)

    @admin.display(description="State")
    def current_state(self, row: Memory) -> str:
        return display.badge(row.state)


def named_memories(actor: Actor) -> QuerySet[Memory]:
    return visible_memories(actor).select_related(*NAMED_RELATIONS)


def sample_of(actor: Actor, ids: Collection[UUID], most: int = SHOWN) -> display.Sample:
    rows = named_memories(actor).filter(id__any=ids).order_by("recorded_at")
    return display.Sample.of(rows, most) if ids else display.Sample([], 0)


def items_by_id(actor: Actor, ids: Collection[UUID]) -> dict[UUID, Any]:
    """Memories and session entries. Those that have gone are missing."""
    found: dict[UUID, Any] = {memory.id: memory for memory in named_memories(actor).filter(id__any=ids)}
    with suppress(Unavailable):
        found |= {entry.id: entry for entry in find_entries(actor.tenant_id, set(ids) - set(found))}
    return found


def side_effects(actor: Actor, change: Callable[[], object], chosen: Collection[UUID]) -> dict[str, display.Sample]:
    """Makes the change, reads from its events which other memories it reached, and rolls it back."""
    reached = defaultdict(set)
    with rolled_back(actor.tenant_id):
        lock_tenant()
        before = Event.objects.aggregate(last=Max("position"))["last"] or 0
        change()
        for event in Event.objects.filter(position__gt=before, type__startswith="memory."):
            for effect in event.details.get("fields") or [event.type]:
                reached[effect].add(event.target_id)
    samples = {label: sample_of(actor, reached[effect].difference(chosen)) for effect, label in EFFECTS.items()}  # type: ignore[arg-type]
    return {label: sample for label, sample in samples.items() if sample}


class MemoryChange(BulkAction):
    template_name = "admin/memories/change.html"

    def effects(self, arguments: dict[str, Any]) -> dict[str, display.Sample]:
        """What else the change would reach.

        For a large one this only follows links, since a dry run would block every writer.
        """
        if self.is_large:
            derived = sample_of(self.actor, descendants_of_many(self.queryset))
            return {"Derived from them, and change with them": derived} if derived else {}
        return side_effects(self.actor, lambda: CHANGES[self.change].apply(self.actor, self.ids, arguments), self.ids)
