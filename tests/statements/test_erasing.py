"""Erasing a statement removes its words from every copy for good, and nothing else."""

import pytest

from memories.models import Memory
from tenants.problems import Unavailable
from tests.statements.support import LONG_AGO, Scene, in_every_way, rare_word
from tests.support import succeeded
from tests.traces import traces_of

pytestmark = pytest.mark.slow


@in_every_way
def test_deleted_fact_is_in_no_read_at_once_and_in_no_store_once_certified(scene):
    word, fact = scene.book()
    assert scene.places(word)
    erasure = succeeded(scene.ada.delete(f"/v1/memories/{fact}"))["erasureId"]
    assert not scene.places(word, scene.ada)
    scene.team.run_jobs()
    assert succeeded(scene.ada.get(f"/v1/erasures/{erasure}/certificate"))["signature"]
    assert not traces_of(word)
    assert scene.places("terrace") & {"message", "entries"}
    assert "episode" in scene.places("booked a table")


@in_every_way
def test_episode_that_is_built_again_does_not_bring_a_deleted_fact_back(scene):
    word, fact = scene.book()
    (aside,) = scene.say("user: The weather is fine tonight.")
    scene.consolidate()
    scene.erase(fact)
    scene.erase(aside)
    scene.consolidate("user: Please add a high chair for the baby.")
    assert "episode" in scene.places("booked a table")
    assert not traces_of(word)


@pytest.mark.parametrize("first", [{"visibility": "private"}, {"expiresAt": LONG_AGO}])
def test_words_that_were_only_withheld_are_erased_too(scene, first):
    word, fact = scene.book()
    scene.change(fact, **first)
    scene.consolidate("user: Please add a high chair for the baby.")
    assert scene.erase(fact) == "complete"
    assert not traces_of(word)


def test_deleting_a_replacement_erases_the_earlier_version_from_its_copies(scene):
    word, fact = scene.book()
    assert scene.erase(scene.ada.remember("I have no allergies.", supersedes=fact)) == "complete"
    assert not traces_of(word)


def test_erasing_one_statement_of_a_turn_keeps_another_withheld_and_restorable(scene):
    food, tea = rare_word(), rare_word()
    scene.consolidate("user: Hi, I want to book a table.", f"user: I am allergic to {food}. I prefer {tea} tea.")
    scene.change(taste := scene.fact(tea), visibility="private")
    scene.erase(scene.fact(food))
    assert not scene.places(tea) and not traces_of(food)
    scene.change(taste, visibility="workspace")
    assert scene.places(f"i prefer {tea} tea.") & {"message", "entries"}


def test_erasure_reaches_a_run_that_said_the_same_and_is_not_consolidated_yet(scene):
    word, fact = scene.book()
    scene.say("user: I need a cake for Saturday.", f"user: I am allergic to {word}.", run="cake")
    assert scene.erase(fact) == "complete"
    scene.consolidate(run="cake")
    assert not traces_of(word)
    assert "episode" in scene.places("cake")


def test_person_may_say_an_erased_thing_again(scene):
    word, fact = scene.book()
    scene.erase(fact)
    scene.consolidate(f"user: I am allergic to {word}.", run="later")
    assert scene.places(word) >= {"search", "profile"}


def test_deleting_a_private_note_leaves_what_another_agent_was_told(team):
    scene, word = Scene(team, "kept entries"), rare_word()
    scene.say(f"user: I am allergic to {word}.")
    note = scene.bob.remember(f"I am allergic to {word}.", userId="kim", visibility="private")
    succeeded(scene.bob.delete(f"/v1/memories/{note}"))
    scene.consolidate()
    assert scene.places(word) >= {"entries", "message", "profile"}


@pytest.mark.parametrize("way", ["kept entries", "entries"])
def test_deleted_entry_takes_its_turn_its_facts_and_the_echo_along(team, way):
    scene, word = Scene(team, way), rare_word()
    _, entry, _ = scene.say(
        "user: Hi, I want to book a table.", f"user: I am allergic to {word}.", f"assistant: No {word} then."
    )
    scene.consolidate()
    assert scene.erase(entry) == "complete"
    assert not traces_of(word)


@pytest.mark.parametrize("held", [{"userId": "kim"}, {"runId": "booking"}])
def test_legal_hold_keeps_the_words_out_of_reads_and_in_the_store_until_it_is_released(scene, held):
    word, fact = scene.book()
    hold = succeeded(scene.ada.post("/v1/holds", reason="Case 12", **held))["id"]
    assert scene.ada.delete(f"/v1/memories/{fact}").json()["status"] == "held"
    scene.consolidate("user: Please add a high chair for the baby.")
    assert not scene.places(word, scene.ada)
    assert f"{word}. We will sit" in str(succeeded(scene.ada.get("/v1/people/kim/export")))
    succeeded(scene.ada.delete(f"/v1/holds/{hold}"))
    scene.team.run_jobs()
    assert not traces_of(word)


def test_hold_on_a_turn_alone_keeps_its_words_from_the_erasure_of_its_fact(chat):
    word, fact = chat.book()
    succeeded(chat.ada.post("/v1/holds", reason="Case 12", memoryId=(turn := chat.turn(word))))
    assert chat.ada.delete(f"/v1/memories/{fact}").json()["status"] == "held"
    with chat.team.context():
        assert word in Memory.objects.get(id=turn).full_text


@pytest.mark.parametrize("change", ["narrow", "erase"])
def test_change_made_while_redis_is_down_reaches_the_session_entries_when_it_is_back(team, monkeypatch, change):
    def fail(*arguments, **options):
        raise Unavailable("Redis is down.")

    scene = Scene(team, "kept entries")
    word, fact = scene.book()
    with monkeypatch.context() as down:
        down.setattr("memories.sessions.store._redis", fail)
        path = f"/v1/memories/{fact}"
        succeeded(scene.ada.delete(path) if change == "erase" else scene.ada.patch(path, visibility="private"))
        assert word not in str(succeeded(scene.bob.get("/v1/memories")))
    team.end_leases()
    team.run_jobs()
    assert not scene.places(word)
    assert change == "narrow" or not traces_of(word)
