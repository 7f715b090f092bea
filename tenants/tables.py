"""Whole tables as PostgreSQL's COPY streams, for moving a tenant and for backups. These need the admin role."""

from collections.abc import Iterable, Iterator
from typing import Any
from uuid import UUID

import psycopg
from psycopg import sql

from tenants.problems import StateConflict

Connection = psycopg.Connection[Any]

ADMIN_POLICY = "admin_rows"


def hidden_tables(connection: Connection) -> list[tuple[str, str]]:
    """The tables whose rows are filtered for the connected role, each with its owner."""
    query = """
        SELECT oid::regclass::text, relowner::regrole::text FROM pg_class
        WHERE relnamespace = 'public'::regnamespace AND relrowsecurity AND row_security_active(oid) AND NOT EXISTS (
            SELECT FROM pg_policy WHERE polrelid = pg_class.oid AND polname = %s
            AND polroles = ARRAY[relowner] AND pg_has_role(relowner, 'USAGE')
        )
    """
    return connection.execute(query, [ADMIN_POLICY]).fetchall()


def require_every_row(connection: Connection) -> None:
    """Row-level security filters silently, so a copy made under it would be empty and seem whole."""
    if hidden_tables(connection):
        raise StateConflict(
            f"The role {connection.info.user} cannot see every tenant's rows in {connection.info.dbname}. "
            "Set ADMIN_DATABASE_URL to the role that owns the tables, and run `memoryhub migrate`."
        )


def table_columns(connection: Connection) -> dict[str, list[str]]:
    rows = connection.execute(
        """
        SELECT relname, array_agg(attname::text ORDER BY attname) FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
        WHERE relnamespace = 'public'::regnamespace AND relkind = 'r' AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
        GROUP BY relname ORDER BY relname
        """
    )
    return dict(rows.fetchall())


def read_rows(connection: Connection, table: str, columns: list[str], tenant_id: UUID | None = None) -> Iterator[bytes]:
    with connection.cursor().copy(
        _statement("COPY (SELECT {columns} FROM {table} {where}) TO STDOUT", table, columns, tenant_id)
    ) as copy:
        yield from map(bytes, copy)


def write_rows(connection: Connection, table: str, columns: list[str], chunks: Iterable[bytes]) -> None:
    """Call this inside a transaction."""
    ((is_confined,),) = connection.execute("SELECT row_security_active(quote_ident(%s))", [table])
    if is_confined:
        # PostgreSQL refuses to COPY into a table whose policies apply, whatever they allow.
        stage = "CREATE TEMPORARY TABLE staged_rows AS SELECT {columns} FROM {table} WITH NO DATA"
        connection.execute(_statement(stage, table, columns, None))
        write_rows(connection, "staged_rows", columns, chunks)
        insert = "INSERT INTO {table} ({columns}) SELECT {columns} FROM staged_rows; DROP TABLE staged_rows"
        connection.execute(_statement(insert, table, columns, None))
        return
    with connection.cursor().copy(_statement("COPY {table} ({columns}) FROM STDIN", table, columns, None)) as copy:
        for chunk in chunks:
            copy.write(chunk)


def checksum(connection: Connection, table: str, columns: list[str], tenant_id: UUID) -> tuple[int, int]:
    """How many rows the tenant has, and a sum over every value in them."""
    query = "SELECT count(*), coalesce(sum(hashtextextended(ROW({columns})::text, 0)), 0) FROM {table} {where}"
    ((count, total),) = connection.execute(_statement(query, table, columns, tenant_id))
    return count, int(total)


def delete_tenant_rows(connection: Connection, table: str, tenant_id: UUID) -> None:
    connection.execute(_statement("DELETE FROM {table} {where}", table, [], tenant_id))


def _statement(template: str, table: str, columns: list[str], tenant_id: UUID | None) -> sql.Composed:
    where = sql.SQL("WHERE tenant_id = {}").format(tenant_id) if tenant_id else sql.SQL("")
    return sql.SQL(template).format(
        table=sql.Identifier(table), columns=sql.SQL(", ").join(map(sql.Identifier, columns)), where=where
    )
