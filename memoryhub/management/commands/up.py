import shutil
import signal
import socket
import time
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.core.management import CommandError, CommandParser, call_command
from django.db import connections

from memoryhub import environment
from memoryhub.install import folders
from memoryhub.install.embedded import programs
from memoryhub.install.embedded.first_run import fetch_distiller, fetch_model, welcome
from memoryhub.install.embedded.servers import start_servers
from memoryhub.install.embedded.supervisor import Supervisor
from memoryhub.management.base import ProductCommand
from memoryhub.management.commands.migrate import is_upgrade
from tenants.jobs.health import note_starting
from tenants.jobs.kinds import Queue
from tenants.models import Membership, Role
from tenants.roles import require_confined_role

HOST = "127.0.0.1"
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# With less free space than this, PostgreSQL cannot start another file of its write-ahead log.
LEAST_FREE_BYTES = 16 * 2**20


class Command(ProductCommand):
    help = "Run PostgreSQL, Redis, the web server, workers and beat in the foreground, on loopback."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--demo", action="store_true", help="fill a separate demo tenant")

    def handle(self, *args: Any, port: int, demo: bool, **options: Any) -> None:
        for stop_signal in STOP_SIGNALS:
            signal.signal(stop_signal, _interrupt)
        with Supervisor(settings.DATA_DIR) as supervisor:
            try:
                self._start(supervisor, port, demo=demo)
                self._watch(supervisor)
            except KeyboardInterrupt:
                self._report("Stopping")
            finally:
                connections.close_all()

    def _watch(self, supervisor: Supervisor) -> None:
        was_full = False
        while True:
            time.sleep(1)
            supervisor.rotate_logs()
            is_full = shutil.disk_usage(supervisor.data).free < LEAST_FREE_BYTES
            if is_full and not was_full:
                self._report(
                    f"The disk of {supervisor.data} is full. Free some space, and the service goes on by itself."
                )
            elif was_full and not is_full:
                self._report("The disk has space again.")
            was_full = is_full
            for name in supervisor.restart_dead():
                self._report(f"{name} stopped and was restarted; see {supervisor.logs / name}.log")

    def _report(self, message: str) -> None:
        # The output may go to a file on the disk that is full.
        with suppress(OSError):
            self.say(message)

    def _start(self, supervisor: Supervisor, port: int, *, demo: bool) -> None:
        _require_free(port)
        local_url = f"http://{HOST}:{port}"
        folders.remember_url(settings.DATA_DIR, local_url)
        settings.PUBLIC_URL = environment.text("URL", local_url).rstrip("/")
        self.say(f"Starting MemoryHub on {settings.DATA_DIR}")
        start_servers(supervisor, self.say)
        if settings.ADMIN_DATABASE_URL:
            if is_upgrade():
                self.say("Upgrading the database. Workers then finish the upgrade: see Jobs in the console.")
            call_command("migrate", verbosity=0)
        require_confined_role()
        fetch_model(self.say)
        fetch_distiller(self.say)
        if demo:
            self.say("Filling the demo tenant")
            # Imported only now: it brings in the whole of recall, which a plain start need not wait for.
            from memoryhub.demo.story import admit, fill_demo

            demo_actor = fill_demo()
        supervisor.start(programs.web(HOST, port, processes=2))
        supervisor.wait_until("web", lambda: programs.is_ready(local_url))
        # Erasure has a worker to itself, so that no backlog delays it.
        supervisor.start(programs.worker("erasure-worker", [Queue.ERASURE]))
        supervisor.start(programs.worker("worker", [queue for queue in Queue if queue != Queue.ERASURE]))
        supervisor.start(programs.beat())
        note_starting()
        message = welcome(settings.PUBLIC_URL)
        if demo and (first := Membership.objects.filter(role=Role.OWNER).order_by("created_at").first()):
            admit(demo_actor, first.user)
            message += f"\nThe console opens on the demo when {first.user} signs in. Switch tenant at the top of its sidebar.\n"
        self.say(message)
        connections.close_all()


def _interrupt(*_: object) -> None:
    # A second signal must not cut the shutdown short and strand the servers.
    for stop_signal in STOP_SIGNALS:
        signal.signal(stop_signal, signal.SIG_IGN)
    raise KeyboardInterrupt


def _require_free(port: int) -> None:
    if not 0 < port < 65536:
        raise CommandError(f"--port must lie between 1 and 65535, not {port}.")
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((HOST, port))
        except OSError as error:
            raise CommandError(f"Cannot use port {port}: {error.strerror}. Choose another with --port.") from None
