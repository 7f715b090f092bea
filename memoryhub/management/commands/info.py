import json
from typing import Any

from django.conf import settings
from django.core.management import CommandParser

from memoryhub.management.base import ProductCommand


class Command(ProductCommand):
    help = "Print the install's address and the URLs of its database and Redis, passwords included."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--json", action="store_true")

    def handle(self, *args: Any, **options: Any) -> None:
        facts = {
            "url": settings.PUBLIC_URL,
            "databaseUrl": settings.DATABASE_URL,
            "adminDatabaseUrl": settings.ADMIN_DATABASE_URL or None,
            "redisUrl": settings.REDIS_URL,
            "dataDir": str(settings.DATA_DIR),
        }
        self.say(
            json.dumps(facts) if options["json"] else "\n".join(f"{name:17}{value}" for name, value in facts.items())
        )
