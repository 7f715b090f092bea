"""What is done to a turn holds in the facts that were taken from it."""

import pytest

from tests.statements.support import LONG_AGO, Depth, Scene, rare_word
from tests.support import succeeded
from tests.traces import traces_of

pytestmark = pytest.mark.slow


@pytest.fixture(params=["kept entries", "conversation"])
def scene(team, request):
    return Scene(team, request.param)


def test_narrowed_turn_takes_its_facts_along_and_widening_it_brings_them_back(scene):
    word, fact = scene.book()
    before, turn = scene.places(word), scene.turn(word)
    scene.change(turn, visibility="private")
    assert not scene.places(word) | scene.places("terrace")
    assert "episode" in scene.places("booked a table")
    assert scene.ada.patch(f"/v1/memories/{fact}", visibility="workspace").status_code == 400
    scene.change(turn, visibility="workspace")
    assert scene.places(word) >= before - {"profiles"}


def test_fact_that_was_narrowed_by_itself_stays_so_when_its_turn_is_widened(scene):
    word, fact = scene.book()
    turn = scene.turn(word)
    scene.change(turn, visibility="agent")
    scene.change(fact, visibility="private")
    scene.change(turn, visibility="workspace")
    assert not scene.places(word)
    assert "message" in scene.places("terrace")


def test_expired_turn_takes_its_facts_and_the_profile_line_along(scene):
    word, fact = scene.book()
    turn = scene.turn(word)
    scene.change(turn, expiresAt=LONG_AGO)
    assert not scene.places(word, depth=Depth.RECORD)
    assert succeeded(scene.ada.get(f"/v1/memories/{fact}"))["state"] == "expired"
    scene.change(turn, expiresAt=None)
    assert scene.places(word) >= {"search", "profile", "episode"}


def test_corrected_turn_ends_its_facts(scene):
    word, _ = scene.book()
    scene.ada.remember(f"I am allergic to {rare_word()}.", kind="message", supersedes=scene.turn(word))
    assert not scene.places(word, depth=Depth.RECALL)


def test_quarantined_turn_takes_its_facts_along(scene):
    word, _ = scene.book()
    quarantine = scene.quarantine(scene.turn(word))
    assert not scene.places(word)
    scene.release(quarantine)
    assert scene.places(word) >= {"search", "profile", "episode", "message"}


@pytest.mark.parametrize("released_first", [0, 1])
def test_statement_under_two_quarantines_returns_only_when_both_are_released(scene, released_first):
    word, fact = scene.book()
    turn = scene.turn(word)
    quarantines = [scene.quarantine(fact), scene.quarantine(turn)]
    scene.release(quarantines.pop(released_first))
    assert not scene.places(word)
    scene.release(quarantines.pop())
    assert scene.places(word) >= {"search", "profile", "episode", "message"}


def test_quarantined_run_does_not_give_back_a_fact_that_has_a_quarantine_of_its_own(scene):
    word, fact = scene.book()
    scene.quarantine(fact)
    whole_run = succeeded(scene.ada.post("/v1/quarantines", runId="booking"))["id"]
    assert not scene.places("terrace")
    scene.release(whole_run)
    assert not scene.places(word)
    assert "message" in scene.places("terrace")


def test_erased_turn_leaves_no_trace_and_the_rest_of_its_run_stays(scene):
    word, _ = scene.book()
    assert scene.erase(scene.turn(word)) == "complete"
    assert not traces_of(word)
    assert scene.places("booked a table") >= {"episode", "message"}
