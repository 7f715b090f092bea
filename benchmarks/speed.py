"""Time recall and writes over HTTP, with row-level security and receipts, and compare the index with an exact scan.

python -m benchmarks.speed locomo-dev.json.gz [--sizes 10000 100000 1000000]

Each size is a tenant whose notes are pairs of the corpus's sentences. To load quickly, a note's vector is the mean of
its sentences' vectors. Queries are the corpus's questions; they and the timed writes use the real embedder.
"""

import argparse
import re
import statistics
import time
from collections import defaultdict
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from itertools import cycle
from pathlib import Path
from uuid import uuid4

import numpy as np
import psutil

from benchmarks.cached import CachedEmbedder
from benchmarks.service import (
    Client,
    Timer,
    cache_database,
    in_turns,
    new_key,
    servers,
    start_web,
    timed,
    vacuum,
    wait_until_idle,
)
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
# The exact scan holds a whole tenant in memory.
MOST_SCANNED = 100_000
SESSION_ENTRIES = 1_000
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


def search_timer(client: Client, **options: object) -> Timer:
    return lambda question: timed(client.post, "/v1/search", query=question, **options)


def harder_cases(client: Client, corpus: list[Conversation]) -> dict[str, Timer]:
    """Each filter names another ticket, so that nothing kept from an earlier recall helps."""
    run, tickets = str(uuid4()), cycle(range(1_000))
    turns = cycle(turn for conversation in corpus for turn in conversation.turns)

    def add_entry() -> None:
        turn = next(turns)
        client.post(f"/v1/runs/{run}/entries", text=turn.text, speaker=turn.speaker)

    def filtered(question: str) -> float:
        return search_timer(client, tags=[f"ticket-{next(tickets)}"])(question)

    def after_an_entry(question: str) -> float:
        add_entry()
        return search_timer(client, runId=run)(question)

    def beside_deletes(question: str) -> float:
        client.send("DELETE", f"/v1/memories/{client.post('/v1/memories', text=f'Reference {uuid4()}')['id']}")
        return search_timer(client)(question)

    for _ in range(SESSION_ENTRIES):
        add_entry()
    return {
        "Plain": search_timer(client),
        "With a filter that keeps 0.1%": filtered,
        "With a filter that keeps 5%": search_timer(client, tags=["team-7"]),
        f"With a session of {SESSION_ENTRIES:,} entries or more": search_timer(client, runId=run),
        "The same, just after a new entry": after_an_entry,
        "Just after a delete, while the worker purges": beside_deletes,
    }


def report(timers: Mapping[str, Timer], questions: list[str]) -> None:
    cache_database()
    waits = in_turns(timers, questions, wait_until_idle)
    first = statistics.median(next(iter(waits.values())))
    for name, times in waits.items():
        p50, p95 = statistics.median(times), statistics.quantiles(times, n=20)[-1]
        print(f"  {name}: p50 {p50:.1f} ms (× {p50 / first:.2f}), p95 {p95:.1f} ms", flush=True)


def time_batches(client: Client, corpus: list[Conversation]) -> None:
    turns = [turn for conversation in corpus for turn in conversation.turns][:1_000]
    writing = embedding = 0.0
    current_embedder().embed_query("warm up")
    for start in range(0, len(turns), WRITE_BATCH):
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
        f"Batches of {WRITE_BATCH}: {len(turns) / writing:.0f} a second, {embedding / writing:.0%} of the embedder's rate"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    options = parser.parse_args()
    corpus = read_corpus(options.corpus)
    asked = [question.question for conversation in corpus for question in conversation.questions]
    questions = np.random.default_rng(0).choice(asked, QUERIES, replace=len(asked) < QUERIES).tolist()
    notes = Notes(corpus)
    with servers() as supervisor:
        port, keys = start_web(supervisor), {size: new_key(f"notes-{size}") for size in options.sizes}
        for size, key in keys.items():
            notes.load(authenticate(key), size)
        supervisor.start(programs.worker())
        print("Recall by size:")
        report({f"{size:,}": search_timer(Client(port, key)) for size, key in keys.items()}, questions)
        size = max(size for size in keys if size <= MOST_SCANNED)
        print(f"Recall at {size:,}:")
        report(harder_cases(Client(port, keys[size]), corpus), questions)
        print(f"  It {compare_with_exact_scan(authenticate(keys[size]), questions[:COMPARED_QUERIES])}", flush=True)
        time_batches(Client(port, new_key(f"writes-{uuid4()}")), corpus)
        children = psutil.Process().children(recursive=True)
        largest = max(child.memory_info().rss for child in children if child.name() not in ("postgres", "redis-server"))
        print(f"Largest web or worker process: {largest / 2**20:.0f} MB")


if __name__ == "__main__":
    main()
