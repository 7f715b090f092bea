"""What is done to a fact holds in its turn, its session entry, the assistant's echo, the episode and the profile."""

from datetime import timedelta

import pytest
from django.utils import timezone

from tests.statements.support import LONG_AGO, Depth, Scene, in_every_way, rare_word
from tests.support import succeeded
from tests.traces import traces_of

pytestmark = pytest.mark.slow


@in_every_way
def test_statement_that_is_left_alone_is_in_all_its_copies(scene):
    word, _ = scene.book()
    turns = {"kept entries": {"message", "entries"}, "entries": {"entries"}, "conversation": {"message"}}[scene.way]
    assert scene.places(word) >= {"search", "episode", "profile", "profiles", "get", *turns}


@pytest.mark.parametrize("change", ["delete", "correct", "narrow", "quarantine"])
@in_every_way
def test_other_agent_recalls_nothing_of_a_fact_that_was_acted_on(scene, change):
    word = rare_word()
    scene.consolidate("user: Hi, I want to book a table.", f"user: I am allergic to {word}.")
    assert "search" in scene.places(word)
    act = {
        "delete": scene.erase,
        "correct": lambda fact: scene.ada.remember("I have no allergies.", supersedes=fact),
        "narrow": lambda fact: scene.change(fact, visibility="private"),
        "quarantine": scene.quarantine,
    }
    act[change](scene.fact(word))
    assert not scene.places(word, depth=Depth.RECALL)


@pytest.mark.parametrize("visibility", ["private", "agent"])
def test_narrowed_fact_reaches_no_other_agent_until_it_is_widened(scene, visibility):
    word, fact = scene.book()
    before = scene.places(word)
    scene.change(fact, visibility=visibility)
    assert not scene.places(word)
    assert "search" in scene.places(word, scene.ada)
    scene.change(fact, visibility="workspace")
    assert scene.places(word) >= before - {"profiles"}


def test_narrowing_a_fact_leaves_the_rest_of_its_turn_and_the_profile_to_everyone(scene):
    _, fact = scene.book()
    scene.consolidate(f"user: I prefer {(tea := rare_word())} tea.", run="other")
    scene.change(fact, visibility="private")
    assert scene.places("terrace") & {"message", "entries"}
    assert scene.places("kitchen") & {"message", "entries"}
    assert "profile" in scene.places(tea)
    assert "episode" in scene.places("booked a table")


def test_author_of_a_private_fact_still_reads_its_turn_whole(scene):
    word, fact = scene.book()
    before = scene.places(word, scene.ada) & {"message", "entries"}
    scene.change(fact, visibility="private")
    assert scene.places(word, scene.ada) & {"message", "entries"} == before


def test_fact_that_needs_its_person_named_is_in_no_read_that_names_no_one(scene):
    word, fact = scene.book()
    scene.change(fact, visibility="user")
    unnamed = [
        scene.bob.search(scene.queries[0], allUsers=True, runId="booking"),
        *(succeeded(scene.bob.get(path)) for path in ("/v1/memories", "/v1/runs/booking/entries", "/v1/profiles")),
    ]
    assert word not in str(unnamed)
    assert "search" in scene.places(word)


@in_every_way
def test_quarantined_fact_reaches_no_agent_until_it_is_released(scene):
    word, fact = scene.book()
    before = scene.places(word)
    quarantine = scene.quarantine(fact)
    assert not scene.places(word) | scene.places(word, scene.ada)
    scene.release(quarantine)
    assert scene.places(word) >= before - {"profiles"}


@in_every_way
def test_expired_fact_leaves_recall_and_the_record_until_its_expiry_is_removed(scene):
    word, fact = scene.book()
    before = scene.places(word)
    scene.change(fact, expiresAt=LONG_AGO)
    assert not scene.places(word, depth=Depth.RECORD) | scene.places(word, scene.ada, Depth.RECORD)
    scene.change(fact, expiresAt=None)
    assert scene.places(word) >= before - {"profiles"}


def test_fact_that_expires_later_is_recalled_until_then_and_no_copy_outlasts_it(scene):
    word, fact = scene.book()
    ends = timezone.now() + timedelta(hours=1)
    scene.change(fact, expiresAt=ends.isoformat())
    asked = {"query": scene.queries[0], "userId": "kim", "runId": "booking"}
    assert word in scene.bob.search(**asked)["context"]
    assert word not in str(scene.bob.search(**asked, asOf=(ends + timedelta(seconds=1)).isoformat()))


def test_superseded_fact_is_recalled_in_no_copy_and_its_turn_stays_on_record(scene):
    word, fact = scene.book()
    scene.ada.remember(f"I am allergic to {(right := rare_word())}.", supersedes=fact)
    assert not scene.places(word, depth=Depth.RECALL)
    assert scene.places(word, depth=Depth.RECORD) & {"message", "entries"}
    assert scene.places(right) >= {"search", "profile"}


def test_what_was_known_before_a_correction_is_still_answered(scene):
    word, fact = scene.book()
    then = timezone.now().isoformat()
    scene.ada.remember(f"I am allergic to {(right := rare_word())}.", supersedes=fact)
    context = scene.bob.search(scene.queries[0], userId="kim", asOf=then)["context"]
    assert word in context and right not in context


@pytest.mark.parametrize("change", ["narrow", "quarantine", "erase"])
def test_asking_about_the_past_does_not_bring_back_what_an_agent_has_lost(scene, change):
    word, fact = scene.book()
    scene.consolidate("user: Please add a high chair for the baby.")
    then = timezone.now().isoformat()
    {
        "narrow": lambda fact: scene.change(fact, visibility="private"),
        "quarantine": scene.quarantine,
        "erase": scene.erase,
    }[change](fact)
    for past in ({"asOf": then}, {"validAt": then}, {"asOf": then, "includeSuperseded": True}):
        assert word not in str(scene.bob.search(scene.queries[0], userId="kim", runId="booking", **past))
        assert word not in str(succeeded(scene.bob.get("/v1/memories", userId="kim", **past)))


def test_quarantining_a_correction_says_what_it_reinstates_and_brings_it_back_everywhere(scene):
    word, fact = scene.book()
    before = scene.places(word, depth=Depth.RECALL)
    correction = scene.ada.remember(f"I am allergic to {(wrong := rare_word())}.", supersedes=fact)
    preview = succeeded(scene.ada.post("/v1/quarantines", memoryIds=[correction], dryRun=True))
    assert preview["reinstated"] == [fact]
    assert not scene.places(word, depth=Depth.RECALL)
    quarantine = scene.quarantine(correction)
    assert scene.places(word, depth=Depth.RECALL) >= before - {"profiles"}
    assert not scene.places(wrong)
    scene.release(quarantine)
    assert not scene.places(word, depth=Depth.RECALL)


def test_losing_side_of_a_conflict_is_recalled_in_no_copy_until_the_decision_is_undone(scene):
    word, fact = scene.book()
    before = scene.places(word, depth=Depth.RECALL)
    other = scene.bob.remember("Kim can eat anything.", userId="kim")
    conflict = succeeded(scene.bob.post("/v1/conflicts", memoryIds=[fact, other]))["id"]
    succeeded(scene.bob.post(f"/v1/conflicts/{conflict}/resolve", resolution="keep_one", keepId=other))
    assert not scene.places(word, depth=Depth.RECALL)
    (update,) = succeeded(scene.bob.get("/v1/updates"))["items"]
    succeeded(scene.bob.post(f"/v1/updates/{update['id']}/undo"))
    assert scene.places(word, depth=Depth.RECALL) >= before - {"profiles"}


def test_episode_that_is_written_after_a_correction_leaves_the_old_words_out(scene):
    word, fact = scene.book()
    scene.ada.remember(f"I am allergic to {rare_word()}.", supersedes=fact)
    scene.consolidate(
        f"assistant: Then I emailed the chef that you are allergic to {word}.", "assistant: I ordered a cake."
    )
    assert "episode" in scene.places("ordered a cake") - scene.places(word)


def test_two_changes_to_one_fact_are_undone_one_at_a_time(scene):
    word, fact = scene.book()
    scene.change(fact, visibility="private")
    quarantine = scene.quarantine(fact)
    scene.release(quarantine)
    assert not scene.places(word)
    scene.change(fact, expiresAt=LONG_AGO)
    scene.change(fact, visibility="workspace")
    assert not scene.places(word, depth=Depth.RECORD)
    scene.change(fact, expiresAt=None)
    assert "episode" in scene.places(word)


@in_every_way
def test_run_that_goes_on_keeps_a_narrowed_fact_out_and_an_undo_reaches_its_new_episode(scene):
    word, fact = scene.book()
    scene.change(fact, visibility="private")
    scene.consolidate("user: Please add a high chair for the baby.", "assistant: I added a high chair to the booking.")
    assert not scene.places(word)
    assert "episode" in scene.places("high chair")
    scene.change(fact, visibility="workspace")
    assert "episode" in scene.places(word)


def test_change_reaches_another_run_that_said_the_same_in_other_words(scene):
    word, fact = scene.book()
    scene.consolidate("user: I need a cake for Saturday.", f"user: I'm allergic to {word}.", run="cake")
    scene.change(fact, visibility="private")
    assert not scene.places(word)
    scene.erase(fact)
    assert not traces_of(word)


def test_change_leaves_another_person_who_said_the_same_alone(scene):
    word, fact = scene.book()
    scene.consolidate(f"user: I am allergic to {word}.", user="bea")
    scene.erase(fact)
    assert word in scene.bob.search(scene.queries[0], userId="bea")["context"]


def test_widening_an_episode_does_not_show_a_fact_that_was_narrowed_meanwhile(scene):
    word, fact = scene.book()
    episode = succeeded(scene.ada.get("/v1/runs/booking"))["episodeId"]
    scene.change(episode, visibility="private")
    scene.change(fact, visibility="private")
    scene.change(episode, visibility="workspace")
    assert not scene.places(word)
    assert "episode" in scene.places("booked a table")


def test_retried_entry_is_still_known_after_words_were_cut_from_it(team):
    scene, word = Scene(team, "entries"), rare_word()
    said = f"user: I am allergic to {word}. We are four."
    (entry,) = scene.say(said, idempotencyKey="once")
    scene.consolidate()
    scene.change(fact := scene.fact(word), visibility="private")
    assert scene.say(said, idempotencyKey="once") == [entry]
    scene.erase(fact)
    assert scene.say(said, idempotencyKey="once") == [entry]
    assert not scene.places(word, scene.ada)
