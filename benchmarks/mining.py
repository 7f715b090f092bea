"""Upload a long PDF and a 50 MB ChatGPT export, and report a real worker's progress, time and peak memory.

python -m benchmarks.mining [--pdf FILE] [--chats beam-dev.json.gz] [--stand-in] [--minutes N]

The PDF's pages are repeated until there are 300. The export is made of the corpus's turns, each with a number that makes
it unlike the others. With `--stand-in`, vectors come from an endpoint on loopback, and not from the local model.
"""

import argparse
import itertools
import json
import math
import os
import tempfile
import time
import uuid
from pathlib import Path
from typing import IO, Any

import psutil
from pypdf import PdfReader, PdfWriter

from benchmarks.service import new_key, servers
from consolidation.mining.shapes import MineOptions
from consolidation.mining.uploads import get_upload, stage_for_mining
from memories.evaluation.corpus import read_corpus
from memoryhub.install.embedded import programs
from memoryhub.install.embedded.supervisor import Supervisor
from tenants.keys import authenticate
from tenants.schema import ById
from tests.embedding_double import embedding_double

PAGES, EXPORT_BYTES, TURNS_A_CONVERSATION = 300, 50 * 1024 * 1024, 20


def write_pdf(original: Path, file: IO[bytes]) -> None:
    writer = PdfWriter()
    for page in itertools.islice(itertools.cycle(PdfReader(original).pages), PAGES):
        writer.add_page(page)
    writer.write(file)


def write_export(corpus: Path, file: IO[bytes]) -> None:
    turns = enumerate(itertools.cycle(turn for each in read_corpus(corpus) for turn in each.turns))
    while file.tell() < EXPORT_BYTES:
        mapping: dict[str, Any] = {}
        node_id = None
        for number, turn in itertools.islice(turns, TURNS_A_CONVERSATION):
            message = {
                "author": {"role": turn.speaker.lower(), "name": None, "metadata": {}},
                "create_time": 1_700_000_000 + 60 * number,
                "content": {"content_type": "text", "parts": [f"{turn.text} ({number})"]},
                "status": "finished_successfully",
                "recipient": "all",
            }
            parent, node_id = node_id, str(uuid.uuid4())
            mapping[node_id] = {"id": node_id, "parent": parent, "children": [], "message": message}
        conversation = {"id": node_id, "title": f"Chat {number}", "mapping": mapping, "current_node": node_id}
        file.write((b"," if file.tell() else b"[") + json.dumps(conversation).encode())
    file.write(b"]")


def follow(supervisor: Supervisor, name: str, file: IO[bytes], minutes: float) -> None:
    actor = authenticate(new_key(name))
    supervisor.start(programs.worker())
    worker, began, peak, steps = psutil.Process(supervisor.process_id("worker")), time.monotonic(), 0, set()
    which = ById(id=stage_for_mining(actor, file, MineOptions(source=name)).id)
    while (upload := get_upload(actor, which)).status in ("waiting", "running"):
        if time.monotonic() > began + 60 * minutes:
            break
        peak = max(peak, worker.memory_info().rss)
        steps.add((upload.unit, upload.done))
        time.sleep(0.2)
    used = sum(worker.cpu_times()[:2])
    worker.kill()
    supervisor.stop("worker")
    print(f"{name}: {upload.status}, {upload.done:,} of {upload.total:,} {upload.unit} {upload.error or ''}")
    print(f"  {time.monotonic() - began:.0f} s ({used:.0f} s of CPU), peak {peak / 2**20:.0f} MB", end="")
    print(f", progress moved {len(steps)} times", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pdf", type=Path)
    parser.add_argument("--chats", type=Path)
    parser.add_argument("--stand-in", action="store_true")
    parser.add_argument("--minutes", type=float, default=math.inf, help="stop following an upload after this long")
    options = parser.parse_args()
    with servers() as supervisor, embedding_double(384) as double:
        if options.stand_in:
            vector = [round(value, 2) for value in double.vector("any")]
            double.vector = lambda text: vector
            os.environ |= {"MEMORYHUB_EMBEDDING_URL": double.url, "MEMORYHUB_EMBEDDING_MODEL": "stand-in"}
        supervisor.start(programs.beat())
        for name, original, write in (
            ("manual.pdf", options.pdf, write_pdf),
            ("conversations.json", options.chats, write_export),
        ):
            if original:
                with tempfile.TemporaryFile() as file:
                    write(original, file)
                    follow(supervisor, name, file, options.minutes)


if __name__ == "__main__":
    main()
