"""The service's own three programs, as `up` starts them."""

import os
import sys
from collections.abc import Sequence
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlsplit

from django.conf import settings

from memoryhub.embedded.supervisor import Program


def web(host: str, port: int, *, processes: int) -> Program:
    return _command("web", "serve", f"--host={host}", f"--port={port}", f"--processes={processes}")


def worker(name: str = "worker", queues: Sequence[str] = ()) -> Program:
    return _command(name, "worker", *(f"--queue={queue}" for queue in queues))


def beat() -> Program:
    return _command("beat", "beat")


def _command(name: str, *arguments: str) -> Program:
    # -P keeps whatever lies in the current folder from shadowing the packages.
    command = [sys.executable, "-P", "-m", "memoryhub", *arguments]
    return Program(
        name, command, environment={"PYTHONPATH": _python_path(), "MEMORYHUB_DATA_DIR": str(settings.DATA_DIR)}
    )


def _python_path() -> str:
    return os.pathsep.join(filter(None, [str(settings.PACKAGE_DIR.parent), os.environ.get("PYTHONPATH")]))


def is_ready(url: str) -> bool:
    connection = HTTPConnection(urlsplit(url).netloc, timeout=2)
    try:
        connection.request("GET", "/readyz")
        return connection.getresponse().status == 200
    except (OSError, HTTPException):
        return False
    finally:
        connection.close()
