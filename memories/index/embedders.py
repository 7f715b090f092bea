"""Turns text into unit vectors, with a local ONNX model or an OpenAI-compatible endpoint."""

import glob
import re
import threading
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memories.endpoints import EndpointError, post
from memories.index.languages import LAST_LATIN
from memories.index.model_files import ONNX_FILES, ModelFiles

Vectors = NDArray[np.float32]

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
POOLINGS = ("mean", "cls", "last")
MOST_DIMENSIONS = 8192
# A local model reads as many tokens as its files say, up to a number that keeps a long query quick.
_USUAL_TOKENS, _MOST_TOKENS = 256, 1_024
_ENDPOINT_BATCH = 64
_SHORTEST_CUT_CHARACTERS = 64

_UNRELATED_QUERIES = ("When does the ferry leave?", "How do I prune an apple tree?", "Who signed the lease?")
_UNRELATED_TEXTS = (
    "The compiler warns about unused imports.",
    "She plays the cello in a string quartet.",
    "Copper conducts heat better than steel.",
    "Our goalkeeper saved two penalties.",
)


class EmbedderError(Exception):
    """The embedder cannot answer now. The message names the cause and holds none of the text."""


class TextRefused(EmbedderError):
    """The endpoint is up, and would not take this text."""


@dataclass(frozen=True)
class EmbedderSpec:
    """All that decides which vector a text gets. Vectors of different specs are never compared."""

    model: str = DEFAULT_MODEL
    url: str = ""
    file: str = ""
    pooling: str = "mean"
    query_prefix: str = ""
    passage_prefix: str = ""
    dimensions: int = 0


class Embedder(ABC):
    def __init__(self, spec: EmbedderSpec) -> None:
        self.spec = spec

    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        return self._unit_vectors([self.spec.passage_prefix + text for text in texts])

    def embed_query(self, text: str) -> Vectors:
        return self._unit_vectors([self.spec.query_prefix + text])[0]

    def fluency(self, text: str) -> float:
        """The share of the text that the model can read."""
        return 1.0

    @property
    def is_quick(self) -> bool:
        """Whether it answers within milliseconds, so that a reading transaction may stay open meanwhile."""
        return False

    @cached_property
    def is_multilingual(self) -> bool:
        return True

    @cached_property
    def unrelated_similarity(self) -> float:
        """The cosine of texts that have nothing in common: near 0 for some models, 0.7 for others."""
        queries = self._unit_vectors([self.spec.query_prefix + query for query in _UNRELATED_QUERIES])
        return min(float((queries @ self.embed_passages(_UNRELATED_TEXTS).T).mean()), 0.95)

    def _unit_vectors(self, texts: list[str]) -> Vectors:
        vectors = self._embed(texts)
        if vectors.ndim != 2 or len(vectors) != len(texts) or not np.isfinite(vectors).all():
            raise EmbedderError(f"{self.spec.model} did not give one finite vector for each text.")
        vectors = vectors[:, : self.spec.dimensions or None]
        if not 0 < vectors.shape[1] <= MOST_DIMENSIONS:
            raise EmbedderError(
                f"{self.spec.model} gave {vectors.shape[1]} dimensions; the limit is {MOST_DIMENSIONS}."
            )
        return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)

    @abstractmethod
    def _embed(self, texts: list[str]) -> Vectors: ...


class LocalEmbedder(Embedder):
    """A model from the Hugging Face hub or a folder, loaded on first use."""

    def __init__(self, spec: EmbedderSpec, *, threads: int = 1, cache_dir: Path | None = None) -> None:
        super().__init__(spec)
        self._threads, self._cache_dir = threads, cache_dir
        self._loading = threading.Lock()
        self._loaded: tuple[Any, Any] | None = None

    def fluency(self, text: str) -> float:
        """To a model of Latin script alone, all text in another script looks much the same."""
        if text.isascii() or self.is_multilingual:
            return 1.0
        letters = [character for character in unicodedata.normalize("NFKD", text) if character.isalpha()]
        return sum(letter <= LAST_LATIN for letter in letters) / len(letters) if letters else 1.0

    @cached_property
    def is_multilingual(self) -> bool:
        # Multilingual vocabularies are far larger than those of one language.
        tokenizer = self._model()[0]
        return (
            tokenizer.get_vocab_size() > 60_000
            or sum(max(token) > LAST_LATIN for token in tokenizer.get_vocab()) > 5_000
        )

    @property
    def is_quick(self) -> bool:
        return self._loaded is not None

    def is_on_disk(self) -> bool:
        cached = (self._cache_dir or Path()).glob(
            f"models--{glob.escape(self.spec.model.replace('/', '--'))}/snapshots/**/*.onnx"
        )
        return Path(self.spec.model).expanduser().is_dir() or any(cached)

    def _model(self) -> tuple[Any, Any]:
        with self._loading:
            self._loaded = self._loaded or self._load()
        return self._loaded

    def _embed(self, texts: list[str]) -> Vectors:
        try:
            # One text at a time: a quantised model's vectors would otherwise depend on the rest of the batch.
            return np.stack([self._embed_one(text, *self._model()) for text in texts])
        except EmbedderError:
            raise
        except Exception as error:  # The hub, the tokeniser and ONNX Runtime share no base class.
            raise EmbedderError(f"Cannot run the embedding model {self.spec.model}: {error}") from error

    def _embed_one(self, text: str, tokenizer: Any, session: Any) -> Vectors:
        ids = np.array([tokenizer.encode(text).ids], dtype=np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.arange(ids.size)[None],
        }
        output = session.run(None, {wanted.name: inputs[wanted.name] for wanted in session.get_inputs()})[0][0]
        if output.ndim == 1:
            return output
        return output.mean(axis=0) if self.spec.pooling == "mean" else output[0 if self.spec.pooling == "cls" else -1]

    def _load(self) -> tuple[Any, Any]:
        # Imported here, so that commands and processes that never embed stay small and start quickly.
        import onnxruntime
        from tokenizers import Tokenizer

        files, names = ModelFiles(self.spec.model, self._cache_dir), [self.spec.file] if self.spec.file else ONNX_FILES
        vocabulary = files.find(["tokenizer.json"])
        if not (model := vocabulary and files.onnx(names)):
            lacked = " or ".join(names) if vocabulary else "tokenizer.json"
            raise EmbedderError(f"The embedding model {self.spec.model} has no {lacked}.")
        tokenizer = Tokenizer.from_file(str(vocabulary))
        tokenizer.no_padding()
        # The default model's conversion to ONNX lacks the file that gives its length.
        tokens = None if self.spec.model == DEFAULT_MODEL else files.most_tokens()
        tokenizer.enable_truncation(min(tokens or _USUAL_TOKENS, _MOST_TOKENS))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self._threads
        # Idle threads that spin would take the cores that PostgreSQL needs next.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        return tokenizer, onnxruntime.InferenceSession(str(model), options, providers=["CPUExecutionProvider"])


class EndpointEmbedder(Embedder):
    """Any server that answers `POST {url}/embeddings` as OpenAI does."""

    def __init__(self, spec: EmbedderSpec, *, api_key: str = "", timeout: float = 10) -> None:
        super().__init__(spec)
        self._api_key, self._timeout = api_key, timeout
        self._batch = _ENDPOINT_BATCH

    def _embed(self, texts: list[str]) -> Vectors:
        vectors: list[list[float]] = []
        try:
            for start in range(0, len(texts), size := self._batch):
                vectors += self._within_limits(texts[start : start + size])
            return np.array(vectors, dtype=np.float32)
        except EndpointError as error:
            told = f"answered {error.status}" if error.status else f"gave no usable answer ({error})"
            raise (EmbedderError if error.is_outage else TextRefused)(f"The embedding endpoint {told}.") from error
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise EmbedderError("The embedding endpoint's answer is not a list of embeddings.") from error

    def _within_limits(self, texts: list[str]) -> list[list[float]]:
        """Each server has limits of its own. A batch that is too large is halved, and so is a text that is too long."""
        try:
            return self._request(texts)
        except EndpointError as error:
            if not error.is_too_large or (len(texts) == 1 and len(texts[0]) <= _SHORTEST_CUT_CHARACTERS):
                raise
            if len(texts) == 1:
                return self._within_limits([texts[0][: len(texts[0]) // 2]])
            half = (len(texts) + 1) // 2
            # llama.cpp's "physical batch size" is a number of tokens.
            if re.search("(?<!physical )batch size", error.said):
                self._batch = min(self._batch, half)
        return self._within_limits(texts[:half]) + self._within_limits(texts[half:])

    def _request(self, texts: list[str]) -> list[list[float]]:
        body = {"model": self.spec.model, "input": texts, "encoding_format": "float"}
        answer = post(self.spec.url, "/embeddings", body, api_key=self._api_key, timeout=self._timeout)
        return [row["embedding"] for row in sorted(answer["data"], key=lambda row: row.get("index", 0))]
