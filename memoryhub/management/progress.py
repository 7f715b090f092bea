import sys
import time

SECONDS_BETWEEN_LINES = 2


class ProgressLine:
    """Writes to standard error now and then, so that the result stays alone on standard output."""

    def __init__(self) -> None:
        self._shown_at = time.monotonic()

    def show(self, message: str) -> None:
        if time.monotonic() - self._shown_at >= SECONDS_BETWEEN_LINES:
            self._shown_at = time.monotonic()
            print(message, file=sys.stderr, flush=True)
