"""What an erasure or a hold is of, as a condition on memories and on session entries."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from uuid import UUID

from django.db.models import Q

from consolidation.models import EntrySource
from erasure.models import Erasure, Hold, Reach
from memories.models import Application, Run
from memories.sessions.store import Entry, find_entries, tenant_entries
from tenants.context import current_tenant_id
from tenants.models import Subject
from tenants.problems import Invalid
from tenants.schema import Input, Name, Source

BY_ID = {Reach.MEMORY, Reach.SELECTION, Reach.RETENTION}
EVERYTHING = {Reach.WORKSPACE, Reach.TENANT}
# Reaches that name a row, and the column by which memories and entries point at it.
COLUMNS: dict[str, str] = {Reach.PERSON: "subject_id", Reach.RUN: "run_id", Reach.APPLICATION: "application_id"}


class NamesTarget(Input):
    user_id: Name | None = None
    run_id: Name | None = None
    application: Name | None = None
    source: Source | None = None

    def named(self) -> dict[Reach, str]:
        given = {
            Reach.PERSON: self.user_id,
            Reach.RUN: self.run_id,
            Reach.APPLICATION: self.application,
            Reach.SOURCE: self.source,
        }
        return {reach: name for reach, name in given.items() if name}


def only_one(count: int, fields: Sequence[str]) -> None:
    if count != 1:
        message = f"give exactly one of {', '.join(fields)}"
        raise Invalid(message.capitalize()[0] + message[1:] + ".", errors={field: [message] for field in fields})


@dataclass(frozen=True)
class Target:
    reach: str
    # None reaches every workspace of the tenant.
    workspace_id: UUID | None
    name: str = ""
    ids: Sequence[UUID] = ()
    until: datetime | None = None

    @classmethod
    def of_erasure(cls, erasure: Erasure) -> "Target":
        workspace_id = None if erasure.all_workspaces else erasure.workspace_id
        return cls(erasure.reach, workspace_id, erasure.target_name, erasure.target_ids, erasure.hidden_at)

    @classmethod
    def of_hold(cls, hold: Hold) -> "Target":
        return cls(hold.reach, hold.workspace_id, hold.target_name, [hold.target_id] if hold.target_id else [])

    @cached_property
    def row_ids(self) -> list[UUID]:
        """The person, run or application that is named, if it exists; otherwise the ids as given."""
        if self.reach not in COLUMNS or not self.name:
            return list(self.ids)
        if self.reach == Reach.PERSON:
            return list(Subject.objects.filter(user_id=self.name).values_list("id", flat=True))
        model = Run if self.reach == Reach.RUN else Application
        return list(model.objects.filter(self.home(), name=self.name).values_list("id", flat=True))

    def home(self) -> Q:
        return Q(workspace_id=self.workspace_id) if self.workspace_id else Q()

    def memories(self) -> Q:
        if self.reach in BY_ID:
            return Q(id__any=self.ids)
        rule = self.home() & (Q(recorded_at__lte=self.until) if self.until else Q())
        if self.reach == Reach.SOURCE:
            return rule & Q(source=self.name) & ~Q(source="")
        return (
            rule & Q(**{f"{COLUMNS[self.reach]}__in": self.row_ids})
            if self.reach in COLUMNS
            else rule & Q(id__isnull=False)
        )

    def covers(self, entry: Entry) -> bool:
        if self.reach in BY_ID:
            return entry.id in self.ids
        if self.workspace_id not in (None, entry.workspace_id) or (self.until and entry.recorded_at > self.until):
            return False
        return (
            getattr(entry, COLUMNS[self.reach]) in self.row_ids if self.reach in COLUMNS else self.reach != Reach.SOURCE
        )

    def entries(self) -> list[Entry]:
        if self.reach in (Reach.SOURCE, Reach.SELECTION, Reach.RETENTION):
            return []
        if self.reach == Reach.MEMORY:
            return find_entries(current_tenant_id(), self.ids)
        return list(filter(self.covers, tenant_entries(current_tenant_id(), workspace_id=self.workspace_id)))

    def distilled_entry_ids(self) -> set[UUID]:
        """A fact outlives the entry that it came from, and must still go with that entry's run or application."""
        if self.reach not in (Reach.RUN, Reach.APPLICATION):
            return set()
        sources = EntrySource.objects.filter(**{f"{COLUMNS[self.reach]}__in": self.row_ids})
        return set(
            (sources.filter(recorded_at__lte=self.until) if self.until else sources).values_list("entry_id", flat=True)
        )
