from argparse import ArgumentParser
from typing import Any

import psycopg
from django.conf import settings
from django.core.management import BaseCommand, CommandError
from django.db import OperationalError

from tenants.actor import Actor
from tenants.problems import Problem
from tenants.provisioning import Named, open_workspace
from tenants.schema import parse


class ProductCommand(BaseCommand):
    """Reports a refusal or an unreachable database in one line, not a traceback."""

    requires_system_checks = []

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except Problem as problem:
            raise CommandError(problem.detail) from None
        except (OperationalError, psycopg.OperationalError) as error:
            hint = (
                f"Is `memoryhub up` running on {settings.DATA_DIR}?"
                if settings.EMBEDDED_POSTGRES
                else "Check DATABASE_URL."
            )
            raise CommandError(f"The database is not answering. {hint}\n{str(error).splitlines()[0]}") from None

    def say(self, message: str) -> None:
        self.stdout.write(message)
        self.stdout.flush()


def add_workspace_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--tenant", required=True)
    parser.add_argument("--workspace", required=True)


def named_workspace(options: dict[str, Any], *, create: bool = False) -> Actor:
    tenant, workspace = (parse(Named, {"name": options[option]}).name for option in ("tenant", "workspace"))
    return open_workspace(tenant, workspace, create=create)
