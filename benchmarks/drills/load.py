"""Recall without pause on 10,000 memories, first from a few clients and then from far too many.

python -m benchmarks.drills.load locomo-dev.json.gz
"""

import statistics
import sys
from pathlib import Path

import psutil

from benchmarks.service import Client, new_key, press, servers, start_web
from benchmarks.speed import Notes
from memories.evaluation.corpus import read_corpus
from tenants.keys import authenticate


def summary(waits: dict[int, list[float]], seconds: int) -> str:
    return "; ".join(
        f"{status}: {len(times) / seconds:.1f} a second, p50 {statistics.median(times):.0f} ms, "
        f"p95 {sorted(times)[len(times) * 95 // 100]:.0f} ms"
        for status, times in sorted(waits.items())
    )


def main() -> None:
    corpus = read_corpus(Path(sys.argv[1]))
    searches = [{"query": question.question} for conversation in corpus for question in conversation.questions]
    with servers() as supervisor:
        key = new_key("notes-10000")
        Notes(corpus).load(authenticate(key), 10_000)
        client = Client(start_web(supervisor), key)
        press(client, searches, clients=8, seconds=10)
        for clients, seconds in [(8, 20), (8, 20), (8, 20), (200, 15)]:
            figures = summary(press(client, searches, clients=clients, seconds=seconds), seconds)
            sizes = [child.memory_info().rss >> 20 for child in psutil.Process(supervisor.process_id("web")).children()]
            print(f"{clients} clients for {seconds} s: {figures}; web processes {sizes} MB", flush=True)


if __name__ == "__main__":
    main()
