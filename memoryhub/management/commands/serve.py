import os
import shutil
import socket
import sys
from typing import Any

from django.conf import settings
from django.core.management import CommandParser

from memoryhub.api.overload import threads_needed
from memoryhub.management.base import ProductCommand
from tenants.roles import require_confined_role


class Command(ProductCommand):
    help = "Run the web server: the API, MCP and the console."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--processes", type=int, default=min(os.cpu_count() or 1, 4))
        parser.add_argument("--threads", type=int, default=4, help="requests that each process works on at once")

    def handle(self, *args: Any, host: str, port: int, processes: int, threads: int, **options: Any) -> None:
        require_confined_role()
        arguments = [
            f"--host={host}",
            f"--port={port}",
            f"--workers={processes}",
            f"--blocking-threads={threads_needed(threads)}",
        ]
        arguments += ["--interface=wsgi", "--http=1", "--backpressure=1024", "--blocking-threads-idle-timeout=600"]
        arguments += [
            "--respawn-failed-workers",
            "--respawn-interval=0.5",
            "--workers-kill-timeout=5",
            "--log-level=warning",
        ]
        # The processes add their metrics up through files.
        metrics = settings.DATA_DIR / "metrics" / f"{socket.gethostname()}-{port}"
        shutil.rmtree(metrics, ignore_errors=True)
        metrics.mkdir(parents=True)
        os.environ.update(MEMORYHUB_WEB_THREADS=str(threads), PROMETHEUS_MULTIPROC_DIR=str(metrics))
        os.execv(sys.executable, [sys.executable, "-P", "-m", "granian", *arguments, "memoryhub.wsgi:application"])
