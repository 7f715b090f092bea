"""Lets a few requests work at once and a few more wait. The rest get a 503 at once, not a growing queue."""

import json
import threading
from collections.abc import Iterable
from typing import Any
from wsgiref.types import WSGIApplication

from tenants.problems import Unavailable

WORKING_BY_DEFAULT = 4
WAITING_FOR_EACH_WORKING = 10
# Threads beyond those that work or wait; they answer the refusals.
SPARE_THREADS = 8
LONGEST_WAIT_SECONDS = 15
REFUSAL = json.dumps(Unavailable("The service is overloaded. Try again.", code="overloaded").document()).encode()


def threads_needed(working: int) -> int:
    return working * (1 + WAITING_FOR_EACH_WORKING) + SPARE_THREADS


def shedding(application: WSGIApplication, working: int) -> WSGIApplication:
    admitted, at_work = threading.Semaphore(threads_needed(working) - SPARE_THREADS), threading.Semaphore(working)

    def admit(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        if environ["PATH_INFO"] in ("/healthz", "/readyz", "/metrics"):
            return application(environ, start_response)
        if admitted.acquire(blocking=False):
            try:
                if at_work.acquire(timeout=LONGEST_WAIT_SECONDS):
                    try:
                        return application(environ, start_response)
                    finally:
                        at_work.release()
            finally:
                admitted.release()
        start_response("503 Service Unavailable", [("Content-Type", "application/problem+json"), ("Retry-After", "1")])
        return [REFUSAL]

    return admit
