"""Summarises a run as an episode: its task, the steps taken and how it ended.

What was said is kept as facts and turns.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise

from consolidation.distil.language import content_stems, cue, shortened, specifics, spelled_out, without_lead_in
from consolidation.distil.material import SourceText
from consolidation.distil.own_words import own_sentences
from consolidation.distil.reading import Reader
from consolidation.distil.steps import as_step, steps_taken
from consolidation.distil.tool_calls import logged_call, turns_acted_on
from consolidation.distil.troubles import is_passing_trouble
from memories.index.traits import speaks_of_self

MOST_STEPS = 12
LONGEST_LINE = 200

_REQUEST = cue(
    r"^(?:task|goal)|please|(?:can|could|would) you|(?:need|want|have|like|time) to|help|how (?:do|can)|let'?s"
)
_SMALL_TALK = cue(r"how are you|how is it going|good to (?:see|hear)|hope you|long time|thanks?|thank you|bye")
_TASK_LABEL = re.compile(r"^(?:task|goal)\s*:\s*", re.IGNORECASE)


@dataclass(frozen=True)
class Episode:
    task: str
    steps: tuple[str, ...] = ()
    # Only episodes that release 0.1.0 wrote have notes.
    notes: tuple[str, ...] = ()
    ending: str = ""
    outcome: str = ""

    @property
    def text(self) -> str:
        labelled = [
            ("Task", self.task),
            *(("Did", step) for step in self.steps),
            *(("Noted", note) for note in self.notes),
            ("Ended", self.ending),
            ("Outcome", self.outcome),
        ]
        return "\n".join(f"{label}: {shortened(line, LONGEST_LINE)}" for label, line in labelled if line)

    @classmethod
    def parse(cls, text: str) -> "Episode":
        """Session entries expire, so later work starts from the episode's own text."""
        lines = [line.partition(": ") for line in text.split("\n")]

        def under(label: str) -> tuple[str, ...]:
            return tuple(line for found, _, line in lines if found == label)

        return cls(
            "".join(under("Task")), under("Did"), under("Noted"), "".join(under("Ended")), "".join(under("Outcome"))
        )

    def continued_by(self, later: "Episode") -> "Episode":
        """This episode, extended by a later part of the run.

        The task stays, and the later part's task may become a step.
        """
        step = as_step(later.task, by_tool=False, by_agent=True)
        steps = dict.fromkeys([*self.steps, *([step] if step else []), *later.steps])
        return replace(self, steps=_first_and_last(tuple(steps)), ending=later.ending)


def _first_and_last(steps: tuple[str, ...]) -> tuple[str, ...]:
    return steps if len(steps) <= MOST_STEPS else steps[: MOST_STEPS // 2] + steps[-MOST_STEPS // 2 :]


def summarise_run(sources: Sequence[SourceText], read: Reader) -> Episode:
    said = [(source, sentence) for source in sources for sentence in _sentences(source)]
    telling = [
        (source, sentence)
        for source, sentence in said
        if len(content_stems(sentence)) >= 2
        and not _SMALL_TALK.search(spelled_out(sentence))
        and not logged_call(source)
    ]
    if not telling:
        calls = [(source, sentence) for source, sentence in said if logged_call(source)]
        return Episode(shortened(sources[0].text, LONGEST_LINE), _first_and_last(tuple(steps_taken(calls, "")[0])))
    task = _task(telling, turns_acted_on(sources), read)
    steps, told = steps_taken([(source, sentence) for source, sentence in said if sentence != task], task)
    last = telling[-1][1]
    ending = last if steps and last != task and last not in told else ""
    return Episode(_TASK_LABEL.sub("", _with_symptom(task, telling)), _first_and_last(tuple(steps)), ending=ending)


def _with_symptom(task: str, telling: list[tuple[SourceText, str]]) -> str:
    """A bare "The build is red" fits every such run, so it takes the next sentence along, if that has the particulars."""
    if not is_passing_trouble(task) or specifics(task):
        return task
    following = (after for (source, own), (same, after) in pairwise(telling) if own == task and source is same)
    symptom = next(following, "")
    return f"{task} {symptom}" if specifics(symptom) and not speaks_of_self(symptom) else task


def _sentences(source: SourceText) -> list[str]:
    """A logged command stays whole, whatever stops and quotes it holds."""
    if call := logged_call(source):
        return [call.text]
    return [without_lead_in(source.text[start:end]) for start, end in own_sentences(source.text)]


def _task(telling: list[tuple[SourceText, str]], acted_on: set[str], read: Reader) -> str:
    """The request in the opening turn, or a command in it that the agent acted on, or else its first sentence."""
    opener = next((source for source, _ in telling[:4] if source.by_user), telling[0][0])
    opening = [sentence for source, sentence in telling if source is opener]
    requests = (sentence for sentence in opening if _REQUEST.search(sentence) and len(content_stems(sentence)) > 2)
    commands = (sentence for sentence in opening if opener.id in acted_on and read.is_command(sentence))
    return next(chain(requests, commands), opening[0])
