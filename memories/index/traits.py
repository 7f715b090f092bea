"""What a passage is like, whatever the query: small facts that ranking reads."""

import hashlib
import re
from enum import IntFlag

from memories.index.languages import is_foreign
from memories.index.terms import fold

_FIRST_PERSON = re.compile(r"\b(?:i|me|my|mine|we|our)\b", re.IGNORECASE)
_TIME_WORD = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|ago|last|next|recently|since|week|weekend|month|years?|[0-9]{4})\b",
    re.IGNORECASE,
)
_QUESTION_MARK = re.compile("[?？؟]")
# Punctuation that ends a word, and words that change no meaning.
_FILLER = re.compile(r"[.,;:!。，！]+(?=\s|$)|\b(?:an?(?= \w)|the|also|just|really|very|please|note that|fyi)\b")


class Trait(IntFlag):
    FIRST_PERSON = 1
    ASKS = 2
    TELLS_TIME = 4
    HAS_NAME = 8
    FOREIGN = 16


def traits(text: str, *, has_name: bool) -> Trait:
    found = Trait.HAS_NAME if has_name else Trait(0)
    for trait, pattern in (
        (Trait.FIRST_PERSON, _FIRST_PERSON),
        (Trait.ASKS, _QUESTION_MARK),
        (Trait.TELLS_TIME, _TIME_WORD),
    ):
        if pattern.search(text):
            found |= trait
    return found | Trait.FOREIGN if is_foreign(text) else found


def speaks_of_self(text: str) -> bool:
    return bool(_FIRST_PERSON.search(text))


def likeness(text: str, *circumstances: object) -> int:
    """The same for texts that differ only in case, accents, spacing, punctuation and filler.

    Nothing looser is safe: two notes that differ in one number or one "not" are nearly the same to an embedder.
    """
    gist = " ".join(_FILLER.sub(" ", fold(text)).split())
    return int.from_bytes(hashlib.blake2b(repr((gist, circumstances)).encode(), digest_size=8).digest(), signed=True)
