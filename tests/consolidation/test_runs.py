from datetime import timedelta

import pytest
from django.utils import timezone

from consolidation import pipeline
from consolidation.rebuild import derived_from_entries
from consolidation.runs import ListRuns, list_runs
from memories.models import Memory, Run
from memories.sessions import store
from tests.consolidation.chat_double import Reply, chat_double
from tests.consolidation.support import ROTATIONS, Runs
from tests.support import succeeded

EXPORT = [
    "user: Please fix the export job.",
    "assistant: Sure, one moment!",
    "user: We decided to stream the rows through a cursor.",
    "assistant: I rewrote the query to use a cursor.",
    "user: Never raise the worker timeout above 120 seconds.",
]


def test_a_run_leaves_an_episode_and_its_facts_but_no_chatter(runs, api):
    runs.say("r", *EXPORT)
    assert runs.state("r")["status"] == "open"
    state = runs.consolidate("r")
    assert [(fact["kind"], fact["text"]) for fact in runs.facts(state)] == [
        ("decision", "We decided to stream the rows through a cursor."),
        ("preference", "Never raise the worker timeout above 120 seconds."),
    ]
    assert runs.memory(state["episodeId"])["text"].startswith("Task: Please fix the export job.\nDid: Rewrote")
    assert api.found("How high may the worker timeout go?")[0] == state["factIds"][1]
    assert runs.consolidate("r") == state


def test_provenance_names_the_entries_behind_a_fact(runs, api):
    entry_ids = runs.say("r", *EXPORT)
    fact_id = runs.consolidate("r")["factIds"][0]
    provenance = succeeded(api.get(f"/v1/memories/{fact_id}/provenance"))
    assert (provenance["method"], provenance["entryIds"]) == ("rules", [entry_ids[2]])


def test_a_resumed_run_and_a_late_outcome_revise_the_one_episode(runs, api, team):
    runs.consolidate("r", *EXPORT)
    runs.consolidate("r", "assistant: I deployed the export job to staging.")
    runs.report("r", testsPassed=False)
    team.run_jobs()
    (episode_id,) = api.listed(kinds="episode")
    text = runs.memory(episode_id)["text"]
    assert episode_id == runs.state("r")["episodeId"]
    assert "Rewrote the query" in text and "Deployed the export job" in text
    assert text.endswith("Outcome: failure (tests failed)")


def test_an_idle_run_consolidates_by_itself(runs, team):
    runs.say("idle", *EXPORT)
    runs.say("busy", *EXPORT)
    with team.context():
        Run.objects.filter(name="idle").update(last_active_at=timezone.now() - timedelta(minutes=31))
    team.run_periodic_tasks()
    team.run_jobs()
    assert (runs.state("idle")["status"], runs.state("busy")["status"]) == ("consolidated", "open")


def test_a_repeat_strengthens_the_fact_but_recalled_context_does_not(runs, api, team):
    (fact_id,) = runs.consolidate("a", EXPORT[2])["factIds"]
    assert runs.consolidate("b", EXPORT[2])["factIds"] == [fact_id]
    context = api.search("How are rows streamed?")["context"]
    assert runs.consolidate("c", f"user: {context}")["factIds"] == []
    with team.context():
        assert Memory.objects.get(id=fact_id).support == 2


def test_a_temporary_fact_stops_being_recalled(runs, api):
    state = runs.consolidate("r", "user: I have my chemistry exam tomorrow.", occurredAt="2025-03-03T10:00:00Z")
    assert runs.facts(state)[0]["state"] == "expired"
    assert api.found("chemistry exam", kinds=["fact"]) == []
    assert api.found("chemistry exam", kinds=["fact"], validAt="2025-03-04T08:00:00Z") == state["factIds"]


def test_nothing_derived_is_more_visible_than_its_sources(runs, team):
    runs.say("r", "user: We decided to acquire Norvik Ltd in March.", visibility="agent")
    runs.say("r", "user: I am allergic to peanuts.", userId="kim", visibility="user")
    state = runs.consolidate("r", *EXPORT)
    other = team.client("bob")
    everything = succeeded(other.get("/v1/memories", includeSuperseded=True))["items"]
    assert len(state["factIds"]) == 4 and len([each for each in everything if each["kind"] != "message"]) == 3
    assert not any(word in str(everything) for word in ("Norvik", "peanuts"))
    assert "peanuts" in other.search("allergic to what?", userId="kim")["context"]
    assert len(Runs(team, other).state("r")["factIds"]) == 3


def test_a_profile_follows_the_facts_about_a_person(runs, api):
    runs.consolidate("a", "user: I live in Berlin.", "user: I prefer email over phone calls.", userId="kim")
    runs.consolidate("b", "user: Correction: I live in Lisbon, not Berlin.", userId="kim")
    profile = succeeded(api.get("/v1/people/kim/profile"))
    assert "email" in profile["text"] and "Lisbon" in profile["text"] and "I live in Berlin" not in profile["text"]
    assert succeeded(api.get("/v1/profiles"))["items"] == [profile]
    assert api.get("/v1/people/lee/profile").status_code == 404


@pytest.mark.slow
def test_a_long_run_gets_observations_that_name_their_sources(runs):
    lines = [f"user: The depot in zone {n} ships crates of part P-{n * 37} every {n} days." for n in range(2, 42)]
    entry_ids = runs.say("r", *lines)
    pages = [runs.memory(page_id) for page_id in runs.consolidate("r")["observationIds"]]
    assert 0 < sum(len(page["text"]) for page in pages) * 5 <= sum(map(len, lines))
    for page in pages:
        cited = [f"- {lines[entry_ids.index(source)]}" for source in page["metadata"]["sources"]]
        assert page["text"].splitlines()[1:] == cited


@pytest.mark.slow
def test_three_successes_give_one_procedure_that_a_fourth_run_recalls(runs, api):
    for run, lines in ROTATIONS.items():
        runs.say(run, *lines)
        runs.report(run, deploySuccess=True)
        state = runs.consolidate(run)
    (procedure_id,) = api.listed(kinds="procedure")
    procedure = runs.memory(procedure_id)
    steps = procedure["text"].splitlines()[1:]
    assert state["procedureIds"] == [procedure_id] and procedure["metadata"] == {"successes": 3, "failures": 0}
    assert all(word in step for word, step in zip(("certbot", "secret store", "pods"), steps, strict=True))

    recalled = api.search("Renew the certificate on our gateway", runId="fourth")
    assert sorted(item["kind"] for item in recalled["items"] if item["kind"] != "fact") == ["episode"] * 3 + [
        "procedure"
    ]
    assert "## Procedures" in recalled["context"] and "## Similar past episodes" in recalled["context"]
    assert recalled["context"].count("Outcome: success") == 3

    runs.say("fifth", *ROTATIONS["first"])
    runs.report("fifth", deploySuccess=False)
    assert runs.consolidate("fifth")["procedureIds"] == [procedure_id]
    weakened = runs.memory(procedure_id)
    assert weakened["metadata"]["failures"] == 1 and weakened["trust"] < procedure["trust"]


def test_a_fact_does_not_crowd_out_the_message_that_it_came_from(runs, api):
    message_id = api.remember(
        "We decided to stream the rows through a cursor.", kind="message", speaker="user", runId="r"
    )
    state = runs.consolidate("r")
    (item,) = api.search("How are rows streamed?")["items"]
    assert item["id"] == message_id and set(item["duplicates"]) == {*state["factIds"], state["episodeId"]}


def test_an_entry_removed_during_consolidation_leaves_no_trace(runs, team, monkeypatch):
    (entry_id,) = runs.say("r", "user: The locker code is plum-4471.", kind="fact")
    distil = pipeline.distil

    def distil_then_remove(*arguments):
        distillate = distil(*arguments)
        store.remove_entries(team.tenant_id, store.find_entries(team.tenant_id, [entry_id]))
        return distillate

    monkeypatch.setattr(pipeline, "distil", distil_then_remove)
    assert runs.consolidate("r", *EXPORT)["episodeId"]
    with team.context():
        assert not Memory.objects.filter(text__contains="plum").exists() and not derived_from_entries([entry_id])


@pytest.mark.slow
@pytest.mark.parametrize("status", [200, 429])
def test_a_chat_model_distils_and_the_rules_stand_in_for_it(runs, api, settings, status):
    claim = {"text": "The export streams rows through a cursor.", "category": "decision", "sources": [1, 3]}
    answer = {"task": "Fix the export job", "steps": [], "facts": [claim]}
    with chat_double(Reply(answer, status=status), Reply({"verdicts": []}, status=status)) as double:
        settings.CHAT_URL, settings.CHAT_MODEL = double.url, "small"
        state = runs.consolidate("r", *EXPORT)
    made = [succeeded(api.get(f"/v1/memories/{each}/provenance")) for each in [state["episodeId"], *state["factIds"]]]
    if status == 200:
        assert [(each["method"], each["model"]) for each in made] == [("model", "small")] * 2 + [("rules", None)]
        # It distils, judges a change, and reads the facts for the graph.
        assert (len(double.requests), state["fallbacks"]) == (3, [])
    else:
        assert ([each["method"] for each in made], state["fallbacks"]) == (["rules"] * 3, ["HTTP 429"])


def test_runs_are_listed_with_their_status(runs, team):
    runs.consolidate("a", *EXPORT)
    runs.say("b", *EXPORT)
    listed = list_runs(team.system, ListRuns()).items
    assert [(run.run_id, run.status) for run in listed] == [("b", "open"), ("a", "consolidated")]
