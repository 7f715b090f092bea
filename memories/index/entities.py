"""Finds the names in a text, by their capitals and by the shape of identifiers."""

import re
import unicodedata

from memories.index.dates import CALENDAR_WORDS
from memories.index.english import STOP_WORDS
from memories.index.terms import fold, identifiers

LONGEST_NAME = 100
_MOST_WORDS = 4
_WORD = re.compile(r"[^\W_]+(?:[_./&-][^\W_]+)*")
_SENTENCE_START = re.compile(r"(?:^|[.!?:\n*#\"(\[-])\s*$")
_HAS_LETTERS = re.compile(r"[^\W\d_]{2}")
# A capital at the start of a sentence shows a name only if the sentence goes on to say something of it.
_PREDICATE = re.compile(r"['’]s\s|\s(?:is|was|has|had|will|and|[a-z]{2,}(?:[^su\W]s|ed))\s")
_OPENERS = frozenset("anything everything everyone life let nothing one people someone something thanks today".split())  # noqa: SIM905


def entities(text: str) -> dict[str, str]:
    """Each name as it is first written, by its folded form: `{"norvik ltd": "Norvik Ltd"}`."""
    text = unicodedata.normalize("NFC", text)
    names: list[str] = []
    phrase: list[re.Match[str]] = []
    for word in _WORD.finditer(text):
        is_identifier = not word[0].isalpha() and _HAS_LETTERS.search(word[0]) and identifiers(word[0])
        is_capitalised = not is_identifier and _may_be_name(word[0])
        if phrase and not (is_capitalised and text[phrase[-1].end() : word.start()] == " "):
            names += _name(text, phrase)
            phrase = []
        if is_identifier:
            names.append(word[0])
        elif is_capitalised:
            phrase.append(word)
    found: dict[str, str] = {}
    for name in names + _name(text, phrase):
        if max(len(name), len(key := fold(name))) <= LONGEST_NAME:
            found.setdefault(key, name)
    return found


def _may_be_name(word: str) -> bool:
    return word[0].isupper() and len(word) > 1 and word.lower() not in STOP_WORDS and word.lower() not in CALENDAR_WORDS


def _name(text: str, phrase: list[re.Match[str]]) -> list[str]:
    if not 0 < len(phrase) <= _MOST_WORDS:
        return []
    start, end = phrase[0].start(), phrase[-1].end()
    name = text[start:end]
    if len(phrase) == 1 and name[1:].islower() and _SENTENCE_START.search(text[max(0, start - 4) : start]):
        is_subject = _PREDICATE.match(text, end) and name.lower() not in _OPENERS and not name.endswith("ing")
        return [name] if is_subject else []
    return [name]
