from typing import Any

from django.core.management import CommandParser
from django.core.management.commands import migrate
from django.db import connections

from tenants.databases import as_admin, registered
from tenants.isolation import secure_tables
from tenants.moving import database_aliases


class Command(migrate.Command):
    help = "Migrate every database as the admin role, then apply row-level security and grants."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.set_defaults(database=None)

    def handle(self, *args: Any, **options: Any) -> None:
        for alias in [options["database"]] if options["database"] else database_aliases():
            application_role = connections[registered(alias)].settings_dict["USER"]
            with as_admin(alias):
                super().handle(*args, **options | {"database": alias, "skip_checks": True})
                if not (options["plan"] or options["check_unapplied"]):
                    secure_tables(alias, application_role)

    def get_check_kwargs(self, options: dict[str, Any]) -> Any:
        return {"databases": []}
