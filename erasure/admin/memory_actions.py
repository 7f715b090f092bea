"""Quarantining, releasing and erasing memories, from any list of them."""

from typing import Any

from django.db.models import Q
from django.http import HttpResponse

from erasure.admin.impact import impact_of, large_impact
from erasure.models import Erasure, Reach
from erasure.plan import make_plan
from erasure.requests import Forget, forget
from erasure.targets import Target
from memories.models import Status
from memoryhub.admin import display
from memoryhub.admin.actions import BulkAction
from memoryhub.admin.fields import CascadeForm
from memoryhub.admin.memory_lists import MemoryChange
from memoryhub.admin.views import done
from memoryhub.bulk import BLOCKED, CHANGES
from tenants.models import Scope
from tenants.problems import StateConflict

# Finding twins and copies reads each memory's text, which is too slow for a page beyond this many.
MOST_PLANNED = 500


class StatusChangeAction(MemoryChange):
    scope = Scope.FORGET

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(effects=self.effects({}), **kwargs)


class QuarantineMemoriesAction(StatusChangeAction):
    name = change = "quarantine"
    label, symbol, possible = "Quarantine", "shield", Q(status=Status.ACTIVE)
    lead, message = "No agent gets this until it is released. It can be undone.", "Quarantined {}."


class ReleaseMemoriesAction(StatusChangeAction):
    name = change = "release"
    label, symbol, possible = "Release", "lock_open", Q(status=Status.QUARANTINED)
    lead, message = "Agents will be able to recall this.", "Released {}."


class EraseMemoriesAction(BulkAction):
    name = change = "erase"
    label, symbol, scope, form_class, is_dangerous = "Erase", "delete", Scope.FORGET, CascadeForm, True
    template_name = "admin/erasure/erase.html"
    lead = "This cannot be undone. To fix a wrong memory, correct it instead."

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        if is_planned := self.count <= MOST_PLANNED:
            target = Target(Reach.SELECTION, self.actor.workspace_id, ids=self.ids)
            impact = impact_of(self.actor, make_plan(self.actor, target, cascade=False))
        else:
            impact = large_impact(self.actor, self.queryset, self.count)
        return super().get_context_data(impact=impact, is_estimate=not is_planned, **kwargs)

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        if self.is_large:
            return super().perform(data)
        if self.ids[1:]:
            erasure_id = CHANGES[self.change].apply(self.actor, self.ids, data)
        elif not (erasure_id := forget(self.actor, Forget(id=self.ids[0], **data)).erasure_id):
            raise StateConflict(BLOCKED)
        message = f"The erasure of {self.counted(self.count)} is requested."
        return done(self.request, message, display.admin_url(Erasure(pk=erasure_id)))
