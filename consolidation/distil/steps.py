"""Finds the steps of a run that worked, leaving out those that failed, were refused or were undone."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from consolidation.distil.language import content_stems, cue, spelled_out, stem, word_set, words
from consolidation.distil.material import SourceText
from consolidation.distil.tool_calls import logged_call, with_edits_joined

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
_FAILED = re.compile(
    r"\b(?:\w*Error|ERROR|error:|FAIL(?:ED)?|[Ff]atal|Traceback|not found|[Pp]ermission denied|[1-9]\d* failed"
    r"|exit (?:code|status):? [1-9]|exited with (?:code )?[1-9]|rejected|denied)"
)
# These refuse the step just taken, whether they name it or not.
_REFUSES = cue(
    r"""^(?:no|nope|nah|stop|wait|hold on|hang on)(?! (?:problem|worries|rush|need))|not (?:that|what|like)
    |do not do (?:that|it)|undo|revert|(?:roll|put) (?:it|that) back|moved off|wrong"""
)
# These refuse only a step that they name.
_FORBIDS = cue(r"do not(?! (?:worry|forget|know))|never|instead|rather|no longer|not with|, not")
_UNDOES = cue(r"^(?:revert\w*|undid|undo\w*|roll(?:ed|ing)? (?:\w+ )?back|back(?:ed|ing) out|uninstall\w*|discard\w*)")
_LOOKS = cue(r"^(?:check|look|read|found|find|inspect|search|identif|compar|verif|watch|monitor)\w*")
_POINTS_BACK = cue(r"that|it|this|them|those|(?:the|my) (?:\w+ )?(?:change|edit)s?")


@dataclass(eq=False)
class _Step:
    text: str
    # How many turns the user had taken by then.
    after_turns: int


def steps_taken(said: Sequence[tuple[SourceText, str]], task: str) -> tuple[list[str], set[str]]:
    """Returns the run's steps in order, and every sentence that described a step, including steps that were dropped."""
    steps: list[_Step] = []
    taken_back: list[_Step] = []
    told: set[str] = set()
    user_turns: list[str] = []
    follows_step = False
    has_log = any(logged_call(source) for source, _ in said)
    for source, sentence in said:
        if call := logged_call(source):
            if follows_step := call.is_step:
                # A command that was run again, as tests are after a change, belongs where it was run last.
                steps = [*(step for step in steps if step.text != call.text), _Step(call.text, len(user_turns))]
            continue
        plain = spelled_out(sentence)
        by_agent = source.by_assistant or not source.speaker
        clauses = [] if source.by_user else _clauses(sentence)
        actions = [step for clause in clauses if (step := as_step(clause, by_tool=source.by_tool, by_agent=by_agent))]
        if has_log and by_agent:
            # The log has the exact steps, which the agent's account would only repeat.
            actions = [text for text in actions if _UNDOES.search(text)]
        if source.by_user and source.id not in user_turns:
            latest = [step for step in steps if step.after_turns == len(user_turns)]
            refused = _refused_by(spelled_out(source.text), latest, task)
            steps = [step for step in steps if step not in refused]
            taken_back += refused
            user_turns.append(source.id)
            follows_step &= not refused
        if _DEAD_END.search(plain) or (source.by_tool and not actions and _FAILED.search(sentence)):
            if follows_step and not actions and steps:
                steps.pop()
            follows_step = False
        elif actions:
            for text in actions:
                undone = _undone_by(text, [*steps, *taken_back])
                taken_back = []
                steps = [step for step in steps if step not in (undone or ())]
                steps += [] if undone is not None else [_Step(text, len(user_turns))]
                follows_step = undone is None
            told.add(sentence)
        elif not source.by_tool:
            follows_step = False
    texts = list(dict.fromkeys(step.text for step in steps))
    return with_edits_joined(texts) if has_log else texts, told


def _refused_by(turn: str, latest: list[_Step], task: str) -> list[_Step]:
    """The latest steps that the user's turn rejects. Words of the task are ignored, since they could match any step."""
    named = _meant_by(content_stems(turn) - content_stems(task), latest)
    if _REFUSES.search(turn):
        return named or latest[-1:]
    return named if _FORBIDS.search(turn) else []


def _meant_by(stems: frozenset[str], steps: Sequence[_Step]) -> list[_Step]:
    """The steps that share the most of these words."""
    shared = [len(stems & content_stems(step.text) - _ACTIONS) for step in steps]
    return [step for step, count in zip(steps, shared, strict=True) if count and count == max(shared)]


def _undone_by(text: str, steps: Sequence[_Step]) -> list[_Step] | None:
    """The steps of this run that the text undoes, or None. Rolling back someone else's release is an ordinary step."""
    if not _UNDOES.search(text):
        return None
    own_work = [step for step in steps if not _LOOKS.search(step.text)]
    return _meant_by(content_stems(text), own_work)[-1:] or (own_work[-1:] if _POINTS_BACK.search(text) else None)


def _clauses(sentence: str) -> list[str]:
    """One for each step in "I bumped the version, ran the tests and tagged it"."""
    clauses = []
    for part in _THEN.split(sentence):
        joints = [joint for joint in _AND_DID.finditer(part) if stem(joint[1]) in _ACTIONS]
        starts, ends = [0, *(joint.end() for joint in joints)], [*(joint.start() for joint in joints), len(part)]
        clauses += [part[start:end] for start, end in zip(starts, ends, strict=True)]
    return clauses


def as_step(clause: str, *, by_tool: bool, by_agent: bool) -> str | None:
    """The clause worded as a step, or None if it describes no action."""
    if _COMMAND.match(clause):
        return clause
    plain = spelled_out(clause).strip()
    bare = _ORDERING.sub("", plain).rstrip(".!")
    if (
        by_tool
        or plain.endswith("?")
        or (len(content_stems(bare)) < 2 and not _UNDOES.search(bare))
        or _REPORT.search(bare)
        or _GLANCE.search(bare)
    ):
        return None
    verb = words(bare)[0].casefold()
    is_regular_past = re.fullmatch(r"\w{3,}[^e]ed", verb) and by_agent
    # "Tests" and "Logs" open a statement, not an action.
    is_listed = stem(verb) in _ACTIONS and not re.search(r"[^s]s$", verb)
    return bare[0].upper() + bare[1:] if is_listed or is_regular_past or _UNDOES.search(bare) else None
