"""Moves a tenant between the default database and one of its own. While it moves, its requests get a 503."""

from collections.abc import Callable

from django.db import DEFAULT_DB_ALIAS

from tenants.context import MOVE_LOCK
from tenants.databases import admin_connection
from tenants.isolation import tenant_models
from tenants.models import Tenant
from tenants.problems import StateConflict
from tenants.tables import (
    Connection,
    checksum,
    delete_tenant_rows,
    read_rows,
    require_every_row,
    table_columns,
    write_rows,
)

ID_RANGE = 2**36


def database_aliases() -> list[str]:
    """Every database in use, the default first. It reads the directory as the admin, also before it is migrated."""
    with admin_connection() as default:
        if "database" not in table_columns(default).get("tenants_tenant", ()):
            return [DEFAULT_DB_ALIAS]
        return [
            DEFAULT_DB_ALIAS,
            *sorted({name for (name,) in default.execute("SELECT database FROM tenants_tenant")} - {DEFAULT_DB_ALIAS}),
        ]


def move_tenant(tenant: Tenant, target: str, say: Callable[[str], None]) -> None:
    """`target` must be migrated. If this is interrupted, running it again finishes the move."""
    with admin_connection() as directory, admin_connection(tenant.database) as source:
        directory.execute("SELECT pg_advisory_lock(hashtextextended('one move at a time', 0))")
        # Waits for the tenant's open transactions, and keeps new ones out until this connection closes.
        source.execute("SELECT pg_advisory_lock(hashtextextended(%s, %s))", [str(tenant.id), MOVE_LOCK])
        if not Tenant.objects.filter(id=tenant.id, database=tenant.database).exists():
            raise StateConflict("Another command moved this tenant meanwhile.")
        _clear_previous(tenant)
        if tenant.database == target:
            return
        with admin_connection(target) as destination, destination.transaction():
            say(f"Copied and verified {_copy(tenant, source, destination):,} rows")
            _take_new_id_range(destination)
            if target != DEFAULT_DB_ALIAS:
                _mark_home(destination, tenant, target)
        if tenant.database != DEFAULT_DB_ALIAS:
            # Processes that remember this database now ask the directory again.
            source.execute("DELETE FROM tenants_tenant WHERE id = %s", [tenant.id])
        tenant.previous_database, tenant.database = tenant.database, target
        tenant.save(update_fields=["database", "previous_database"])
        _clear_previous(tenant)
    with admin_connection(target) as destination:
        destination.execute("VACUUM (ANALYZE) " + ", ".join(_tables()))


def _tables() -> list[str]:
    return [model._meta.db_table for model in tenant_models()]


def _copy(tenant: Tenant, source: Connection, destination: Connection) -> int:
    require_every_row(source)
    columns, rows = table_columns(source), 0
    for table in _tables():
        # An earlier attempt may have left a copy.
        delete_tenant_rows(destination, table, tenant.id)
        write_rows(destination, table, columns[table], read_rows(source, table, columns[table], tenant.id))
        original, copied = (checksum(side, table, columns[table], tenant.id) for side in (source, destination))
        if copied != original:
            raise StateConflict(f"The copy of {table} differs from its source. Nothing was moved.")
        rows += copied[0]
    return rows


def _take_new_id_range(destination: Connection) -> None:
    """Move the destination's sequences past those of every database.

    Rows keep their serial ids when they move, so no two databases may give out the same ids, and a tenant's must only
    rise.
    """
    highest = 0
    for alias in database_aliases():
        with admin_connection(alias) as other:
            ((own,),) = other.execute("SELECT coalesce(max(last_value), 0) FROM pg_sequences")
        highest = max(highest, own)
    destination.execute(
        "SELECT setval(pg_get_serial_sequence(name, 'id'), %s) FROM unnest(%s::text[]) name",
        [
            (highest // ID_RANGE + 1) * ID_RANGE,
            [model._meta.db_table for model in tenant_models() if model._meta.auto_field],
        ],
    )


def _mark_home(connection: Connection, tenant: Tenant, alias: str) -> None:
    connection.execute(
        "INSERT INTO tenants_tenant (id, name, created_at, database, previous_database) VALUES (%s, %s, %s, %s, '') "
        "ON CONFLICT DO NOTHING",
        [tenant.id, tenant.name, tenant.created_at, alias],
    )


def _clear_previous(tenant: Tenant) -> None:
    if tenant.previous_database:
        with admin_connection(tenant.previous_database) as previous, previous.transaction():
            require_every_row(previous)
            for table in _tables():
                delete_tenant_rows(previous, table, tenant.id)
        tenant.previous_database = ""
        tenant.save(update_fields=["previous_database"])
