"""A word is planted through every way in, and must be nowhere once it is erased."""

import gc
import json
import random
import string

import psutil
import pytest
from django.core.management import CommandError, call_command
from django.db.models import Q

from consolidation import facts
from erasure import plan, targets
from erasure.models import Erasure
from erasure.proof.scan import Scan
from erasure.purge import names, steps
from erasure.targets import Target
from memories.models import Application, Link, Run
from memoryhub.install.embedded import programs
from tenants import audit
from tenants.databases import admin_connection
from tenants.models import Credential, Job, Subject
from tenants.tasks import sweep
from tests.erasure.support import status
from tests.support import ALL_SCOPES, eventually, succeeded
from tests.traces import traces_of

pytestmark = pytest.mark.slow

NEIGHBOUR = "Bea keeps her bicycle in the north shed"


def plant(team, api, word, person=None, with_knowledge=False, with_upload=True):
    """Everything is at once about one person, in one run and in one application."""
    where = {"userId": person or f"{word}-id", "application": f"{word}-app"}
    run = f"{word}-run"
    labels = {
        "tags": [word],
        "metadata": {word: word},
        "topic": word,
        "speaker": word,
        "source": f"{word}.txt",
        "runId": run,
    }
    first = api.remember(f"Vendor {word} is based in Tartu", key=word, idempotencyKey=word, **where, **labels)
    api.remember(f"Vendor {word} is based in Tallinn", key=word, **where, **labels)
    api.remember(f"The invoice of {word} is due in May", dependsOn=[first], visibility="private", **where, **labels)
    long = {"text": "Minutes of the meeting. " * 200 + f"The contact is {word}.", **where, **labels}
    succeeded(api.post("/v1/memories/batch", items=[long]))
    for text in (
        f"We decided to buy from {word} from now on.",
        f"I prefer the {word} catalogue.",
        f"Ran {word} deploy",
    ):
        succeeded(api.post(f"/v1/runs/{run}/entries", text=text, speaker="user", **where))
    if with_upload:
        succeeded(api.post("/v1/uploads", source=f"{word}.rst", text=f"{word} waits.", dryRun=True, **where))
    if with_knowledge:
        plant_knowledge(team, word, where)
    receipt = api.search(f"Where is {word} based?", runId=run, **where)["receiptId"]
    succeeded(api.post("/v1/outcomes", receiptId=receipt, runId=run, testsPassed=True))
    succeeded(api.post(f"/v1/runs/{run}/consolidate"))
    team.run_jobs()
    api.search(f"What was decided about {word}?", **where)
    curator = team.client("ada", scopes=ALL_SCOPES)
    succeeded(curator.post("/v1/checks", query=f"Where is {word} based?", expect=[word], runId=run, **where))
    succeeded(curator.post("/v1/checks", query="Where is the vendor?", forbid=[f"{word} is based in Tartu"]))
    with team.context():
        audit.record(team.system, "memory.revealed", first, reason=f"Ticket about {word}")
    return {**where, "runId": run, "source": labels["source"]}


def plant_knowledge(team, word, where):
    """Blocks, skills, diaries, the graph, tunnels, mining, imports and the palace tools."""
    api, source = team.client("ada", scopes=ALL_SCOPES), f"{word}.md"
    for version in (1, 2):
        succeeded(api.put(f"/v1/blocks/{word}", text=f"Call {word} at {version}", **where))
        api.remember(f"Greet {word} {version} times", kind="skill", key=word, metadata={"description": word}, **where)
    succeeded(api.post("/v1/diary", text=f"Met {word} today", **where))
    succeeded(api.post("/v1/graph/facts", subject=word, predicate=word, object="Tartu", **where))
    succeeded(api.post("/v1/graph/aliases", alias=f"{word} Ltd", entity=word, **where))
    for text in (f"# {word}\n\n{word} uses Redis.", f"# {word}\n\n{word} uses Kafka."):
        succeeded(api.post("/v1/sources", source=source, text=text, topic="docs", **where))
    succeeded(api.post("/v1/sources", source=f"{word}.txt", text=f"User: {word} works at Acme.", **where))
    assert succeeded(api.upload(json.dumps({"text": f"Imported {word}", **where})))["imported"] == 1
    api.export()
    palace, wing = team.client("ada", user_id=where["userId"]), where["application"]
    assert palace.tool("am_add_drawer", wing=wing, room=word, content=f"Drawer of {word}")["ok"]
    assert palace.tool("am_diary_write", agent_name=word, entry=word, wing=wing)["success"]
    ends = {"source_wing": wing, "source_room": word, "target_wing": wing, "target_room": "docs"}
    assert palace.tool("am_create_tunnel", label=word, **ends)["label"] == word


def erase(officer, **target):
    return succeeded(officer.post("/v1/erasures", cascade=True, **target))["id"]


@pytest.mark.parametrize("reach", ["userId", "runId", "application"])
def test_erased_word_is_nowhere_and_the_neighbour_is_intact(team, api, officer, canary, reach, tmp_path):
    kept = api.remember(NEIGHBOUR, userId="bea")
    succeeded(api.post("/v1/runs/other/entries", text="Bea said hello", userId="bea"))
    # Neither belongs to a run.
    more = dict.fromkeys(("with_knowledge", "with_upload"), reach != "runId")
    planted = plant(team, api, canary, person=None if reach == "userId" else "kim", **more)
    assert {"memories_memory", "memories_mention", "memories_receipt", "redis", "redis files"} <= set(traces_of(canary))

    erasure_id = erase(officer, **{reach: planted[reach]})
    assert canary not in api.search("Where is the vendor based?", allUsers=True, includeSuperseded=True)["context"]
    team.run_jobs()

    assert status(officer, erasure_id) == "complete"
    assert traces_of(canary) == []
    assert api.found("where is the bicycle", userId="bea") == [kept]
    assert len(succeeded(api.get("/v1/runs/other/entries"))["items"]) == 1
    certificate = succeeded(officer.get(f"/v1/erasures/{erasure_id}/certificate"))
    assert certificate["counts"]["sessionEntries"] == 3
    assert certificate["counts"]["memories"] > 4
    assert [recipient["name"] for recipient in certificate["recipients"]] == ["ada"]

    file = tmp_path / "certificate.json"
    file.write_text(json.dumps(certificate, indent=2), encoding="utf-16")
    call_command("verify", file)
    file.write_text(json.dumps(certificate | {"counts": {"memories": 1}}))
    with pytest.raises(CommandError, match="INVALID"):
        call_command("verify", file)


LEFT_BY_STEP = {
    "session entries": "session entries",
    "kept queries": "kept queries",
    "reasons": "reasons",
    "uploads": "uploads",
    "checks": "checks",
    "index": "terms",
    "links": "links",
    "idempotency records": "idempotency records",
    "attached rows": "entry sources",
    "memories": "memories",
    "names": "names",
    "redis files": "redis files",
}


# A later step removes the texts with their rows, and replaced memories are restored only when an import is undone.
@pytest.mark.parametrize(
    "disabled", [step.name for step in steps.STEPS if step.name not in ("texts", "replaced memories")]
)
def test_verification_fails_without_any_one_step(team, api, officer, canary, monkeypatch, disabled):
    monkeypatch.setattr(steps, "STEPS", [step for step in steps.STEPS if step.name != disabled])
    erasure_id = erase(officer, userId=plant(team, api, canary)["userId"])
    team.run_jobs(may_fail=True)

    assert status(officer, erasure_id) == "pending"
    assert officer.get(f"/v1/erasures/{erasure_id}/certificate").status_code == 409
    with team.context():
        assert Scan(Erasure.objects.get(id=erasure_id)).findings()[LEFT_BY_STEP[disabled]]


WRONG_CONDITIONS = {
    "memories": (Target, "memories", lambda target: Q(subject_id__in=target.row_ids, visibility="workspace")),
    "session entries": (Target, "entries", lambda target: []),
    "kept queries": (Target, "receipts", lambda target: Q(id__in=[])),
    "names": (names, "unused_names", lambda claimed: {Run: [], Application: [], Subject: []}),
    "keys": (names, "bound_keys", lambda claimed: Credential.objects.none()),
    "unnamed turns": (targets, "implied_people", lambda run_ids, entries: {}),
    "derived": (plan, "descendants", lambda ids: set()),
}


@pytest.mark.parametrize("wrong", WRONG_CONDITIONS)
def test_verification_fails_if_a_condition_of_the_purge_is_wrong(team, api, officer, monkeypatch, wrong):
    source = api.remember("Kim keeps bees", userId="kim")
    api.remember("Kim keeps a diary", userId="kim", visibility="private")
    derived = api.remember("Someone keeps bees")
    with team.context():
        Link.objects.create(type=Link.Type.DERIVED_FROM, source_id=derived, target_id=source)
    for person in ("kim", None):
        succeeded(api.post("/v1/runs/r/entries", text="Hello", userId=person))
    api.search("a query with no match", userId="kim", kinds=["decision"])
    team.key(user_id="kim")
    monkeypatch.setattr(*WRONG_CONDITIONS[wrong])
    erasure_id = erase(officer, userId="kim")
    team.run_jobs(may_fail=True)
    with team.context():
        assert "Verification found" in Job.objects.get(key=erasure_id).error
    assert officer.get(f"/v1/erasures/{erasure_id}/certificate").status_code == 409


def test_no_cache_of_a_worker_keeps_erased_words(team, api, officer):
    def backwards_after_planting():
        word = "zq" + "".join(random.choices(string.ascii_lowercase, k=12))
        for text in (f"I am allergic to {word}s.", f"We decided to {word} the {word}ed {word.title()} service."):
            succeeded(api.post("/v1/runs/r/entries", text=text, speaker="user", userId="kim"))
        succeeded(api.post("/v1/runs/r/consolidate"))
        team.run_jobs()
        assert word in api.search(f"Who is allergic to {word}?", userId="kim")["context"]
        succeeded(api.delete(f"/v1/memories/{api.found(word, userId='kim', kinds=['fact', 'preference'])[0]}"))
        return word[::-1]

    backwards = backwards_after_planting()
    erase(officer, userId="kim")
    team.run_jobs()
    assert [text[::-1] for text in strings_in_process(backwards)] == []


def strings_in_process(backwards):
    """Every live string that holds the word, itself written backwards so that the search does not find itself."""
    gc.collect()
    waiting, seen = gc.get_objects(), set()
    while waiting:
        for each in gc.get_referents(waiting.pop()):
            if type(each) is str and len(each) >= len(backwards) and backwards in each[::-1].lower():
                yield each[::-1]
            elif type(each) in (tuple, dict) and not gc.is_tracked(each) and id(each) not in seen:
                seen.add(id(each))
                waiting.append(each)


def test_consolidation_that_had_read_the_text_writes_nothing_of_it(team, api, officer, canary, monkeypatch):
    succeeded(
        api.post("/v1/runs/r/entries", text=f"Remember that my locker code is {canary}.", userId="kim", speaker="user")
    )
    erasures, prepare = [], facts.indexing.prepare

    def erase_meanwhile(*arguments):
        if not erasures:
            erasures.append(erase(officer, userId="kim"))
            team.run_jobs()
        return prepare(*arguments)

    monkeypatch.setattr(facts.indexing, "prepare", erase_meanwhile)
    succeeded(api.post("/v1/runs/r/consolidate"))
    team.run_jobs()
    assert status(officer, erasures[0]) == "complete"
    assert traces_of(canary) == []


def test_purge_is_finished_after_its_worker_is_killed(servers, team, api, officer, canary):
    planted = plant(team, api, canary)
    with admin_connection() as blocker, blocker.transaction():
        erasure_id = erase(officer, userId=planted["userId"])
        # The purge gets as far as the links, and waits there.
        blocker.execute("SELECT FROM memories_link WHERE tenant_id = %s FOR UPDATE", [team.tenant_id])
        servers.start(programs.worker("doomed"))
        eventually(lambda: sweep() or "terms" in succeeded(officer.get(f"/v1/erasures/{erasure_id}"))["counts"])
        psutil.Process(servers.process_id("doomed")).kill()
        servers.stop("doomed")
    assert status(officer, erasure_id) == "pending"

    team.end_leases()
    team.run_jobs()
    assert status(officer, erasure_id) == "complete"
    assert traces_of(canary) == []
