from typing import Any

from memoryhub.celery import app
from memoryhub.management.base import ProductCommand


class Command(ProductCommand):
    help = "Run the scheduler that sweeps for due jobs and starts periodic tasks. A second one does no harm."

    def handle(self, *args: Any, **options: Any) -> None:
        # The schedule needs no file: everything on it is safe to run early.
        app.start(["--quiet", "beat", "--scheduler=celery.beat:Scheduler", "--max-interval=5"])
