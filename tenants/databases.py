"""Which database a query goes to, and as which role. A tenant lives in the default database, or in one of its own."""

import json
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

import psycopg
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Field, JSONField, Model
from psycopg.conninfo import conninfo_to_dict, make_conninfo

Row = TypeVar("Row", bound=Model)

current_database: ContextVar[str] = ContextVar("current_database", default=DEFAULT_DB_ALIAS)

_registering = threading.Lock()


class TenantRouter:
    """Tenant tables follow the tenant context; the others live in the default database."""

    def db_for_read(self, model: type[Model], **hints: Any) -> str:
        return current_database.get() if getattr(model, "belongs_to_tenant", False) else DEFAULT_DB_ALIAS

    db_for_write = db_for_read

    def allow_relation(self, *_: Model, **hints: Any) -> bool:
        return True


def registered(alias: str) -> str:
    """Make a dedicated database known to Django, so that a tenant can move there without a restart."""
    if alias in connections.settings:
        return alias
    with _registering:
        if alias not in connections.settings:
            default = connections.settings[DEFAULT_DB_ALIAS]
            shared_options = {
                name: default["OPTIONS"][name] for name in ("prepare_threshold", "pool") if name in default["OPTIONS"]
            }
            # A new dict: other threads may be going through the old one.
            connections.settings = connections.settings | {
                alias: _addressed(default, _url("DATABASE_URL", alias), shared_options)
            }
    return alias


def run_prepared(alias: str, statement: str, parameters: Mapping[str, Any] | Sequence[Any]) -> list[tuple[Any, ...]]:
    """For the few statements that every request runs, which take longer to plan than to answer."""
    connection = connections[alias]
    connection.close_if_health_check_failed()
    connection.ensure_connection()
    with connection.wrap_database_errors, psycopg.Cursor(connection.connection) as cursor:
        return all_rows(cursor.execute(statement, parameters, prepare=True))


def all_rows(cursor: psycopg.Cursor[Any]) -> list[tuple[Any, ...]]:
    """Empty after a statement that returns no columns. Asking `description` would build an object for each column."""
    return cursor.fetchall() if cursor.pgresult and cursor.pgresult.nfields else []


def find_row(model: type[Row], **columns: object) -> Row | None:
    """As `model.objects.filter(**columns).first()`, by a unique key, for lookups that nearly every request makes.

    The ORM takes several times longer to compile such a query than PostgreSQL takes to answer it.
    """
    alias, fields = current_database.get(), model._meta.concrete_fields
    names, matching = [field.attname for field in fields], " AND ".join(f"{name} = %({name})s" for name in columns)
    for row in run_prepared(alias, f"SELECT {', '.join(names)} FROM {model._meta.db_table} WHERE {matching}", columns):
        values = [_decoded(field, value) for field, value in zip(fields, row, strict=True)]
        return model.from_db(alias, names, values)
    return None


def _decoded(field: Field[Any, Any], value: Any) -> Any:
    """Django has psycopg leave JSON as text."""
    return json.loads(value) if value and isinstance(field, JSONField) else value


def admin_url(alias: str = DEFAULT_DB_ALIAS) -> str:
    if not settings.ADMIN_DATABASE_URL:
        raise ImproperlyConfigured("This needs ADMIN_DATABASE_URL, the role that owns the tables.")
    return _url("ADMIN_DATABASE_URL", alias)


def admin_connection(alias: str = DEFAULT_DB_ALIAS) -> psycopg.Connection[Any]:
    """A connection that sees every row and may change the schema. Only commands use it."""
    return psycopg.connect(admin_url(alias), autocommit=True, prepare_threshold=None)


@contextmanager
def as_admin(alias: str = DEFAULT_DB_ALIAS) -> Iterator[None]:
    """Make Django's own connection the admin's, as migrations need."""
    connection = connections[registered(alias)]
    application = connection.settings_dict
    admin = _addressed(application, admin_url(alias), {})
    connection.close()
    connection.settings_dict = admin
    try:
        yield
    finally:
        connection.close()
        connection.settings_dict = application


def _url(setting: str, alias: str) -> str:
    """A dedicated database lies beside the default one, unless a variable such as DATABASE_URL_ACME says where."""
    default = str(getattr(settings, setting))
    if alias == DEFAULT_DB_ALIAS:
        return default
    return os.environ.get(f"{setting}_{alias.upper()}") or make_conninfo(default, dbname=alias)


def _addressed(like: dict[str, Any], url: str, more_options: dict[str, Any]) -> dict[str, Any]:
    options: dict[str, Any] = {"connect_timeout": 5, "dbname": like["NAME"], **conninfo_to_dict(url), **more_options}
    return like | {
        "NAME": options.pop("dbname"),
        "USER": options.pop("user", ""),
        "PASSWORD": "",
        "HOST": "",
        "PORT": "",
        "OPTIONS": options,
    }
