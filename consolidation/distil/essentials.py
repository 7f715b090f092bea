"""How much a statement matters: a profile puts first who someone is and what could harm them."""

import numpy as np

from consolidation.distil.classifiers import Classifiers, fitted
from consolidation.distil.language import cue, spelled_out
from consolidation.distil.reading import Reader, Reading
from consolidation.distil.troubles import is_passing_trouble
from memories.statements.wording import question_and_reply

# Examples of identity and of safety constraints. A statement that is close to one in meaning matters more.
_IDENTITY = ("My name is Sam Lee.", "I live at 5 Mill Road, Leeds.", "I work as a teacher.", "I have two children.")
_CONSTRAINTS = ("I am allergic to nuts.", "I have a medical condition.", "I use a wheelchair.", "I am vegetarian.")
UNLIKE, ALIKE = 0.2, 0.5
CONSTRAINT = 0.4
# Too little for a profile.
TROUBLE_IMPORTANCE = 0.2
RESTRICTION_IMPORTANCE = 0.8
# "I can't take penicillin" is worded like "I can't log in". A bare noun shows that it is about a whole kind of thing.
_RESTRICTION = cue(
    r"""^(?:i|we|my \w+) (?:can not|must not|(?:am|is|are) not allowed to) (?:eat|drink|take|have|tolerate|digest|climb)
    [ ](?!(?:it|th(?:is|at|e|em|ese|ose)|an?|another|any|anymore|anything|more|much|both|my|you|your|him|her)\b)
    [a-z-]+(?:,? (?:or |and )?[a-z-]+){0,3}\W*$"""
)
_FOR_NOW = cue(r"now|today|tonight|tomorrow|this|until|till|yet|moment|for|on|in|with|from")


def importance(statement: str, read: Reader, classifiers: Classifiers | None = None) -> float:
    """From 0 to 1: mostly the probability that the statement lasts, with a bonus for identity and constraints."""
    reading = read(question_and_reply(statement)[1])
    essential = np.clip((_likeness(reading, _IDENTITY + _CONSTRAINTS, read) - UNLIKE) / (ALIKE - UNLIKE), 0, 1)
    weight = round((classifiers or fitted()).sort(reading).lasting * (0.8 + 0.2 * float(essential)), 3)
    if states_restriction(reading.text):
        return max(weight, RESTRICTION_IMPORTANCE)
    return min(weight, TROUBLE_IMPORTANCE) if is_passing_trouble(reading.text) else weight


def states_restriction(statement: str) -> bool:
    return bool(_RESTRICTION.search(spelled_out(statement))) and not (_FOR_NOW.search(statement) or "?" in statement)


def is_constraint(statement: Reading, read: Reader) -> bool:
    return _likeness(statement, _CONSTRAINTS, read) >= CONSTRAINT


def _likeness(statement: Reading, examples: tuple[str, ...], read: Reader) -> float:
    return max(float(statement.vector @ example.vector) for example in read.all(examples))
