"""Stores records in batches. Each record's content is its idempotency key, so a second run finishes the first."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from erasure.imports.earlier import earlier_imports, stored_before
from erasure.imports.shapes import Closet, ImportOptions, ImportRecord, ImportReport
from erasure.imports.tracking import Tracker
from memories.graph.facts import AddFact, fact_draft
from memories.graph.tunnels import CreateTunnel, tunnel_draft
from memories.models import SourceKind, Status
from memories.visibility import AGENT_BOUND
from memories.writing.remember import Written, write
from memories.writing.replays import REPEATABLE, Earlier, Marks
from memories.writing.request import Draft, Remember
from tenants import plans
from tenants.actor import Actor
from tenants.context import tenant_context
from tenants.problems import Invalid, NotFound, Problem

BATCH = 200
BATCH_CHARACTERS = 200_000


@contextmanager
def metered(actor: Actor, report: ImportReport, count: int) -> Iterator[None]:
    """Each record that is imported in the block counts as one operation."""
    count, before = 0 if report.dry_run else count, report.imported
    plans.charge(actor, count)
    try:
        yield
    finally:
        plans.refund(actor, max(count - (report.imported - before), 0))


class RecordWriter:
    def __init__(self, options: ImportOptions, tracker: Tracker) -> None:
        self.options, self.tracker, self.actor, self.report = options, tracker, tracker.actor, tracker.report
        # The number of records that the job's earlier time slices have already stored.
        self._passed_over = self.report.total
        self._people = Counter[bool]()
        with tenant_context(self.actor.tenant_id):
            self._follows_others = earlier_imports(self.actor, tracker.id).exists()
        self._waiting: list[tuple[ImportRecord, Draft]] = []
        self._characters = 0
        self._occurrences: Counter[bytes] = Counter()
        # A dry run keeps nothing, so it remembers what it would have stored.
        self._rehearsed: set[str | None] = set()
        self._rehearsed_topics: set[tuple[str | None, str | None]] = set()

    def add(self, record: ImportRecord) -> None:
        item = record.item
        if isinstance(item, Remember):
            self._people[bool(item.user_id)] += 1
        if self._passed_over:
            self._passed_over -= 1
            if isinstance(item, Remember) and not item.idempotency_key:
                # A skipped record must still be counted, so that a later one with the same text gets the same key as
                # before.
                self._key(item)
            return
        if isinstance(item, CreateTunnel):
            self.flush()
        self.report.total += 1
        try:
            if isinstance(item, Problem):
                raise item
            if isinstance(item, Closet):
                self.report.closets += 1
            elif draft := self._draft(item):
                self._waiting.append((record, draft))
                self._characters += len(draft.request.text)
        except Problem as problem:
            self.report.reject(record.line, problem)
        if len(self._waiting) >= BATCH or self._characters >= BATCH_CHARACTERS:
            self.flush()

    def _draft(self, item: Remember | AddFact | CreateTunnel) -> Draft | None:
        if isinstance(item, CreateTunnel):
            return self._tunnel(item)
        draft = Draft(item) if isinstance(item, Remember) else fact_draft(self.actor.policy, item)
        request = draft.request
        is_bound = request.visibility in AGENT_BOUND
        if is_bound and not self.actor.agent_id:
            raise Invalid.field(
                "visibility", f"`{request.visibility}` needs an agent: import with a key, or with --agent"
            )
        overrides = draft.overrides | {"import_id": self.tracker.id}
        if "source_kind" in request.model_fields_set:
            overrides["source_kind"] = request.source_kind
        if self.options.source and not request.source:
            overrides["source"] = self.options.source
        # Every record is written as an import, whatever its own `sourceKind`, so that it cannot bring erased text back.
        marked = {"source_kind": SourceKind.IMPORT, "idempotency_key": request.idempotency_key or self._key(request)}
        return Draft(request.model_copy(update=marked), overrides, is_impersonal=not is_bound)

    def _tunnel(self, request: CreateTunnel) -> Draft | None:
        try:
            draft = tunnel_draft(self.actor, request)
            marked = draft.request.model_copy(update={"idempotency_key": self._key(draft.request)})
            overrides = draft.overrides | {"import_id": self.tracker.id}
            return replace(draft, request=marked, overrides=overrides, is_impersonal=True)
        except NotFound:
            ends = {
                (request.source_application, request.source_topic),
                (request.target_application, request.target_topic),
            }
            if not ends <= self._rehearsed_topics:
                raise
        self.report.imported += 1
        self.report.tunnels += 1
        return None

    def _key(self, request: Remember) -> str:
        digest = hashlib.sha256(request.model_dump_json(exclude_defaults=True).encode()).digest()[:16]
        # The same message twice is two events, and a key may return to an earlier value.
        if request.kind in REPEATABLE or request.key:
            self._occurrences[digest] += 1
        return f"import:{digest.hex()}:{self._occurrences.get(digest, 1)}"

    def finish(self) -> None:
        self._store_waiting()
        self.report.rejected.sort(key=lambda rejection: rejection.line)
        if not self.report.total:
            self.report.warn("The file holds no records.")
        if self._people[False] and (self._people[True] or self.report.format == "mem0"):
            counts = f"{self._people[False]:,} of {self._people.total():,}"
            self.report.warn(f"Records that name no person, and so reach every customer's search: {counts}.")

    def flush(self) -> None:
        if self._waiting:
            self._store_waiting()
            self.tracker.advanced()

    def _store_waiting(self) -> None:
        waiting, self._waiting, self._characters = self._waiting, [], 0
        if not (new := self._new_among(waiting)):
            return

        def note_stored(results: list[Written | Problem]) -> None:
            self.tracker.storing(sum(isinstance(each, Written) and each.created for each in results))

        with metered(self.actor, self.report, len(new)):
            drafts = [draft for _, draft in new]
            results = write(
                self.actor, drafts, skip_refused=True, dry_run=self.options.dry_run, before_commit=note_stored
            )
            for (record, draft), result in zip(new, results, strict=True):
                self._note(record, draft.request, result)

    def _new_among(self, waiting: list[tuple[ImportRecord, Draft]]) -> list[tuple[ImportRecord, Draft]]:
        """The records that are not stored yet. The others are counted as unchanged, or rejected."""
        with tenant_context(self.actor.tenant_id):
            marks = [Marks.of(self.actor, draft, stored_text=draft.request.text) for _, draft in waiting]
            earlier, unknown = Earlier(marks), []
            for (record, draft), mark in zip(waiting, marks, strict=True):
                if earlier.was_written(mark) or (draft.request.idempotency_key or "") in self._rehearsed:
                    self._count(record, created=False)
                else:
                    unknown.append((record, draft))
            if not (unknown and self._follows_others):
                return unknown
            found = stored_before(self.actor, self.tracker.id, [draft.request for _, draft in unknown])
        new = []
        for (record, draft), before in zip(unknown, found, strict=True):
            # A record with its own idempotency key is matched only by that key, never by its text.
            if before is None or getattr(record.item, "idempotency_key", None):
                new.append((record, draft))
            elif isinstance(before, Problem):
                self.report.reject(record.line, before)
            else:
                self._count(record, created=False)
        return new

    def _note(self, record: ImportRecord, request: Remember, result: Written | Problem) -> None:
        if isinstance(result, Problem):
            self.report.reject(record.line, result)
            return
        self._count(record, created=result.created)
        self.report.note_redactions(record.line, result.redactions)
        self.report.quarantined += result.created and result.memory.status == Status.QUARANTINED
        if result.created:
            named = {"user_id": request.user_id, "application": request.application}
            self.report.show(record.line, result.memory, is_dated=bool(request.occurred_at), **named)
        if self.options.dry_run:
            self._rehearsed.add(request.idempotency_key)
            self._rehearsed_topics.add((request.application, request.topic))

    def _count(self, record: ImportRecord, *, created: bool) -> None:
        self.report.imported += created
        self.report.unchanged += not created
        self.report.drawers += isinstance(record.item, Remember)
        self.report.kg_facts += isinstance(record.item, AddFact)
        self.report.tunnels += isinstance(record.item, CreateTunnel)
