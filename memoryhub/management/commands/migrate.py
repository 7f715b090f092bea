from typing import Any

from django.conf import settings
from django.core.management.commands import migrate

from tenants.databases import as_admin
from tenants.isolation import secure_tables


class Command(migrate.Command):
    help = "Migrate every database as the admin role, then apply row-level security and grants."

    def handle(self, *args: Any, **options: Any) -> None:
        for alias, database in settings.DATABASES.items():
            with as_admin(alias):
                super().handle(*args, **options | {"database": alias, "skip_checks": True})
                if not (options["plan"] or options["check_unapplied"]):
                    secure_tables(alias, str(database["USER"]))

    def get_check_kwargs(self, options: dict[str, Any]) -> dict[str, Any]:
        return {"databases": []}
