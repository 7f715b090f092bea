from argparse import ArgumentTypeError
from datetime import datetime
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser
from django.utils import timezone

from memoryhub.install.event_archive import check_archive, header_of, remove_archived, write_archive
from memoryhub.management.base import ProductCommand, named_tenant
from memoryhub.management.files import flush_to_disk, written_whole
from tenants.databases import admin_connection
from tenants.models import Tenant
from tenants.schema import read_time

# Two runs that wrote to one name would leave only the later one's file.
ONE_AT_A_TIME = "SELECT pg_try_advisory_lock(hashtextextended('one archive at a time', 0))"


def past_time(text: str) -> datetime:
    try:
        moment = read_time(text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None
    if moment > timezone.now():
        raise ArgumentTypeError("must not lie in the future")
    return moment


class Command(ProductCommand):
    help = "Move old events that no feature needs to a compressed JSON Lines file. After a failure, run it again."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--before", type=past_time, required=True, metavar="DATE", help="a date, or a time")
        parser.add_argument("--to", type=Path, required=True, metavar="FILE", help="it is never overwritten")
        parser.add_argument("--tenant", help="default: every tenant")

    def handle(self, *args: Any, before: datetime, to: Path, tenant: str | None, **options: Any) -> None:
        tenant_ids = [named_tenant(tenant).id] if tenant else list(Tenant.objects.values_list("id", flat=True))
        header = header_of(before, tenant)
        with admin_connection() as admin:
            if admin.execute(ONE_AT_A_TIME).fetchone() != (True,):
                raise CommandError("Another archive-events is running.")
            if to.exists():
                self.say(f"{to} exists, so nothing is added to it.")
            else:
                with written_whole(to) as draft:
                    write_archive(draft, header, tenant_ids, before)
            count = check_archive(to, header)
            # The run that wrote it may have been killed before it could.
            flush_to_disk(to, to.parent)
            removed = remove_archived(to, tenant_ids, before)
        self.say(f"{to} holds {count:,} events. Removed {removed:,} from the database.")
