"""Recall without pause on 10,000 memories, first from a few clients and then from far too many.

python -m benchmarks.drills.load locomo-dev.json.gz
"""

import json
import statistics
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from benchmarks.service import Client, new_key, servers, start_web
from benchmarks.speed import Notes
from memories.evaluation.corpus import read_corpus
from tenants.keys import authenticate


def press(port: int, key: str, questions: list[str], *, clients: int, seconds: int) -> str:
    waits: dict[int, list[float]] = defaultdict(list)
    deadline = time.monotonic() + seconds

    def ask(number: int) -> None:
        client = Client(port, key)
        while (began := time.monotonic()) < deadline:
            number += clients
            client.connection.request(
                "POST", "/v1/search", json.dumps({"query": questions[number % len(questions)]}).encode(), client.headers
            )
            response = client.connection.getresponse()
            response.read()
            waits[response.status].append((time.monotonic() - began) * 1000)
            time.sleep(int(response.headers.get("Retry-After", 0)))

    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(ask, range(clients)))
    return "; ".join(
        f"{status}: {len(times) / seconds:.1f} a second, p50 {statistics.median(times):.0f} ms, "
        f"p95 {sorted(times)[len(times) * 95 // 100]:.0f} ms"
        for status, times in sorted(waits.items())
    )


def main() -> None:
    corpus = read_corpus(Path(sys.argv[1]))
    questions = [question.question for conversation in corpus for question in conversation.questions]
    with servers() as supervisor:
        key = new_key("notes-10000")
        Notes(corpus).load(authenticate(key), 10_000)
        port = start_web(supervisor)
        press(port, key, questions, clients=8, seconds=10)
        for clients, seconds in [(8, 20), (8, 20), (8, 20), (200, 15)]:
            figures = press(port, key, questions, clients=clients, seconds=seconds)
            sizes = [child.memory_info().rss >> 20 for child in psutil.Process(supervisor.process_id("web")).children()]
            print(f"{clients} clients for {seconds} s: {figures}; web processes {sizes} MB", flush=True)


if __name__ == "__main__":
    main()
