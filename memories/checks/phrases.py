"""Whether a text holds a phrase. A sealed phrase has lost its words, and is still recognised by their keyed hash."""

import hashlib
import unicodedata
from collections.abc import Callable

from memories.models import CheckPhrase
from memories.recall.context import LINE_BREAK
from memories.statements.wording import ERASED
from tenants.hashing import keyed_hashes


def plain(text: str) -> str:
    """Case, spacing and line breaks make no difference, nor does the mark that a context puts after a line break."""
    return " ".join(unicodedata.normalize("NFC", text).replace(LINE_BREAK, " ").casefold().split())


def shown(phrase: CheckPhrase) -> str:
    return phrase.text or ERASED


def holds(plain_text: str, phrase: CheckPhrase) -> bool:
    """Whether the normalised text contains the phrase, or a sealed phrase's hash. Call it in the tenant context."""
    if phrase.text:
        return plain(phrase.text) in plain_text
    starts = range(len(plain_text) - phrase.length + 1)
    return any(
        digest(plain_text[start : start + phrase.length]) == phrase.digest
        for digest in _hashers(phrase)
        for start in starts
    )


def seal(phrase: CheckPhrase) -> None:
    """Replace the phrase's text with its keyed hash and length. The caller saves it."""
    if words := plain(phrase.text):
        phrase.text, phrase.digest, phrase.length = "", _hashers(phrase)[0](words), len(words)


def _hashers(phrase: CheckPhrase) -> list[Callable[[str], str]]:
    """One for each of the install's hashing keys, the current one first. BLAKE2 is quick enough to try every position."""

    def under(key: bytes) -> Callable[[str], str]:
        return lambda words: hashlib.blake2b(words.encode(), key=key, digest_size=16).hexdigest()

    return [under(key.encode()) for key in keyed_hashes("phrase", phrase.owner_id)]
