"""Row-level security and grants, derived from the models and applied after every migration."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.apps import apps
from django.db import connections, models, transaction
from django.db.backends.utils import truncate_name

from tenants.context import TENANT_SETTING
from tenants.models import TenantForeignKey, TenantModel
from tenants.tables import ADMIN_POLICY, hidden_tables

# A setting that was once set reads '' afterwards, not NULL. The subquery reads it once, and not for every row.
OWN_ROWS = f"tenant_id = (SELECT NULLIF(current_setting('{TENANT_SETTING}', true), '')::uuid AS own)"


def tenant_models() -> list[type[TenantModel]]:
    return [model for model in apps.get_models() if issubclass(model, TenantModel) and not model._meta.proxy]


def secure_tables(alias: str, application_role: str) -> None:
    """Apply the policies, foreign keys and grants. A table is protected before the application is granted it."""
    connection = connections[alias]
    role = connection.ops.quote_name(application_role)
    with transaction.atomic(using=alias), connection.cursor() as cursor:
        tables = set(connection.introspection.table_names(cursor))
        unprotected = set(unprotected_tables(alias))
        cursor.execute("SELECT conname FROM pg_constraint")
        constraints = {name for (name,) in cursor.fetchall()}
        for model in tenant_models():
            if (table := model._meta.db_table) in tables & unprotected:
                cursor.execute(f"ALTER TABLE {table} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY")
                cursor.execute(f"DROP POLICY IF EXISTS own_rows ON {table}")
                cursor.execute(f"CREATE POLICY own_rows ON {table} USING ({OWN_ROWS})")
        # An admin role without BYPASSRLS sees every row through a policy that applies to the tables' owner alone.
        for table, owner in hidden_tables(connection.connection):
            cursor.execute(f"DROP POLICY IF EXISTS {ADMIN_POLICY} ON {table}")
            cursor.execute(f"CREATE POLICY {ADMIN_POLICY} ON {table} TO {owner} USING (true)")
        for table, name, definition in _foreign_keys():
            if table in tables and name not in constraints:
                cursor.execute(f"ALTER TABLE {table} ADD CONSTRAINT {name} {definition}")
                constraints.add(name)
        for any_model in apps.get_models(include_auto_created=True):
            if (table := any_model._meta.db_table) in tables:
                rights = (
                    "SELECT, INSERT" if getattr(any_model, "append_only", False) else "SELECT, INSERT, UPDATE, DELETE"
                )
                cursor.execute(f"GRANT {rights} ON {table} TO {role}")
        cursor.execute(f"GRANT SELECT ON django_migrations TO {role}")
        cursor.execute(f"GRANT USAGE ON ALL SEQUENCES IN SCHEMA public TO {role}")


@contextmanager
def open_to_migrations(alias: str) -> Iterator[None]:
    """Let the admin's migrations see every row, or fail. The application's role stays confined throughout."""
    with connections[alias].cursor() as cursor:
        # The tables whose policies apply to the admin role. There are none if it has BYPASSRLS.
        cursor.execute("SELECT oid::regclass::text FROM pg_class WHERE relrowsecurity AND row_security_active(oid)")
        tables = [table for (table,) in cursor.fetchall()]
        # With this off, a query that a policy would filter is an error.
        cursor.execute("SET row_security = off")
        try:
            for table in tables:
                cursor.execute(f"ALTER TABLE {table} NO FORCE ROW LEVEL SECURITY")
            yield
        finally:
            for table in tables:
                cursor.execute(f"ALTER TABLE IF EXISTS {table} FORCE ROW LEVEL SECURITY")
            cursor.execute("RESET row_security")


def unprotected_tables(alias: str = "default") -> list[str]:
    """Tenant tables that lack forced row-level security, or have any policy but ours."""
    with connections[alias].cursor() as cursor:
        cursor.execute(
            """
            SELECT relname FROM pg_class JOIN pg_policy ON polrelid = pg_class.oid
            WHERE relrowsecurity AND relforcerowsecurity AND NOT (polname = %s AND polroles = ARRAY[relowner])
            GROUP BY relname
            HAVING bool_and(polname = 'own_rows' AND pg_get_expr(polqual, polrelid) LIKE %s)
            """,
            [
                ADMIN_POLICY,
                f"(tenant_id = ( SELECT (NULLIF(current_setting('{TENANT_SETTING}'::text, true), ''::text))::uuid AS own))",
            ],
        )
        protected = {name for (name,) in cursor.fetchall()}
    return sorted({model._meta.db_table for model in tenant_models()} - protected)


def _foreign_keys() -> Iterator[tuple[str, str, str]]:
    """Foreign keys ignore row-level security, so each one includes the tenant."""
    for model in tenant_models():
        for field in model._meta.concrete_fields:
            if isinstance(field, TenantForeignKey):
                target: type[models.Model] = field.related_model
                table, parent = model._meta.db_table, target._meta.db_table
                yield parent, truncate_name(f"{parent}_id_tenant", 63), "UNIQUE (id, tenant_id)"
                yield (
                    table,
                    truncate_name(f"{table}_{field.column}_same_tenant", 63),
                    f"FOREIGN KEY ({field.column}, tenant_id) REFERENCES {parent} (id, tenant_id) "
                    "DEFERRABLE INITIALLY DEFERRED",
                )
