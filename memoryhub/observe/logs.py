"""Logs as lines of JSON. Erasure cannot reach a log, so no user's text may enter one."""

import json
import logging
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime

from opentelemetry import trace

request_id: ContextVar[str] = ContextVar("request_id", default="")

# Their messages are about servers and connections. Any other exception's can quote the data that caused it.
SAFE_TO_QUOTE = {
    "OperationalError",
    "InterfaceError",
    "ImproperlyConfigured",
    "JobError",
    "Unavailable",
    "ConnectionError",
}


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        trace_id = trace.get_current_span().get_span_context().trace_id
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            # Django's own messages hold the request's path, and paths hold callers' names for runs and people.
            "message": "Request failed" if hasattr(record, "request") else record.getMessage(),
            "requestId": request_id.get(),
            "traceId": f"{trace_id:032x}" if trace_id else "",
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            name = type(error).__name__
            line["error"] = f"{name}: {error}" if name in SAFE_TO_QUOTE else name
            line["traceback"] = [
                f"{frame.filename}:{frame.lineno} {frame.name}" for frame in traceback.extract_tb(error.__traceback__)
            ]
        return json.dumps({name: value for name, value in line.items() if value != ""}, default=str)
