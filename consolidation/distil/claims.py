"""Reads a statement as a claim: who or what it is about, what it says of them, and whether it denies it."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

from consolidation.distil.language import (
    FUNCTION_WORDS,
    MONTHS,
    NUMBER_WORDS,
    WEEKDAYS,
    cue,
    is_identifier,
    spelled_out,
    stem,
    without_lead_in,
    word_set,
    words,
)
from consolidation.distil.material import USER_SPEAKERS

_PREAMBLE = re.compile(
    r"""^(?:\W*(?:actually|correction|no|nope|wait|update|note|decision|scratch\ that|my\ mistake|i\ was\ wrong|i\ meant
    |(?:that|this)\ (?:is|was)\ (?:wrong|incorrect|not\ right|outdated))\s*[,:;.!–—-]\s*|actually\s+)+""",
    re.IGNORECASE | re.VERBOSE,
)
_SELF = cue(r"i|my|me|(?:the )?(?:user|customer)(?:'s)?")
_RETRACTED = re.compile(
    r"(?:, (?:and )?not|\binstead of|\brather than"
    r"|(?P<move>\b(?:mov|switch|migrat|chang|upgrad|downgrad|renam)\w+ (?:\S+ ){0,4}?)from)"
    r" (?P<old>.+?)(?= to |[,;]|\.?$)",
    re.IGNORECASE,
)
_DENIAL = cue(
    r"no longer|not|never|no|stopped|quit|gave up|given up|sold|left(?!-)|cancell?ed|dropped|stepped down|resigned|retired from"
)
_CHANGE = cue(
    r"""now|new|anymore|any more|these days|currently|from now on|instead|just|recently|actually|changed|switched|moved
    |migrated|upgraded|downgraded|renamed|rescheduled|postponed|pushed(?: back)?|raised|increased|reduced|lowered|cut
    |bumped|extended|went (?:up|down)|rewrote|rewritten|updated|^set"""
)
_NOT_ASSERTED = cue(
    r"might|maybe|perhaps|could|would|if|wants? to|hopes? to|plans? to|considering|thinking|used to|too|also"
)
_PAST_EVENT = cue(
    r"was|were|went|ran|had|did|bought|read|saw|met|took|got|made|(?<!is )(?<!are )(?<!be )(?<!not )\w{3,}ed"
)
_UNITS = word_set("am pm ms second minute hour day week month year kb mb gb tb time percent euro dollar pound")
_ORDINALS = word_set("first second third fourth fifth sixth seventh eighth ninth tenth")
_FREQUENCIES = word_set("hourly daily nightly weekly fortnightly monthly quarterly annually yearly")
_SYNONYMS = {
    stem(word): stem(group.split()[0])
    for group in (
        "keep kept retain retained",
        "send sent",
        "like love enjoy",
        "need require",
        "name called named",
        "start begin",
        "favourite favorite",
        "colour color",
    )
    for word in group.split()
}


@dataclass(frozen=True)
class Term:
    """`value_type` is set where the term is a value that another of its type could replace."""

    stem: str
    value_type: str | None


@dataclass(frozen=True)
class Claim:
    text: str
    terms: tuple[Term, ...]
    retracted: frozenset[str]
    denied: bool
    announces_change: bool
    is_past_event: bool
    is_asserted: bool

    @cached_property
    def stems(self) -> frozenset[str]:
        return frozenset(term.stem for term in self.terms)

    @cached_property
    def gist(self) -> tuple[object, ...]:
        """Equal for claims that say the same. Order counts: "Ann manages Bo" is not "Bo manages Ann"."""
        direction = tuple(re.findall(r"\b(?:on|off|up|down|from|was|were|will)\b", self.text.casefold()))
        said = tuple(term.stem for term in self.terms) or (self.text,)
        return said, self.denied, self.is_asserted, self.retracted, direction


@lru_cache(maxsize=10_000)
def read_claim(statement: str, speaker: str = "") -> Claim:
    text = _PREAMBLE.sub("", spelled_out(without_lead_in(statement))).strip().rstrip(".!")
    is_named = speaker and speaker.casefold() not in USER_SPEAKERS
    text = _SELF.sub(lambda found: speaker if is_named and found[0].casefold() in ("i", "my", "me") else "Self", text)
    retracted: frozenset[str] = frozenset()
    if retraction := _RETRACTED.search(text):
        retracted = frozenset(term.stem for term in _terms(retraction["old"]))
        text = text[: retraction.start()] + " " + (retraction["move"] or "") + text[retraction.end() :]
    announces_change = bool(retracted or _CHANGE.search(text))
    denied = bool(_DENIAL.search(text))
    return Claim(
        text=text,
        terms=_terms(_CHANGE.sub("", _DENIAL.sub("", text))),
        retracted=retracted,
        denied=denied,
        announces_change=announces_change,
        is_past_event=not announces_change and bool(_PAST_EVENT.search(_DENIAL.sub("not", text))),
        is_asserted=not _NOT_ASSERTED.search(text) and not text.endswith("?"),
    )


def _terms(text: str) -> tuple[Term, ...]:
    return tuple(
        Term(_plain_stem(word), _value_type(word, position))
        for position, word in enumerate(words(text))
        if word.casefold() not in FUNCTION_WORDS or (word == "May" and position > 0)
    )


def _plain_stem(word: str) -> str:
    plain = stem(re.sub(r"^0(?=\d:)|(?<=\d)(?:st|nd|rd|th|:00)$|(?<=\d),(?=\d{3})", "", word))
    return _SYNONYMS.get(plain, plain)


def _value_type(word: str, position: int) -> str | None:
    lower = word.casefold()
    if lower.removesuffix("s") in WEEKDAYS:
        return "weekday"
    if lower in MONTHS:
        return "month"
    if lower in _FREQUENCIES:
        return "frequency"
    if re.match(r"[$£€v]?\d", lower) or lower in NUMBER_WORDS or lower in _ORDINALS:
        return "number"
    if lower.removesuffix("s") in _UNITS:
        return "unit"
    if is_identifier(word) or (position > 0 and word[0].isupper()):
        return "name"
    return None
