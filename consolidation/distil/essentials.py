"""How much a statement matters: a profile puts first who someone is and what could harm them."""

import numpy as np

from consolidation.distil.classifiers import Classifiers, fitted
from consolidation.distil.reading import Reader, Reading
from memories.statements.wording import question_and_reply

# Examples of identity and of safety constraints. A statement that is close to one in meaning matters more.
_IDENTITY = ("My name is Sam Lee.", "I live at 5 Mill Road, Leeds.", "I work as a teacher.", "I have two children.")
_CONSTRAINTS = ("I am allergic to nuts.", "I have a medical condition.", "I use a wheelchair.", "I am vegetarian.")
UNLIKE, ALIKE = 0.2, 0.5
CONSTRAINT = 0.4


def importance(statement: str, read: Reader, classifiers: Classifiers | None = None) -> float:
    """From 0 to 1: mostly the probability that the statement lasts, with a bonus for identity and constraints."""
    reading = read(question_and_reply(statement)[1])
    essential = np.clip((_likeness(reading, _IDENTITY + _CONSTRAINTS, read) - UNLIKE) / (ALIKE - UNLIKE), 0, 1)
    return round((classifiers or fitted()).sort(reading).lasting * (0.8 + 0.2 * float(essential)), 3)


def is_constraint(statement: Reading, read: Reader) -> bool:
    return _likeness(statement, _CONSTRAINTS, read) >= CONSTRAINT


def _likeness(statement: Reading, examples: tuple[str, ...], read: Reader) -> float:
    return max(float(statement.vector @ example.vector) for example in read.all(examples))
