"""Asks a model behind an OpenAI-compatible chat endpoint for an answer of a given shape."""

import json
import re
import time
from dataclasses import dataclass
from typing import TypeVar

import httpx
from django.conf import settings
from pydantic import BaseModel, ConfigDict, ValidationError

ATTEMPTS = 3
LONGEST_WAIT_SECONDS = 10.0


class Shape(BaseModel):
    model_config = ConfigDict(json_schema_extra={"additionalProperties": False})


Answered = TypeVar("Answered", bound=Shape)


@dataclass(frozen=True)
class ChatEndpoint:
    url: str
    model: str
    api_key: str = ""
    timeout: float = 60.0


class ModelFailed(Exception):
    """Its message names the cause and holds nothing of the transcript or the answer."""


class EndpointDown(ModelFailed):
    pass


def configured_endpoint() -> ChatEndpoint | None:
    if not settings.CHAT_URL:
        return None
    return ChatEndpoint(settings.CHAT_URL, settings.CHAT_MODEL, settings.CHAT_API_KEY, settings.CHAT_TIMEOUT_SECONDS)


def ask(endpoint: ChatEndpoint, instructions: str, data: object, shape: type[Answered]) -> Answered:
    request = {
        "model": endpoint.model,
        "temperature": 0,
        "max_tokens": 2_000,
        "messages": [
            {"role": "system", "content": instructions},
            {"role": "user", "content": json.dumps(data, ensure_ascii=False)},
        ],
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": shape.__name__.lower(), "strict": True, "schema": shape.model_json_schema()},
        },
    }
    response = _post(endpoint, request)
    try:
        content = response.json()["choices"][0]["message"]["content"]
        # Models wrap their JSON in fences, remarks and reasoning.
        content = re.sub(r"<think>.*?</think>", "", content, flags=re.DOTALL)
        return shape.model_validate_json(content[content.index("{") : content.rindex("}") + 1])
    except (ValidationError, ValueError, LookupError, TypeError):
        raise ModelFailed("invalid answer") from None


def _post(endpoint: ChatEndpoint, request: dict[str, object]) -> httpx.Response:
    headers = {"Authorization": f"Bearer {endpoint.api_key}"} if endpoint.api_key else {}
    url = endpoint.url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
    for attempt in range(1, ATTEMPTS + 1):
        try:
            response = httpx.post(url, json=request, headers=headers, timeout=endpoint.timeout)
        except httpx.TimeoutException:
            raise EndpointDown("timeout") from None
        except (httpx.HTTPError, httpx.InvalidURL):
            raise EndpointDown("unreachable") from None
        if response.is_success:
            return response
        if attempt == ATTEMPTS or not (response.status_code == 429 or response.is_server_error):
            break
        asked = response.headers.get("Retry-After", "")
        time.sleep(min(float(asked) if asked.isdecimal() else attempt / 2, LONGEST_WAIT_SECONDS))
    raise EndpointDown(f"HTTP {response.status_code}")
