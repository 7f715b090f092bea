"""The tenant context: a transaction in which the database shows one tenant's rows and no others."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from uuid import UUID

from django.db import connections, transaction
from django.db.backends.utils import CursorWrapper

from tenants.databases import current_database

TENANT_SETTING = "memoryhub.tenant"

_current_tenant: ContextVar[UUID | None] = ContextVar("current_tenant", default=None)


class NoTenantContext(RuntimeError):
    pass


def current_tenant_id() -> UUID:
    tenant_id = _current_tenant.get()
    if tenant_id is None:
        raise NoTenantContext("Tenant data is reached only inside tenant_context().")
    return tenant_id


@contextmanager
def tenant_context(tenant_id: UUID, *, lock: bool = False) -> Iterator[None]:
    """Open a transaction (a savepoint, when nested) for one tenant.

    Every change to memories passes `lock=True`, which puts it in line with the tenant's other changes.
    Keep such a transaction short, and call no model inside it.
    """
    outer = _current_tenant.get()
    if outer not in (None, tenant_id):
        raise RuntimeError("One transaction cannot serve two tenants.")
    token = _current_tenant.set(tenant_id)
    try:
        with transaction.atomic(using=current_database.get()):
            if outer is None:
                with tenant_cursor() as cursor:
                    cursor.execute("SELECT set_config(%s, %s, true)", [TENANT_SETTING, str(tenant_id)])
            if lock:
                lock_tenant()
            yield
    finally:
        _current_tenant.reset(token)


def lock_tenant() -> None:
    """Wait for the tenant's other changes, and hold back later ones until this transaction ends.

    One lock makes duplicates, superseding, erasure and the order of the change feed free of races. Readers never wait.
    """
    with tenant_cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [str(current_tenant_id())])


def tenant_cursor() -> CursorWrapper:
    """A cursor for raw SQL on the current tenant's database."""
    return connections[current_database.get()].cursor()


def after_commit(action: Callable[[], object]) -> None:
    transaction.on_commit(action, using=current_database.get())
