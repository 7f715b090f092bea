"""A throwaway service for benchmarks to call."""

import http.client
import json
import socket
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import cycle, islice
from typing import Any

import psutil
import psycopg
from django.conf import settings
from django.core.management import call_command
from django.db import connections

from memoryhub.install.embedded import programs
from memoryhub.install.embedded.servers import start_servers
from memoryhub.install.embedded.supervisor import Supervisor
from tenants.keys import IssueKey, issue_key
from tenants.provisioning import Named, ensure_agent, open_workspace

HOST = "127.0.0.1"
ROUNDS, IN_A_TURN = 10, 30
IDLE_CORES = 0.15
RECONNECT_AFTER_SECONDS = 20

# Does something with one input, and gives the milliseconds that count.
Timer = Callable[[Any], float]


@contextmanager
def servers() -> Iterator[Supervisor]:
    with Supervisor(settings.DATA_DIR) as supervisor:
        start_servers(supervisor, lambda message: None)
        call_command("migrate", verbosity=0)
        yield supervisor
        connections.close_all()


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return int(probe.getsockname()[1])


def start_web(supervisor: Supervisor) -> int:
    """Starts it as `memoryhub up` does, and returns its port."""
    port = free_port()
    supervisor.start(programs.web(HOST, port, processes=2))
    supervisor.wait_until("web", lambda: programs.is_ready(f"http://{HOST}:{port}"))
    return port


def new_key(tenant: str, **options: Any) -> str:
    system = open_workspace(tenant, "main", create=True)
    agent = ensure_agent(system, Named(name="benchmark"))
    return issue_key(system, IssueKey(workspace_ids=[system.workspace_id], agent_ids=[agent.id], **options)).api_key


def vacuum() -> None:
    """What autovacuum does within a minute of a load."""
    with psycopg.connect(settings.ADMIN_DATABASE_URL, autocommit=True) as connection:
        connection.execute("VACUUM ANALYZE")


def cache_database() -> None:
    """Has the system keep the database's files in memory, as on a server with enough of it."""
    for path in (settings.DATA_DIR / "postgres/base").glob("*/*"):
        with suppress(FileNotFoundError, IsADirectoryError), path.open("rb") as file:
            while file.read(2**22):
                pass


class Client:
    def __init__(self, port: int, key: str) -> None:
        self.port, self.key, self._answered_at = port, key, time.monotonic()
        self.connection = http.client.HTTPConnection(HOST, port, timeout=600)
        self.headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}

    def post(self, path: str, **body: Any) -> Any:
        return self.send("POST", path, json.dumps(body).encode())

    def send(self, method: str, path: str, body: bytes | None = None) -> Any:
        # The server ends a connection that has long been silent.
        if time.monotonic() - self._answered_at > RECONNECT_AFTER_SECONDS:
            self.connection.close()
        self.connection.request(method, path, body, self.headers)
        response = self.connection.getresponse()
        answer, self._answered_at = json.loads(response.read()), time.monotonic()
        if response.status >= 300:
            raise SystemExit(f"{method} {path}: {answer}")
        return answer


def timed(action: Callable[..., object], *arguments: Any, **options: Any) -> float:
    """In milliseconds."""
    began = time.perf_counter()
    action(*arguments, **options)
    return (time.perf_counter() - began) * 1000


def in_turns(timers: Mapping[str, Timer], inputs: Sequence[Any], settle: Callable[[], None]) -> dict[str, list[float]]:
    """Each gets the same inputs, a few at a time, so that the machine's drift falls on all. The first round warms up."""
    waits: dict[str, list[float]] = defaultdict(list)
    stream = cycle(inputs)
    for _ in range(ROUNDS + 1):
        given = list(islice(stream, IN_A_TURN))
        for name, timer in timers.items():
            settle()
            waits[name] += map(timer, given)
    return {name: times[IN_A_TURN:] for name, times in waits.items()}


def wait_until_idle() -> None:
    """So that one turn's background work does not slow the next."""
    while psutil.cpu_percent(0.5) / 100 * (psutil.cpu_count() or 1) > IDLE_CORES:
        pass


def press(like: Client, searches: Sequence[dict[str, Any]], *, clients: int, seconds: int) -> dict[int, list[float]]:
    """Search without pause from several connections, which honour `Retry-After`. Gives the waits in ms, by status."""
    waits: dict[int, list[float]] = defaultdict(list)
    deadline = time.monotonic() + seconds

    def ask(number: int) -> None:
        connection = Client(like.port, like.key).connection
        while (began := time.monotonic()) < deadline:
            number += clients
            connection.request(
                "POST", "/v1/search", json.dumps(searches[number % len(searches)]).encode(), like.headers
            )
            response = connection.getresponse()
            response.read()
            waits[response.status].append((time.monotonic() - began) * 1000)
            time.sleep(int(response.headers.get("Retry-After", 0)))

    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(ask, range(clients)))
    return waits


def latency(action: Callable[[Any], object], inputs: Iterable[Any], *, warm_up: int = 20) -> str:
    waits = [timed(action, given) for given in inputs][warm_up:]
    return f"p50 {statistics.median(waits):.1f} ms, p95 {statistics.quantiles(waits, n=20)[-1]:.1f} ms"
