import errno
import re
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import psycopg
from django.conf import settings
from django.core.management import BaseCommand, CommandError
from django.db import OperationalError

from memoryhub import __version__
from tenants.actor import Actor
from tenants.context import tenant_context
from tenants.models import Agent, Tenant
from tenants.problems import NotFound, Problem
from tenants.provisioning import Named, ensure_agent, open_workspace
from tenants.schema import parse


class ProductCommand(BaseCommand):
    """Reports a refusal, an unreachable database or a full disk in one line, not a traceback."""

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
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
            raise CommandError("The disk is full. Free some space, and run this again.") from None

    def get_version(self) -> str:
        return __version__

    def say(self, message: str) -> None:
        self.stdout.write(message)
        self.stdout.flush()


def add_workspace_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--tenant", required=True)
    parser.add_argument("--workspace", required=True)


def named_workspace(options: dict[str, Any], *, create: bool = False) -> Actor:
    tenant, workspace = (parse(Named, {"name": options[option]}).name for option in ("tenant", "workspace"))
    return open_workspace(tenant, workspace, create=create)


def add_writing_arguments(parser: ArgumentParser) -> None:
    add_workspace_arguments(parser)
    parser.add_argument("--agent", help="write as this agent; default: as the operator")
    parser.add_argument("--create", action="store_true", help="make the tenant, workspace and agent that are missing")


def acting_agent(options: dict[str, Any]) -> Actor:
    """The actor that `add_writing_arguments` name."""
    try:
        actor = named_workspace(options, create=options["create"])
        if not options["agent"]:
            return actor
        named = parse(Named, {"name": options["agent"]})
        with tenant_context(actor.tenant_id):
            if not (options["create"] or Agent.objects.filter(name=named.name).exists()):
                raise NotFound(f"There is no agent {named.name!r}.")
        return replace(actor, agent_id=ensure_agent(actor, named).id)
    except NotFound as missing:
        raise NotFound(f"{missing.detail} Pass --create to make it.") from None


def named_tenant(name: str) -> Tenant:
    if tenant := Tenant.objects.filter(name=parse(Named, {"name": name}).name).first():
        return tenant
    raise NotFound(f"There is no tenant {name!r}.")


def database_name(text: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,62}", text) or text in ("postgres", "template0", "template1"):
        raise ArgumentTypeError("must be lower-case letters, digits and underscores, and not one of PostgreSQL's own")
    return text


def whole_number(least: int, most: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not (text.isdecimal() and least <= int(text) <= most):
            raise ArgumentTypeError(f"must be a whole number from {least:,} to {most:,}")
        return int(text)

    return read
