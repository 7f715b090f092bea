"""A change reaches observations, procedures and the graph too."""

import pytest

from tests.statements.support import LONG_AGO, Depth, Scene, rare_word
from tests.support import succeeded
from tests.traces import traces_of

pytestmark = pytest.mark.slow

CHANGES = ["narrow", "quarantine", "expire", "supersede"]


def apply(scene, change, memory_id):
    """Gives the function that undoes it."""
    if change == "narrow":
        scene.change(memory_id, visibility="private")
        return lambda: scene.change(memory_id, visibility="workspace")
    if change == "expire":
        scene.change(memory_id, expiresAt=LONG_AGO)
        return lambda: scene.change(memory_id, expiresAt=None)
    if change == "supersede":
        correction = scene.ada.remember("That is no longer so.", supersedes=memory_id)
        return lambda: scene.quarantine(correction)
    quarantine = scene.quarantine(memory_id)
    return lambda: scene.release(quarantine)


def assert_each_change_reaches(scene, place, word, memory_id):
    for change in CHANGES:
        assert place in scene.places(word), change
        undo = apply(scene, change, memory_id)
        assert not scene.places(word, depth=Depth.RECALL), change
        undo()
    assert place in scene.places(word)
    assert scene.erase(memory_id) == "complete"
    assert not traces_of(word)


def test_each_change_and_its_undo_reach_an_observation(scene):
    chatter = "assistant: Well, that is all very well and good, and we can of course go over all of it again later on."
    scene.say(*(f"{chatter} ({number})" for number in range(24)))
    word, fact = scene.book()
    assert_each_change_reaches(scene, "observation", word, fact)


def test_each_change_and_its_undo_reach_a_fact_of_the_graph(scene):
    word = rare_word()
    scene.consolidate("user: Hi, I want to book a table.", f"user: Remember that Lantern uses {word.title()}.")
    assert_each_change_reaches(scene, "graph", word, scene.fact(word))


@pytest.fixture
def taught(team):
    """A procedure, one of whose steps is a note of the run."""
    scene, word = Scene(team, "kept entries"), rare_word()
    scene.queries = ["How do I rotate the TLS certificate on the gateway?"]
    scene.say("user: Please rotate the TLS certificate on the gateway.")
    step = f"I generated a new certificate with {word}."
    note = scene.ada.remember(step, kind="pattern", runId="booking", userId="kim", speaker="assistant")
    scene.say(
        "assistant: Then I uploaded the certificate to the secret store.",
        "assistant: Finally I restarted the gateway pods.",
    )
    succeeded(scene.ada.post("/v1/outcomes", runId="booking", testsPassed=True))
    scene.consolidate()
    return scene, word, note


def test_each_change_and_its_undo_reach_a_procedure(taught):
    scene, word, note = taught
    assert_each_change_reaches(scene, "procedure", word, note)


def test_procedure_is_not_given_without_the_step_that_was_corrected(taught):
    scene, _, note = taught
    assert "procedure" in scene.places("secret store")
    apply(scene, "supersede", note)
    assert "procedure" not in scene.places("secret store")
