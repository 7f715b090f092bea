"""A local endpoint for embeddings, which are sums of a random vector for each word, and for reranking."""

import json
import re
import zlib
from contextlib import contextmanager
from dataclasses import dataclass, field
from math import inf

import numpy as np

from tests.support import QuietHandler, serving


@dataclass
class EmbeddingDouble:
    dimensions: int
    url: str = ""
    # It fails once it has given this many answers.
    answers_left: float = inf
    texts: list[str] = field(default_factory=list)

    def answer(self, request):
        if "documents" in request:
            return {
                "results": [{"index": i, "relevance_score": len(text)} for i, text in enumerate(request["documents"])]
            }
        self.texts += request["input"]
        return {"data": [{"index": i, "embedding": self.vector(text)} for i, text in enumerate(request["input"])]}

    def vector(self, text):
        seeds = [zlib.crc32(word.encode()) for word in re.findall(r"\w+", text.lower())] or [0]
        return sum(np.random.default_rng(seed).normal(size=self.dimensions) for seed in seeds).tolist()


@contextmanager
def embedding_double(dimensions):
    double = EmbeddingDouble(dimensions)

    class Handler(QuietHandler):
        def do_POST(self):
            request = json.loads(self.read_body())
            double.answers_left -= 1
            body = json.dumps(double.answer(request)).encode() if double.answers_left >= 0 else b""
            self.send_response(200 if body else 503)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with serving(Handler) as url:
        double.url = f"{url}/v1"
        yield double


def use_endpoint(settings, double):
    settings.EMBEDDING = settings.EMBEDDING | {"url": double.url, "model": f"double-{double.dimensions}"}
