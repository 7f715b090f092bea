"""Translates the ids in an export to those of the workspace that imports it."""

import sqlite3
from typing import Any
from uuid import UUID, uuid4, uuid5

from erasure.export.tables import EXPORTED
from erasure.imports.exported import FIELDS, batches, typed
from tenants.problems import Invalid

NAMES = {"agents": "name", "people": "user_id", "applications": "name", "runs": "name"}
NAMED_BY = {"agent_id": "agents", "subject_id": "people", "application_id": "applications", "run_id": "runs"}
# Keys, members and requests belong to the install that wrote the file; a kept query may quote what is erased here.
NOT_CARRIED = ("credential_id", "member_id", "erasure_id", "quarantine_id", "request")


class Translation:
    def __init__(self, workspace_id: UUID) -> None:
        self.workspace_id = workspace_id
        # Maps the file's ids to the ids used here, where the two differ.
        self.ids: dict[str, str] = {}
        # The file's agents, people, applications and runs, by table and id. Each is created only when a row needs it.
        self.names: dict[str, dict[str, dict[str, Any]]] = {}
        # Whether every memory keeps the id that it has in the file.
        self.keeps_ids = True

    def read_names(self, database: sqlite3.Connection) -> None:
        for table in NAMES:
            rows = (row for batch in batches(database, table) for _, row in batch)
            self.names[table] = {str(row.get("id")): typed(table, row, {}) for row in rows}

    def all_names(self) -> set[str]:
        return {str(row.get(NAMES[table])) for table, rows in self.names.items() for row in rows.values()}

    def id_here(self, file_id: str) -> str:
        return self.ids.get(file_id, file_id)

    def name_in(self, row: dict[str, Any], column: str) -> str | None:
        table = NAMED_BY[column]
        return self.names[table].get(row.get(column, ""), {}).get(NAMES[table])

    def local_id(self, file_id: object) -> str:
        return str(uuid5(self.workspace_id, str(file_id)))

    def check_names(self, row: dict[str, Any]) -> None:
        for column, table in NAMED_BY.items():
            if row.get(column) is not None and row[column] not in self.names[table]:
                raise Invalid.field(column, f"is not in the table {table}")

    def values(self, table: str, row: dict[str, Any]) -> dict[str, Any]:
        values = typed(table, {name: value for name, value in row.items() if name not in NOT_CARRIED}, self.ids)
        return values | ({"workspace_id": self.workspace_id} if "workspace_id" in FIELDS[table] else {})

    def resolve_names(self, rows: list[dict[str, Any]], *, create: bool = True) -> None:
        """Find or make the agents, people, applications and runs that these rows name. Needs the tenant's lock."""
        for column, table in NAMED_BY.items():
            model, field = EXPORTED[table].model, NAMES[table]
            home = {"workspace_id": self.workspace_id} if EXPORTED[table].home else {}
            wanted = {row[column]: named for row in rows if (named := self.names[table].get(row.get(column, "")))}
            if not wanted:
                continue
            missing = [model(**named | home | {"id": uuid4()}) for named in wanted.values() if create]
            model.objects.bulk_create(missing, ignore_conflicts=True)
            found = model.objects.filter(
                **{f"{field}__in": [named.get(field, "") for named in wanted.values()]}, **home
            )
            by_name = dict(found.values_list(field, "id"))
            self.ids |= {
                key: str(by_name[name]) for key, named in wanted.items() if (name := named.get(field, "")) in by_name
            }
