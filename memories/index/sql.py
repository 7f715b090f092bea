"""Runs the index's SQL. Values travel in binary and are bound by the server, which Django's cursor does not do."""

from collections.abc import Mapping
from typing import Any

import psycopg
from django.db import connections
from pgvector.psycopg import register_vector

from tenants.context import current_tenant_id
from tenants.databases import all_rows, current_database


def fetch(statement: str, parameters: Mapping[str, Any], *, prepare: bool = False) -> list[tuple[Any, ...]]:
    """`prepare` keeps the plan. It suits plain inserts, and queries that follow `PIN_PLANS`."""
    current_tenant_id()
    connection = connections[current_database.get()]
    with connection.wrap_database_errors, _cursor(connection.connection) as cursor:
        return all_rows(cursor.execute(statement, parameters, binary=True, prepare=prepare))


def _cursor(connection: psycopg.Connection[Any]) -> psycopg.Cursor[Any]:
    """One that can send pgvector's types. Their ids differ between databases, so each connection looks them up once."""
    if not connection.adapters.types.get("halfvec"):
        register_vector(connection)
    return psycopg.Cursor(connection)


def array(values: Any) -> str:
    """An array literal of numbers or ids, for `%(name)s::type[]`: far quicker to send than a list."""
    return "{" + ",".join(map(str, values)).replace("None", "NULL") + "}"
