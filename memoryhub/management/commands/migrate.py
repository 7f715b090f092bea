from contextlib import nullcontext
from typing import Any

from django.conf import settings
from django.core.management import CommandParser
from django.core.management.commands import migrate
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder

from memoryhub.install.embedded.servers import servers_for_a_command
from memoryhub.management.base import ProductCommand
from tenants.databases import as_admin, registered
from tenants.isolation import open_to_migrations, secure_tables
from tenants.moving import database_aliases


class Command(ProductCommand, migrate.Command):
    help = "Migrate every database as the admin role, then apply row-level security and grants."
    # `up` and `restore` call this command with the servers running.
    needs_servers = False

    def run_from_argv(self, argv: list[str]) -> None:
        self.needs_servers = settings.EMBEDDED_POSTGRES
        super().run_from_argv(argv)

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.set_defaults(database=None)

    def handle(self, *args: Any, **options: Any) -> None:
        with servers_for_a_command(self.say) if self.needs_servers else nullcontext():
            self._migrate(*args, **options)

    def _migrate(self, *args: Any, **options: Any) -> None:
        is_dry_run = options["plan"] or options["check_unapplied"]
        for alias in [options["database"]] if options["database"] else database_aliases():
            application_role = connections[registered(alias)].settings_dict["USER"]
            with as_admin(alias):
                # Opening the tables can lock them, which a running service should be spared if there is nothing to do.
                has_work = not is_dry_run and (options["app_label"] or _is_behind(alias))
                with open_to_migrations(alias) if has_work else nullcontext():
                    super().handle(*args, **options | {"database": alias, "skip_checks": True})
                if not is_dry_run:
                    secure_tables(alias, application_role)

    def get_check_kwargs(self, options: dict[str, Any]) -> Any:
        return {"databases": []}


def is_upgrade() -> bool:
    """Whether the shared database was made by an earlier release. A new one has no migration applied."""
    with as_admin(DEFAULT_DB_ALIAS):
        has_history = bool(MigrationRecorder(connections[DEFAULT_DB_ALIAS]).applied_migrations())
        return has_history and _is_behind(DEFAULT_DB_ALIAS)


def _is_behind(alias: str) -> bool:
    executor = MigrationExecutor(connections[alias])
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))
