"""Gives each request an id, a span, a count and a line in the log."""

import logging
import re
import time
import uuid
from collections.abc import Iterable
from typing import Any
from wsgiref.types import WSGIApplication

from opentelemetry.trace import SpanKind

from memoryhub.observe.logs import request_id
from memoryhub.observe.metrics import REQUESTS
from tenants.tracing import span

logger = logging.getLogger("memoryhub.requests")

USABLE_ID = re.compile(r"[\w.:-]{1,64}", re.ASCII)


def observed(application: WSGIApplication) -> WSGIApplication:
    def observe(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        given, began = environ.get("HTTP_X_REQUEST_ID", ""), time.perf_counter()
        request_id.set(given if USABLE_ID.fullmatch(given) else uuid.uuid4().hex)

        def start(status: str, headers: list[tuple[str, str]], *more: Any) -> Any:
            REQUESTS.labels(status[:3]).inc()
            # Later parts of a path can name a run or a person.
            area = "/".join(environ["PATH_INFO"].split("/")[:3])
            fields = {"method": environ["REQUEST_METHOD"], "path": area, "status": int(status[:3])}
            logger.info("Answered", extra={"fields": fields | {"ms": round((time.perf_counter() - began) * 1000, 1)}})
            return start_response(status, [*headers, ("X-Request-Id", request_id.get())], *more)

        parent = {"traceparent": environ["HTTP_TRACEPARENT"]} if "HTTP_TRACEPARENT" in environ else None
        with span(
            environ["REQUEST_METHOD"], {"memoryhub.request_id": request_id.get()}, parent=parent, kind=SpanKind.SERVER
        ):
            return application(environ, start)

    return observe
