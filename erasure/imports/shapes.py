"""What an import is asked, what its readers give, and what it answers."""

import codecs
from dataclasses import dataclass
from typing import Literal
from uuid import UUID
from zoneinfo import ZoneInfo

from pydantic import Field, field_validator

from memories.graph.facts import AddFact
from memories.graph.tunnels import CreateTunnel
from memories.guard import Finding
from memories.models import Memory
from memories.writing.request import Remember
from tenants.problems import Problem
from tenants.schema import Input, Name, Output, Source, Time

MOST_BYTES = 2 * 1024**3
MOST_LISTED = 10_000
MOST_WARNINGS = 50
PREVIEWED = 20
# What a column can be besides a field: kept in `metadata`, or left out.
KEEP, IGNORE = "keep", "ignore"


class ImportOptions(Input):
    dry_run: bool = Field(False, description="Only report what would happen.")
    date_order: Literal["dmy", "mdy"] | None = Field(None, description="How to read a date such as 01/02/2025.")
    timezone: str = Field("UTC", description="The zone of times that name none, such as Europe/Madrid.")
    encoding: str | None = Field(None, description="By default, told from the file.")
    columns: list[Source] = Field(
        [],
        max_length=200,
        description="Each such as `Customer=userId`. `=keep` puts it in metadata; `=ignore` drops it.",
    )
    sheet: Name | None = Field(None, description="Of a workbook; by default, the first with a text column.")
    source: Source | None = Field(None, description="Given to records that name none.")
    background: bool = Field(False, description="Answer 202 at once. `GET /v1/imports/{id}` tells the progress.")
    recompute: int = Field(0, description="Accepted from agentsmemory's client; nothing needs recomputing.")

    @field_validator("timezone")
    @classmethod
    def _is_a_zone(cls, name: str) -> str:
        try:
            return ZoneInfo(name).key
        except (KeyError, ValueError, OSError):
            raise ValueError("is not a time zone such as Europe/Madrid") from None

    @field_validator("encoding")
    @classmethod
    def _is_an_encoding(cls, name: str | None) -> str | None:
        try:
            "".encode(name or "utf-8")
            return name and codecs.lookup(name).name.replace("utf-8-sig", "utf-8").replace("utf-8", "utf-8-sig")
        except (LookupError, ValueError):
            raise ValueError("is not a text encoding such as cp1252") from None


class Closet:
    """A palace's index entry, or its marker of a mined file. It is counted and not stored."""


Item = Remember | AddFact | CreateTunnel | Closet | Problem


@dataclass(frozen=True)
class ImportRecord:
    line: int
    item: Item


class Rejection(Output):
    line: int = Field(description="In a JSON document or a database, the record's number.")
    code: str
    reason: str


class Redaction(Finding):
    line: int


class Column(Output):
    name: str
    field: str | None = Field(description="A memory's field, `keep` or `ignore`; null if you must choose.")
    example: str


class PreviewRow(Output):
    line: int
    text: str = Field(description="Its first 500 characters, as the guard leaves them.")
    kind: str
    user_id: str | None
    occurred_at: Time | None = Field(description="Null if the record has no date, and gets that of the import.")
    visibility: str
    application: str | None
    tags: list[str]


class ImportReport(Output):
    import_id: UUID | None = Field(None, description="To undo it by. Null if nothing was stored.")
    format: str = ""
    encoding: str | None = None
    date_order: str | None = Field(None, description="As it was given, or as the file's dates show it.")
    sheet: str | None = None
    sheets: list[str] = []
    columns: list[Column] = []
    preview: list[PreviewRow] = Field([], description=f"Of a dry run: the first {PREVIEWED} new records.")
    dry_run: bool = False
    total: int = 0
    imported: int = 0
    unchanged: int = Field(0, description="Stored already, as by an earlier run of this import.")
    skipped: int = Field(0, description="How many were rejected.")
    quarantined: int = Field(0, description="Of those imported, how many wait for review.")
    rejected: list[Rejection] = Field([], description=f"The first {MOST_LISTED:,}.")
    redactions: list[Redaction] = Field([], description=f"The first {MOST_LISTED:,}.")
    warnings: list[str] = []
    error: str | None = Field(None, description="Set if some of the file could not be read. What was read is kept.")
    done: bool = False
    # agentsmemory's client reads the rest, under these names.
    drawers: int = 0
    closets: int = 0
    kg_facts: int = Field(0, alias="kg_facts")
    tunnels: int = 0
    elapsed_ms: int = Field(0, alias="elapsed_ms")

    def reject(self, line: int, problem: Problem) -> None:
        self.skipped += 1
        if len(self.rejected) < MOST_LISTED:
            self.rejected.append(Rejection(line=line, code=problem.code, reason=problem.detail))

    def note_redactions(self, line: int, findings: list[Finding]) -> None:
        room = max(MOST_LISTED - len(self.redactions), 0)
        self.redactions += [Redaction(line=line, **finding.model_dump()) for finding in findings[:room]]

    def show(self, line: int, memory: Memory, *, is_dated: bool, user_id: str | None, application: str | None) -> None:
        if self.dry_run and len(self.preview) < PREVIEWED:
            read = {"text": memory.text[:500], "occurred_at": memory.occurred_at if is_dated else None}
            self.preview.append(
                PreviewRow.from_row(memory, line=line, user_id=user_id, application=application, **read)
            )

    def warn(self, warning: str) -> None:
        if warning not in self.warnings and len(self.warnings) < MOST_WARNINGS:
            self.warnings.append(warning)
