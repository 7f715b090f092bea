"""The embedders that this install uses, and the vectors' form in the database."""

import json
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import cache
from typing import Any

import numpy as np
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from memories.index.embedders import (
    DEFAULT_MODEL,
    POOLINGS,
    Embedder,
    EmbedderError,
    EmbedderSpec,
    EndpointEmbedder,
    LocalEmbedder,
    TextRefused,
    Vectors,
)
from memories.index.model_files import ModelFiles

PAUSE_SECONDS = 5

_failed_at: dict[EmbedderSpec, float] = {}


def current_embedder() -> Embedder:
    configured: dict[str, Any] = settings.EMBEDDING
    spec = EmbedderSpec(**configured)
    return embedder_for(spec if spec.pooling else replace(spec, pooling=_own_pooling(spec)))


@cache
def _own_pooling(spec: EmbedderSpec) -> str:
    """It becomes part of the spec, so vectors that were pooled another way count as another model's."""
    if spec.url or spec.model == DEFAULT_MODEL:
        return "mean"
    return ModelFiles(spec.model, settings.CACHE_DIR / "models").pooling() or "mean"


@cache
def embedder_for(spec: EmbedderSpec) -> Embedder:
    if spec.pooling not in POOLINGS:
        raise ImproperlyConfigured(f"MEMORYHUB_EMBEDDING_POOLING must be one of {', '.join(POOLINGS)}.")
    if not spec.url:
        return LocalEmbedder(spec, threads=settings.EMBEDDING_THREADS, cache_dir=settings.CACHE_DIR / "models")
    # A key is sent only to the endpoint that it was given for.
    is_current = spec.url == settings.EMBEDDING.get("url")
    api_key = settings.EMBEDDING_API_KEY if is_current else settings.EMBEDDING_PREVIOUS_API_KEY
    return EndpointEmbedder(spec, api_key=api_key, timeout=settings.EMBEDDING_TIMEOUT)


@contextmanager
def circuit_breaker(embedder: Embedder) -> Iterator[None]:
    """For requests: after a failure the embedder is left alone briefly, so that each does not wait for a timeout."""
    if time.monotonic() < _failed_at.get(embedder.spec, -PAUSE_SECONDS) + PAUSE_SECONDS:
        raise EmbedderError("The embedder failed a moment ago.")
    try:
        yield
    except TextRefused:
        raise
    except EmbedderError:
        _failed_at[embedder.spec] = time.monotonic()
        raise


@cache
def model_number(spec: EmbedderSpec, dimensions: int) -> int:
    return zlib.crc32(json.dumps([asdict(spec), dimensions], sort_keys=True).encode()) >> 1


def sketch_bits(vector: Vectors) -> str:
    return ((vector > 0).astype(np.uint8) + ord("0")).tobytes().decode()
