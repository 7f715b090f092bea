"""Tells a run as its task, the steps taken, what was noted and how it ended."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from consolidation.distil.conflicts import Relation, relate
from consolidation.distil.facts import WORTH_KEEPING, salience
from consolidation.distil.language import (
    content_stems,
    cue,
    sentences,
    shortened,
    spelled_out,
    stem,
    without_lead_in,
    word_set,
    words,
)
from consolidation.distil.material import Source

MOST_STEPS = 12
MOST_NOTES = 3
LONGEST_LINE = 200

_ACTIONS = frozenset(
    stem(verb)
    for verb in word_set(
        """add adjust announce apply approve archive ask assign attach back backup book build built bump call cancel change
        check checkout classify clean clear clone close commit compare compile configure confirm connect convert copy create cut
        delete deploy disable download drain drop dump edit email enable escalate execute export extract fetch file find
        found fix flush format freeze froze generate grant identify import increase inspect install invalidate issue kill
        launch lint load locate lock log look lower make made measure merge migrate monitor move notify open patch pause
        pin point profile promote publish pull purge push put query raise ran re-run read rebase reboot rebuild rebuilt
        record redeploy refactor refresh refund regenerate register reindex release reload remove rename renew replace
        reproduce request rerun reran reset resolve restart restore resume retry revert review revoke rewrite rewrote roll
        rotate run save scale scan schedule search select send sent set ship sign snapshot split start stop store submit
        swap switch sync tag take took test trigger turn unlock update upgrade upload use validate verify wait watch write wrote"""
    )
)
_ORDERING = re.compile(
    r"""^(?:(?:step\ \d+|first(?:ly)?|second(?:ly)?|third|then|next|now|after\ that|afterwards?|finally|lastly|last|and
    |to\ finish|(?:i|we)(?:\ have|\ will|\ am|\ are)?|let\ me|just|also|successfully|(?:started|began)\ by)\b[,:.]?\s+)+""",
    re.IGNORECASE | re.VERBOSE,
)
_THEN = re.compile(r"(?:[,;] (?:and )?| and )(?:then|finally|after that),? |; ", re.IGNORECASE)
_AND_DID = re.compile(r"(?:,? and|,) (?=(\w+ed|ran|reran|built|rebuilt|wrote|sent|made|took) \S)")
_COMMAND = re.compile(
    r"^(?:\$ \S|`[^`]+`\.?$|(?:git|npm|pnpm|yarn|pip|uv|docker|kubectl|helm|cargo|terraform|pytest|\./\S+) )"
)
_DEAD_END = cue(
    r"did not (?:work|help)|no luck|no effect|(?:that|it|which|but) (?:\w+ )?failed|still (?:fail\w+|broken|the same)"
)
_REPORT = cue(r"^\w+ (?:is|are|was|were|pass(?:es|ed)?|fail(?:s|ed)?|succeeded|finished|complete[d]?|looks?)")
_GLANCE = cue(r"^(?:take|taking|took) a (?:\w+ )?look")
_REQUEST = cue(
    r"^(?:task|goal)|please|(?:can|could|would) you|(?:need|want|have|like|time) to|help|how (?:do|can)|let'?s"
)
_SMALL_TALK = cue(r"how are you|how is it going|good to (?:see|hear)|hope you|long time|thanks?|thank you|bye")
_TASK_LABEL = re.compile(r"^(?:task|goal)\s*:\s*", re.IGNORECASE)


@dataclass(frozen=True)
class Episode:
    task: str
    steps: tuple[str, ...] = ()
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
        """What opens a resumed run is one more step or note; the task stays."""
        step = _action(later.task, by_tool=False, by_agent=True)
        steps = (*self.steps, *([step] if step else []), *later.steps)
        notes = (*self.notes, self.ending, *([] if step else [later.task]), *later.notes)
        return replace(
            self,
            steps=_first_and_last(tuple(dict.fromkeys(steps)), MOST_STEPS),
            notes=_first_and_last(tuple(dict.fromkeys(filter(None, notes))), 2 * MOST_NOTES),
            ending=later.ending,
        )


def _first_and_last(lines: tuple[str, ...], most: int) -> tuple[str, ...]:
    return lines if len(lines) <= most else lines[: most // 2] + lines[-most // 2 :]


def tell(sources: Sequence[Source]) -> Episode:
    said = [(source, without_lead_in(sentence)) for source in sources for sentence in sentences(source.text)]
    telling = [
        (source, sentence)
        for source, sentence in said
        if len(content_stems(sentence)) >= 2 and not _SMALL_TALK.search(spelled_out(sentence))
    ]
    if not telling:
        return Episode(task=shortened(sources[0].text, LONGEST_LINE))
    task = _task(telling)
    steps, used = _steps([(source, sentence) for source, sentence in said if sentence != task])
    rest = list({sentence: source for source, sentence in telling if sentence != task and sentence not in used}.items())
    ending = telling[-1][1] if rest and telling[-1][1] == rest[-1][0] else ""
    weight = {
        sentence: salience(sentence, source) + 2 * source.is_tagged for sentence, source in rest if sentence != ending
    }
    best = sorted(weight, key=lambda sentence: -weight[sentence])[:MOST_NOTES]
    notes = tuple(
        sentence
        for place, (sentence, _) in enumerate(rest)
        if sentence in best
        and weight[sentence] >= WORTH_KEEPING
        and not any(relate(sentence, later) is Relation.CONTRADICTS for later, _ in rest[place + 1 :])
    )
    return Episode(_TASK_LABEL.sub("", task), steps, notes, ending)


def _task(telling: list[tuple[Source, str]]) -> str:
    """The request in the opening turn, or else that turn's first sentence."""
    opener = next((source for source, _ in telling[:4] if source.by_user), telling[0][0])
    opening = [sentence for source, sentence in telling if source is opener]
    requests = (sentence for sentence in opening if _REQUEST.search(sentence) and len(content_stems(sentence)) > 2)
    return next(requests, opening[0])


def _steps(said: list[tuple[Source, str]]) -> tuple[tuple[str, ...], set[str]]:
    """Actions in order, without those that the run itself called a dead end; and the sentences they came from."""
    steps: list[str] = []
    used: set[str] = set()
    follows_step = False
    for source, sentence in said:
        clauses = [] if source.by_user else _clauses(sentence)
        by_agent = source.by_assistant or not source.speaker
        actions = [step for clause in clauses if (step := _action(clause, by_tool=source.by_tool, by_agent=by_agent))]
        if _DEAD_END.search(spelled_out(sentence)):
            if follows_step and not actions:
                steps.pop()
            follows_step = False
        elif actions:
            steps += actions
            used.add(sentence)
            follows_step = True
        elif not source.by_tool:
            follows_step = False
    return _first_and_last(tuple(dict.fromkeys(steps)), MOST_STEPS), used


def _clauses(sentence: str) -> list[str]:
    """One for each step in "I bumped the version, ran the tests and tagged it"."""
    clauses = []
    for part in _THEN.split(sentence):
        joints = [joint for joint in _AND_DID.finditer(part) if stem(joint[1]) in _ACTIONS]
        starts, ends = [0, *(joint.end() for joint in joints)], [*(joint.start() for joint in joints), len(part)]
        clauses += [part[start:end] for start, end in zip(starts, ends, strict=True)]
    return clauses


def _action(clause: str, *, by_tool: bool, by_agent: bool) -> str | None:
    if _COMMAND.match(clause):
        return clause
    plain = spelled_out(clause).strip()
    bare = _ORDERING.sub("", plain).rstrip(".!")
    if by_tool or plain.endswith("?") or len(content_stems(bare)) < 2 or _REPORT.search(bare) or _GLANCE.search(bare):
        return None
    verb = words(bare)[0].casefold()
    is_regular_past = re.fullmatch(r"\w{3,}[^e]ed", verb) and by_agent
    # "Tests" and "Logs" open a statement, not an action.
    is_listed = stem(verb) in _ACTIONS and not re.search(r"[^s]s$", verb)
    return bare[0].upper() + bare[1:] if is_listed or is_regular_past else None
