"""Restores a backup, migrates it to this release, and replays the erasure ledger on it."""

import json
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from uuid import UUID
from zipfile import BadZipFile, ZipFile

from django.conf import settings
from django.core.management import call_command
from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from psycopg import OperationalError, sql

from erasure.proof.ledger import HOLD_TYPE, append_lines, ledger_lines
from erasure.replay import read_ledger, replay
from memoryhub import environment
from memoryhub.install.backups.archive import FORMAT, MANIFEST, SESSIONS, VERSION
from memoryhub.install.backups.sessions import restore_sessions
from memoryhub.install.embedded.servers import ensure_database
from memoryhub.install.folders import KEY_FILES, replace_secret
from tenants.databases import admin_connection, as_admin
from tenants.jobs.kinds import Queue
from tenants.jobs.runner import run_next
from tenants.models import Tenant
from tenants.problems import Invalid, StateConflict
from tenants.tables import table_columns, write_rows


def restore(path: Path, *, ledgers: Sequence[Path], replace: bool, say: Callable[[str], None]) -> None:
    """The backup, the ledgers and the databases are checked before anything changes."""
    manifest = _checked_manifest(path)
    for alias in manifest["databases"]:
        _require_database(alias)
    present = _present_tenants()
    if present and not replace:
        raise StateConflict("This install already holds data. Pass --replace to put the backup in its place.")
    keys = _merged_keys(manifest["keys"], keep_current_first=bool(present))
    entries = [entry for ledger in ledgers for entry in read_ledger(ledger)]
    # What the database about to be replaced knows of erasures and holds must outlive it.
    append_lines(ledger_lines() if present else [])
    entries += read_ledger(settings.LEDGER_FILE)
    for name, values in keys.items():
        replace_secret(settings.DATA_DIR, name, "\n".join(values))
    with ZipFile(path) as archive:
        for alias, contents in manifest["databases"].items():
            say(f"Restoring database {alias} as of {manifest['madeAt']}")
            _restore_database(archive, alias, contents)
        call_command("migrate", verbosity=0)
        with archive.open(SESSIONS) as sessions:
            restore_sessions(
                sessions, present, {UUID(each["tenant_id"]) for each in entries if each["type"] == HOLD_TYPE}
            )
    if not entries:
        say(
            "No erasure ledger was found. If anything was erased or put under a hold since, "
            "run `memoryhub ledger replay FILE` before you start."
        )
    say(f"{replay(entries)}.")
    for tenant_id in Tenant.objects.values_list("id", flat=True):
        while run_next(tenant_id, Queue.ERASURE):
            pass


def _checked_manifest(path: Path) -> dict[str, Any]:
    try:
        with ZipFile(path) as archive:
            manifest: dict[str, Any] = json.loads(archive.read(MANIFEST))
            if manifest["format"] != FORMAT or archive.testzip():
                raise BadZipFile
    except OSError as error:
        raise Invalid(f"Cannot read {path}: {error.strerror}.") from None
    except (BadZipFile, KeyError, TypeError, ValueError, EOFError, zlib.error):
        raise Invalid(f"{path} is not a MemoryHub backup, or it is damaged.") from None
    known = MigrationLoader(None).disk_migrations
    if manifest["version"] > VERSION or any(
        tuple(each) not in known for each in manifest["databases"][DEFAULT_DB_ALIAS]["migrations"]
    ):
        raise Invalid(f"{path} was made by release {manifest['release']}, which is newer than this one.")
    return manifest


def _require_database(alias: str) -> None:
    ensure_database(alias)
    try:
        admin_connection(alias).close()
    except OperationalError as error:
        option = "" if alias == DEFAULT_DB_ALIAS else f" --database {alias}"
        raise Invalid(
            f"Database {alias} cannot be opened, so nothing was restored. "
            f"`memoryhub setup-database URL{option}` makes it.\n{str(error).splitlines()[0]}"
        ) from None


def _present_tenants() -> list[UUID]:
    with admin_connection() as connection:
        is_migrated = "tenants_tenant" in table_columns(connection)
    if is_migrated:
        call_command("migrate", verbosity=0)
    return list(Tenant.objects.values_list("id", flat=True)) if is_migrated else []


def _merged_keys(backed_up: dict[str, list[str]], *, keep_current_first: bool) -> dict[str, list[str]]:
    """Add the backup's hashing and signing keys, which its data needs, to this install's.

    They apply at once in this process.
    """
    merged = {}
    for setting, name in KEY_FILES.items():
        if name in backed_up and not environment.text(setting):
            current = getattr(settings, setting)
            merged[name] = list(dict.fromkeys([*(current if keep_current_first else []), *backed_up[name]]))
            setattr(settings, setting, merged[name])
    return merged


def _restore_database(archive: ZipFile, alias: str, contents: dict[str, Any]) -> None:
    with as_admin(alias), transaction.atomic(using=alias):
        connection = connections[alias].connection
        for table in table_columns(connection):
            connection.execute(sql.SQL("DROP TABLE {} CASCADE").format(sql.Identifier(table)))
        MigrationExecutor(connections[alias]).migrate([tuple(each) for each in contents["migrations"]])
        connection.execute("SET CONSTRAINTS ALL DEFERRED")
        for table, columns in contents["tables"].items():
            with archive.open(f"{alias}/{table}.copy") as member:
                write_rows(connection, table, columns, iter(lambda: member.read(1 << 20), b""))
        for sequence, value in contents["sequences"].items():
            connection.execute("SELECT setval(to_regclass(quote_ident(%s)), %s)", [sequence, value])
    with admin_connection(alias) as connection:
        connection.execute("VACUUM (ANALYZE) " + ", ".join(table_columns(connection)))
