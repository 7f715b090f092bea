"""The two database roles: the admin owns the tables and sees every row; the application can do neither."""

from dataclasses import dataclass

import psycopg
from django.core.exceptions import ImproperlyConfigured
from django.db import DEFAULT_DB_ALIAS, ProgrammingError, connections
from psycopg import sql

from tenants.databases import registered
from tenants.models import Tenant


@dataclass(frozen=True)
class Login:
    name: str
    password: str


def set_up_database(superuser_url: str, *, database: str, admin: Login, application: Login) -> None:
    """Create what is missing. This is the only step that needs a superuser."""
    name, owner, user = (sql.Identifier(word) for word in (database, admin.name, application.name))
    with psycopg.connect(superuser_url, autocommit=True) as server:
        for login, rights in ((admin, "BYPASSRLS"), (application, "NOBYPASSRLS")):
            exists = server.execute("SELECT FROM pg_roles WHERE rolname = %s", [login.name]).rowcount
            statement = f"{'ALTER' if exists else 'CREATE'} ROLE {{}} LOGIN NOSUPERUSER {rights} PASSWORD {{}}"
            server.execute(sql.SQL(statement).format(sql.Identifier(login.name), sql.Literal(login.password)))
        # Compiling a plan takes longer than any query of a recall.
        server.execute(sql.SQL("ALTER ROLE {} SET jit = off").format(user))
        server.execute(sql.SQL("ALTER ROLE {} SET timezone = 'UTC'").format(user))
        if not server.execute("SELECT FROM pg_database WHERE datname = %s", [database]).rowcount:
            server.execute(
                sql.SQL("CREATE DATABASE {} OWNER {} ENCODING 'UTF8' TEMPLATE template0").format(name, owner)
            )
        server.execute(sql.SQL("REVOKE ALL ON DATABASE {} FROM PUBLIC").format(name))
        server.execute(sql.SQL("GRANT CONNECT ON DATABASE {} TO {}").format(name, user))
        server.execute(sql.SQL("GRANT ALL ON DATABASE {} TO {}").format(name, owner))
    with psycopg.connect(superuser_url, dbname=database, autocommit=True) as inside:
        inside.execute("CREATE EXTENSION IF NOT EXISTS vector")
        inside.execute(sql.SQL("GRANT ALL ON SCHEMA public TO {}").format(owner))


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
