"""Reads plain English statements that relate two names. It would rather miss one than misread one."""

import re
from collections.abc import Iterator
from typing import Any

from memories.graph.triples import triple
from memories.index.dates import CALENDAR_WORDS
from memories.index.english import STOP_WORDS
from memories.speakers import ROLES

LONGEST_STATEMENT = 400
_VERBS = (
    "use|own|lead|manage|maintain|run on|depend on|work at|work for|work on|live in|report to|belong to|replace|require"
    "|support|prefer|call|supply|integrate with|deploy to|connect to"
)
_STATES = (
    "based in|located in|written in|hosted on|built on|built with|owned by|maintained by|led by|part of|married to"
)
_PREDICATES = {f"is {state}": state for state in _STATES.split("|")}
for _verb in _VERBS.split("|"):
    _third_person = re.sub(r"^\w+", lambda word: re.sub("y$", "ie", word[0]) + "s", _verb)
    _PREDICATES |= {_verb: _third_person, _third_person: _third_person}

_WORD = r"[^\W\da-zß-öø-ÿ_][\w+#&-]*(?:\.\w+)*"
_NAME = rf"{_WORD}(?: {_WORD}){{0,3}}"
_THING = r"(?:[Tt]he|[Oo]ur) [a-z][\w-]*(?: [a-z][\w-]*){0,2}?"
_STATEMENT = re.compile(
    rf"[-*\s]*(?P<subject>{_THING}|{_NAME}) (?:now |still |also |currently )?"
    rf"(?P<predicate>{'|'.join(sorted(_PREDICATES, key=len, reverse=True))}) (?:the )?(?P<object>{_NAME}(?: \d[\d.]*\b)?)(?![\w'’])"
)
_PREAMBLE = re.compile(
    r"^(?:(?:please )?(?:remember|note) that|(?:actually|also|fyi|note|correction)[,:]) ", re.IGNORECASE
)
_UNSURE = re.compile(
    r"\?|n['’]t\b|\b(?:not|never|no longer|if|unless|until|or|might|may|could|should|would|will|must|to)\b"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n\s*\n|\n(?=\s*[-*#] )|(?<=\n)(?=[^\W\da-z])")
_NOT_NAMES = {*STOP_WORDS, *CALENDAR_WORDS, "nobody", "everyone", "someone", "maybe", "perhaps"}


def triple_details(statement: str, speaker: str = "") -> dict[str, Any]:
    """The `details` that put a memory of this text into the graph; empty if it states no such fact."""
    statement = " ".join(statement.split()) if len(statement) <= LONGEST_STATEMENT else ""
    statement = _PREAMBLE.sub("", statement)
    if speaker and speaker.casefold() not in ROLES:
        statement = re.sub(r"^I(?= )", lambda _: speaker[0].upper() + speaker[1:], statement).replace(" am ", " is ", 1)
    found = _STATEMENT.match(statement)
    if not found or _UNSURE.search(found["subject"]) or _UNSURE.search(statement[found.end() :].replace(" to ", " ")):
        return {}
    subject = re.sub(r"^(?:[Tt]he|[Oo]ur) ", "", found["subject"])
    if any(name.split()[0].lower() in _NOT_NAMES for name in (subject, found["object"])):
        return {}
    # A bare verb after a capitalised word is an order: "Always use Postgres".
    if found["predicate"] in _VERBS.split("|") and subject.casefold() != speaker.casefold():
        return {}
    return triple(subject, _PREDICATES[found["predicate"]], found["object"])


def stated_facts(text: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each sentence of a passage that states a fact, with its details."""
    for sentence in dict.fromkeys(_SENTENCE_END.split(text)):
        if details := triple_details(sentence):
            yield sentence.strip(), details
