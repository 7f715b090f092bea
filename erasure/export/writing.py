"""Writes an export."""

import json
import os
import sqlite3
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from datetime import UTC, datetime
from typing import IO, Any
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from erasure.export.tables import ENTRY_COLUMNS, EXPORTED, FORMAT, VERSION, ExportedTable
from memories.models import Status
from memories.sessions.store import tenant_entries
from memories.visibility import RESTRICTED
from tenants import audit
from tenants.actor import Actor
from tenants.context import tenant_context
from tenants.models import Event, Membership, Scope, Tenant

CHUNK = 500
SQLITE_TYPES = {"FloatField": "REAL", "BooleanField": "INTEGER", "BinaryField": "BLOB"}
# Removes rows that point at a memory which the file lacks, and people whom nothing in the file mentions.
TIDY = """
    DELETE FROM memories WHERE status = 'erased';
    DELETE FROM links WHERE target_id NOT IN (SELECT id FROM memories);
    UPDATE links SET source_id = NULL WHERE type = 'revises' AND source_id NOT IN (SELECT id FROM memories);
    DELETE FROM links WHERE source_id IS NOT NULL AND source_id NOT IN (SELECT id FROM memories);
    DELETE FROM edits WHERE memory_id NOT IN (SELECT id FROM memories);
    DELETE FROM credits WHERE memory_id NOT IN (SELECT id FROM memories);
    DELETE FROM reputations WHERE memory_id NOT IN (SELECT id FROM memories);
    DELETE FROM entry_sources WHERE memory_id NOT IN (SELECT id FROM memories);
    DELETE FROM people WHERE id NOT IN (
        SELECT subject_id FROM (
            SELECT subject_id FROM memories UNION SELECT subject_id FROM receipts UNION SELECT subject_id FROM session_entries
        ) WHERE subject_id IS NOT NULL
    );
"""


def export_workspace(actor: Actor, reason: str = "") -> IO[bytes]:
    """An open file that has no name, so that nothing stays on the server, even after a crash.

    A member gets private text only by giving a reason.
    """
    actor.require((Scope.EXPORT if reason else Scope.READ) if actor.member_id else Scope.GOVERN)
    actor.require_unbound()
    is_complete = not actor.member_id or bool(reason)
    handle, path = tempfile.mkstemp()
    file = os.fdopen(handle, "rb")
    try:
        database = sqlite3.connect(path)
    finally:
        os.unlink(path)
    with closing(database), tenant_context(actor.tenant_id):
        # Without a journal, SQLite never looks for the file by name again.
        database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA secure_delete = ON")
        _fill(database, actor, is_complete)
        if not is_complete:
            # Some may have been narrowed while the export ran.
            database.executemany("DELETE FROM memories WHERE visibility = ?", [(str(each),) for each in RESTRICTED])
            # The words that were cut out of a text are those of restricted memories too.
            for table in ("memories", "session_entries"):
                database.execute(f"UPDATE {table} SET full_text = '', cuts = '[]' WHERE full_text <> ''")
            database.execute("UPDATE receipts SET request = NULL WHERE subject_id IS NOT NULL")
        database.executescript(TIDY)
        (count,) = database.execute("SELECT count(*) FROM memories").fetchone()
        audit.record(
            actor, "workspace.exported", actor.workspace_id, reason=reason, memories=count, complete=is_complete
        )
    return file


def _fill(database: sqlite3.Connection, actor: Actor, is_complete: bool) -> None:
    about = {"format": FORMAT, "version": VERSION, "exported_at": timezone.now(), "complete": is_complete}
    about["tenant"] = Tenant.objects.get(id=actor.tenant_id).name
    _write(
        database,
        "export",
        dict.fromkeys(about, "TEXT") | {"version": "INTEGER", "complete": "INTEGER"},
        [[*about.values()]],
    )
    entries = [
        # An entry's time keeps its zone, as a memory's `utc_offset` does.
        [entry.occurred_at.isoformat() if name == "occurred_at" else getattr(entry, name) for name in ENTRY_COLUMNS]
        for entry in tenant_entries(actor.tenant_id, workspace_id=actor.workspace_id)
        if entry.status != Status.ERASED and (is_complete or entry.visibility not in RESTRICTED)
    ]
    _write(database, "session_entries", dict.fromkeys(ENTRY_COLUMNS, "TEXT"), entries)
    for table in EXPORTED.values():
        columns = {name: _type_of(field.get_internal_type()) for name, field in table.fields.items()}
        # A query may quote what is restricted.
        blanked = "request" if table.name == "receipts" and not is_complete else None
        rows = _in_chunks(_rows(actor, table, is_complete), list(columns))
        if blanked:
            rows = (
                [None if name == blanked else value for name, value in zip(columns, row, strict=True)] for row in rows
            )
        _write(database, table.name, columns, rows)
    members = Membership.objects.filter(tenant_id=actor.tenant_id)
    columns = {"id": "INTEGER", "username": "TEXT", "email": "TEXT", "role": "TEXT", "created_at": "TEXT"}
    _write(
        database,
        "members",
        columns,
        members.values_list("user_id", "user__username", "user__email", "role", "created_at"),
    )


def _rows(actor: Actor, table: ExportedTable, is_complete: bool) -> QuerySet[Any]:
    home = actor.workspace_id
    rows: QuerySet[Any] = table.model.objects.filter(**{table.home: home} if table.home else {})
    if table.name == "memories":
        rows = rows.exclude(status=Status.ERASED).order_by("recorded_at", "id")
        return rows if is_complete else rows.exclude(visibility__in=RESTRICTED)
    if table.name in ("uploads", "upload_chunks") and not is_complete:
        # No guard has read a file that waits, and its words may be restricted.
        return rows.none()
    if table.name in ("checks", "check_phrases") and not is_complete:
        # A check may quote what is restricted.
        return rows.none()
    if table.name == "outcomes":
        return rows.filter(Q(receipt__workspace_id=home) | Q(run__workspace_id=home))
    if table.name == "reasons":
        return rows.filter(event_id__in=Event.objects.filter(workspace_id=home).values("id"))
    return rows


def _in_chunks(rows: QuerySet[Any], columns: list[str]) -> Iterator[Sequence[Any]]:
    """Server-side cursors are off, for PgBouncer's sake, so one query would hold every text in memory."""
    ids = list(rows.values_list("pk", flat=True))
    for start in range(0, len(ids), CHUNK):
        wanted = ids[start : start + CHUNK]
        found = {pk: row for pk, *row in rows.model.objects.filter(pk__in=wanted).values_list("pk", *columns)}
        yield from (found[pk] for pk in wanted if pk in found)


def _type_of(django_type: str) -> str:
    return "INTEGER" if "Integer" in django_type else SQLITE_TYPES.get(django_type, "TEXT")


def _write(database: sqlite3.Connection, name: str, columns: Mapping[str, str], rows: Iterable[Sequence[Any]]) -> None:
    declared = ", ".join(f'"{column}" {type}' for column, type in columns.items())
    database.execute(f"CREATE TABLE {name} ({declared})")
    database.executemany(
        f"INSERT INTO {name} VALUES ({', '.join('?' * len(columns))})", ([*map(_cell, row)] for row in rows)
    )


def _cell(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value) if isinstance(value, UUID) else value
