"""Each agent's diary: append-only, and read in order."""

from django.db.models import Q, QuerySet
from pydantic import Field

from memories.models import Kind, Memory, Visibility
from memories.shapes import MemoryView
from memories.timeline import latest_unexpired
from memories.visibility import NAMED_RELATIONS, About, about_person, visible_memories
from memories.writing.remember import remember
from memories.writing.request import Remember, Remembered
from tenants.actor import Actor
from tenants.models import Agent, Scope
from tenants.operation import operation
from tenants.paging import Page, Paged, paginate
from tenants.schema import Input, Name, Text


class WriteDiary(Input):
    text: Text
    topic: Name | None = None
    application: Name | None = None
    user_id: Name | None = Field(None, description="The person whom it is about, never the caller.")
    run_id: Name | None = None
    visibility: Visibility | None = Field(None, description="Who may read it; by default, the workspace.")
    idempotency_key: Name | None = Field(None, description="Makes a retry safe.")


class ReadDiary(Paged):
    of: Name | None = Field(None, description="Whose diary; by default, your own.")
    topic: Name | None = None
    application: Name | None = None
    user_id: Name | None = None
    newest_first: bool = False


@operation("POST /v1/diary", scope=Scope.WRITE, statuses=(201, 200), atomic=False)
def write_diary(actor: Actor, request: WriteDiary) -> Remembered:
    """Add an entry to your diary. Entries are never changed or folded together."""
    return remember(actor, Remember(kind="diary", **request.model_dump()))


@operation("GET /v1/diary", scope=Scope.READ)
def read_diary(actor: Actor, request: ReadDiary) -> Page[MemoryView]:
    """Read an agent's diary, oldest entry first."""
    page, cursor = paginate(diary(actor, request), request, by="occurred_at", newest_first=request.newest_first)
    return Page[MemoryView](items=[MemoryView.of(entry) for entry in page], next_cursor=cursor)


def diary(actor: Actor, request: ReadDiary) -> QuerySet[Memory]:
    """An entry's `speaker`, which imports and the palace tools set, names its diary; otherwise its agent does."""
    entries = visible_memories(actor, about_person(actor, request.user_id, About.EVERYONE)).filter(
        latest_unexpired(), kind=Kind.DIARY, workspace_id=actor.workspace_id
    )
    if name := request.of or (actor.agent_id and Agent.objects.get(id=actor.agent_id).name):
        entries = entries.filter(Q(speaker__iexact=name) | Q(speaker="", agent__name=name))
    exact = {"topic": request.topic, "application__name": request.application, "subject__user_id": request.user_id}
    return entries.filter(**{field: value for field, value in exact.items() if value}).select_related(*NAMED_RELATIONS)
