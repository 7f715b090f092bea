"""An export carries what was withheld, and from whom. An import brings back nothing that was erased."""

import sqlite3
from dataclasses import replace

import pytest

from erasure.export.writing import export_workspace
from tenants.actor import ROLE_SCOPES
from tenants.models import Role
from tests.statements.support import Depth, Scene, in_every_way, rare_word
from tests.support import succeeded
from tests.traces import traces_of


@pytest.fixture
def moved(new_team):
    def move(scene, export=None):
        other = Scene(new_team(), scene.way)
        other.runs = scene.runs
        other.report = succeeded(other.ada.upload(export or scene.ada.export()))
        other.team.run_jobs()
        return other

    return move


@pytest.mark.slow
def test_narrowed_fact_stays_withheld_after_an_import_and_can_be_widened_there(scene, moved):
    word, fact = scene.book()
    before = scene.places(word, depth=Depth.RECORD)
    scene.change(fact, visibility="private")
    other = moved(scene)
    assert other.report["rejected"] == []
    assert not other.places(word)
    other.change(other.fact(word), visibility="workspace")
    assert other.places(word) >= before - {"profiles"}


@pytest.mark.slow
def test_export_of_the_first_release_has_a_narrowed_fact_taken_out_of_its_copies(chat, moved):
    word, fact = chat.book()
    chat.change(fact, visibility="private")
    database = sqlite3.connect(":memory:")
    database.deserialize(chat.ada.export())
    database.executescript(
        """
        UPDATE memories SET text = full_text WHERE full_text <> '';
        ALTER TABLE memories DROP COLUMN full_text;
        ALTER TABLE memories DROP COLUMN cuts;
        """
    )
    other = moved(chat, database.serialize())
    assert not other.places(word) and "message" in other.places("terrace")


def test_corrected_fact_stays_out_of_recall_after_an_import(scene, moved):
    word, fact = scene.book()
    scene.ada.remember("I have no allergies.", supersedes=fact)
    assert not moved(scene).places(word, depth=Depth.RECALL)


@pytest.mark.slow
def test_fact_that_is_erased_after_an_import_leaves_its_imported_copies(scene, moved):
    word, _ = scene.book()
    other = moved(scene)
    assert other.erase(other.fact(word)) == "complete"
    assert word.encode() not in other.ada.export()


@pytest.mark.slow
@in_every_way
def test_export_from_before_an_erasure_does_not_bring_the_words_back(scene):
    word, fact = scene.book()
    export = scene.ada.export()
    scene.erase(fact)
    assert succeeded(scene.ada.upload(export))["imported"] == 0
    scene.team.run_jobs()
    assert not traces_of(word)


def test_imported_conversation_loses_a_sentence_that_was_erased_here(scene, new_team):
    word, other = rare_word(), Scene(new_team())
    scene.say(f"user: I am allergic to {word}. We will sit on the terrace.")
    other.erase(other.ada.remember(f"I am allergic to {word}.", userId="kim"))
    succeeded(other.ada.upload(scene.ada.export()))
    assert b"terrace" in other.ada.export() and word.encode() not in other.ada.export()


def test_words_that_a_legal_hold_keeps_are_not_imported(scene, moved):
    word, fact = scene.book()
    succeeded(scene.ada.post("/v1/holds", userId="kim", reason="Case 12"))
    assert scene.ada.delete(f"/v1/memories/{fact}").json()["status"] == "held"
    assert word.encode() in scene.ada.export()
    assert word.encode() not in moved(scene).ada.export()


def test_auditors_export_lacks_the_words_of_a_private_fact(scene):
    word, fact = scene.book()
    scene.change(fact, visibility="private")
    with export_workspace(replace(scene.team.system, member_id=1, scopes=ROLE_SCOPES[Role.AUDITOR])) as file:
        partial = file.read()
    assert b"terrace" in partial and word.encode() not in partial


@pytest.mark.slow
@pytest.mark.parametrize(
    "cuts",
    [
        '[{"statement": "no id", "cause": "status", "start": 0, "end": 4}]',
        '[{"statement": "00000000-0000-0000-0000-000000000001", "cause": "whim", "start": 0, "end": 4}]',
        '[{"statement": "00000000-0000-0000-0000-000000000001", "cause": "status", "start": -3, "end": 4}]',
        "[1]",
        "{",
    ],
)
def test_row_with_edited_cuts_is_rejected_by_name(team, moved, cuts):
    scene = Scene(team, "kept entries")
    word, fact = scene.book()
    scene.change(fact, visibility="private")
    database = sqlite3.connect(":memory:")
    database.deserialize(scene.ada.export())
    for table in ("memories", "session_entries"):
        database.execute(f"UPDATE {table} SET cuts = ? WHERE full_text <> ''", [cuts])
    database.commit()
    other = moved(scene, database.serialize())
    assert any("cuts" in each["reason"] for each in other.report["rejected"])
    assert not other.places(word)
