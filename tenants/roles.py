"""The two database roles: the admin owns the tables and sees every row; the application can do neither."""

from dataclasses import dataclass

import psycopg
from django.core.exceptions import ImproperlyConfigured
from django.db import DEFAULT_DB_ALIAS, ProgrammingError, connections
from psycopg import sql

from tenants.databases import registered
from tenants.models import Tenant
from tenants.problems import Invalid
from tenants.tables import Connection


@dataclass(frozen=True)
class Login:
    name: str
    password: str


def set_up_database(master_url: str, *, database: str, admin: Login, application: Login) -> None:
    """Create what is missing, as a superuser or a role with CREATEROLE and CREATEDB.

    The passwords are set last, so a failed attempt leaves no login behind, and can be run again.
    """
    name, owner, user = (sql.Identifier(word) for word in (database, admin.name, application.name))
    # Otherwise a server whose default encoding is SQL_ASCII answers with bytes.
    with psycopg.connect(master_url, autocommit=True, client_encoding="UTF8") as server:
        with server.transaction():
            _create_roles(server, admin.name, application.name)
        if not server.execute("SELECT FROM pg_database WHERE datname = %s", [database]).rowcount:
            create = sql.SQL("CREATE DATABASE {} OWNER {} ENCODING 'UTF8' TEMPLATE {}")
            server.execute(create.format(name, owner, sql.Identifier(_template(server))))
        server.execute(sql.SQL("REVOKE ALL ON DATABASE {} FROM PUBLIC").format(name))
        server.execute(sql.SQL("GRANT CONNECT ON DATABASE {} TO {}").format(name, user))
        server.execute(sql.SQL("GRANT ALL ON DATABASE {} TO {}").format(name, owner))
        with psycopg.connect(master_url, dbname=database, autocommit=True) as inside:
            _create_extension(inside)
            inside.execute(sql.SQL("GRANT ALL ON SCHEMA public TO {}").format(owner))
        with server.transaction():
            for login in (admin, application):
                server.execute(
                    sql.SQL("ALTER ROLE {} LOGIN PASSWORD {}").format(sql.Identifier(login.name), login.password)
                )


def _create_roles(server: Connection, admin: str, application: str) -> None:
    ((master,),) = server.execute("SELECT current_user")
    is_superuser, may_bypass = _rights(server, master)
    for role in (admin, application):
        name = sql.Identifier(role)
        if not server.execute("SELECT FROM pg_roles WHERE rolname = %s", [role]).rowcount:
            server.execute(sql.SQL("CREATE ROLE {}").format(name))
        # PostgreSQL lets only a role with one of these attributes mention it, so alter each only if it is wrong.
        has_superuser, has_bypass = _rights(server, role)
        if has_superuser:
            server.execute(sql.SQL("ALTER ROLE {} NOSUPERUSER").format(name))
        if role == application and has_bypass:
            server.execute(sql.SQL("ALTER ROLE {} NOBYPASSRLS").format(name))
        if role == admin and not has_bypass and (is_superuser or may_bypass):
            server.execute(sql.SQL("ALTER ROLE {} BYPASSRLS").format(name))
    if not is_superuser:
        # Only a member of a role can give it a database.
        server.execute(sql.SQL("GRANT {} TO CURRENT_USER WITH INHERIT TRUE").format(sql.Identifier(admin)))
    # Compiling a plan takes longer than any query of a recall.
    server.execute(sql.SQL("ALTER ROLE {} SET jit = off").format(sql.Identifier(application)))
    server.execute(sql.SQL("ALTER ROLE {} SET timezone = 'UTC'").format(sql.Identifier(application)))


def _rights(server: Connection, role: str) -> tuple[bool, bool]:
    ((is_superuser, may_bypass),) = server.execute(
        "SELECT rolsuper, rolbypassrls FROM pg_roles WHERE rolname = %s", [role]
    )
    return is_superuser, may_bypass


def _template(server: Connection) -> str:
    """A non-superuser may be unable to add pgvector, so it copies template1, where a host may have installed it."""
    query = """
        SELECT FROM pg_database
        WHERE datname = 'template1' AND pg_encoding_to_char(encoding) = 'UTF8' AND NOT current_setting('is_superuser')::bool
    """
    return "template1" if server.execute(query).rowcount else "template0"


def _create_extension(inside: Connection) -> None:
    try:
        inside.execute("CREATE EXTENSION IF NOT EXISTS vector")
    except (psycopg.errors.InsufficientPrivilege, psycopg.NotSupportedError) as error:
        raise Invalid(
            f"PostgreSQL: {error.diag.message_primary}. The server needs pgvector 0.8 or newer. Allow the extension, or "
            f"have a superuser run `CREATE EXTENSION vector` in the database {inside.info.dbname}. Then run this again."
        ) from None


def is_in_use(master_url: str, role: str) -> bool:
    """Whether the role can log in and has rights to something. A role left by a failed set-up lacks one of the two."""
    query = "SELECT FROM pg_roles JOIN pg_shdepend ON refobjid = pg_roles.oid WHERE rolname = %s AND rolcanlogin"
    with psycopg.connect(master_url) as server:
        return bool(server.execute(query, [role]).rowcount)


def role_faults(alias: str = "default") -> list[str]:
    """Ways in which the connected role could get around row-level security."""
    with connections[alias].cursor() as cursor:
        cursor.execute(
            """
            SELECT bool_or(rolsuper), bool_or(rolbypassrls),
                   bool_or(EXISTS (SELECT FROM pg_class WHERE relowner = pg_roles.oid AND relrowsecurity))
            FROM pg_roles WHERE pg_has_role(oid, 'MEMBER')
            """
        )
        found = cursor.fetchone()
    faults = ("is a superuser", "has BYPASSRLS", "owns the tables")
    return [fault for fault, applies in zip(faults, found, strict=True) if applies]


def databases_in_use() -> list[str]:
    return [
        registered(alias) for alias in sorted({DEFAULT_DB_ALIAS, *Tenant.objects.values_list("database", flat=True)})
    ]


def require_confined_role() -> None:
    try:
        aliases = [DEFAULT_DB_ALIAS] if role_faults() else databases_in_use()
    except ProgrammingError:
        raise ImproperlyConfigured("The database is not migrated. Run `memoryhub migrate`.") from None
    for alias in aliases:
        if faults := role_faults(alias):
            raise ImproperlyConfigured(
                f"The database role {connections[alias].settings_dict['USER']!r} {' and '.join(faults)}, so row-level "
                "security would not isolate tenants. Run `memoryhub setup-database` and use the URL that it prints."
            )
