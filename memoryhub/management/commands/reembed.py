import time
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from memories.index.embedders import EmbedderError
from memories.index.reembedding import Reembedding
from memoryhub.management.base import ProductCommand
from tenants.models import Tenant

REPORT_SECONDS = 5
RESUME = "What is done is kept: run the command again to go on."


class Command(ProductCommand):
    help = "Embed every memory with the configured model. Recall keeps working; run it again to resume."

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            self._reembed(Reembedding())
        except EmbedderError as error:
            raise CommandError(f"{error} {RESUME}") from None
        except KeyboardInterrupt:
            raise CommandError(f"Interrupted. {RESUME}") from None

    def _reembed(self, reembedding: Reembedding) -> None:
        tenant_ids = list(Tenant.objects.order_by("created_at").values_list("id", flat=True))
        total, done = sum(map(reembedding.owed, tenant_ids)), 0
        self.say(f"{total:,} passages to do, with {settings.EMBEDDING['model']}.")
        began = reported = time.monotonic()
        for tenant_id in tenant_ids:
            for count in reembedding.run(tenant_id):
                done += count
                if (now := time.monotonic()) - reported >= REPORT_SECONDS:
                    minutes = max(total - done, 0) * (now - began) / done / 60
                    self.say(f"{done:,} of {total:,}; about {minutes:,.0f} min left")
                    reported = now
        if left := sum(map(reembedding.owed, tenant_ids)):
            raise CommandError(
                f"{left:,} passages were written meanwhile with another model. "
                "Restart the service with these embedding settings, then run the command again."
            )
        self.say(f"Done: {done:,} passages.")
