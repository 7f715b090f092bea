"""Looks for what a purge should have removed.

It works from the registry and reads the stores itself. It shares no condition with the plan or the purge, so a wrong
one there leaves something that is found here; import-linter keeps it so.
"""

import json
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import Any
from uuid import UUID

from django.apps import apps
from pydantic.alias_generators import to_snake
from redis import RedisError

from erasure.models import Erasure
from erasure.registry import NAMED_BY, REDIS_FAMILIES, TABLES, columns_pointing_at_memories
from memories.index.sql import array
from memories.models import Memory, Tombstone
from memories.sessions.store import Entry, find_entries, indexed_ids
from memories.statements.erasing import holds_erased_words
from tenants.context import tenant_cursor
from tenants.jobs.kinds import JobError
from tenants.redis import redis_client, redis_fault, tenant_key

AT_HOME = "(%(workspace)s::uuid IS NULL OR workspace_id = %(workspace)s)"
# Everything derived from these ids, directly or indirectly.
DERIVED = """
    WITH RECURSIVE going (id) AS (
        SELECT unnest(%(ids)s::uuid[])
        UNION
        SELECT made.id FROM going, LATERAL (
            SELECT source_id FROM memories_link WHERE target_id = going.id AND type = 'derived_from' AND revoked_at IS NULL
            UNION ALL
            SELECT memory_id FROM consolidation_entrysource WHERE entry_id = going.id
        ) made (id) WHERE made.id IS NOT NULL
    )
    SELECT id FROM going
"""
IN_THEIR_RUNS = f"""
    SELECT id, run_id, subject_id, kind, recorded_at FROM memories_memory WHERE run_id IN (
        SELECT run_id FROM memories_memory WHERE subject_id = ANY(%(rows)s::uuid[]) AND {AT_HOME}
        UNION SELECT unnest(%(runs)s::uuid[])
    )
"""
BOUND_KEYS = """
    SELECT id FROM tenants_credential
    WHERE subject_id IS NOT NULL AND (%(reach)s <> 'person' OR subject_id = ANY(%(rows)s::uuid[]))
      AND (%(workspace)s::uuid IS NULL OR %(workspace)s = ALL(workspace_ids)) AND created_at <= %(until)s
"""
DELIVERING_QUERIES = """
    SELECT id FROM memories_receipt WHERE request IS NOT NULL AND id <> ALL(%(held)s::uuid[])
      AND id IN (SELECT receipt_id FROM memories_delivery WHERE memory_id = ANY(%(ids)s::uuid[]))
"""
QUOTING_PHRASES = """
    SELECT FROM memories_checkphrase WHERE memory_ids && %(ids)s::uuid[] AND owner_id <> ALL(%(held)s::uuid[])
"""


def stored_entry_ids(tenant_id: UUID) -> set[str]:
    """From the keys themselves, not their index. It walks every tenant's keys, so call it outside the tenant's lock."""
    try:
        keys = [key for prefix in _prefixes(tenant_id) for key in redis_client().scan_iter(f"{prefix}*", count=1_000)]
    except RedisError as error:
        raise _unreadable(error) from None
    return {key.rpartition(":")[2] for key in keys}


def _prefixes(tenant_id: UUID) -> list[str]:
    """Of each family of Redis keys that holds content."""
    return [tenant_key(tenant_id, family, "") for family, has_content in REDIS_FAMILIES.items() if has_content]


def _unreadable(error: RedisError) -> JobError:
    return JobError(f"{redis_fault(error)}, and may still hold some of the data.")


class Scan:
    """Verifies one erasure. Call `prepare` before the purge removes any row, and `findings` after it."""

    def __init__(self, erasure: Erasure, entry_ids: set[str] | None = None) -> None:
        """`entry_ids` are `stored_entry_ids`, if they were read beforehand."""
        self.erasure, self.entry_ids = erasure, entry_ids
        self.is_whole = erasure.reach in ("workspace", "tenant")
        self.is_bulk = self.is_whole or erasure.reach in (*NAMED_BY, "source")
        self.values: dict[str, Any] = {
            "erasure": erasure.id,
            "reach": erasure.reach,
            "name": erasure.target_name or None,
            "workspace": None if erasure.all_workspaces else erasure.workspace_id,
            "until": erasure.hidden_at,
            # The certificate lists these as not covered.
            "held": array([*erasure.progress.get("heldReceipts", []), *erasure.progress.get("heldChecks", [])]),
        }
        self.row_ids = set(map(str, erasure.target_ids))
        if name := NAMED_BY.get(erasure.reach):
            fields = TABLES[name.label]
            rule = f"{fields.identifiers} = %(name)s AND {AT_HOME if 'workspace_id' in fields.names() else 'true'}"
            self.row_ids |= self._ids(f"SELECT id FROM {_table(name.label)} WHERE {rule}")
        self.values["rows"] = array(self.row_ids)
        self.claimed = self._ids("SELECT item_id FROM erasure_claim WHERE erasure_id = %(erasure)s")

    def prepare(self) -> None:
        """Record the ids that can only be found through links, the index and runs, before the purge removes those."""
        entries = list(self._entries()) if self.is_bulk else []
        own = {entry["id"] for entry in entries if self._owns(entry)} | self._unnamed_turns(entries)
        own |= self._owned_rows("memories.Memory") if self.is_bulk else self.row_ids
        going = self._ids(DERIVED, ids=array(own | self.claimed))
        found = {
            "expected": going - self.claimed,
            "passages": self._ids(
                "SELECT id FROM memories_passage WHERE memory_id = ANY(%(ids)s::uuid[])", ids=array(going)
            ),
        }
        if self.is_bulk:
            columns = [name.column for name in NAMED_BY.values()]
            rows = self._rows(
                f"SELECT DISTINCT {', '.join(columns)} FROM memories_memory WHERE id = ANY(%(ids)s::uuid[])",
                ids=array(going),
            )
            rows += [[entry[column] for column in columns] for entry in entries if entry["id"] in going]
            found["expectedNames"] = {str(row_id) for row in rows for row_id in row if row_id} | self.row_ids
        for key, ids in found.items():
            self.erasure.progress[key] = sorted({*map(str, self.erasure.progress.get(key, [])), *ids})

    def findings(self) -> dict[str, int]:
        """How much is left in each place that was searched."""
        progress = self.erasure.progress
        going = self.claimed | set(progress["expected"])
        ids, found = array(going), Counter[str]()
        for place, table, column in columns_pointing_at_memories():
            found[place] += len(self._rows(f"SELECT FROM {table} WHERE {column} = ANY(%(ids)s::uuid[])", ids=ids))
        found["terms"] = len(
            self._rows(
                "SELECT FROM memories_term WHERE passage_id = ANY(%(ids)s::bigint[])", ids=array(progress["passages"])
            )
        )
        delivered = array([*going, *progress.get("excised", [])])
        found["kept queries"] = len(self._rows(DELIVERING_QUERIES, ids=delivered))
        found["checks"] = len(self._rows(QUOTING_PHRASES, ids=delivered))
        has_entries = self._rows("SELECT FROM erasure_claim WHERE erasure_id = %(erasure)s AND is_entry LIMIT 1")
        in_session = self.is_bulk or has_entries or progress.get("inSession") or progress["expected"]
        entries = list(self._entries(None if self.is_bulk else going)) if in_session else []
        if in_session:
            found["session entries"] = sum(entry["id"] in going or self._owns(entry) for entry in entries)
            if not progress.get("redis", {}).get("refused"):
                found["redis files"] = self._files_not_rewritten()
        if excised := progress.get("excised"):
            tombstones = set(Tombstone.objects.filter(erasure_id=self.erasure.id).values_list("digest", flat=True))
            copies: list[Memory | Entry] = [*Memory.objects.filter(id__any=excised)]
            copies += find_entries(self.erasure.tenant_id, excised) if in_session else []
            found["repeats"] = sum(holds_erased_words(copy, tombstones) for copy in copies)
        if self.is_bulk:
            for label, fields in TABLES.items():
                if fields.written:
                    found[fields.place] += len(self._owned_rows(label))
            found["names"] = self._names_left(entries)
        return dict(found)

    def _owned_rows(self, label: str) -> set[str]:
        """Rows from before the erasure that point at the erased person, or that still have content under the erased name."""
        fields, name = TABLES[label], NAMED_BY.get(self.erasure.reach)
        owners = ["true"] if self.is_whole else []
        if name and name.column in fields.names():
            owners.append(f"{name.column} = ANY(%(rows)s::uuid[])")
        if name and to_snake(name.field) in fields.identifiers.split():
            owners.append(f"{to_snake(name.field)} = %(name)s")
        if name and fields.request:
            owners.append(f"{fields.request} ->> '{name.field}' = %(name)s")
        if fields.contains:
            owners.append(f"{fields.contains} IS NULL OR %(name)s = ANY({fields.contains})")
        if self.erasure.reach == "source" and "source" in fields.names():
            owners.append("source = %(name)s")
        content = " OR ".join(f"{column}::text NOT IN ('', '{{}}', '[]')" for column in fields.content.split())
        return self._ids(
            f"SELECT id FROM {_table(label)} WHERE ({' OR '.join(owners) or 'false'}) AND {AT_HOME} "
            f"AND {fields.written} <= %(until)s AND (%(reach)s = 'person' OR {content}) AND id <> ALL(%(held)s::uuid[])"
        )

    def _owns(self, entry: dict[str, Any]) -> bool:
        name = NAMED_BY.get(self.erasure.reach)
        is_named = self.is_whole or bool(name and entry[name.column] in self.row_ids)
        return (
            is_named and self._is_home(entry) and datetime.fromisoformat(entry["recorded_at"]) <= self.values["until"]
        )

    def _is_home(self, entry: dict[str, Any]) -> bool:
        return self.erasure.all_workspaces or entry["workspace_id"] == str(self.erasure.workspace_id)

    def _unnamed_turns(self, entries: list[dict[str, Any]]) -> set[str]:
        """The turns without a `userId` of each run in which the erased person spoke, and no one else is named."""
        if self.erasure.reach != "person":
            return set()
        runs = {entry["run_id"] for entry in entries if entry["subject_id"] in self.row_ids and self._is_home(entry)}
        items = [
            (str(item_id), str(run_id), subject_id and str(subject_id), kind, at)
            for item_id, run_id, subject_id, kind, at in self._rows(IN_THEIR_RUNS, runs=array(runs))
        ]
        runs.update(run for _, run, *_ in items)
        items += (
            (each["id"], each["run_id"], each["subject_id"], each["kind"], datetime.fromisoformat(each["recorded_at"]))
            for each in entries
            if each["run_id"] in runs
        )
        theirs = {run for _, run, person, kind, _ in items if person in self.row_ids and kind == "message"}
        theirs -= {run for _, run, person, _, _ in items if person and person not in self.row_ids}
        return {
            item_id
            for item_id, run, _, kind, at in items
            if run in theirs and kind == "message" and at <= self.values["until"]
        }

    def _names_left(self, entries: list[dict[str, Any]]) -> int:
        """Count the userIds, runIds and application names that should have gone, and the keys still bound to an erased
        person.
        """
        in_session = {entry[name.column] for entry in entries for name in NAMED_BY.values()}
        ids = array(set(self.erasure.progress["expectedNames"]) - in_session)
        left = len(self._rows(BOUND_KEYS)) if self.is_whole or self.erasure.reach == "person" else 0
        for label, fields in TABLES.items():
            if fields.people:
                unknown = "NOT EXISTS (SELECT FROM tenants_subject WHERE user_id = listed)"
                left += len(self._rows(f"SELECT FROM {_table(label)}, unnest({fields.people}) listed WHERE {unknown}"))
            if fields.needed:
                by_name = f"reach = %(reach)s AND {fields.identifiers} = %(name)s"
                named = by_name if "reach" in fields.names() else "id = ANY(%(ids)s::uuid[])"
                home = AT_HOME if "workspace_id" in fields.names() else "true"
                rule = f"{named} AND {home} AND NOT ({fields.needed})"
                left += len(self._rows(f"SELECT FROM {_table(label)} own WHERE {rule}", ids=ids))
        return left

    def _entries(self, ids: set[str] | None = None) -> Iterator[dict[str, Any]]:
        """All of the tenant's, or those with these ids."""
        tenant_id = self.erasure.tenant_id
        if ids is None:
            # The index only adds those that were written since the keys were read.
            ids = stored_entry_ids(tenant_id) if self.entry_ids is None else self.entry_ids | indexed_ids(tenant_id)
        keys = [prefix + each for prefix in _prefixes(tenant_id) for each in ids]
        try:
            for start in range(0, len(keys), 1_000):
                batch: Any = redis_client().mget(keys[start : start + 1_000])
                yield from (json.loads(stored) | {"passages": []} for stored in batch if stored)
        except RedisError as error:
            raise _unreadable(error) from None

    def _files_not_rewritten(self) -> int:
        noted = self.erasure.progress.get("redis")
        if noted is None:
            return 1
        info: Any = redis_client().info() if noted["written"] else {}
        counters = {"aof": "aof_rewrites", "rdb": "rdb_saves"}
        return sum(
            info[counters[file]] <= (times if info["run_id"] == noted["server"] else 0)
            for file, times in noted["written"].items()
        )

    def _ids(self, statement: str, **values: Any) -> set[str]:
        return {str(row[0]) for row in self._rows(statement, **values)}

    def _rows(self, statement: str, **values: Any) -> list[Any]:
        with tenant_cursor() as cursor:
            cursor.execute(statement, self.values | values)
            return list(cursor.fetchall())


def _table(label: str) -> str:
    return str(apps.get_model(label)._meta.db_table)
