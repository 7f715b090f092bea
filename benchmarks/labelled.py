"""Reads the model-labelled sets in benchmarks/data, whose README gives their formats."""

import random
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import groupby
from pathlib import Path

from consolidation.distil.material import SourceText

SAID_AT = datetime(2025, 1, 6, tzinfo=UTC)
DATA = Path(__file__).parent / "data"
_LABEL = re.compile(r"\{(\w)(?: ([\w-]+))?(?: ([!+=]))?\} ?")


@dataclass
class Unit:
    """A labelled sentence or clause of a user's turn."""

    label: str
    slot: str
    # "!" if it replaces the earlier units of its slot, and "+" if it adds to them.
    change: str
    text: str
    turn: int
    start: int


@dataclass
class Turn:
    role: str
    text: str
    session: int
    at: datetime


@dataclass
class Story:
    id: str
    about: str
    turns: list[Turn] = field(default_factory=list)
    units: list[Unit] = field(default_factory=list)
    # Each with its slot, and whether it is a task.
    questions: list[tuple[str, str, bool]] = field(default_factory=list)


@dataclass
class Transcript:
    sources: list[SourceText] = field(default_factory=list)
    facts: list[tuple[str, str]] = field(default_factory=list)
    answers: list[str] = field(default_factory=list)


def labelled_lines(name: str) -> list[str]:
    return [line for line in (DATA / name).read_text("utf-8").splitlines() if line and not line.startswith("#")]


def read_rows(name: str) -> list[list[str]]:
    return [line.split(" | ", 2) for line in labelled_lines(name)]


def read_transcripts(name: str = "transcripts.txt") -> list[Transcript]:
    transcripts: list[Transcript] = []
    for number, line in enumerate(labelled_lines(name)):
        if line.startswith("=="):
            transcripts.append(Transcript())
        elif line.startswith("?"):
            transcripts[-1].answers.append(line.split(" => ")[1])
        else:
            speaker, text = line.split(": ", 1)
            transcripts[-1].sources.append(SourceText(str(number), re.sub(r"\[\[|]]", "", text), SAID_AT, speaker))
            transcripts[-1].facts += [(str(number), fact) for fact in re.findall(r"\[\[(.+?)]]", text)]
    return transcripts


def read_stories(pattern: str = "stories/*.txt") -> list[Story]:
    stories: list[Story] = []
    session, at = 0, datetime.now(UTC)
    for line in (line for file in sorted(DATA.glob(pattern)) for line in labelled_lines(str(file.relative_to(DATA)))):
        mark, _, rest = line.partition(" ")
        if mark == "==":
            stories.append(Story(*rest.split()))
        elif mark == "--":
            session, at = session + 1, datetime.fromisoformat(rest).replace(hour=10, tzinfo=UTC)
        elif mark in ("?", "??"):
            slot, question = rest.split(" | ")
            stories[-1].questions.append((slot, question, mark == "??"))
        else:
            at += timedelta(minutes=1)
            _add_turn(stories[-1], Turn("user" if mark == "U:" else "assistant", "", session, at), rest)
    return stories


def _add_turn(story: Story, turn: Turn, labelled: str) -> None:
    if turn.role == "assistant":
        turn.text = labelled
    else:
        parts = _LABEL.split(labelled)[1:]
        for label, slot, change, text in zip(*[iter(parts)] * 4, strict=True):
            story.units.append(
                Unit(label, slot or "", change or "", text.strip(" ,;"), len(story.turns), len(turn.text))
            )
            turn.text += text
    story.turns.append(turn)


def read_topics() -> list[Story]:
    """Each group as a story of one-sentence turns, whose topics unfold side by side over the weeks."""
    stories: list[Story] = []
    slot = label = ""
    for line in (line for file in sorted(DATA.glob("topics/*.txt")) for line in labelled_lines(f"topics/{file.name}")):
        mark, _, text = line.partition(" ")
        if mark == "==":
            stories.append(Story(*text.split()))
        elif mark == ":":
            asked, *tasks = text.split(" || ")
            slot, *questions = asked.split(" | ")
            stories[-1].questions += [(slot, each, each in tasks) for each in (*questions, *tasks)]
        else:
            label, change = (label, mark) if mark in "!+" else (mark, "")
            stories[-1].units.append(Unit(label, slot if label in "fr" else "", change, text, 0, 0))
    for story in stories:
        _interleave(story)
    return stories


def _interleave(story: Story) -> None:
    shuffle, weeks = random.Random(story.id), {}
    for slot, units in groupby(story.units, key=lambda unit: unit.slot):
        own = list(map(id, units))
        chosen = [shuffle.randrange(12) for _ in own] if not slot else sorted(shuffle.sample(range(12), len(own)))
        weeks |= dict(zip(own, chosen, strict=True))
    story.units.sort(key=lambda unit: weeks[id(unit)])
    for place, unit in enumerate(story.units):
        unit.turn = place
        story.turns.append(Turn("user", unit.text, weeks[id(unit)], SAID_AT + timedelta(weeks=weeks[id(unit)])))
