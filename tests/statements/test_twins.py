"""Two agents wrote the same sentence. What is done to one note holds for the other."""

import pytest

from memories.models import Link
from tests.statements.support import LONG_AGO, Depth, Scene, rare_word
from tests.support import succeeded
from tests.traces import traces_of


@pytest.fixture
def word():
    return rare_word()


@pytest.fixture
def notes(chat, word):
    """Ada's and Bob's."""
    return [api.remember(f"Kim is allergic to {word}.", userId="kim") for api in (chat.ada, chat.bob)]


@pytest.fixture
def cy(team):
    return team.client("cy")


def test_correcting_a_note_supersedes_its_twin_and_its_provenance_names_the_twin(chat, word, notes):
    assert succeeded(chat.ada.get(f"/v1/memories/{notes[0]}/provenance"))["lineage"]["twins"] == [notes[1]]
    correction = chat.ada.remember("Kim has no allergies.", supersedes=notes[0])
    assert not chat.places(word, depth=Depth.RECORD)
    assert succeeded(chat.bob.get(f"/v1/memories/{notes[1]}/provenance"))["supersededBy"] == correction


def test_quarantining_the_correction_reinstates_both_twins_and_releasing_it_ends_both(chat, word, notes):
    correction = chat.ada.remember("Kim has no allergies.", supersedes=notes[0])
    quarantine = succeeded(chat.ada.post("/v1/quarantines", memoryIds=[correction]))
    assert set(quarantine["reinstated"]) == set(notes) <= set(chat.bob.listed())
    chat.release(quarantine["id"])
    assert not chat.places(word, depth=Depth.RECORD)


def test_narrowing_a_note_leaves_its_twin_to_its_own_author_until_it_is_widened(chat, word, notes, cy):
    chat.change(notes[0], visibility="private")
    assert not chat.places(word, cy)
    assert notes[1] in chat.bob.listed(userId="kim")
    chat.change(notes[0], visibility="workspace")
    assert set(notes) <= set(cy.listed())


def test_expiring_or_quarantining_a_note_reaches_its_twin_and_so_does_the_undo(chat, word, notes):
    chat.change(notes[0], expiresAt=LONG_AGO)
    assert not chat.places(word, depth=Depth.RECORD)
    chat.change(notes[0], expiresAt=None)
    quarantine = chat.quarantine(notes[0])
    assert not chat.places(word)
    chat.release(quarantine)
    assert set(notes) <= set(chat.bob.listed())


def test_erasing_a_note_erases_its_twin_even_after_narrowing_has_hidden_that(chat, word, notes):
    chat.change(notes[0], visibility="private")
    assert chat.erase(notes[0]) == "complete"
    assert not traces_of(word)


def test_what_an_agent_does_to_its_private_note_leaves_a_shared_one_alone(chat, word, notes, cy):
    own = cy.remember(f"Kim is allergic to {word}.", userId="kim", visibility="private")
    succeeded(cy.delete(f"/v1/memories/{own}"))
    assert set(notes) <= set(chat.bob.listed())


def test_changing_a_workspace_note_leaves_one_that_the_whole_tenant_sees(chat, word, notes):
    shared = chat.bob.remember(f"Kim is allergic to {word}.", userId="kim", visibility="tenant")
    chat.change(notes[0], expiresAt=LONG_AGO)
    assert shared in chat.team.client("dee", workspace="other").listed()


def test_quarantining_a_writer_leaves_the_same_words_from_another(chat, word, notes):
    (turn,) = chat.say(f"user: Kim is allergic to {word}.")
    succeeded(chat.ada.post("/v1/quarantines", agent="bob"))
    assert notes[0] in chat.ada.listed()
    assert word in succeeded(chat.ada.get(f"/v1/memories/{turn}"))["text"]


def test_change_reaches_the_wordings_that_recall_folds_into_a_statement(chat, word, cy):
    wordings = [f"Kim is allergic to {word}.", f"Kim has a {word} allergy.", f"No {word} for Kim, ever."]
    first, second, third = (chat.ada.remember(text, userId="kim") for text in wordings)
    with chat.team.context():
        for later, earlier in ((second, first), (third, second)):
            Link.objects.create(type=Link.Type.RESTATES, source_id=later, target_id=earlier)
    chat.change(third, visibility="private")
    assert not chat.places(word, cy)
    chat.change(third, visibility="workspace")
    assert {first, second, third} <= set(cy.listed())
    chat.erase(third)
    assert not traces_of(word)


@pytest.mark.slow
def test_change_to_a_note_reaches_the_conversation_in_which_it_was_said(scene, cy):
    word, _ = scene.book()
    note = scene.ada.remember(f"I am allergic to {word}.", userId="kim")
    scene.change(note, visibility="private")
    assert not scene.places(word, cy)
    scene.change(note, visibility="workspace")
    assert "episode" in scene.places(word, cy)
    assert scene.erase(note) == "complete"
    assert not traces_of(word)


@pytest.mark.slow
def test_undo_and_erasure_find_a_turn_and_its_entry_that_only_quote_the_note(team, word):
    scene = Scene(team, "kept entries")
    scene.consolidate(f"user: What does the phrase our vendor ships {word} mean?")
    note = scene.ada.remember(f"Our vendor ships {word}.", userId="kim")
    for visibility, shown in (("private", set()), ("workspace", {"message", "entries"}), ("private", set())):
        scene.change(note, visibility=visibility)
        assert scene.places(word) & {"message", "entries"} == shown
    scene.erase(note)
    assert not traces_of(word)
