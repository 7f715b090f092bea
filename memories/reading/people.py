"""Whom the memories are about."""

from django.db.models import Count, Exists, Max, OuterRef
from pydantic import Field

from memories.timeline import latest_unexpired
from memories.visibility import visible_memories
from tenants.actor import Actor
from tenants.models import Scope, Subject
from tenants.operation import operation
from tenants.paging import Page, Paged, paginate
from tenants.schema import Output, Time


class PersonView(Output):
    user_id: str
    memories: int = Field(description="How many current memories about them you may see.")
    last_recorded_at: Time


@operation("GET /v1/people", scope=Scope.READ)
def list_people(actor: Actor, request: Paged) -> Page[PersonView]:
    """The people about whom you may see a memory, newest first. A key that is bound to a person sees only them."""
    seen = visible_memories(actor)
    people = Subject.objects.filter(Exists(seen.filter(subject=OuterRef("pk"))))
    page, cursor = paginate(people, request, by="created_at")
    figures = seen.filter(subject__in=page).values_list("subject__user_id")
    views = {
        user_id: PersonView(user_id=user_id, memories=count, last_recorded_at=latest)
        for user_id, count, latest in figures.annotate(
            count=Count("id", filter=latest_unexpired()), at=Max("recorded_at")
        )
    }
    # Someone who was erased between the two queries is left out.
    return Page[PersonView](items=[views[each.user_id] for each in page if each.user_id in views], next_cursor=cursor)
