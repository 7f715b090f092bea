"""Time the consolidation of a 1,000-entry run, and compare a corpus's evidence recall before and after consolidation.

python -m benchmarks.consolidating locomo-dev.json.gz

Only the labelled turns themselves count as evidence, delivered or folded into an item. Searches use the default limit
and budget.
"""

import argparse
import resource
import time
from pathlib import Path
from statistics import mean
from uuid import UUID

from benchmarks.service import latency, new_key, servers
from consolidation.runs import OfRun, consolidate, get_run
from memories.evaluation.corpus import Conversation, read_corpus
from memories.recall.recall import recall
from memories.recall.request import Search
from memories.sessions.operations import AddEntry, add_entry
from memories.writing.remember import remember
from memories.writing.request import Remember
from tenants.actor import Actor
from tenants.jobs.runner import run_next
from tenants.keys import authenticate

ENTRIES = 1_000


def consolidate_now(actor: Actor, run: str) -> int:
    """Returns how many facts it kept."""
    consolidate(actor, OfRun(run_id=run))
    while run_next(actor.tenant_id):
        pass
    state = get_run(actor, OfRun(run_id=run))
    if state.status != "consolidated":
        raise SystemExit(f"Run {run} is {state.status}: {state.error}")
    return len(state.fact_ids)


def time_long_run(name: str, turns: list[tuple[str, str]], queries: list[str]) -> None:
    actor = authenticate(new_key(name))
    writing = latency(lambda turn: add_entry(actor, AddEntry(run_id="long", speaker=turn[0], text=turn[1])), turns)
    searching = latency(lambda query: recall(actor, Search(query=query, run_id="long")), queries)
    began, cpu = time.perf_counter(), time.process_time()
    facts = consolidate_now(actor, "long")
    took = f"{time.perf_counter() - began:.1f} s ({time.process_time() - cpu:.1f} s of the worker's CPU)"
    print(f"{name}: {len(turns)} entries consolidate into {facts} facts in {took}")
    print(f"  peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB")
    print(f"  adding an entry: {writing}; recall with the whole session: {searching}", flush=True)


def evidence_recall(actor: Actor, conversation: Conversation, ids: dict[str, UUID]) -> list[float]:
    shares = []
    for question in (question for question in conversation.questions if question.evidence):
        found = recall(actor, Search(query=question.question, asked_at=conversation.asked_at(question)))
        delivered = {each for item in found.context.items for each in (item.id, *item.duplicates)}
        shares.append(mean(ids[turn] in delivered for turn in question.evidence))
    return shares


def compare_recall(corpus: list[Conversation]) -> None:
    before, after, facts = [], [], 0
    for conversation in corpus:
        actor = authenticate(new_key(f"corpus-{conversation.id}"))
        ids = {}
        for turn in conversation.turns:
            said = {"text": turn.text, "kind": turn.kind, "speaker": turn.speaker or None, "occurredAt": turn.at}
            ids[turn.id] = remember(actor, Remember.model_validate(said | {"runId": f"s{turn.session}"})).id
        before += evidence_recall(actor, conversation, ids)
        sessions = dict.fromkeys(turn.session for turn in conversation.turns)
        facts += sum(consolidate_now(actor, f"s{session}") for session in sessions)
        after += evidence_recall(actor, conversation, ids)
        print(f"{len(before)} questions, {facts} facts: {mean(before):.3f} before, {mean(after):.3f} after", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--only", choices=["speed", "recall"])
    options = parser.parse_args()
    corpus = read_corpus(options.corpus)
    with servers():
        if options.only != "recall":
            turns = [(turn.speaker or "user", turn.text) for each in corpus for turn in each.turns][:ENTRIES]
            time_long_run("conversation", turns, [question.question for question in corpus[0].questions][:60])
            as_chat = [(("user", "assistant")[place % 2], text) for place, (_, text) in enumerate(turns)]
            time_long_run("chat", as_chat, [question.question for question in corpus[0].questions][:60])
            facts = [
                ("user", f"Service svc-{n} must listen on port {8000 + n} in zone {n % 7}.") for n in range(ENTRIES)
            ]
            time_long_run("all-facts", facts, [f"Which port does svc-{n} use?" for n in range(60)])
        if options.only != "speed":
            compare_recall(corpus)


if __name__ == "__main__":
    main()
