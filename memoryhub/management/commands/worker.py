import os
import socket
from typing import Any

from django.core.management import CommandParser

from memoryhub.celery import app
from memoryhub.management.base import ProductCommand
from tenants.jobs.health import start_heartbeat
from tenants.jobs.kinds import Queue
from tenants.roles import require_confined_role


class Command(ProductCommand):
    help = "Run a Celery worker. On SIGTERM it finishes the jobs in hand, then stops."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--queue", action="append", choices=list(map(str, Queue)), help="repeat for more; default: all"
        )
        parser.add_argument("--concurrency", type=int, default=2)

    def handle(self, *args: Any, queue: list[str] | None, concurrency: int, **options: Any) -> None:
        require_confined_role()
        queues, name = ",".join(queue or Queue), f"worker-{os.getpid()}@{socket.gethostname()}"
        start_heartbeat(name, queue or Queue)
        # Threads share one copy of the embedding model, which releases the interpreter's lock while it runs.
        arguments = ["--pool=threads", f"--concurrency={concurrency}", f"--queues={queues}"]
        arguments += [f"--hostname={name}", "--without-gossip", "--without-mingle"]
        app.worker_main(["--quiet", "worker", *arguments, "--without-heartbeat"])
