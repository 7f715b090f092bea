"""Consolidate a few transcripts with a real chat endpoint, and show what the model gave and where the rules stood in.

MEMORYHUB_CHAT_URL=http://127.0.0.1:8080/v1 MEMORYHUB_CHAT_MODEL=NAME python -m benchmarks.chat [--runs 3]
"""

import argparse
import time

from django.conf import settings

from benchmarks.consolidating import consolidate_now
from benchmarks.distilling import read_transcripts
from benchmarks.service import new_key, servers
from consolidation.runs import OfRun, get_run
from memories.models import Memory
from memories.sessions.operations import AddEntry, add_entry
from tenants.context import tenant_context
from tenants.keys import authenticate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    if not settings.CHAT_URL:
        parser.error("set MEMORYHUB_CHAT_URL")
    with servers():
        actor = authenticate(new_key("chat"))
        for number, transcript in enumerate(read_transcripts()[: options.runs], 1):
            run = f"run-{number}"
            for source in transcript.sources:
                add_entry(actor, AddEntry(run_id=run, speaker=source.speaker, text=source.text))
            began = time.perf_counter()
            consolidate_now(actor, run)
            fallbacks = get_run(actor, OfRun(run_id=run)).fallbacks
            print(f"{run}: {time.perf_counter() - began:.0f} s; fallbacks: {', '.join(fallbacks) or 'none'}")
            with tenant_context(actor.tenant_id):
                for memory in Memory.objects.filter(run__name=run).order_by("recorded_at"):
                    print(f"  {memory.kind}, by {memory.method}: {memory.text[:100]!r}", flush=True)


if __name__ == "__main__":
    main()
