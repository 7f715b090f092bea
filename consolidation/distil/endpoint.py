"""Asks a model behind an OpenAI-compatible chat endpoint for an answer of a given shape."""

import json
import re
import time
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from django.conf import settings
from pydantic import BaseModel, ConfigDict, ValidationError

from memories.endpoints import EndpointError, post

ATTEMPTS = 3
LONGEST_WAIT_SECONDS = 10.0
# Enough for any answer. A model that spends them on thinking gets MEMORYHUB_CHAT_MAX_TOKENS from then on.
FIRST_TOKENS = 2_000
_UNSUPPORTED = re.compile(r"unsupported|not supported|not support|unavailable|deprecated|enabled only", re.IGNORECASE)


class AnswerShape(BaseModel):
    model_config = ConfigDict(json_schema_extra={"additionalProperties": False})


Answered = TypeVar("Answered", bound=AnswerShape)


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


class _OutOfTokens(ModelFailed):
    pass


def configured_endpoint() -> ChatEndpoint | None:
    if not settings.CHAT_URL:
        return None
    return ChatEndpoint(settings.CHAT_URL, settings.CHAT_MODEL, settings.CHAT_API_KEY, settings.CHAT_TIMEOUT_SECONDS)


@dataclass
class _Dialect:
    """The request options that a server accepts, learned from its errors.

    A model's name is no guide: a deployment can have any.
    """

    limit_field: str = "max_tokens"
    takes_temperature: bool = True
    takes_schema: bool = True
    thinks: bool = False

    def learn_from(self, refusal: EndpointError) -> bool:
        """Adapt to the option that the server refused.

        Returns whether anything changed, so that a retry makes sense.
        """
        if refusal.status not in (400, 422) or not _UNSUPPORTED.search(said := refusal.said):
            return False
        if "max_tokens" in said and self.limit_field == "max_tokens":
            self.limit_field, self.thinks = "max_completion_tokens", True
        elif "temperature" in said and self.takes_temperature:
            self.takes_temperature = False
        elif ("response_format" in said or "json_schema" in said) and self.takes_schema:
            self.takes_schema = False
        else:
            return False
        return True

    def request(self, instructions: str, data: object, shape: type[AnswerShape], *, is_limited: bool) -> dict[str, Any]:
        schema = shape.model_json_schema()
        if self.takes_schema:
            named = {"name": shape.__name__.lower(), "strict": True, "schema": schema}
            response_format: dict[str, Any] = {"type": "json_schema", "json_schema": named}
        else:
            instructions += f"\n\nAnswer with one JSON object of this schema: {json.dumps(schema)}"
            response_format = {"type": "json_object"}
        tokens = settings.CHAT_MAX_TOKENS if self.thinks else min(FIRST_TOKENS, settings.CHAT_MAX_TOKENS)
        return {
            **({"temperature": 0} if self.takes_temperature else {}),
            **({self.limit_field: tokens} if is_limited else {}),
            "messages": [
                {"role": "system", "content": instructions},
                {"role": "user", "content": json.dumps(data, ensure_ascii=False)},
            ],
            "response_format": response_format,
        }


@cache
def _dialect_of(url: str, model: str) -> _Dialect:
    return _Dialect()


def ask(endpoint: ChatEndpoint, instructions: str, data: object, shape: type[Answered]) -> Answered:
    dialect, is_limited = _dialect_of(endpoint.url, endpoint.model), True
    while True:
        try:
            answer = _post(endpoint, dialect.request(instructions, data, shape, is_limited=is_limited))
        except EndpointError as error:
            if dialect.learn_from(error):
                continue
            # vLLM refuses a limit that the model's context has no room for. Without one, it uses what room there is.
            if error.is_too_large and is_limited:
                is_limited = False
                continue
            raise _failure(error) from error
        try:
            return _read(answer, shape)
        except _OutOfTokens:
            if dialect.thinks or not is_limited or settings.CHAT_MAX_TOKENS <= FIRST_TOKENS:
                raise
            dialect.thinks = True


def _failure(error: EndpointError) -> ModelFailed:
    """Classify an error.

    `EndpointDown` stops further requests for the run; the others concern only one chunk of text.
    """
    if error.cause == "not JSON":
        return ModelFailed("invalid answer")
    if error.is_too_large:
        return ModelFailed("too long for the model's context")
    return ModelFailed("content filter") if "content_filter" in error.said else EndpointDown(str(error))


def _read(answer: Any, shape: type[Answered]) -> Answered:
    reason = None
    try:
        choice = answer["choices"][0]
        reason = "refusal" if choice["message"].get("refusal") else choice.get("finish_reason")
        # Models wrap their JSON in fences, remarks and reasoning, whose opening tag the prompt may have held.
        content = choice["message"]["content"].rpartition("</think>")[2]
        return shape.model_validate_json(content[content.index("{") : content.rindex("}") + 1])
    except (ValidationError, ValueError, LookupError, TypeError, AttributeError):
        if reason == "length":
            raise _OutOfTokens("out of tokens; raise MEMORYHUB_CHAT_MAX_TOKENS, or turn its thinking off") from None
        causes = {"refusal": "the model refused", "content_filter": "content filter"}
        raise ModelFailed(causes.get(str(reason), "invalid answer")) from None


def _post(endpoint: ChatEndpoint, request: dict[str, Any], attempt: int = 1) -> Any:
    try:
        body = {"model": endpoint.model, **request}
        return post(endpoint.url, "/chat/completions", body, api_key=endpoint.api_key, timeout=endpoint.timeout)
    except EndpointError as error:
        if attempt == ATTEMPTS or error.is_too_large or not (error.status == 429 or error.status >= 500):
            raise
        time.sleep(
            min(float(error.retry_after) if error.retry_after.isdecimal() else attempt / 2, LONGEST_WAIT_SECONDS)
        )
    return _post(endpoint, request, attempt + 1)
