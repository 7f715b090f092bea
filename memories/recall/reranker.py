"""An optional second opinion from a reranking endpoint: in TEI's form, or in that of Cohere, Jina, vLLM and llama.cpp."""

from typing import Any

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from memories.endpoints import EndpointError, post
from memories.index.analysis import embedded_text
from memories.recall.items import ContextEntry

DEPTH = 30
# What the reranker's favourite gains over its least favourite.
WEIGHT = 4.0
# The most characters of the query and of each text: at first, and after each refusal of them as too long.
LENGTHS = (None, 800, 200)

# The addresses that turned out to want TEI's form.
_tei_urls: set[str] = set()


class RerankerError(Exception):
    pass


def scores_for(query: str, documents: list[str]) -> NDArray[np.float64]:
    try:
        answer = _within_limits(query, documents)
        rows = answer if isinstance(answer, list) else answer["results"]
        given = {
            row["index"]: float(row["relevance_score"] if "relevance_score" in row else row["score"]) for row in rows
        }
        scores = np.array([given[place] for place in range(len(documents))])
    except EndpointError as error:
        raise RerankerError(str(error)) from error
    except (ValueError, KeyError, TypeError):
        raise RerankerError("its answer has no score for each text") from None
    if not np.isfinite(scores).all():
        raise RerankerError("a score is not finite")
    return scores


def _within_limits(query: str, documents: list[str], attempt: int = 0) -> Any:
    url, length = settings.RERANK_URL, LENGTHS[attempt]
    texts = [each[:length] for each in documents]
    form = (
        {"texts": texts, "truncate": True} if url in _tei_urls else {"model": settings.RERANK_MODEL, "documents": texts}
    )
    try:
        body = {"query": query[:length], **form}
        return post(url, "", body, api_key=settings.RERANK_API_KEY, timeout=settings.RERANK_TIMEOUT)
    except EndpointError as error:
        if "missing field `texts`" in error.said and url not in _tei_urls:
            _tei_urls.add(url)
            return _within_limits(query, documents, attempt)
        if error.is_too_large and attempt + 1 < len(LENGTHS):
            return _within_limits(query, documents, attempt + 1)
        raise


def rerank(query: str, entries: list[ContextEntry]) -> list[ContextEntry]:
    """Adds its opinion of the first entries as one more signal, so that trust, dates and speakers still count."""
    judged = [entry.item for entry in entries[:DEPTH]]
    documents = [embedded_text(item.speaker or "", item.text, headings=item.headings) for item in judged]
    scores = scores_for(query, documents)
    for item, share in zip(judged, ((scores - scores.min()) / max(np.ptp(scores), 1e-9)).tolist(), strict=True):
        item.explain = (item.explain or {}) | {"reranker": round(WEIGHT * share, 3)}
        item.score = round(item.score + WEIGHT * share, 3)
    return sorted(entries, key=lambda entry: -entry.item.score)
