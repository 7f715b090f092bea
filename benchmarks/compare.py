"""Time this checkout beside an earlier release, mem0 and MemPalace: in one run and in turns, since machines drift.

python -m benchmarks.compare locomo-dev.json.gz --release VENV [--mem0 VENV] [--mempalace VENV]

--release is the virtual environment of an earlier checkout, as its `scripts/setup` makes it. `benchmarks.peers` says
how to make the others. Both MemoryHubs run whole, under `memoryhub up`, and are called over HTTP. The peers are timed
inside their own processes.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
import psutil
from django.conf import settings

from benchmarks.peers import Peer, running_peer
from benchmarks.service import HOST, Client, Timer, free_port, in_turns, press, timed, wait_until_idle
from benchmarks.speed import sentences_of
from memories.evaluation.corpus import Conversation, read_corpus
from memoryhub.install.embedded.programs import is_ready

CONVERSATIONS, NOTES = 2, 10_000
CLIENTS, PRESSED_ROUNDS, PRESSED_SECONDS = 8, 3, 8
THIS, RELEASE = "This checkout", "The release"

# A conversation's id, and a question about it.
Asked = tuple[str, str]


class Install:
    def __init__(self, program: Path, folder: Path) -> None:
        self.program, self.port = program, free_port()
        inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH" or folder.name == "this"}
        self.environment = inherited | {"MEMORYHUB_DATA_DIR": str(folder)}
        # From this checkout's folder, the release would import this checkout's code.
        self.up = subprocess.Popen(
            [program, "up", f"--port={self.port}"], cwd=folder.parent, env=self.environment, stdout=subprocess.DEVNULL
        )
        while not is_ready(f"http://{HOST}:{self.port}"):
            if self.up.poll() is not None:
                raise SystemExit(f"{program} up failed.")
            time.sleep(0.5)

    def client(self, tenant: str) -> Client:
        options = ["--create", "--json", f"--tenant={tenant}", "--workspace=main", "--agent=benchmark"]
        printed = subprocess.check_output([self.program, "key", "create", *options], env=self.environment)
        return Client(self.port, json.loads(printed)["apiKey"])

    def processes(self) -> list[psutil.Process]:
        return psutil.Process(self.up.pid).children(recursive=True)


@contextmanager
def installed(environment: Path, name: str) -> Iterator[Install]:
    install = Install(environment.absolute() / "bin/memoryhub", settings.DATA_DIR / name)
    try:
        yield install
    finally:
        install.up.terminate()
        install.up.wait()


def store(client: Client, items: Sequence[dict[str, Any]]) -> None:
    """Unless a kept data folder has them already."""
    if not client.post("/v1/search", query=items[-1]["text"], allUsers=True)["items"]:
        for start in range(0, len(items), 100):
            client.post("/v1/memories/batch", items=items[start : start + 100])


def turns_of(corpus: Sequence[Conversation]) -> list[dict[str, Any]]:
    return [
        {"text": turn.text, "kind": "message", "speaker": turn.speaker, "occurredAt": turn.at.isoformat()}
        | {"userId": conversation.id, "runId": f"{conversation.id}-{turn.session}"}
        for conversation in corpus
        for turn in conversation.turns
    ]


def consolidate(client: Client, run_ids: Collection[str]) -> None:
    for run_id in sorted(run_ids):
        client.post(f"/v1/runs/{run_id}/consolidate")
    for run_id in run_ids:
        while (run := client.send("GET", f"/v1/runs/{run_id}"))["status"] != "consolidated":
            if run["error"]:
                raise SystemExit(f"{run_id}: {run['error']}")
            time.sleep(1)


def compared(timers: Mapping[str, Timer], inputs: Sequence[Any], settle: Callable[[], None] = lambda: None) -> str:
    return _report({name: statistics.median(waits) for name, waits in in_turns(timers, inputs, settle).items()}, "ms")


def pressed_in_turns(clients: Mapping[str, Client], searches: Sequence[dict[str, Any]]) -> str:
    rates = defaultdict(list)
    for _ in range(PRESSED_ROUNDS + 1):
        for name, client in clients.items():
            answered = press(client, searches, clients=CLIENTS, seconds=PRESSED_SECONDS)
            if answered.keys() != {200}:
                raise SystemExit(f"{name} answered {sorted(answered)}.")
            rates[name].append(len(answered[200]) / PRESSED_SECONDS)
    return _report({name: statistics.mean(each[1:]) for name, each in rates.items()}, "a second")


def _report(figures: Mapping[str, float], unit: str) -> str:
    others = (
        f"{name} {figure:.1f} (× {figures[THIS] / figure:.2f})" for name, figure in figures.items() if name != THIS
    )
    return f"{figures[THIS]:.1f} {unit}; " + "; ".join(others)


def ask(client: Client, asked: Asked) -> float:
    return timed(client.post, "/v1/search", userId=asked[0], query=asked[1])


def ask_after_a_write(client: Client, asked: Asked) -> float:
    client.post("/v1/memories", text=f"Reference {uuid4()}", kind="message", userId=asked[0], runId="later")
    return ask(client, asked)


def ask_peer(peer: Peer, asked: Asked) -> float:
    return peer.search(*asked, limit=20).milliseconds


def compare(corpus: list[Conversation], installs: dict[str, Install], peers: dict[str, Peer]) -> Iterator[str]:
    def filled(tenant: str, items: Sequence[dict[str, Any]]) -> dict[str, Client]:
        clients = {name: install.client(tenant) for name, install in installs.items()}
        for client in clients.values() if items else ():
            store(client, items)
        wait_until_idle()
        return clients

    def each(timer: Callable[..., float], callers: Mapping[str, Any]) -> dict[str, Timer]:
        return {name: partial(timer, caller) for name, caller in callers.items()}

    random, talks = np.random.default_rng(0), corpus[:CONVERSATIONS]
    asked = [(talk.id, question.question) for talk in talks for question in talk.questions]
    asked = [asked[place] for place in random.permutation(len(asked))]
    # A new tenant, since the workers would have consolidated a kept one.
    clients = filled(f"conversations-{uuid4()}", turns_of(talks))
    timers = each(ask, clients) | each(ask_peer, peers)
    searches = [{"userId": person, "query": query} for person, query in asked]
    yield "Recall in a conversation's turns: " + compared(timers, asked)
    yield f"  from {CLIENTS} clients: " + pressed_in_turns(clients, searches)
    for client in clients.values():
        consolidate(client, {turn["runId"] for turn in turns_of(talks)})
    wait_until_idle()
    yield "Recall in a consolidated conversation: " + compared(timers, asked)
    yield f"  from {CLIENTS} clients: " + pressed_in_turns(clients, searches)

    pairs = np.random.default_rng(1).choice(sentences_of(corpus), size=(NOTES, 2))
    clients = filled("notes", [{"text": "\n".join(pair)} for pair in pairs])
    searches = [{"query": query} for _, query in asked]
    timers = each(lambda client, search: timed(client.post, "/v1/search", **search), clients)
    yield f"Recall in {NOTES:,} notes: " + compared(timers, searches)
    yield f"  from {CLIENTS} clients: " + pressed_in_turns(clients, searches)

    clients = filled(f"writes-{uuid4()}", turns_of(talks[:1]))
    own = [each for each in asked if each[0] == talks[0].id]
    yield "Recall in a conversation, just after a write to it: " + compared(
        each(ask_after_a_write, clients), own, wait_until_idle
    )
    timers = each(lambda client, turn: timed(client.post, "/v1/memories", text=turn.text), clients)
    yield "One write: " + compared(timers, corpus[-1].turns, wait_until_idle)
    web = (process for process in installs[THIS].processes() if "granian" in process.parent().cmdline())  # type: ignore[union-attr]
    yield f"Largest web process: {max(process.memory_info().rss for process in web) >> 20} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--release", type=Path, required=True, help="its virtual environment")
    parser.add_argument("--mem0", type=Path, help="its virtual environment")
    parser.add_argument("--mempalace", type=Path, help="its virtual environment")
    options = parser.parse_args()
    corpus = read_corpus(options.corpus)
    with ExitStack() as running:
        installs = {
            THIS: running.enter_context(installed(Path(sys.prefix), "this")),
            RELEASE: running.enter_context(installed(options.release, "release")),
        }
        peers = {
            name: running.enter_context(running_peer(name, environment, corpus[:CONVERSATIONS]))
            for name, environment in (("mem0", options.mem0), ("MemPalace", options.mempalace))
            if environment
        }
        for line in compare(corpus, installs, peers):
            print(line, flush=True)


if __name__ == "__main__":
    main()
