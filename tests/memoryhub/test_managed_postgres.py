"""PostgreSQL as RDS and Azure give it: the master user has CREATEROLE and CREATEDB, and is no superuser."""

import io
import json
import shlex
from pathlib import Path
from uuid import uuid4
from zipfile import ZipFile

import psycopg
import pytest
from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import connections
from psycopg.conninfo import make_conninfo

from memoryhub.install.backups.archive import MANIFEST, _write_database
from memoryhub.install.backups.restoring import _restore_database
from memoryhub.install.embedded import addresses
from tenants.databases import admin_connection, registered
from tenants.isolation import OWN_ROWS, tenant_models, unprotected_tables
from tenants.models import Tenant
from tenants.moving import move_tenant
from tenants.problems import StateConflict
from tenants.roles import role_faults
from tenants.tables import table_columns

RELEASED = Path(__file__).parents[1] / "fixtures/backup-0.1.0.zip"


class Managed:
    """A database and three roles of its own, on the tests' server."""

    def __init__(self, monkeypatch):
        self.name, self.monkeypatch = f"managed_{uuid4().hex[:8]}", monkeypatch
        self.superuser = addresses.database_url(settings.DATA_DIR, addresses.SUPERUSER, "postgres")
        monkeypatch.setattr(addresses, "ADMIN_ROLE", f"{self.name}_admin")
        monkeypatch.setattr(addresses, "APPLICATION_ROLE", f"{self.name}_app")

    def execute(self, statement, database="postgres"):
        with psycopg.connect(self.superuser, dbname=database, autocommit=True) as server:
            cursor = server.execute(statement)
            return cursor.description and cursor.fetchall()

    def run_setup(self):
        master = make_conninfo(self.superuser, user=self.name, password="master")
        call_command("setup-database", master, database=self.name, stdout=(output := io.StringIO()))
        for variable, url in (line.split("=", 1) for line in shlex.split(output.getvalue())):
            self.monkeypatch.setenv(f"{variable}_{self.name.upper()}", url)

    def set_up(self, rights=""):
        self.execute(f"CREATE ROLE {self.name} LOGIN CREATEROLE CREATEDB {rights} PASSWORD 'master'")
        with pytest.raises(CommandError, match="have a superuser run `CREATE EXTENSION vector`"):
            self.run_setup()
        assert not self.execute(f"SELECT 1 FROM pg_roles WHERE rolcanlogin AND rolname ~ '^{self.name}_'")
        self.execute("CREATE EXTENSION vector", self.name)
        self.run_setup()


@pytest.fixture
def managed(servers, monkeypatch):
    yield (server := Managed(monkeypatch))
    if server.name in connections.settings:
        connections[server.name].close()
        connections.settings = {alias: each for alias, each in connections.settings.items() if alias != server.name}
    server.execute(f"DROP DATABASE {server.name} WITH (FORCE)")
    server.execute(f"DROP ROLE {server.name}_app, {server.name}_admin, {server.name}")


def test_set_up_hands_on_bypassrls_and_keeps_the_passwords_of_roles_in_use(managed):
    managed.set_up("BYPASSRLS")
    bypassing = managed.execute(f"SELECT rolname FROM pg_roles WHERE rolbypassrls AND rolname ~ '^{managed.name}_'")
    assert bypassing == [(f"{managed.name}_admin",)]
    with pytest.raises(CommandError, match="The roles exist already"):
        managed.run_setup()
    admin_connection(managed.name).close()


@pytest.mark.slow
def test_without_bypassrls_an_upgrade_a_backup_and_a_move_reach_every_row(managed, team, api):
    managed.set_up()
    alias = managed.name
    with ZipFile(RELEASED) as released:
        manifest = json.loads(released.read(MANIFEST))
        with ZipFile(io.BytesIO(), "w") as renamed:
            for member in released.namelist():
                renamed.writestr(member.replace("default/", f"{alias}/"), released.read(member))
            _restore_database(renamed, alias, manifest["databases"]["default"])
    # As release 0.1.0 protected its tables.
    with admin_connection(alias) as admin:
        for table, columns in table_columns(admin).items():
            if "tenant_id" in columns and table not in ("tenants_membership", "memoryhub_consent"):
                admin.execute(f"ALTER TABLE {table} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY")
                admin.execute(f"CREATE POLICY own_rows ON {table} USING ({OWN_ROWS})")
    with pytest.raises(StateConflict, match="cannot see every tenant's rows"), ZipFile(io.BytesIO(), "w") as backup:
        _write_database(backup, alias)

    call_command("migrate", database=alias, verbosity=0)
    assert managed.execute("SELECT 1 FROM memories_triple", alias)
    assert managed.execute("SELECT 1 FROM tenants_job WHERE kind = 'reconcile_copies'", alias)
    assert unprotected_tables(registered(alias)) == role_faults(alias) == []
    with connections[alias].cursor() as application:
        assert application.execute("SELECT count(*) FROM memories_memory").fetchone() == (0,)

    with ZipFile(io.BytesIO(), "w") as backup:
        _write_database(backup, alias)
        saved = backup.read(f"{alias}/memories_memory.copy").splitlines()
    assert len(saved) == len(managed.execute("SELECT id FROM memories_memory", alias)) > 0

    # They are another install's rows, whose numbers this one gives out too.
    managed.execute("TRUNCATE " + ", ".join(model._meta.db_table for model in tenant_models()), alias)
    memory = api.remember("Invoices go out on the 3rd")
    for target in (alias, "default"):
        move_tenant(Tenant.objects.get(id=team.tenant_id), target, say=print)
        assert [item["id"] for item in api.search("invoices")["items"]] == [memory]
    assert not managed.execute("SELECT id FROM memories_memory", alias)

    managed.execute(f"ALTER POLICY admin_rows ON memories_link TO {alias}_app", alias)
    assert unprotected_tables(alias) == ["memories_link"]
    call_command("migrate", database=alias, verbosity=0)
    assert unprotected_tables(alias) == []
