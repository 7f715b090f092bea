import sqlite3
from datetime import timedelta

import pytest
from django.utils import timezone

from consolidation.mining import storing, uploads
from memories.models import Upload, UploadChunk
from tenants.jobs.runner import run_next
from tests.consolidation.mining import files
from tests.consolidation.mining.support import NOTES, body_of, mine, sources, texts
from tests.support import ALL_SCOPES, succeeded


def upload(api, document=NOTES, source="notes.md", **fields):
    return "/v1/uploads/" + succeeded(api.post("/v1/uploads", source=source, **body_of(document), **fields))["id"]


def state(api, path, *names):
    found = succeeded(api.get(path))
    return tuple(((found["result"] or {}) | found)[name] for name in names)


def chunks(team):
    with team.context():
        return UploadChunk.objects.count()


@pytest.fixture
def short_turns(monkeypatch):
    """Each turn of a job stores one passage."""
    monkeypatch.setattr(storing, "BATCH", 1)
    monkeypatch.setattr("memories.uploads.TIME_SLICE_SECONDS", 0)
    monkeypatch.setattr("memories.uploads.TIME_SLICE_IN_READINGS", 0)


def test_job_tells_its_progress_and_then_drops_the_file(team, api, short_turns):
    path = upload(api)
    assert (state(api, path, "status"), texts(api), chunks(team)) == (("waiting",), [], 1)
    run_next(team.tenant_id)
    assert state(api, path, "status", "done", "total") == ("running", 1, 3)
    team.run_jobs()
    assert state(api, path, "status", "done", "added", "unchanged", "facts") == ("done", 3, 3, 0, 1)
    assert (sources(api), chunks(team)) == ({"notes.md": 3}, 0)


def test_file_that_cannot_be_read_fails_by_name_and_keeps_no_other_waiting(team, api):
    bad, good = upload(api, b"\x89PNG\0", "logo.png"), upload(api)
    team.run_jobs()
    assert state(api, bad, "status", "error") == (
        "failed",
        "This file is an image (.png), which cannot be mined; a scan needs OCR first.",
    )
    assert (state(api, good, "status"), chunks(team)) == (("done",), 0)


def test_job_that_keeps_crashing_fails_its_upload(team, api, monkeypatch):
    monkeypatch.setattr(uploads, "read_file", lambda *_: 1 / 0)
    path = upload(api)
    for _ in range(uploads.mining.max_attempts):
        team.end_leases()
        run_next(team.tenant_id)
    assert (state(api, path, "status"), chunks(team)) == (("failed",), 0)


def test_preview_stores_nothing_until_it_is_confirmed(team, api):
    path = upload(api, dryRun=True)
    team.run_jobs()
    status, preview = state(api, path, "status", "preview")
    assert (status, preview[0]["headings"], preview[0]["text"]) == ("review", ["Team"], "Stand-up is at 09:00.")
    assert sources(api) == {}
    succeeded(api.post(f"{path}/confirm"))
    team.run_jobs()
    assert (sources(api), api.post(f"{path}/confirm").status_code) == ({"notes.md": 3}, 409)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "text", "choice", "expected"),
    [
        ("notes.md", "Build it with cargo.", "replace", {"notes.md": 1}),
        ("notes.md", "Build it with cargo.", "keep_both", {"notes.md": 3, "notes (2).md": 1}),
        ("notes-v2.md", NOTES + "\nBring a mug.", "replace", {"notes.md": 4}),
        ("notes (1).md", NOTES, "keep_both", {"notes.md": 3, "notes (1).md": 3}),
    ],
)
def test_upload_asks_before_it_doubles_or_retires_a_source(team, api, name, text, choice, expected):
    mine(api, NOTES)
    path = upload(api, text, name)
    team.run_jobs()
    assert (state(api, path, "status"), sources(api)) == (("review",), {"notes.md": 3})
    assert "“notes.md”" in state(api, path, "error")[0]
    succeeded(api.post(f"{path}/confirm", onConflict=choice))
    team.run_jobs()
    assert sources(api) == expected


@pytest.mark.slow
@pytest.mark.parametrize("target", [{"userId": "kim"}, {"application": "shop"}, {"source": "notes.md"}])
def test_erasure_stops_the_job_and_takes_the_file(team, api, short_turns, target):
    path, other = upload(api, userId="kim", application="shop"), upload(api, "Bea cycles.", "bea.md", dryRun=True)
    run_next(team.tenant_id)
    officer = team.client("officer", scopes=ALL_SCOPES)
    erasure = succeeded(officer.post("/v1/erasures", **target))["id"]
    assert api.get(path).status_code == 404
    team.run_jobs()
    assert succeeded(officer.get(f"/v1/erasures/{erasure}/certificate"))["counts"]["uploads"] == 1
    assert (texts(api), chunks(team), state(api, other, "status")) == ([], 1, ("review",))


def test_waiting_file_is_exported_hidden_from_others_and_dropped_in_time(team, new_team, api, tmp_path):
    path = upload(api, dryRun=True)
    team.run_jobs()
    (tmp_path / "export").write_bytes(team.client("officer", scopes=ALL_SCOPES).export())
    assert sqlite3.connect(tmp_path / "export").execute("SELECT content FROM upload_chunks").fetchall() == [
        (NOTES.encode(),)
    ]
    stranger = new_team()
    assert (team.client("bob").get(path).status_code, chunks(stranger)) == (404, 0)
    report = succeeded(stranger.client("ada", scopes=ALL_SCOPES).upload((tmp_path / "export").read_bytes()))
    assert "still waiting" in report["warnings"][0]
    with team.context():
        Upload.objects.update(finished_at=timezone.now() - timedelta(days=8))
    team.run_periodic_tasks()
    assert (api.get(path).status_code, chunks(team)) == (404, 0)


def test_held_erasure_keeps_the_file_and_cancelling_it_lets_the_job_go_on(team, api):
    path, officer = upload(api, userId="kim"), team.client("officer", scopes=ALL_SCOPES)
    succeeded(officer.post("/v1/holds", userId="kim", reason="A dispute"))
    erasure = succeeded(officer.post("/v1/erasures", userId="kim"))
    team.run_jobs()
    assert (erasure["status"], api.get(path).status_code, chunks(team), texts(api)) == ("held", 404, 1, [])
    succeeded(officer.post(f"/v1/erasures/{erasure['id']}/cancel"))
    with team.context():
        uploads.requeue_stalled_uploads()
    team.run_jobs()
    assert state(api, path, "status", "added") == ("done", 3)


def test_hold_on_a_person_keeps_their_file_from_the_erasure_of_its_application(team, api):
    officer = team.client("officer", scopes=ALL_SCOPES)
    upload(api, userId="kim", application="shop")
    assert succeeded(officer.post("/v1/holds", userId="kim", reason="A dispute"))["warnings"] == []
    assert succeeded(officer.post("/v1/erasures", application="shop"))["status"] == "held"
    team.run_jobs()
    assert chunks(team) == 1


def test_large_export_is_found_by_its_words_before_it_is_embedded(team, api, monkeypatch):
    monkeypatch.setattr(storing, "MANY_TURNS", 1)
    export = files.chatgpt_export(files.chatgpt_conversation("Trip", 1_700_000_000, "I cycle to Ghent.", "Noted."))
    path = upload(api, export, "export.zip")
    run_next(team.tenant_id)
    assert state(api, path, "status", "warnings") == ("done", [storing.EMBEDDED_LATER])
    assert ("Ghent" in api.search("Ghent")["context"], api.found("riding a bicycle")) == (True, [])
    team.run_jobs()
    assert "Ghent" in api.search("riding a bicycle")["context"]
