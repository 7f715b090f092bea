from datetime import timedelta

import pytest
from django.db.models import F

from memories.models import Memory
from tests.consolidation.support import Runs
from tests.support import succeeded


@pytest.fixture
def conflict(runs):
    runs.consolidate("a", "user: Alex lives in Berlin.", "user: Alex likes tea.")
    runs.consolidate("b", "user: Alex moved to Lisbon.", "user: Alex likes coffee.")
    (conflict,) = runs.conflicts()
    return conflict


def places(api):
    items = api.search("Where does Alex live?", kinds=["fact"])["items"]
    return {item["id"]: item["conflictsWith"] for item in items if "likes" not in item["text"]}


def test_recall_marks_both_sides_of_a_conflict(conflict, api):
    earlier, later = conflict["earlier"], conflict["later"]
    assert (earlier["text"], later["text"]) == ("Alex lives in Berlin.", "Alex moved to Lisbon.")
    assert places(api) == {earlier["id"]: [later["id"]], later["id"]: [earlier["id"]]}
    assert api.search("Where does Alex live?")["context"].count("disputed") == 2


@pytest.mark.slow
@pytest.mark.parametrize("resolution", ["keep_one", "keep_both", "merge"])
def test_a_resolved_conflict_is_no_longer_marked(conflict, runs, api, resolution):
    given = {"keep_one": {"keepId": conflict["earlier"]["id"]}, "merge": {"text": "Alex lives in Berlin and Lisbon."}}
    path = f"/v1/conflicts/{conflict['id']}/resolve"
    resolved = succeeded(api.post(path, resolution=resolution, **given.get(resolution, {})))
    assert places(api) == {kept: [] for kept in resolved["keptIds"]}
    assert len(resolved["supersededIds"]) == {"keep_one": 1, "keep_both": 0, "merge": 2}[resolution]
    assert all(runs.memory(old)["state"] == "superseded" for old in resolved["supersededIds"])
    assert runs.conflicts() == [] and api.post(path, resolution="keep_both").status_code == 404


def test_a_resolution_names_what_it_lacks(conflict, api):
    response = api.post(f"/v1/conflicts/{conflict['id']}/resolve", resolution="merge")
    assert (response.status_code, list(response.json()["errors"])) == (400, ["text"])


def test_an_explicit_correction_supersedes_and_reprocessing_does_not_undo_it(runs, api):
    old = runs.consolidate("a", "user: Stand-up is at 09:00.", kind="fact")["factIds"]
    new = runs.consolidate("b", "user: Correction: stand-up is at 09:30, not 09:00.")["factIds"]
    runs.consolidate("a")
    assert api.found("When is stand-up?", kinds=["fact", "correction"]) == new
    assert runs.memory(old[0])["state"] == "superseded" and runs.conflicts() == []


def test_a_conflict_with_a_hidden_memory_does_not_show(runs, team):
    (shared,) = runs.consolidate("a", "user: Alex lives in Berlin.")["factIds"]
    runs.consolidate("b", "user: Alex moved to Lisbon.", visibility="agent")
    other = team.client("bob")
    assert len(runs.conflicts()) == 1
    assert places(other) == {shared: []} and Runs(team, other).conflicts() == []


def test_facts_written_outside_any_run_are_checked_too(runs, api, team):
    ids = [api.remember("Alex lives in Berlin."), api.remember("Alex moved to Lisbon.")]
    with team.context():
        Memory.objects.update(recorded_at=F("recorded_at") - timedelta(minutes=31))
    team.run_periodic_tasks()
    team.run_jobs()
    assert [[each["earlier"]["id"], each["later"]["id"]] for each in runs.conflicts()] == [ids]


def test_facts_that_can_both_be_true_are_only_related(runs, api):
    tea, coffee = runs.consolidate("r", "user: Alex likes tea.", "user: Alex likes coffee.")["factIds"]
    lineage = succeeded(api.get(f"/v1/memories/{coffee}/provenance"))["lineage"]
    assert (lineage["related"], lineage["contradicts"]) == ([tea], [])
