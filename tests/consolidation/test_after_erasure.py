import pytest

from tests.support import succeeded

DECISION = "We decided to stream the rows through a cursor."
RULE = "Never raise the worker timeout above 120 seconds."


def delete(api, team, item_id):
    succeeded(api.delete(f"/v1/memories/{item_id}"))
    team.run_jobs()


def texts(api):
    return [each["text"] for each in succeeded(api.get("/v1/memories", includeSuperseded=True))["items"]]


def test_deleting_an_entry_rebuilds_the_episode_without_it(runs, api, team):
    _, secret = runs.say("r", "user: Please fix the export job.", "user: Vendor Quillfen is based in Tartu.")
    runs.consolidate("r", f"user: {RULE}")
    assert sum("Quillfen" in text for text in texts(api)) >= 2
    delete(api, team, secret)
    assert "Quillfen" not in str(texts(api)) + api.search("Quillfen", runId="r")["context"]
    assert "export job" in runs.memory(runs.state("r")["episodeId"])["text"] and RULE in texts(api)


def test_a_fact_with_a_second_source_survives_on_that_one(runs, api, team):
    (first,) = runs.say("a", f"user: {DECISION}")
    runs.consolidate("a")
    runs.consolidate("b", f"user: {DECISION}")
    delete(api, team, first)
    assert [fact["text"] for fact in runs.facts(runs.state("b"))] == [DECISION]


@pytest.mark.slow
def test_a_deleted_fact_returns_only_when_a_person_says_it_again(runs, api, team):
    (fact_id,) = runs.consolidate("a", f"user: {DECISION}")["factIds"]
    delete(api, team, fact_id)
    assert runs.consolidate("a")["factIds"] == runs.consolidate("b", f"assistant: {DECISION}")["factIds"] == []
    assert len(runs.consolidate("c", f"user: {DECISION}")["factIds"]) == 1
