"""Turns a method's arguments into a call, and an HTTP answer into data or an error."""

import json
import random
import re
import uuid
from dataclasses import dataclass
from datetime import date
from typing import Any, TypeVar
from urllib.parse import quote

import httpx

from agentmemory.errors import AgentMemoryError, RateLimitError, UnavailableError, error_for
from agentmemory.messages import spoken
from agentmemory.records import Record, camel

R = TypeVar("R", bound=Record)
LONGEST_WAIT_SECONDS = 30


@dataclass(frozen=True)
class Call:
    operation: str
    route: str
    # Plain JSON, in camelCase.
    arguments: dict[str, Any]
    # Whether it may be sent again when it is not known to have failed.
    retry: bool

    def request(self, http: httpx.Client | httpx.AsyncClient) -> httpx.Request:
        verb, _, template = self.route.partition(" ")
        rest = dict(self.arguments)
        path = re.sub(r"\{(\w+)\}", lambda found: quote(rest.pop(found[1]), safe="").replace(".", "%2E"), template)
        if verb in ("GET", "DELETE"):
            query = {name: value if isinstance(value, str) else json.dumps(value) for name, value in rest.items()}
            return http.build_request(verb, path, params=query)
        return http.build_request(verb, path, content=json.dumps(rest), headers={"Content-Type": "application/json"})


def prepare(operation: str, route: str, given: dict[str, Any], *, retry: bool) -> Call:
    absent = ... if route.startswith("PATCH") else None
    arguments = {name: value for name, value in given.items() if value is not absent}
    if "idempotencyKey" in given:
        arguments.setdefault("idempotencyKey", uuid.uuid4().hex)
    if "messages" in arguments:
        arguments["messages"] = spoken(arguments["messages"])
    if operation == "remember_batch":
        items = ({camel(name): value for name, value in item.items() if value is not None} for item in given["items"])
        arguments["items"] = [{"idempotencyKey": uuid.uuid4().hex} | item for item in items]
    return Call(operation, route, json.loads(json.dumps(arguments, default=_as_json)), retry)


def _as_json(value: object) -> str:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, uuid.UUID):
        return str(value)
    raise TypeError(f"A {type(value).__name__} cannot be sent as JSON.")


def read_answer(response: httpx.Response) -> Any:
    """A delete that is blocked or held is an answer, not an error."""
    kind = response.headers.get("Content-Type", "").partition(";")[0]
    if kind == "application/json" and (response.is_success or response.status_code == 409):
        return response.json()
    foreign = {
        "status": response.status_code,
        "code": "unexpected_answer",
        "detail": f"HTTP {response.status_code} from {response.url}",
    }
    wait = response.headers.get("Retry-After", "")
    raise error_for(
        response.json() if kind == "application/problem+json" else foreign, int(wait) if wait.isdecimal() else None
    )


def unreachable(error: httpx.TransportError, base_url: object) -> UnavailableError:
    if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
        return UnavailableError({"code": "unreachable", "detail": f"Cannot reach MemoryHub at {base_url}: {error}"})
    return UnavailableError({"code": "no_answer", "detail": f"MemoryHub at {base_url} did not answer: {error!r}"})


def pause_before_retry(call: Call, error: AgentMemoryError, attempt: int, max_retries: int) -> float:
    """Raises the error if the call is not to be sent again."""
    was_not_run = isinstance(error, RateLimitError) or error.code == "unreachable"
    pause = error.retry_after or 0.25 * 2**attempt * random.uniform(0.75, 1.25)
    if (
        attempt < max_retries
        and pause <= LONGEST_WAIT_SECONDS
        and (was_not_run or (call.retry and isinstance(error, UnavailableError)))
    ):
        return pause
    raise error
