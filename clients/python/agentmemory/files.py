"""What the blocking and the async client share of import and export."""

import asyncio
import os
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import httpx

from agentmemory.records import camel
from agentmemory.requests import unreachable

FilePath = str | os.PathLike[str]

# The answer to a large import comes only when it is done.
PATIENT = httpx.Timeout(None, connect=30)
DOWNLOAD: dict[str, Any] = {"method": "GET", "url": "/v1/export", "timeout": PATIENT}
CHUNK_BYTES = 1024 * 1024


def upload(file: IO[bytes], options: dict[str, Any]) -> dict[str, Any]:
    params = {camel(name): value for name, value in options.items() if value is not None}
    headers = {"Content-Type": "application/octet-stream", "Content-Length": str(os.fstat(file.fileno()).st_size)}
    return {"url": "/v1/import", "params": params, "headers": headers, "timeout": PATIENT}


async def chunks(file: IO[bytes]) -> AsyncIterator[bytes]:
    while chunk := await asyncio.to_thread(file.read, CHUNK_BYTES):
        yield chunk


def is_export(response: httpx.Response) -> bool:
    return response.is_success and response.headers.get("Content-Type") == "application/vnd.sqlite3"


@contextmanager
def reaching(http: httpx.Client | httpx.AsyncClient) -> Iterator[None]:
    try:
        yield
    except httpx.TransportError as error:
        raise unreachable(error, http.base_url) from error


@contextmanager
def written_whole(path: FilePath) -> Iterator[IO[bytes]]:
    handle, draft = tempfile.mkstemp(dir=Path(path).parent)
    try:
        with os.fdopen(handle, "wb") as file:
            yield file
        os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)
