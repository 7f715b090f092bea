"""Compare MemoryHub's evidence recall with mem0's and MemPalace's: each in process, on the same corpus and embedding model.

python -m benchmarks.peers locomo-dev.json.gz --mem0 VENV --mempalace VENV [--plot docs/recall.svg]

Make the two virtual environments first:
  mem0:       pip install 'mem0ai[nlp]==2.2.1' fastembed && python -m spacy download en_core_web_sm
  MemPalace:  pip install mempalace==3.11.0 'tokenizers<1'
"""

import argparse
import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from django.conf import settings
from huggingface_hub import hf_hub_download

from benchmarks import peer
from benchmarks.plot import recall_curves
from benchmarks.service import new_key, servers, vacuum
from memories.evaluation.corpus import Conversation, read_corpus
from memories.index.embedders import DEFAULT_MODEL
from memories.recall.request import Search
from memories.recall.search import search
from memories.writing.remember import remember_batch
from memories.writing.request import Remember, RememberBatch
from tenants.actor import Actor
from tenants.keys import authenticate

DEPTH = 50
OFFLINE = {"MEM0_TELEMETRY": "False", "ANONYMIZED_TELEMETRY": "False", "HF_HUB_OFFLINE": "1"}
MODEL_FILES = {"model.onnx": "onnx/model_quantized.onnx"} | {
    name: name
    for name in ("config.json", "special_tokens_map.json", "tokenizer_config.json", "tokenizer.json", "vocab.txt")
}


def memoryhub(actor: Actor, conversation: Conversation) -> peer.Finder:
    turn_of, person = {}, conversation.id
    for start in range(0, len(conversation.turns), 100):
        turns = conversation.turns[start : start + 100]
        items = [
            Remember(
                text=turn.text,
                kind="message",
                user_id=person,
                run_id=f"{person}-{turn.session}",
                speaker=turn.speaker or None,
                occurred_at=turn.at.isoformat(),
            )
            for turn in turns
        ]
        stored = remember_batch(actor, RememberBatch(items=items)).items
        turn_of |= {item.id: turn.id for item, turn in zip(stored, turns, strict=True)}
    vacuum()
    asked_at = conversation.turns[-1].at.isoformat()

    def find(query: str, limit: int) -> list[str]:
        request = Search(query=query, user_id=person, asked_at=asked_at, limit=limit, token_budget=100_000)
        return [turn_of[item.id] for item in search(actor, request).items]

    return find


class PeerAnswer(NamedTuple):
    turn_ids: list[str]
    milliseconds: float


class Peer:
    def __init__(self, process: "subprocess.Popen[str]") -> None:
        assert process.stdin and process.stdout
        self._requests, self._answers = process.stdin, process.stdout
        if not self._answers.readline():
            raise SystemExit("A peer failed to store the corpus.")

    def search(self, conversation_id: str, query: str, *, limit: int) -> PeerAnswer:
        print(json.dumps([conversation_id, query, limit]), file=self._requests, flush=True)
        return PeerAnswer(*json.loads(self._answers.readline()))


@contextmanager
def running_peer(name: str, environment: Path, corpus: list[Conversation]) -> Iterator[Peer]:
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        (folder / "onnx").mkdir()
        for local, remote in MODEL_FILES.items():
            fetched = hf_hub_download(DEFAULT_MODEL, remote, cache_dir=settings.CACHE_DIR / "models")
            shutil.copy(fetched, folder / "onnx" / local)
        (folder / "corpus.json").write_text(json.dumps([one.model_dump(mode="json") for one in corpus]))
        command = [str(environment / "bin/python"), "-P", peer.__file__, name, temporary]
        variables = os.environ | OFFLINE | {"HOME": temporary}
        with subprocess.Popen(
            command, env=variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as process:
            yield Peer(process)


def run_own(corpus: list[Conversation]) -> list[list[str]]:
    with servers():
        actor = authenticate(new_key("peers"))
        finders = [memoryhub(actor, conversation) for conversation in corpus]
        return [
            find(question.question, DEPTH)
            for conversation, find in zip(corpus, finders, strict=True)
            for question in conversation.questions
        ]


def run_peer(name: str, environment: Path, corpus: list[Conversation]) -> list[list[str]]:
    with running_peer(name, environment, corpus) as running:
        return [
            running.search(conversation.id, question.question, limit=DEPTH).turn_ids
            for conversation in corpus
            for question in conversation.questions
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--mem0", type=Path, help="its virtual environment")
    parser.add_argument("--mempalace", type=Path, help="its virtual environment")
    parser.add_argument("--conversations", type=int, help="use only the first few")
    parser.add_argument("--plot", type=Path, help="write the recall curves as SVG")
    options = parser.parse_args()
    corpus = read_corpus(options.corpus)[: options.conversations]
    for conversation in corpus:
        conversation.questions = [question for question in conversation.questions if question.evidence]
    labels = [set(question.evidence) for conversation in corpus for question in conversation.questions]
    peers = {name: path for name, path in (("MemPalace", options.mempalace), ("mem0", options.mem0)) if path}
    curves = {}
    print("| | Evidence recall@10 | @50 |\n|---|---|---|")
    for name in ["MemoryHub", *peers]:
        answers = run_peer(name, peers[name], corpus) if name in peers else run_own(corpus)
        shares = [
            [len(evidence.intersection(answer[:depth])) / len(evidence) for depth in range(1, DEPTH + 1)]
            for evidence, answer in zip(labels, answers, strict=True)
        ]
        curves[name] = curve = np.mean(shares, axis=0).tolist()
        print(f"| {name} | {curve[9]:.3f} | {curve[49]:.3f} |", flush=True)
    if options.plot:
        options.plot.write_text(recall_curves(curves))


if __name__ == "__main__":
    main()
