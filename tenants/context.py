"""The tenant context: a transaction in which the database shows one tenant's rows and no others."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from uuid import UUID

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, OperationalError, connections, transaction
from django.db.backends.utils import CursorWrapper
from psycopg.errors import LockNotAvailable, QueryCanceled

from tenants.activity import note_activity
from tenants.databases import current_database, registered, run_prepared
from tenants.problems import Unavailable

TENANT_SETTING = "memoryhub.tenant"
# Every transaction of a tenant shares this lock, and a move takes it alone.
MOVE_LOCK = 2
# Prepared statements are planned once: planning the ones that every request runs would take longer than running them.
ENTER = f"""
    SELECT pg_try_advisory_xact_lock_shared(hashtextextended(%(name)s, {MOVE_LOCK})),
           (SELECT database FROM tenants_tenant WHERE id = %(id)s),
           set_config('{TENANT_SETTING}', %(name)s, true),
           set_config('lock_timeout', %(lock_timeout)s, true),
           set_config('statement_timeout', %(statement_timeout)s, true),
           set_config('plan_cache_mode', 'force_generic_plan', true)
"""

_last_seen_in: dict[UUID, str] = {}
_current_tenant: ContextVar[UUID | None] = ContextVar("current_tenant", default=None)
_is_locked: ContextVar[bool] = ContextVar("is_locked", default=False)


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
    with transaction.atomic(using=current_database.get()) if outer else _entered(tenant_id):
        if lock:
            lock_tenant()
        token = _is_locked.set(lock or _is_locked.get())
        try:
            yield
        finally:
            _is_locked.reset(token)


@contextmanager
def rolled_back(tenant_id: UUID) -> Iterator[None]:
    """A tenant context of which nothing stays: no row, no lock, no setting, and no `after_commit` action."""
    with tenant_context(tenant_id):
        yield
        transaction.set_rollback(True, using=current_database.get())


@contextmanager
def _entered(tenant_id: UUID) -> Iterator[None]:
    """Each database says whether the tenant still lives in it, so what this process remembers is only a first guess."""
    alias = _last_seen_in.get(tenant_id, DEFAULT_DB_ALIAS)
    timeouts = {"lock_timeout": f"{settings.LOCK_TIMEOUT}s", "statement_timeout": f"{settings.STATEMENT_TIMEOUT}s"}
    for _ in range(3):
        with _timeouts_as_problems(), transaction.atomic(using=registered(alias)):
            ((is_settled, home, *_),) = run_prepared(alias, ENTER, {"name": str(tenant_id), "id": tenant_id} | timeouts)
            if not is_settled:
                break
            if (home or DEFAULT_DB_ALIAS) == alias:
                tenant, database = _current_tenant.set(tenant_id), current_database.set(alias)
                try:
                    yield
                finally:
                    _current_tenant.reset(tenant)
                    current_database.reset(database)
                return
        alias = _last_seen_in[tenant_id] = home or DEFAULT_DB_ALIAS
    raise Unavailable("This tenant is being moved to another database. Try again.", code="tenant_moving", retry_after=2)


@contextmanager
def _timeouts_as_problems() -> Iterator[None]:
    try:
        yield
    except OperationalError as error:
        if isinstance(error.__cause__, LockNotAvailable):
            cause = f"waited {settings.LOCK_TIMEOUT} s for this tenant's other changes"
        elif isinstance(error.__cause__, QueryCanceled):
            cause = f"took the database more than {settings.STATEMENT_TIMEOUT} s, or was cancelled there"
        else:
            raise
        raise Unavailable(f"This {cause}. Try again.", code="timeout", retry_after=5) from error


def lock_tenant() -> None:
    """Wait for the tenant's other changes, and hold back later ones until this transaction ends.

    One lock makes duplicates, superseding, erasure and the order of the change feed free of races. Readers never wait.
    """
    if _is_locked.get():
        return
    statement = "SELECT pg_advisory_xact_lock(hashtextextended(%(tenant)s, 0))"
    run_prepared(current_database.get(), statement, {"tenant": str(current_tenant_id())})
    note_activity(current_tenant_id())


def tenant_cursor() -> CursorWrapper:
    """A cursor for raw SQL on the current tenant's database."""
    return connections[current_database.get()].cursor()


def after_commit(action: Callable[[], object]) -> None:
    transaction.on_commit(action, using=current_database.get())
