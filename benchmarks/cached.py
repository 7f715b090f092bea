"""The configured embedder behind a cache on disk, for benchmarks that do not time it."""

import hashlib
import sqlite3

import numpy as np
from django.conf import settings

from memories.index.embedders import Embedder, Vectors
from memories.index.embedding import current_embedder, model_number


class CachedEmbedder(Embedder):
    def __init__(self) -> None:
        self.inner = current_embedder()
        super().__init__(self.inner.spec)
        settings.CACHE_DIR.mkdir(parents=True, exist_ok=True)
        self.cache = sqlite3.connect(
            settings.CACHE_DIR / f"benchmark-vectors-{model_number(self.spec, 0)}.sqlite",
            timeout=600,
            check_same_thread=False,
        )
        self.cache.execute("CREATE TABLE IF NOT EXISTS vectors (digest BLOB PRIMARY KEY, vector BLOB)")

    def fluency(self, text: str) -> float:
        return self.inner.fluency(text)

    def _embed(self, texts: list[str]) -> Vectors:
        with self.cache:
            return np.stack([self._vector(text) for text in texts])

    def _vector(self, text: str) -> Vectors:
        digest = hashlib.sha256(text.encode()).digest()
        if found := self.cache.execute("SELECT vector FROM vectors WHERE digest = ?", [digest]).fetchone():
            return np.frombuffer(found[0], np.float32)
        vector = self.inner._embed([text])[0]
        self.cache.execute("INSERT OR IGNORE INTO vectors VALUES (?, ?)", [digest, vector.tobytes()])
        return vector
