"""The target of an erasure or a hold, expressed as conditions on memories, session entries, receipts and checks."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from uuid import UUID

from django.db.models import Q

from consolidation.models import EntrySource
from erasure.models import Erasure, Hold, Reach
from memories.attribution import implied_people
from memories.models import Application, Memory, Run
from memories.sessions.store import Entry, entries_with, find_entries, runs_with, tenant_entries
from tenants.context import current_tenant_id
from tenants.models import Subject
from tenants.problems import Invalid, Unavailable
from tenants.schema import Input, Name, Source

BY_ID = {Reach.MEMORY, Reach.SELECTION, Reach.RETENTION, Reach.IMPORT}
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


def as_word(pattern: str) -> str:
    return rf"(?<![[:alnum:]])({pattern})(?![[:alnum:]])"


def only_one(count: int, fields: Sequence[str]) -> None:
    if count != 1:
        message = f"give exactly one of {', '.join(fields)}"
        raise Invalid(message.capitalize()[0] + message[1:] + ".", errors={field: [message] for field in fields})


@dataclass(frozen=True)
class Target:
    """What an erasure or a hold applies to. It caches what it reads, so make a new one after the data has changed."""

    reach: str
    # None reaches every workspace of the tenant.
    workspace_id: UUID | None
    name: str = ""
    ids: Sequence[UUID] = ()
    until: datetime | None = None

    @classmethod
    def of_erasure(cls, erasure: Erasure) -> "Target":
        """A waiting erasure also covers new writes. Once it runs, it covers only what was written before then."""
        workspace_id = None if erasure.all_workspaces else erasure.workspace_id
        until = None if erasure.status in Erasure.WAITING else erasure.hidden_at
        return cls(erasure.reach, workspace_id, erasure.target_name, erasure.target_ids, until)

    @classmethod
    def of_hold(cls, hold: Hold) -> "Target":
        workspace_id = None if hold.all_workspaces else hold.workspace_id
        return cls(hold.reach, workspace_id, hold.target_name, [hold.target_id] if hold.target_id else [])

    @cached_property
    def row_ids(self) -> list[UUID]:
        """The person, run or application that is named, if it exists; otherwise the ids as given."""
        if self.reach not in COLUMNS or not self.name:
            return list(self.ids)
        if self.reach == Reach.PERSON:
            return list(Subject.objects.filter(user_id=self.name).values_list("id", flat=True))
        model = Run if self.reach == Reach.RUN else Application
        return list(model.objects.filter(self.home(), name=self.name).values_list("id", flat=True))

    @property
    def subject_id(self) -> UUID | None:
        return next(iter(self.row_ids), None) if self.reach == Reach.PERSON else None

    def home(self) -> Q:
        return Q(workspace_id=self.workspace_id) if self.workspace_id else Q()

    def is_same_as(self, other: "Target") -> bool:
        """Whether both name the same person, run, application or source, in a workspace that they share."""
        overlap = len({self.workspace_id, other.workspace_id} - {None}) <= 1
        return bool(self.name) and (self.reach, self.name) == (other.reach, other.name) and overlap

    def memories(self) -> Q:
        if self.reach in BY_ID:
            return Q(id__any=self.ids)
        rule = (
            self.labelled_memories() | Q(id__any=self._implied_ids) if self._implied_ids else self.labelled_memories()
        )
        return rule & Q(recorded_at__lte=self.until) if self.until else rule

    def labelled_memories(self) -> Q:
        """Those that carry the name themselves, whenever they were written."""
        if self.reach == Reach.SOURCE:
            return self.home() & Q(source=self.name) & ~Q(source="")
        if self.reach in COLUMNS:
            return self.home() & Q(**{f"{COLUMNS[self.reach]}__in": self.row_ids})
        return self.home() & Q(id__isnull=False)

    def entries(self) -> list[Entry]:
        """Raises `Unavailable` if Redis is down."""
        if self.reach in (Reach.SOURCE, Reach.SELECTION, Reach.RETENTION):
            return []
        if self.reach in (Reach.MEMORY, Reach.IMPORT):
            return find_entries(current_tenant_id(), self.ids)
        return [
            entry
            for entry in (self._entries_in_runs if self.subject_id else self._labelled_entries)
            if (self.is_label_of(entry) or entry.id in self._implied_ids)
            and not (self.until and entry.recorded_at > self.until)
        ]

    def is_label_of(self, item: Memory | Entry) -> bool:
        if self.reach in BY_ID:
            return item.id in self.ids
        if self.workspace_id not in (None, item.workspace_id):
            return False
        if self.reach == Reach.SOURCE:
            return isinstance(item, Memory) and bool(self.name) and item.source == self.name
        return self.reach in EVERYTHING or getattr(item, COLUMNS[self.reach]) in self.row_ids

    def receipts(self) -> Q:
        """The recalls that were made for the person, run, application, workspace or tenant."""
        rules: dict[str, Q] = {
            Reach.PERSON: Q(subject_id__in=self.row_ids) | Q(request__contains={"userId": self.name}),
            Reach.RUN: Q(run_id__in=self.row_ids),
            Reach.APPLICATION: Q(request__contains={"application": self.name}),
            Reach.WORKSPACE: Q(id__isnull=False),
            Reach.TENANT: Q(id__isnull=False),
        }
        return self.home() & rules.get(self.reach, Q(id__in=[]))

    def checks(self) -> Q:
        """The checks that ask about it. They name it as a receipt does, except that they name a run in their request."""
        return self.home() & Q(request__contains={"runId": self.name}) if self.reach == Reach.RUN else self.receipts()

    def distilled_entry_ids(self) -> set[UUID]:
        """A fact outlives the entry that it came from, and must still go with that entry's run or application."""
        if self.reach not in (Reach.RUN, Reach.APPLICATION):
            return set()
        sources = EntrySource.objects.filter(**{f"{COLUMNS[self.reach]}__in": self.row_ids})
        return set(
            (sources.filter(recorded_at__lte=self.until) if self.until else sources).values_list("entry_id", flat=True)
        )

    def session_runs(self) -> set[UUID]:
        """The runs in which a session entry carries the name. Raises `Unavailable` if Redis is down."""
        tenant_id = current_tenant_id()
        if self.reach in BY_ID:
            return {entry.run_id for entry in find_entries(tenant_id, self.ids)}
        if self.reach in COLUMNS:
            named = runs_with(tenant_id, COLUMNS[self.reach], self.row_ids)
            return set(Run.objects.filter(self.home(), id__any=named).values_list("id", flat=True))
        if self.reach in EVERYTHING:
            return (
                runs_with(tenant_id, "workspace_id", [self.workspace_id]) if self.workspace_id else runs_with(tenant_id)
            )
        return set()

    @cached_property
    def _labelled_entries(self) -> list[Entry]:
        if self.reach in COLUMNS:
            return entries_with(current_tenant_id(), COLUMNS[self.reach], self.row_ids)
        return tenant_entries(current_tenant_id(), workspace_id=self.workspace_id)

    @cached_property
    def _entries_in_runs(self) -> list[Entry]:
        """Everyone's, in the runs in which the person has a memory or an entry."""
        return entries_with(current_tenant_id(), "run_id", self._memory_runs | self.session_runs())

    @cached_property
    def _memory_runs(self) -> set[UUID]:
        in_runs = Memory.objects.filter(self.labelled_memories(), run__isnull=False)
        return set(in_runs.values_list("run_id", flat=True).distinct())

    @cached_property
    def _implied_ids(self) -> set[UUID]:
        """The person's turns that were written without their `userId`, and what was distilled from those."""
        if not self.subject_id:
            return set()
        entries: list[Entry] = []
        with suppress(Unavailable):
            entries = self._entries_in_runs
        run_ids = self._memory_runs | {entry.run_id for entry in entries}
        return {item_id for item_id, person in implied_people(run_ids, entries).items() if person in self.row_ids}
