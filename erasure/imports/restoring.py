"""Imports a MemoryHub export, with its times, authors, links and trust.

Ids are kept, unless the install already uses them.
"""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Any
from uuid import UUID

from django.utils import timezone
from pydantic import ValidationError

from consolidation.models import Bookmark
from erasure.imports.attaching import ATTACHED, attach
from erasure.imports.exported import batches, check_version, is_from_first_release, typed
from erasure.imports.keys import take_over_keys, warn_of_taken_keys
from erasure.imports.shapes import PREVIEWED
from erasure.imports.storing import metered
from erasure.imports.tracking import Tracker
from erasure.imports.translation import NAMED_BY, Translation
from erasure.models import Claim, Erasure, Reach
from erasure.reconciling import reconcile_copies
from memories import guard
from memories.events import record_change
from memories.index import indexing
from memories.models import Kind, Memory, Status, Tombstone, Visibility
from memories.sessions import store as sessions
from memories.sessions.passages import pack
from memories.statements.copies import cut_text
from memories.statements.cuts import Cut, CutText
from memories.statements.erasing import Said, without_erased
from memories.statements.withholding import set_text, with_text
from memories.visibility import CURATED
from memories.writing.replays import text_tombstones
from memories.writing.signals import announce_entry, announce_memories
from tenants.context import rolled_back, tenant_context
from tenants.models import Scope
from tenants.problems import Invalid, Problem, StateConflict
from tenants.schema import read_time, refuse_unstorable

LONGEST_TEXT = 100_000
CANONICAL_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
ERASED = StateConflict("This was erased, or rests on what was; an import does not bring it back.", code="erased")


class Restore:
    def __init__(self, database: sqlite3.Connection, tracker: Tracker) -> None:
        self.database, self.tracker, self.actor, self.report = database, tracker, tracker.actor, tracker.report
        # The file's ids of the memories that have a key, or are profiles.
        self.keyed: list[str] = []
        self.translation = Translation(self.actor.workspace_id)
        self.refused: dict[str, Problem] = {}

    def run(self, *, is_preview: bool = False) -> None:
        check_version(self.database)
        self.report.format = "memoryhub"
        self.translation.read_names(self.database)
        total, names = 0, self.translation.all_names()
        for batch in batches(self.database, "memories"):
            self._survey([row for _, row in batch])
            total += len(batch)
            names.update(str(row.get("source")) for _, row in batch)
            if is_preview:
                return self._restore_memories(batch[:PREVIEWED])
        self._refuse_derived()
        self.tracker.surveyed(total, names)
        if not self.report.dry_run:
            with tenant_context(self.actor.tenant_id, lock=True):
                self.translation.resolve_names(
                    [{"agent_id": agent_id} for agent_id in self.translation.names["agents"]]
                )
        for batch in batches(self.database, "memories"):
            # Skip the batches that the job's earlier time slices have stored.
            if batch[-1][0] > self.report.total:
                self._restore_memories(batch)
                self.tracker.advanced()
        for batch in batches(self.database, "session_entries"):
            self._restore_entries(batch)
        for table in () if self.report.dry_run else ATTACHED:
            for batch in batches(self.database, table):
                attach(self.tracker, self.translation, table, batch)
        if not self.report.dry_run:
            take_over_keys(self.actor, self._keyed_ids)
        if self.report.imported and not self.report.dry_run:
            with tenant_context(self.actor.tenant_id):
                # Imported notes may be older than the bookmark, so have the fact check start from the beginning.
                Bookmark.objects.filter(workspace_id=self.actor.workspace_id).delete()
                if is_from_first_release(self.database):
                    reconcile_copies.enqueue(self.actor.workspace_id)
        if any(row.get("released_at") is None for batch in batches(self.database, "holds") for _, row in batch):
            self.report.warn("The export has legal holds in force, which are not imported. Place them again.")
        if any(
            row.get("status") not in ("done", "failed")
            for batch in batches(self.database, "uploads")
            for _, row in batch
        ):
            self.report.warn("The export has files that were still waiting to be stored, which are not imported.")
        return None

    @cached_property
    def _keyed_ids(self) -> set[UUID]:
        return {UUID(self.translation.id_here(file_id)) for file_id in self.keyed}

    def _survey(self, rows: list[dict[str, Any]]) -> None:
        """Choose each memory's id, and find those that must not come in."""
        for row in rows:
            try:
                self._memory(row)
            except Problem as problem:
                self.refused[str(row.get("id"))] = problem
        rows = [row for row in rows if str(row.get("id")) not in self.refused]
        self.keyed += [row["id"] for row in rows if row.get("key") or row.get("kind") == Kind.PROFILE]
        local_ids = {row["id"]: self.translation.local_id(row["id"]) for row in rows}
        with rolled_back(self.actor.tenant_id):
            self._refuse_erased(rows)
            # Ids are unique across tenants, and only trying one shows whether another tenant has it.
            tried = [Memory(id=file_id, workspace_id=self.actor.workspace_id) for file_id in local_ids]
            Memory.objects.bulk_create(tried, ignore_conflicts=True)
            ours = self._present([*local_ids, *local_ids.values()])
        changed = {
            file_id: local_id for file_id, local_id in local_ids.items() if local_id in ours or file_id not in ours
        }
        self.translation.ids |= changed
        self.translation.keeps_ids &= not changed

    def _present(self, ids: list[Any]) -> set[str]:
        found = Memory.objects.filter(id__any=ids, workspace_id=self.actor.workspace_id)
        return set(map(str, found.values_list("id", flat=True)))

    def _refuse_erased(self, rows: list[dict[str, Any]]) -> None:
        marks = {}
        for row in rows:
            person = self.translation.name_in(row, "subject_id")
            marks[row["id"]] = (
                self.translation.local_id(row["id"]),
                text_tombstones(self.actor.workspace_id, person, row["text"]),
            )
        undone = Erasure.objects.filter(reach=Reach.IMPORT, status=Erasure.Status.COMPLETE).values("id")
        claimed = Claim.objects.filter(item_id__any=[*marks, *(local_id for local_id, _ in marks.values())])
        claimed = claimed.exclude(erasure_id__in=undone)
        tombstones = Tombstone.objects.filter(
            digest__in=[digest for _, digests in marks.values() for digest in digests]
        )
        gone = {*map(str, claimed.values_list("item_id", flat=True)), *tombstones.values_list("digest", flat=True)}
        # A person may have said an erased thing again.
        here = self._present([*marks, *(local_id for local_id, _ in marks.values())]) if gone else set()
        for file_id, (local_id, digests) in marks.items():
            if gone & {file_id, local_id} or (gone.intersection(digests) and not here & {file_id, local_id}):
                self.refused[file_id] = ERASED

    def _refuse_derived(self) -> None:
        if not self.refused:
            return
        derived = defaultdict(list)
        for batch in batches(self.database, "links"):
            for _, link in batch:
                if link.get("type") == "derived_from":
                    derived[link.get("target_id")].append(str(link.get("source_id")))
        frontier = list(self.refused)
        while frontier:
            cause = self.refused[source_id := frontier.pop()]
            for memory_id in set(derived[source_id]) - self.refused.keys():
                self.refused[memory_id] = (
                    cause if cause.code == ERASED.code else Invalid("It was derived from a rejected memory.")
                )
                frontier.append(memory_id)

    def _memory(self, row: dict[str, Any]) -> tuple[Memory, list[guard.Finding]]:
        """Checked and screened, with the file's ids for names."""
        values = self.translation.values("memories", row)
        memory = Memory(tenant_id=self.actor.tenant_id, **values)
        if not memory.text.strip() or len(memory.text) > LONGEST_TEXT or not CANONICAL_ID.fullmatch(str(row.get("id"))):
            raise Invalid("A memory needs an id in lower case, and a text of 1 to 100,000 characters.")
        if memory.status not in (Status.ACTIVE, Status.QUARANTINED):
            raise StateConflict(ERASED.detail, code=ERASED.code)
        if abs(memory.utc_offset) >= 24 * 60:
            raise Invalid.field("memories.utc_offset", "must be less than a day")
        if memory.kind in CURATED or memory.visibility == Visibility.TENANT:
            self.actor.require(Scope.CURATE)
        self.translation.check_names(row)
        screened = guard.screen(
            self.actor.policy, memory.text, tags=memory.tags, metadata=memory.metadata, source=memory.source
        )
        for name, value in {"text": screened.text, **screened.labels}.items():
            setattr(memory, name, value)
        if not self._may_keep_whole(memory.full_text, memory.cuts):
            memory.full_text, memory.cuts = "", []
        if screened.redactions:
            memory.details.pop("triple", None)
        if screened.quarantine:
            memory.status, memory.details["guard"] = Status.QUARANTINED, screened.quarantine
        return memory, screened.redactions

    def _may_keep_whole(self, full_text: str, cuts: list[Cut]) -> bool:
        """The words cut from a text come in only if their statements do, and if the guard has nothing against them."""
        if not (cuts and all(cut["start"] < cut["end"] <= len(full_text) <= LONGEST_TEXT for cut in cuts)):
            return False
        screened = guard.screen(self.actor.policy, full_text)
        refused = {self.translation.id_here(file_id) for file_id in self.refused}
        is_clean = screened.text == full_text and not screened.quarantine
        return is_clean and not any(cut["statement"] in refused for cut in cuts)

    def _restore_memories(self, batch: list[tuple[int, dict[str, Any]]]) -> None:
        accepted = {row["id"]: (row, *self._memory(row)) for _, row in batch if str(row.get("id")) not in self.refused}
        with tenant_context(self.actor.tenant_id):
            present = self._present([memory.id for _, memory, _ in accepted.values()])
        new = {file_id: each for file_id, each in accepted.items() if str(each[1].id) not in present}
        warn_of_taken_keys(self.actor, self.report, [each[1] for each in new.values()], self._keyed_ids)
        with metered(self.actor, self.report, len(new)):
            stored = (
                set(new)
                if self.report.dry_run or not new
                else self._store({key: each[:2] for key, each in new.items()})
            )
            for line, row in batch:
                self.report.total += 1
                if problem := self.refused.get(str(row.get("id"))):
                    self.report.reject(line, problem)
                elif row["id"] in stored:
                    stored.remove(row["id"])
                    self.report.imported += 1
                    self.report.quarantined += new[row["id"]][1].status == Status.QUARANTINED
                    self.report.note_redactions(line, new[row["id"]][2])
                    person, application = (
                        self.translation.name_in(row, "subject_id"),
                        self.translation.name_in(row, "application_id"),
                    )
                    self.report.show(line, new[row["id"]][1], is_dated=True, user_id=person, application=application)
                else:
                    self.report.unchanged += 1

    def _store(self, new: dict[str, tuple[dict[str, Any], Memory]]) -> set[str]:
        prepared = dict(zip(new, indexing.prepare([memory for _, memory in new.values()]), strict=True))
        with tenant_context(self.actor.tenant_id, lock=True):
            # Check again under the lock: an erasure, or another run of this import, may have happened since.
            self._refuse_erased([row for row, _ in new.values()])
            present = self._present([memory.id for _, memory in new.values()])
            new = {key: each for key, each in new.items() if key not in self.refused and str(each[1].id) not in present}
            self.tracker.storing(len(new))
            self.translation.resolve_names([row for row, _ in new.values()])
            for row, memory in new.values():
                memory.credential_id, memory.member_id = self.actor.credential_id, self.actor.member_id
                memory.import_id = self.tracker.id
                for column in NAMED_BY:
                    setattr(memory, column, row.get(column) and UUID(self.translation.ids[row[column]]))
            copies = {key: memory for key, (_, memory) in new.items() if memory.kind in (Kind.MESSAGE, Kind.EPISODE)}
            for (file_id, copy), text in zip(copies.items(), self._without_erased(copies.values()), strict=True):
                if text != cut_text(copy):
                    set_text(copy, text)
                    prepared[file_id] = indexing.unembedded(copy)
            memories = Memory.objects.bulk_create([memory for _, memory in new.values()])
            indexing.store(memories, [prepared[file_id] for file_id in new])
            for status, change in ((Status.ACTIVE, "created"), (Status.QUARANTINED, "quarantined")):
                record_change(self.actor, change, [memory.id for memory in memories if memory.status == status])
            announce_memories(self.actor, memories)
        return set(new)

    def _without_erased(self, copies: Iterable[Memory | sessions.Entry]) -> list[CutText]:
        return without_erased([Said.of(copy)._replace(recorded_at=None) for copy in copies], self.actor.workspace_id)

    def _restore_entries(self, batch: list[tuple[int, dict[str, Any]]]) -> None:
        """Session entries keep what is left of their 48 hours."""
        for line, row in batch:
            self.report.total += 1
            try:
                self._restore_entry(row)
            except ValidationError:
                self.report.reject(line, Invalid("A row of session_entries has a value that its column cannot hold."))
            except (Invalid, StateConflict) as problem:
                self.report.reject(line, problem)

    def _restore_entry(self, row: dict[str, Any]) -> None:
        refuse_unstorable(row)
        self.translation.check_names(row)
        cuts = typed("memories", {"cuts": row.get("cuts", "[]")}, self.translation.ids)["cuts"]
        whole = (
            {"cuts": cuts}
            if self._may_keep_whole(str(row.get("full_text", "")), cuts)
            else {"full_text": "", "cuts": []}
        )
        entry = sessions.Entry.model_validate(row | whole | {"workspace_id": self.actor.workspace_id, "passages": []})
        try:
            read_time(entry.occurred_at)
        except ValueError as error:
            raise Invalid.field("session_entries.occurred_at", str(error)) from None
        screened = guard.screen(self.actor.policy, entry.text)
        if entry.status != Status.ACTIVE or screened.quarantine or not entry.text.strip():
            raise Invalid("A session entry that is set aside is not imported.")
        same = sessions.find_entry(self.actor.tenant_id, entry.id)
        if not self.translation.keeps_ids or (same and same.workspace_id != self.actor.workspace_id):
            self.translation.ids[row["id"]] = self.translation.local_id(row["id"])
        entry_id = UUID(self.translation.id_here(row["id"]))
        if entry.expires_at <= timezone.now() or sessions.find_entry(self.actor.tenant_id, entry_id):
            self.report.unchanged += 1
            return
        said = Memory(text=screened.text, kind=entry.kind, speaker=entry.speaker, occurred_at=entry.occurred_at)
        said.utc_offset = entry.utc_offset
        prepared = [] if self.report.dry_run else indexing.prepare([said])
        with metered(self.actor, self.report, 1), tenant_context(self.actor.tenant_id, lock=True):
            self._refuse_erased([row])
            if row["id"] in self.refused:
                raise StateConflict(ERASED.detail, code=ERASED.code)
            if prepared:
                self.tracker.storing(1, [entry_id])
                self.translation.resolve_names([row])
                changed: dict[str, Any] = {
                    column: row.get(column) and UUID(self.translation.ids[row[column]]) for column in NAMED_BY
                }
                changed |= {"id": entry_id, "text": screened.text, "passages": pack(prepared[0])}
                entry = announce_entry(self.actor, entry.model_copy(update=changed))
                (text,) = self._without_erased([entry])
                sessions.add_entry(self.actor.tenant_id, entry if text == cut_text(entry) else with_text(entry, text))
            self.report.imported += 1
