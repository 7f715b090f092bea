"""Reads and checks the rows of an export, which may have been edited since it was written."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db.models import Field
from pydantic import AwareDatetime, BaseModel, NonNegativeInt, TypeAdapter

from erasure.export.tables import EXPORTED, FORMAT, VERSION
from erasure.imports.databases import tables_in
from erasure.imports.storing import BATCH
from memories.learning.trust import Tally
from memories.models import Visibility
from memories.statements.cuts import Cause
from tenants.problems import Invalid
from tenants.schema import read_time, refuse_unstorable

FIELDS = {name: table.fields for name, table in EXPORTED.items()}


class ExportedTriple(BaseModel):
    subject: str
    predicate: str
    object: str
    subject_key: str
    object_key: str


class CheckedCut(BaseModel):
    statement: UUID
    cause: Cause
    start: NonNegativeInt
    end: NonNegativeInt


class OwnLimits(BaseModel):
    visibility: Visibility
    agent_id: UUID | None = None
    expires_at: AwareDatetime | None


class Details(BaseModel):
    version: int = 1
    own: OwnLimits | None = None
    made: Visibility = Visibility.WORKSPACE
    importance: float = 0
    sources: list[str] = []
    triple: ExportedTriple = ExportedTriple(subject="", predicate="", object="", subject_key="", object_key="")


# JSON that the service later reads without checking it.
STRUCTURES: dict[str, TypeAdapter[Any]] = {
    "details": TypeAdapter(Details),
    "tallies": TypeAdapter(list[Tally]),
    "cuts": TypeAdapter(list[CheckedCut]),
}


def check_version(database: sqlite3.Connection) -> None:
    about = database.execute("SELECT format, version FROM export").fetchone()
    if not about or about["format"] != FORMAT or not isinstance(about["version"], int):
        raise Invalid.field("file", "is not a MemoryHub export", code="unknown_format")
    if about["version"] > VERSION:
        raise Invalid.field("file", f"is an export of version {about['version']}; this MemoryHub reads up to {VERSION}")
    if database.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
        raise Invalid.field("file", "is a damaged database")


def is_from_first_release(database: sqlite3.Connection) -> bool:
    """Whether release 0.1.0 wrote the export. It did not yet cut a statement's words out of its copies."""
    return all(column["name"] != "cuts" for column in database.execute("PRAGMA table_info(memories)"))


def batches(database: sqlite3.Connection, table: str) -> Iterator[list[tuple[int, dict[str, Any]]]]:
    """Numbered rows. A table that an older export lacks has none."""
    if table in tables_in(database) or table == "memories":
        rows = enumerate(map(dict, database.execute(f"SELECT * FROM {table} ORDER BY rowid")), 1)
        while batch := list(islice(rows, BATCH)):
            yield batch


def typed(table: str, row: Mapping[str, Any], ids: Mapping[str, str]) -> dict[str, Any]:
    """A row as values for its model, with ids translated through `ids`. A column that the file lacks is left out."""
    values = {}
    for name, field in FIELDS[table].items():
        if name not in row:
            continue
        try:
            values[name] = _value(field, row[name], ids)
        except (ValidationError, ValueError, TypeError, AttributeError, RecursionError):
            raise Invalid.field(f"{table}.{name}", "has a value that this column cannot hold") from None
    return values


def _value(field: Field, value: Any, ids: Mapping[str, str]) -> Any:
    if value is None and field.null:
        return None
    if value is None or isinstance(value, bytes):
        raise ValueError
    kind = field.get_internal_type()
    if kind in ("JSONField", "ArrayField"):
        value = json.loads(value)
        if field.has_default() and type(value) is not type(field.get_default()):
            raise ValueError
    refuse_unstorable(value, (field.name,))
    if kind == "DateTimeField":
        return read_time(value)
    value = _with_ids(value, ids) if kind not in ("CharField", "TextField") else value
    if kind == "ArrayField":
        value = [field.base_field.to_python(item) for item in value]  # type: ignore[attr-defined]
    if field.name in STRUCTURES:
        STRUCTURES[field.name].validate_json(json.dumps(value), strict=True)
    value = field.to_python(value)
    field.run_validators(value)
    if field.choices and value not in dict(field.flatchoices):
        raise ValueError
    return value


def _with_ids(value: Any, ids: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {name: _with_ids(item, ids) for name, item in value.items()}
    if isinstance(value, list):
        return [_with_ids(item, ids) for item in value]
    return ids.get(value, value) if isinstance(value, str) else value
