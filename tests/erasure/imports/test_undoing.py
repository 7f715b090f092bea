import json

import pytest
from django.db.models import Q

from erasure.imports import storing
from memories.models import Memory, Upload, UploadChunk
from tenants.jobs.runner import run_next
from tests.support import ALL_SCOPES, succeeded

NOTES = "Note,Person,key\nLikes tea,kim,\nLikes jam,lee,\nThe desk opens at ten,,hours\n"


def texts(api, **filters):
    return sorted(item["text"] for item in succeeded(api.get("/v1/memories", **filters))["items"])


def undo(api, report, **options):
    return api.post(f"/v1/imports/{report['importId']}/undo", **options)


def state(api, report):
    return succeeded(api.get(f"/v1/imports/{report['importId']}"))


@pytest.fixture
def short_turns(monkeypatch):
    monkeypatch.setattr(storing, "BATCH", 2)
    monkeypatch.setattr("memories.uploads.TIME_SLICE_SECONDS", 0)
    monkeypatch.setattr("memories.uploads.TIME_SLICE_IN_READINGS", 0)


def test_undoing_takes_only_the_import_restores_what_it_replaced_and_lets_it_come_again(team, api):
    api.remember("Likes tea", userId="kim")
    api.remember("The desk opens at nine", key="hours")
    before = texts(api, includeSuperseded=True)
    report = succeeded(api.upload(NOTES))
    assert succeeded(undo(api, report, dryRun=True))["counts"]["memories"] == 3
    erasure = succeeded(undo(api, report))
    assert (api.upload(NOTES).json()["code"], succeeded(undo(api, report))["id"]) == ("undoing", erasure["id"])
    team.run_jobs()
    assert texts(api) == texts(api, includeSuperseded=True) == before
    assert succeeded(api.get(f"/v1/erasures/{erasure['id']}/certificate"))["reach"] == "import"
    assert (state(api, report)["status"], succeeded(api.upload(NOTES))["imported"]) == ("undone", 3)


def test_a_later_correction_and_a_real_erasure_outlast_the_undoing(team, api):
    api.remember("The desk opens at nine", key="hours")
    report = succeeded(api.upload(NOTES))
    api.remember("The desk opens at noon", key="hours")
    succeeded(api.post("/v1/erasures", userId="lee"))
    succeeded(undo(api, report))
    team.run_jobs()
    assert texts(api) == ["The desk opens at noon"]
    assert [(each["line"], each["code"]) for each in succeeded(api.upload(NOTES))["rejected"]] == [(3, "erased")]


def test_holds_dependents_and_rights_apply_to_undoing(team, new_team, api):
    report = succeeded(api.upload(NOTES))
    strangers = [team.client("bob"), team.client("bob", scopes=ALL_SCOPES, user_id="kim")]
    strangers += [team.client("bob", scopes=ALL_SCOPES, workspace="other"), new_team().client("bob", scopes=ALL_SCOPES)]
    assert [undo(each, report).status_code for each in strangers] == [403, 403, 404, 404]
    api.remember("So bring tea", dependsOn=api.listed(userId="kim"))
    assert undo(api, report).json()["status"] == "blocked"
    succeeded(api.post("/v1/holds", userId="kim", reason="Dispute"))
    held = succeeded(undo(api, report, cascade=True))
    team.run_jobs()
    assert (held["status"], state(api, report)["status"], texts(api)) == ("held", "undoing", [])
    succeeded(api.post(f"/v1/erasures/{held['id']}/cancel"))
    assert (state(api, report)["status"], len(texts(api))) == ("done", 4)


@pytest.mark.slow
def test_an_exports_block_becomes_the_next_version_until_the_import_is_undone(team, new_team, api):
    theirs = new_team().client("bob", scopes=ALL_SCOPES)
    for client, text in ((theirs, "Be brief"), (api, "Be kind"), (api, "Be warm")):
        succeeded(client.put("/v1/blocks/voice", text=text))
    succeeded(theirs.post("/v1/runs/r/entries", text="Passing thought"))
    export = theirs.export()
    assert "a block 'voice' too" in succeeded(api.upload(export, dryRun=True))["warnings"][0]
    for _ in range(2):
        report = succeeded(api.upload(export))
        assert [(each["text"], each["version"]) for each in succeeded(api.get("/v1/blocks"))["items"]] == [
            ("Be brief", 3)
        ]
        assert (report["imported"], succeeded(api.get("/v1/blocks/voice", version=1))["text"]) == (2, "Be kind")
        succeeded(undo(api, report))
        team.run_jobs()
        assert [each["text"] for each in api.search("voice")["blocks"]] == ["Be warm"]
        assert api.get("/v1/runs/r/entries").json().get("items", []) == []


def test_a_job_imports_in_turns_what_one_call_would(team, new_team, api, short_turns):
    content = "text,kind,key\n" + "ok,message,\n" * 3 + "A,gossip,\non,,light\noff,,light\non,,light\n"
    answer = api.upload(content, background=True)
    assert (answer.status_code, state(api, answer.json())["status"], texts(api)) == (202, "waiting", [])
    run_next(team.tenant_id, "embedding")
    assert [state(api, answer.json())[name] for name in ("status", "done", "total")] == ["running", 2, 7]
    team.run_jobs()
    other = new_team().client("bob", scopes=ALL_SCOPES)
    ours, direct = state(api, answer.json())["report"], succeeded(other.upload(content))
    assert [ours[name] == direct[name] for name in ("total", "imported", "unchanged", "rejected")] == [True] * 4
    assert (texts(api), succeeded(api.upload(content))["imported"]) == (texts(other), 0)
    with team.context():
        assert not UploadChunk.objects.exists()


def test_a_job_says_why_it_failed_and_stops_when_it_is_undone(team, api, short_turns):
    failed = succeeded(api.upload("Note,Email\nLikes tea,kim", background=True))
    stopped = succeeded(api.upload(NOTES, background=True))
    while not texts(api):
        assert run_next(team.tenant_id, "embedding")
    succeeded(undo(api, stopped))
    team.run_jobs()
    assert ("every customer" in state(api, failed)["error"], texts(api)) == (True, [])
    assert [each["status"] for each in succeeded(api.get("/v1/imports"))["items"]] == ["undone", "failed"]


@pytest.mark.slow
@pytest.mark.parametrize(("turns", "erased", "is_taken"), [(0, "kim", True), (1, "mo", True), (1, "zoe", False)])
def test_an_erasure_takes_a_waiting_file_unless_it_is_known_not_to_name_the_person(
    team, api, short_turns, turns, erased, is_taken
):
    api.remember("Known here", userId=erased)
    team.run_jobs()
    report = succeeded(api.upload(NOTES + "Likes figs,mo,\n", background=True))
    for _ in range(turns):
        run_next(team.tenant_id, "embedding")
    erasure = succeeded(api.post("/v1/erasures", userId=erased))
    team.run_jobs()
    assert succeeded(api.get(f"/v1/erasures/{erasure['id']}"))["status"] == "complete"
    assert (state(api, report)["status"], texts(api, userId=erased)) == ("incomplete" if is_taken else "done", [])
    with team.context():
        assert Upload.objects.exists() != is_taken


def test_the_scan_finds_a_waiting_file_that_the_purge_missed(team, api, monkeypatch):
    monkeypatch.setattr("erasure.uploads._taken_by", lambda erasure: Q(id__in=[]))
    succeeded(api.upload(NOTES, background=True))
    erasure = succeeded(api.post("/v1/erasures", userId="kim"))
    run_next(team.tenant_id, "erasure")
    assert succeeded(api.get(f"/v1/erasures/{erasure['id']}"))["status"] == "pending"


def test_what_the_first_release_imported_from_mem0_is_neither_doubled_nor_uncorrected(team, api):
    rows = [
        {
            "id": "1",
            "memory": "Likes tea",
            "user_id": "kim",
            "created_at": "2024-07-01T10:00:00Z",
            "categories": ["food"],
        },
        {"id": "2", "memory": "Likes jam", "userId": "lee", "createdAt": "2024-07-01T10:00:00Z"},
    ]
    # That release dropped the categories, and the fields of mem0's client for Node.
    succeeded(api.upload(json.dumps([rows[0] | {"categories": None}, {"id": "2", "memory": "Likes jam"}])))
    with team.context():
        Memory.objects.update(import_id=None)
    api.remember("Likes coffee", userId="kim", key="mem0:1")
    report = succeeded(api.upload(json.dumps({"count": 9, "next": "https://example.org/?page=2", "results": rows})))
    assert (report["unchanged"], "without its person" in report["rejected"][0]["reason"]) == (1, True)
    assert (texts(api), "one page" in report["warnings"][0]) == (["Likes coffee", "Likes jam"], True)
