"""Whatever is done to statements, and undone, in whatever order: their words reach only those who should have them."""

from dataclasses import dataclass, field

import pytest
from hypothesis import Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.statements.support import LONG_AGO, WAYS, Depth, Scene, places_in, rare_word
from tests.support import succeeded
from tests.traces import traces_of

# Each with the assistant's echo and a question. They are on different subjects, so that neither replaces the other.
SENTENCES = [
    ("I am allergic to {}.", "Noted that you are allergic to {}.", "What is the customer allergic to?"),
    ("I prefer {} tea.", "So you prefer {} tea.", "Which tea does the customer prefer?"),
]
EXAMPLES, STEPS = 2, 10
WHICH = st.integers(0, len(SENTENCES) - 1)


@dataclass
class Statement:
    word: str
    fact: str
    # None where turns are not kept.
    turn: str | None
    # By change, the function that undoes it.
    undo: dict = field(default_factory=dict)
    is_erased: bool = False

    def lacks(self, *changes):
        return not self.undo.keys() & set(changes)

    def hidden_to_depth(self, *, from_author):
        """How deep the reads go that must not show it; 0 if it must be recalled."""
        if self.is_erased or not self.lacks("quarantine") or not (from_author or self.lacks("narrow")):
            return Depth.HISTORY
        return Depth.RECORD if not self.lacks("expire") else Depth.RECALL if not self.lacks("replace") else 0


class Statements(RuleBasedStateMachine):
    """Each rule makes its change, or undoes it if it is in force."""

    def __init__(self, new_team, way):
        super().__init__()
        self.scene, self.statements = Scene(new_team(), way), []
        self.scene.queries = [question for *_, question in SENTENCES]
        self.steps, self.is_checked = 0, False

    @initialize(in_one_turn=st.booleans())
    def converse(self, in_one_turn):
        scene, words = self.scene, [rare_word() for _ in SENTENCES]
        pairs = [(said.format(word), echo.format(word)) for (said, echo, _), word in zip(SENTENCES, words, strict=True)]
        if in_one_turn:
            pairs = [tuple(map(" ".join, zip(*pairs, strict=True)))]
        scene.consolidate(*(line for said, echo in pairs for line in (f"user: {said}", f"assistant: {echo}")))
        # Not every fact is important enough for it.
        self.first_profile = scene.ada.get("/v1/people/kim/profile").content.decode()
        has_own_turn = scene.way != "entries" and not in_one_turn
        self.statements = [
            Statement(word, scene.fact(word), scene.turn(word) if has_own_turn else None) for word in words
        ]

    def is_to_be_made(self, statement, change):
        """If not, something is undone instead. No agent can name what is quarantined, so that is undone first."""
        in_force = next((each for each in ("quarantine", change) if each in statement.undo), None)
        if in_force:
            statement.undo.pop(in_force)()
        self.is_checked = statement.is_erased
        return not (in_force or statement.is_erased)

    @rule(which=WHICH, visibility=st.sampled_from(["private", "agent"]), by_turn=st.booleans())
    def narrow(self, which, visibility, by_turn):
        if self.is_to_be_made(statement := self.statements[which], "narrow"):
            target = (by_turn and statement.turn) or statement.fact
            self.scene.change(target, visibility=visibility)
            statement.undo["narrow"] = lambda: self.scene.change(target, visibility="workspace")

    @rule(which=WHICH, by_turn=st.booleans())
    def expire(self, which, by_turn):
        if self.is_to_be_made(statement := self.statements[which], "expire"):
            target = (by_turn and statement.turn) or statement.fact
            self.scene.change(target, expiresAt=LONG_AGO)
            statement.undo["expire"] = lambda: self.scene.change(target, expiresAt=None)

    @rule(which=WHICH)
    def quarantine(self, which):
        if self.is_to_be_made(statement := self.statements[which], "quarantine"):
            quarantine = self.scene.quarantine(statement.fact)
            statement.undo["quarantine"] = lambda: self.scene.release(quarantine)

    @rule(which=WHICH)
    def correct(self, which):
        if self.is_to_be_made(statement := self.statements[which], "replace"):
            correction = self.scene.ada.remember(f"Struck out: {rare_word()}", supersedes=statement.fact)
            statement.undo["replace"] = lambda: self.scene.quarantine(correction)

    @rule(which=WHICH)
    def resolve_a_conflict_against(self, which):
        if self.is_to_be_made(statement := self.statements[which], "replace") and statement.lacks("expire"):
            ada = self.scene.ada
            rival = ada.remember(f"Disputed: {rare_word()}", userId="kim")
            conflict = succeeded(ada.post("/v1/conflicts", memoryIds=[statement.fact, rival]))["id"]
            succeeded(ada.post(f"/v1/conflicts/{conflict}/resolve", resolution="keep_one", keepId=rival))
            updates = succeeded(ada.get("/v1/updates", userId="kim"))["items"]
            (update,) = (each["id"] for each in updates if each["earlier"]["id"] == statement.fact)
            statement.undo["replace"] = lambda: succeeded(ada.post(f"/v1/updates/{update}/undo"))

    @precondition(lambda self: self.steps > STEPS // 2 and not any(each.is_erased for each in self.statements))
    @rule(which=WHICH)
    def erase(self, which):
        if self.is_to_be_made(statement := self.statements[which], "erase"):
            assert self.scene.erase(statement.fact) == "complete"
            statement.is_erased, statement.undo = True, {}

    @rule(afresh=st.booleans())
    def consolidate_again(self, afresh):
        (turn,) = self.scene.say(f"assistant: I booked table {self.steps} for the evening.")
        self.scene.consolidate()
        # Erasing any of its turns has the episode built again from the others.
        if afresh:
            self.scene.erase(turn)
        self.is_checked = False

    @invariant()
    def words_are_where_they_should_be(self):
        self.steps += 1
        # Only narrowing sets the author apart from other agents.
        author = [] if all(each.lacks("narrow") for each in self.statements) else [self.scene.ada]
        for api in [] if self.is_checked else [self.scene.bob, *author]:
            depths = [each.hidden_to_depth(from_author=api is self.scene.ada) for each in self.statements]
            reads = self.scene.reads(api, max(*depths, Depth.RECORD))
            for statement, depth in zip(self.statements, depths, strict=True):
                places = places_in(reads, statement.word, depth or Depth.RECORD)
                if depth:
                    assert not places
                else:
                    assert "search" in places and places & {"message", "entries"}
                    assert "profile" in places or not (
                        statement.lacks("narrow") and statement.word in self.first_profile
                    )

    def teardown(self):
        """All that is left is undone, and then erased."""
        for statement in self.statements:
            for change in sorted(statement.undo, key=lambda change: change != "quarantine"):
                statement.undo.pop(change)()
        if self.statements:
            self.is_checked = False
            self.words_are_where_they_should_be()
        for statement in self.statements:
            assert statement.is_erased or self.scene.erase(statement.fact) == "complete"
            assert not traces_of(statement.word)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.slow
def test_words_reach_only_those_who_should_have_them_and_return_after_an_undo(new_team, way):
    limits = settings(settings.default, max_examples=EXAMPLES, stateful_step_count=STEPS, phases=[Phase.generate])
    run_state_machine_as_test(seed(WAYS.index(way))(lambda: Statements(new_team, way)), settings=limits)
