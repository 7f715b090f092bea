"""Reads text in any script as terms: stems, exact identifiers, and character pairs where words have no spaces."""

import re
import threading
import unicodedata
import zlib
from collections.abc import Iterable, Iterator

import numpy as np
import Stemmer
from numpy.typing import NDArray

from memories.index.english import BASE_FORMS, STOP_WORDS

# Raise this when a text would get other terms; `memoryhub reembed` then rebuilds the older passages.
TERMS_VERSION = 1
# Cutting stems short lets inflected and derived forms meet in languages that have no stemmer here.
STEM_LENGTH = 7

Hashes = NDArray[np.int32]

_SYLLABIC = "\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"  # Han, kana, Hangul
_UNSPACED = "\u0e01-\u0e4e\u0e81-\u0ecd\u1000-\u103f\u1780-\u17d3"  # Thai, Lao, Burmese, Khmer
_INDIC = "\u0900-\u0963\u0966-\u0dff"  # Their vowel signs are marks, which \w leaves out.
_WORD = re.compile(rf"([{_SYLLABIC}]+)|([{_UNSPACED}]+)|([{_INDIC}]+|[^\W_{_SYLLABIC}{_UNSPACED}]+)")
# Accents, Hebrew and Arabic vowel points, Thai tone marks and invisible joiners. The breve of й is no accent.
_MARKS = re.compile(
    "(?<!и)\u0306|[\u0300-\u0305\u0307-\u036f\u0591-\u05bd\u05bf-\u05c7\u0640\u064b-\u065f\u0670\u0e48-\u0e4b"
    "\u00ad\u200c-\u200f\ufe0f]"
)
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "đ": "d", "ł": "l", "ı": "i", "æ": "ae", "œ": "oe", "ى": "ي"}
    | {chr(zero + digit): str(digit) for zero in (0x660, 0x6F0, 0xE50) for digit in range(10)}
)
_COMPOUND = re.compile(r"[A-Za-z0-9]+(?:(?:[_./\\:@-]|__|::)[A-Za-z0-9]+)*(?:\+\+|#)?")
_CODE_LIKE = re.compile(r"[_/\\@+#]|::|[a-z][A-Z]|[A-Za-z][.:-]?[0-9]|[0-9][.:-][0-9]|[0-9][A-Za-z]+[0-9]|\w\w\.\w\w")
_CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
_VERSION_PREFIX = re.compile(r"^v(?=[0-9]+\.)")
_LONGEST_IDENTIFIER = 200


class _Stemmers(threading.local):
    """A stemmer must not be shared between threads. Their caches are off, as they would hold users' words."""

    def __init__(self) -> None:
        self.english, self.russian, self.arabic = (
            Stemmer.Stemmer(name, 0) for name in ("english", "russian", "arabic")
        )


_stemmers = _Stemmers()


def fold(text: str) -> str:
    """The same for a text in either case or Unicode normal form, with or without accents."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", _MARKS.sub("", decomposed)).translate(_PLAIN_LETTERS)


def words(text: str, *, keep_stop_words: bool = False) -> list[str]:
    """The text's stems in order, repeats included."""
    found: list[str] = []
    for syllables, unspaced, word in _WORD.findall(fold(text)):
        if syllables:
            found += [*syllables, *_pairs(syllables)]
        elif unspaced:
            found += _pairs(unspaced) or [unspaced]
        elif keep_stop_words or word not in STOP_WORDS:
            found.append(_stem(word))
    return found


def english_stem(word: str) -> str:
    return str(_stemmers.english.stemWord(word))


def identifiers(text: str) -> list[str]:
    """Error codes, paths, versions and names from code, each whole. The `#` keeps them apart from stems."""
    return ["#" + _VERSION_PREFIX.sub("", name.lower().replace("\\", "/")) for name in _code_names(text)]


def terms(text: str) -> list[str]:
    """All that a text can be found by: its stems, its identifiers, and the parts of those."""
    found = words(text) or words(text, keep_stop_words=True)
    for name in _code_names(text):
        found += identifiers(name)
        if len(humps := _CAMEL_HUMP.split(name)) > 1:
            found += words(" ".join(humps))
        folders = re.split(r"[/\\]", name)
        for start in range(max(1, len(folders) - 3), len(folders)):
            found += identifiers("/".join(folders[start:]))
    return found


def hashes(found: Iterable[str]) -> Hashes:
    """Terms are stored and compared as 32-bit numbers."""
    return np.array([zlib.crc32(term.encode()) for term in found], dtype="<u4").view("<i4")


def _code_names(text: str) -> Iterator[str]:
    for name in _COMPOUND.findall(unicodedata.normalize("NFKC", text)):
        if not (name.isalpha() and name[1:].islower()) and len(name) <= _LONGEST_IDENTIFIER and _CODE_LIKE.search(name):
            yield name


def _pairs(characters: str) -> list[str]:
    return [characters[start : start + 2] for start in range(len(characters) - 1)]


def _stem(word: str) -> str:
    if not word.isalpha():
        return word
    if "\u0400" <= word[0] <= "\u04ff":
        stemmer = _stemmers.russian
    elif "\u0600" <= word[0] <= "\u06ff":
        stemmer = _stemmers.arabic
    else:
        stemmer = _stemmers.english
    return stemmer.stemWord(BASE_FORMS.get(word, word))[:STEM_LENGTH]
