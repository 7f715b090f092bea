"""Which database a query goes to, and as which role."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import psycopg
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Model
from psycopg.conninfo import conninfo_to_dict

current_database: ContextVar[str] = ContextVar("current_database", default=DEFAULT_DB_ALIAS)


class TenantRouter:
    """Tenant tables follow the tenant context; the others live in the default database."""

    def db_for_read(self, model: type[Model], **hints: Any) -> str:
        return current_database.get() if getattr(model, "belongs_to_tenant", False) else DEFAULT_DB_ALIAS

    db_for_write = db_for_read

    def allow_relation(self, *_: Model, **hints: Any) -> bool:
        return True


def admin_url(alias: str = DEFAULT_DB_ALIAS) -> str:
    if not settings.ADMIN_DATABASE_URL:
        raise ImproperlyConfigured("This needs ADMIN_DATABASE_URL, the role that owns the tables.")
    return str(settings.ADMIN_DATABASE_URL)


def admin_connection(alias: str = DEFAULT_DB_ALIAS) -> psycopg.Connection[Any]:
    """A connection that sees every row and may change the schema. Only commands use it."""
    return psycopg.connect(admin_url(alias), autocommit=True)


@contextmanager
def as_admin(alias: str = DEFAULT_DB_ALIAS) -> Iterator[None]:
    """Make Django's own connection the admin's, as migrations need."""
    connection = connections[alias]
    application = connection.settings_dict
    options = {"dbname": application["NAME"], **conninfo_to_dict(admin_url(alias))}
    connection.close()
    address = {"NAME": options.pop("dbname"), "USER": "", "PASSWORD": "", "HOST": "", "PORT": ""}
    connection.settings_dict = application | address | {"OPTIONS": options}
    try:
        yield
    finally:
        connection.close()
        connection.settings_dict = application
