"""Time recall and writes over HTTP, with row-level security and receipts, and compare the index with an exact scan.

python -m benchmarks.speed locomo-dev.json.gz [--sizes 1000 10000 100000]

Each size is a tenant whose notes are pairs of the corpus's sentences. To load quickly, a note's vector is the mean of
its sentences' vectors. Queries are the corpus's questions; they and the timed writes use the real embedder.
"""

import argparse
import re
import statistics
import time
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import uuid4

import numpy as np
import psutil

from benchmarks.cached import CachedEmbedder
from benchmarks.service import Client, latency, new_key, servers, start_web, vacuum
from memories.evaluation.corpus import Conversation, read_corpus
from memories.index import indexing
from memories.index.analysis import embedded_text
from memories.index.embedders import Embedder, Vectors
from memories.index.embedding import current_embedder
from memories.models import Memory
from memories.recall.rank import Ranking
from memories.recall.recall import recall
from memories.recall.request import Search
from memories.recall.whole import whole_pool
from memoryhub.install.embedded import programs
from tenants.actor import Actor
from tenants.context import tenant_context
from tenants.keys import authenticate

QUERIES = 300
COMPARED_QUERIES = 100
LOAD_BATCH = 1_000
WRITE_BATCH = 100
FIRST_DAY = datetime(2022, 1, 1, tzinfo=UTC)


def sentences_of(corpus: list[Conversation]) -> list[str]:
    said = (
        embedded_text(turn.speaker, sentence)
        for conversation in corpus
        for turn in conversation.turns
        for sentence in re.split(r"(?<=[.!?])\s+|\n", turn.text)
        if 30 < len(sentence) < 200
    )
    return list(dict.fromkeys(said))


class Notes(Embedder):
    """Makes up notes, and stands in for their embedder."""

    def __init__(self, corpus: list[Conversation]) -> None:
        cached = CachedEmbedder()
        super().__init__(cached.spec)
        self.sentences = sentences_of(corpus)
        self.vectors = dict(zip(self.sentences, cached.embed_passages(self.sentences), strict=True))

    def _embed(self, texts: list[str]) -> Vectors:
        return np.stack([np.mean([self.vectors[line] for line in text.split("\n")], axis=0) for text in texts])

    def load(self, actor: Actor, size: int) -> None:
        with tenant_context(actor.tenant_id):
            loaded = Memory.objects.count()
        for start in range(loaded, size, LOAD_BATCH):
            pairs = np.random.default_rng(start).integers(len(self.sentences), size=(min(LOAD_BATCH, size - start), 2))
            memories = [
                Memory(
                    tenant_id=actor.tenant_id,
                    workspace_id=actor.workspace_id,
                    agent_id=actor.agent_id,
                    text="\n".join(self.sentences[sentence] for sentence in pair),
                    tags=[f"team-{number % 20}", f"ticket-{number % 1_000}"],
                    is_graphed=True,
                    occurred_at=FIRST_DAY + timedelta(days=730 * number / size),
                )
                for number, pair in enumerate(pairs, start)
            ]
            prepared = indexing.prepare(memories, self)
            with tenant_context(actor.tenant_id):
                indexing.store(Memory.objects.bulk_create(memories), prepared)
        vacuum()


def compare_with_exact_scan(actor: Actor, questions: list[str]) -> str:
    recalls = [recall(actor, Search(query=question)) for question in questions]
    with tenant_context(actor.tenant_id):
        everything = whole_pool(recalls[0].scope)
    assert everything
    nearest, ranked, stages = [], [], defaultdict(list)
    for found in recalls:
        assert found.ranking
        exact, scored = Ranking(found.query, everything), set(found.ranking.pool.passages["id"])
        closest = np.argsort(-exact.match.passage_cosine)[:10]
        nearest += [everything.passages["id"][passage] in scored for passage in closest]
        best = {found.ranking.pool.memory_id(memory) for memory in found.ranking.order[:10]}
        ranked += [everything.memory_id(memory) in best for memory in exact.order[:10]]
        for stage, milliseconds in found.milliseconds.items():
            stages[stage].append(milliseconds)
    spent = ", ".join(f"{stage} {statistics.median(times):.1f}" for stage, times in stages.items())
    return (
        f"finds {np.mean(nearest):.1%} of the 10 nearest vectors, and {np.mean(ranked):.1%} of the top 10 "
        f"from scoring every memory\n  stages, p50 ms: {spent}"
    )


def time_recall(client: Client, questions: list[str], **filters: object) -> str:
    return latency(lambda question: client.post("/v1/search", query=question, **filters), questions)


def time_writes(client: Client, corpus: list[Conversation]) -> None:
    turns = [turn for conversation in corpus for turn in conversation.turns][:1_300]
    print("Writing one memory:", latency(lambda turn: client.post("/v1/memories", text=turn.text), turns[:300]))
    writing = embedding = 0.0
    current_embedder().embed_query("warm up")
    for start in range(300, len(turns), WRITE_BATCH):
        batch = turns[start : start + WRITE_BATCH]
        items = [
            {"text": turn.text, "kind": "message", "speaker": turn.speaker, "runId": turn.session} for turn in batch
        ]
        began = time.perf_counter()
        client.post("/v1/memories/batch", items=items)
        written = time.perf_counter()
        current_embedder().embed_passages([embedded_text(turn.speaker, turn.text) for turn in batch])
        writing, embedding = writing + written - began, embedding + time.perf_counter() - written
    print(
        f"Batches of {WRITE_BATCH}: {len(turns[300:]) / writing:.0f} a second, {embedding / writing:.0%} of the embedder's rate"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1_000, 10_000, 100_000])
    options = parser.parse_args()
    corpus = read_corpus(options.corpus)
    asked = [question.question for conversation in corpus for question in conversation.questions]
    questions = np.random.default_rng(0).choice(asked, QUERIES, replace=len(asked) < QUERIES).tolist()
    notes = Notes(corpus)
    with servers() as supervisor:
        port, keys = start_web(supervisor), {size: new_key(f"notes-{size}") for size in options.sizes}
        supervisor.start(programs.worker())
        for size, key in keys.items():
            notes.load(authenticate(key), size)
            print(f"Recall at {size:,}: {time_recall(Client(port, key), questions)}")
            print(f"  with a filter that keeps 0.1%: {time_recall(Client(port, key), questions[:60], tags=['rare'])}")
            print(f"  {compare_with_exact_scan(authenticate(key), questions[:COMPARED_QUERIES])}", flush=True)
        first = options.sizes[0]
        print(f"Recall at {first:,}, beside the other tenants: {time_recall(Client(port, keys[first]), questions)}")
        time_writes(Client(port, new_key(f"writes-{uuid4()}")), corpus)
        children = psutil.Process().children(recursive=True)
        largest = max(child.memory_info().rss for child in children if child.name() not in ("postgres", "redis-server"))
        print(f"Largest web or worker process: {largest / 2**20:.0f} MB")


if __name__ == "__main__":
    main()
