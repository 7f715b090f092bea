"""Times and traces the stages of one recall."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from tenants.tracing import span


class Stages:
    def __init__(self) -> None:
        self.milliseconds: dict[str, float] = {}

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        began = time.perf_counter()
        try:
            with span(f"recall {name}"):
                yield
        finally:
            self.milliseconds[name] = self.milliseconds.get(name, 0) + (time.perf_counter() - began) * 1000
