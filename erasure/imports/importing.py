"""Detects a file's format, and imports it."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import IO, Any

from erasure.imports import mempalace, products
from erasure.imports.columns import NAMES, TIMES, Columns
from erasure.imports.databases import MAGIC, opened_copy, tables_in
from erasure.imports.restoring import Restore
from erasure.imports.shapes import PREVIEWED, ImportOptions, ImportRecord, ImportReport, Item
from erasure.imports.storing import RecordWriter
from erasure.imports.tables import Row, is_workbook, read_workbook
from erasure.imports.texts import next_page_of, read_rows
from erasure.imports.times import Times
from erasure.imports.tracking import Tracker
from erasure.models import Erasure, Reach
from memories.decoding import as_text, encoding_of
from tenants import audit
from tenants.actor import Actor
from tenants.context import tenant_context
from tenants.models import Scope
from tenants.problems import Invalid, Problem, Unavailable

ARCHIVE_MARKS = (b"PK\x03\x04", b"\x1f\x8b")
OLD_OFFICE_MARK = b"\xd0\xcf\x11\xe0"
TABLES = ("csv", "xlsx")
# A preview settles the columns and the order of dates by this many records.
SURVEYED_FOR_PREVIEW = 2_000
MOST_NAMES = 100_000


def require_importer(actor: Actor) -> None:
    actor.require(Scope.IMPORT if actor.member_id else Scope.GOVERN)
    actor.require_unbound()


def import_file(file: IO[bytes] | Path, options: ImportOptions, tracker: Tracker) -> ImportReport:
    """Import a seekable file, or a folder. An error in the whole file is raised; an error in one record is reported.

    Records that the tracker's report already counts are skipped, which is how a job resumes.
    """
    actor, report, began = tracker.actor, tracker.report, time.perf_counter()
    require_importer(actor)
    _wait_for_undoing(actor)
    report.dry_run = options.dry_run
    _ImportRun(options, tracker).run(file)
    report.done, report.elapsed_ms = True, report.elapsed_ms + round((time.perf_counter() - began) * 1000)
    tracker.finished()
    if report.imported and not options.dry_run:
        with tenant_context(actor.tenant_id):
            counts = report.model_dump(include={"format", "imported", "unchanged", "skipped"})
            audit.record(actor, "workspace.imported", actor.workspace_id, import_id=tracker.id, **counts)
    return report


def preview_file(actor: Actor, file: IO[bytes], options: ImportOptions) -> tuple[ImportReport, Problem | None]:
    """A dry run of the first records, and what stops the import, if anything does."""
    require_importer(actor)
    tracker = Tracker(actor, ImportReport(dry_run=True))
    try:
        _ImportRun(options.model_copy(update={"dry_run": True}), tracker, is_preview=True).run(file)
    except Problem as problem:
        return tracker.report, problem
    return tracker.report, None


def _wait_for_undoing(actor: Actor) -> None:
    """Until its memories are purged, the same records would be refused as erased."""
    with tenant_context(actor.tenant_id):
        undoings = Erasure.objects.filter(workspace_id=actor.workspace_id, reach=Reach.IMPORT)
        if undoings.filter(status=Erasure.Status.PENDING).exists():
            message = "An earlier import is still being undone. Try again in a moment."
            raise Unavailable(message, code="undoing", retry_after=5)


class _ImportRun:
    def __init__(self, options: ImportOptions, tracker: Tracker, *, is_preview: bool = False) -> None:
        self.options, self.tracker, self.report, self.is_preview = options, tracker, tracker.report, is_preview
        self.store, self.times = RecordWriter(options, tracker), Times(options)
        self.report.columns = []
        self.columns = Columns(options, self.report)
        self.most = PREVIEWED if is_preview else None
        # Whom mem0's memories are about.
        self.people: set[object] = set()

    def run(self, file: IO[bytes] | Path) -> None:
        try:
            with ExitStack() as closing:
                self._read(file, closing)
        except Invalid as problem:
            if not self.report.total:
                raise
            self.report.error = problem.detail
        self.store.finish()

    def _read(self, file: IO[bytes] | Path, closing: ExitStack) -> None:
        report = self.report
        if isinstance(file, Path):
            return self._palace(mempalace.read_palace(mempalace.parts_of_folder(file, closing), report))
        file.seek(0)
        head = file.read(512)
        if head.startswith(OLD_OFFICE_MARK):
            message = "is an old or password-protected Office file; save it as .xlsx or CSV"
            raise Invalid.field("file", message, code="unknown_format")
        if head.startswith(ARCHIVE_MARKS) and is_workbook(file):
            return self._records("xlsx", lambda: read_workbook(file, self.options, self.columns, report))
        file.seek(0)
        if head.startswith(ARCHIVE_MARKS) or head[257:263] in (b"ustar\0", b"ustar "):
            return self._palace(mempalace.read_palace(mempalace.parts_of_archive(file, closing), report))
        if not head.startswith(MAGIC):
            return self._text(file, closing)
        if "export" in tables_in(database := closing.enter_context(opened_copy(file))):
            return Restore(database, self.tracker).run(is_preview=self.is_preview)
        return self._palace(mempalace.read_database(database))

    def _palace(self, rows: Iterator[dict[str, Any]]) -> None:
        self.report.format = "mempalace"
        self.tracker.surveyed(0, None)
        for number, row in enumerate(islice(rows, self.most), 1):
            self._add(number, products.from_palace(row, self.times))

    def _text(self, file: IO[bytes], closing: ExitStack) -> None:
        report = self.report
        report.encoding = self.options.encoding or encoding_of(file)
        if not (report.encoding.startswith("utf") or self.options.encoding):
            report.warn(
                f"The file is not UTF-8, and was read as {report.encoding}. If that is wrong, name its encoding."
            )
        text = closing.enter_context(as_text(file, report.encoding))
        self._records(read_rows(text, self.columns)[0], lambda: read_rows(text, self.columns)[1])
        if report.format == "mem0" and not self.is_preview and report.total and next_page_of(text):
            report.warn("This is one page of mem0's answer, and `next` names another. Import the other pages too.")

    def _records(self, syntax: str, rows: Callable[[], Iterator[Row]]) -> None:
        """Read the rows twice: first to find errors in the file as a whole, before anything is written, and then to
        store them.
        """
        report, memories = self.report, 0
        report.format = syntax
        self._survey(islice(rows(), SURVEYED_FOR_PREVIEW if self.is_preview else None), syntax)
        for line, row in islice(rows(), self.most):
            self._add(line, [row] if isinstance(row, Problem) else self._translate(row, syntax))
            memories += isinstance(row, dict) and "memory" in row
            if report.format == "agentsmemory" and isinstance(row, Problem):
                report.error = report.error or f"line {line}: {row.detail}"
        if report.format == "mem0" and memories in products.MEM0_DEFAULT_LIMITS and not self.is_preview:
            report.warn(
                f"The file holds exactly {memories} memories, where mem0's get_all stops by default. Raise its top_k."
            )

    def _survey(self, rows: Iterable[Row], syntax: str) -> None:
        total, names, is_first = 0, {self.options.source or ""}, True
        for total, (line, row) in enumerate(rows, 1):  # noqa: B007
            if isinstance(row, Problem):
                continue
            if product := self._product_of(row, syntax):
                row, fields = products.with_snake_case_keys(row), products.FIELDS
            else:
                self.columns.survey(row, is_table=syntax in TABLES)
                fields = self.columns.fields(row)
            self.report.format, is_first = (is_first and product) or self.report.format, False
            for header, value in row.items():
                if fields.get(header) in TIMES:
                    self.times.observe(line, value)
                elif fields.get(header) in NAMES and len(names) <= MOST_NAMES:
                    names.update((str(value), str(value).strip()))
        self.columns.check_choices()
        self.report.date_order = self.times.settle()
        self.tracker.surveyed(total, names if len(names) <= MOST_NAMES else None)

    def _product_of(self, row: dict[str, Any], syntax: str) -> str | None:
        return None if syntax in TABLES or self.options.columns else products.product_of(row)

    def _translate(self, row: dict[str, Any], syntax: str) -> Iterator[Item]:
        product = self._product_of(row, syntax)
        if product == "mem0":
            yield from products.from_mem0(products.with_snake_case_keys(row), self.times, self.people)
        elif product == "mcp-memory":
            yield from products.from_mcp_memory(products.with_snake_case_keys(row))
        elif product == "agentsmemory":
            yield from products.from_palace(products.with_snake_case_keys(row), self.times)
        elif any(self.columns.field_of(header) == "text" for header in row):
            yield self.columns.read(row, self.times)
        else:
            raise Invalid("This record has no `text`, and is of no kind that can be imported.", code="unknown_record")

    def _add(self, line: int, items: Iterable[Item]) -> None:
        read: list[Item] = []
        try:
            read.extend(items)
        except Problem as problem:
            read.append(problem)
        for item in read:
            self.store.add(ImportRecord(line, item))
