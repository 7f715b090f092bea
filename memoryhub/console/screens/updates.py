"""What was marked as replaced, or superseded, without a caller asking for it; and undoing that."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse

from consolidation.updates import standing_updates, undo_update
from memories.models import Link
from memoryhub.console.pages import Action, Page, route
from tenants.actor import Actor
from tenants.models import Scope
from tenants.schema import ById


def workspace_updates(actor: Actor) -> QuerySet[Link]:
    return standing_updates(actor).filter(source__workspace_id=actor.workspace_id)


@route("conflicts/updates/", "updates")
class Updates(Page):
    title, section, template = "Updates", "conflicts", "console/updates.html"
    lead = "A marked memory is still recalled, after the later one. A superseded memory is not."

    def context(self) -> dict[str, Any]:
        return self.paged(workspace_updates(self.actor), "created_at")


@route("conflicts/updates/<uuid:id>/undo/", "undo_update")
class UndoUpdate(Action):
    title, button, section, scope = "Undo this update", "Undo", "conflicts", Scope.WRITE
    template = "console/selection.html"
    lead = "Both statements are then current, and this pair is not judged again."

    def load(self) -> None:
        self.link = self.one(standing_updates(self.actor).select_related("target__workspace"))
        self.memories = [self.link.target, self.link.source]

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        undo_update(self.actor.in_workspace(self.link.target.workspace), ById(id=self.link.id))
        return self.done("The update is undone.", "conflicts")
