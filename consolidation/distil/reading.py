"""Reads a sentence as the classifiers need it: its parse, its meaning, and the features made of both."""

import zlib
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from consolidation.distil.language import LONGEST_SENTENCE, content_stems
from consolidation.distil.parser import Word, parse
from memories.index.embedders import Embedder, EmbedderError, EmbedderSpec, Vectors
from memories.index.embedding import current_embedder, embedder_for
from tenants.jobs.kinds import JobError

DIMENSIONS = 384
HASHED_FEATURES = 2**17
FEATURES = DIMENSIONS + HASHED_FEATURES
# The scale of each group of features. A larger scale means that regularisation holds the group back less.
MEANING_SCALE, WORDS_SCALE, SYNTAX_SCALE = 3.0, 0.5, 0.3
SUBJECTS = ("nsubj", "nsubjpass", "csubj", "expl")


@dataclass(frozen=True)
class Features:
    """A sparse vector: `values` at these `places`."""

    places: NDArray[np.int64]
    values: Vectors

    @classmethod
    def of(cls, names: dict[str, float], vector: Vectors | None = None) -> "Features":
        dense = np.zeros(0) if vector is None else vector * MEANING_SCALE
        hashed = [DIMENSIONS + zlib.crc32(name.encode()) % HASHED_FEATURES for name in names]
        return cls(np.array([*range(len(dense)), *hashed], np.int64), np.array([*dense, *names.values()], np.float32))


@dataclass(frozen=True, eq=False)
class Reading:
    text: str
    words: tuple[Word, ...]
    vector: Vectors

    @cached_property
    def stems(self) -> frozenset[str]:
        return content_stems(self.text)

    @cached_property
    def roots(self) -> list[Word]:
        return [word for word in self.words if word.dep == "ROOT"]

    @cached_property
    def subjects(self) -> list[Word]:
        return [word for word in self.words if word.dep in SUBJECTS]

    @cached_property
    def features(self) -> Features:
        return Features.of(self.feature_names, self.vector)

    @property
    def feature_names(self) -> dict[str, float]:
        tokens = ["^", *("0" if word.pos == "NUM" else word.text for word in self.words), "$"]
        tags = ["^", *(word.tag for word in self.words), "$"]
        lexical = [*tokens[1:-1], *map(" ".join, pairwise(tokens))]
        syntax = [*map(" ".join, pairwise(tags)), f"length {len(self.words).bit_length()}"]
        for word in self.words:
            head = self.words[word.head]
            syntax.append(f"{word.dep} {word.tag} of {head.tag}")
            if word.dep in (*SUBJECTS, "ROOT", "aux", "neg", "mark", "advmod", "npadvmod", "poss"):
                syntax.append(f"{word.dep} {word.lemma} of {head.tag}")
        return dict.fromkeys(lexical, WORDS_SCALE) | dict.fromkeys(syntax, SYNTAX_SCALE)


class _CachingEmbedder(Embedder):
    """Embeds each text once."""

    def __init__(self, embedder: Embedder) -> None:
        super().__init__(embedder.spec)
        self._embedder = embedder
        self._vectors: dict[str, Vectors] = {}

    def _embed(self, texts: list[str]) -> Vectors:
        if new := list(set(texts) - self._vectors.keys()):
            self._vectors.update(zip(new, self._embedder.embed_passages(new), strict=True))
        return np.array([self._vectors[text] for text in texts])


class Reader:
    """Reads each text once. It holds users' words, so it lives no longer than the job that made it."""

    def __init__(self, embedder: Embedder | None = None) -> None:
        # The classifiers were fitted on the default model's vectors, whichever model recall uses.
        self._embedder = _CachingEmbedder(embedder or embedder_for(EmbedderSpec()))
        self._read: dict[str, Reading] = {}

    def __call__(self, text: str) -> Reading:
        return self._read.get(text) or self.all([text])[0]

    def all(self, texts: Iterable[str]) -> list[Reading]:
        """Read several texts in one batch. Only the start of a long text is read."""
        texts = list(texts)
        if new := list(dict.fromkeys(text for text in texts if text not in self._read)):
            starts = [text[:LONGEST_SENTENCE].replace("’", "'") for text in new]
            # The model releases the interpreter's lock, so it runs beside the parser.
            with ThreadPoolExecutor(1) as beside:
                embedding = beside.submit(self.vectors, starts)
                parses = parse(starts)
            for text, start, words, vector in zip(new, starts, parses, embedding.result(), strict=True):
                self._read[text] = Reading(start, words, vector)
        return [self._read[text] for text in texts]

    def is_command(self, text: str) -> bool:
        """Whether it opens with a bare verb and has no subject, as "add a test" and "please add a test" do."""
        reading = self(text)
        if reading.subjects:
            return False
        words = [word for word in reading.words if word.text not in ("please", ",")]
        if any(word.pos == "VERB" and word.text == word.lemma for word in words[:1]):
            return True
        if ":" in text or any(word.pos in ("VERB", "AUX") for word in reading.roots):
            return False
        # The parser takes a terse order, such as "Update dependencies", for a row of nouns. After "please" it finds
        # the verb, but also makes one of most names, so the verb needs an object that is no number.
        (polite,) = parse([f"Please {reading.text[:1].lower()}{reading.text[1:]}"])
        return any(word.dep == "dobj" and word.head == 1 and word.pos != "NUM" for word in polite)

    def vectors(self, texts: list[str]) -> Vectors:
        try:
            return self._embedder.embed_passages(texts)
        except EmbedderError as error:
            raise JobError(f"Statements cannot be read now. {error}") from None

    @property
    def for_index(self) -> Embedder:
        """The embedder for the search index. If it is the same model, the vectors computed here are reused."""
        return self._embedder if current_embedder().spec == self._embedder.spec else current_embedder()
