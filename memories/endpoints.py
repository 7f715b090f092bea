"""Calls a model's HTTP endpoint, and tells what its refusals mean. Embedding, reranking and chat share it."""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import httpx

# Servers word it differently, and llama.cpp even answers 500.
_TOO_LARGE = re.compile(
    r"too (long|large|big|many tokens)|context[ _](length|size|window)|maximum (input|allowed)|must have less than"
    r"|batch size|max_tokens_per_request|longer than the max",
    re.IGNORECASE,
)
_ADVICE = {
    401: "Check the API key.",
    403: "Check the API key, and that it may use this model.",
    404: "Check the model's name, and the address: most end in /v1.",
    405: "Check the address: most end in /v1.",
    429: "Its rate or quota is used up.",
}


@dataclass(eq=False)
class EndpointError(Exception):
    """A failed request. Its string is safe to log; `said`, the server's own message, may quote users' text."""

    # "timeout", "unreachable", "not JSON", or such as "HTTP 404".
    cause: str
    status: int = 0
    said: str = field(default="", repr=False)
    retry_after: str = ""

    def __str__(self) -> str:
        return self.cause

    @property
    def is_too_large(self) -> bool:
        return self.status == 413 or (self.status in (400, 422, 500) and bool(_TOO_LARGE.search(self.said)))

    @property
    def is_outage(self) -> bool:
        """Whether the endpoint is down as a whole, rather than refusing this one request."""
        return not (self.is_too_large or self.status in (400, 422))

    def diagnosis(self) -> str:
        """The server's message, with advice. Use it only for a request that held no user's text."""
        said = " ".join(self.said.split())[:300].rstrip(".")
        return " ".join(filter(None, [said and f"The cause: {said}.", _ADVICE.get(self.status)]))


@cache
def _client() -> httpx.Client:
    return httpx.Client()


def post(base_url: str, path: str, body: dict[str, Any], *, api_key: str, timeout: float) -> Any:
    """The answer's JSON. `base_url` may end in `path` already, and may have a query, such as Azure's `api-version`."""
    try:
        url = httpx.URL(base_url)
        url = url.copy_with(path=url.path.rstrip("/").removesuffix(path) + path) if path else url
        response = _client().post(url, json=body, headers=_headers(url, api_key), timeout=timeout)
    except httpx.TimeoutException:
        raise EndpointError("timeout", said=f"no answer within {timeout:g} s") from None
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        # The error about a header would quote the key.
        is_header = isinstance(error, httpx.LocalProtocolError | UnicodeError)
        said = "the API key has a character that no header may hold" if is_header else str(error)
        raise EndpointError("unreachable", said=said) from None
    if not response.is_success:
        status, wait = response.status_code, response.headers.get("Retry-After", "")
        raise EndpointError(f"HTTP {status}", status, response.text[:2_000], wait)
    try:
        return response.json()
    except ValueError:
        raise EndpointError("not JSON", said="the answer is not JSON, so the address may be a web page's") from None


def _headers(url: httpx.URL, api_key: str) -> dict[str, str]:
    if not api_key:
        return {}
    # Azure takes a bearer token to be one of Entra ID's, unless the key also comes in its own header.
    is_azure = "api-version" in url.params or ".azure." in url.host
    return {"Authorization": f"Bearer {api_key}"} | ({"api-key": api_key} if is_azure else {})
