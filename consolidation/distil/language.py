"""Words and the small closed word classes of English that the rules share."""

import re

from memories.index.terms import english_stem

# Longer stretches without a full stop are logs or data, not prose.
LONGEST_SENTENCE = 400


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def cue(pattern: str) -> re.Pattern[str]:
    """Compile a pattern that matches whole words, ignoring case. Line breaks in it are only for layout."""
    return re.compile(r"(?<!\w)(?:" + re.sub(r"\s*\n\s*", "", pattern) + r")(?!\w)", re.IGNORECASE)


NUMBER_WORDS = {
    word: str(value)
    for value, word in enumerate(
        re.findall(r"\w+", "zero one two three four five six seven eight nine ten eleven twelve")
    )
}
FUNCTION_WORDS = word_set(
    """a an the and or but so if then than as of at by for from in into on onto to with about over up out off per
    is are was were be been being am do does did done has have had will would shall should can could may might must
    i me my mine we us our ours you your yours he him his she her hers it its they them their theirs this that these
    those there here what which who whom when where why how not no never nor just also too very really quite still
    now yet already again always any some all each every please let lets ok okay yes oh well s get got"""
)

DENIALS = word_set("no not n't nt never without nothing none off stop quit")

_WORD = re.compile(r"[$£€]?/?\w+(?:(?:[.:/@+,_-]|://)\w+)*(?:%|(?<=[A-Za-z])[+#-]+(?!\w))?")
_CONTRACTIONS = (
    (re.compile(r"\b(?:can't|cannot)\b", re.IGNORECASE), "can not"),
    (re.compile(r"\bwon't\b", re.IGNORECASE), "will not"),
    (re.compile(r"(?:n't|(?<=\bdo)nt)\b", re.IGNORECASE), " not"),
    (re.compile(r"\b(it|that|there|here|he|she|what)'s\b", re.IGNORECASE), r"\1 is"),
    (re.compile(r"'m\b"), " am"),
    (re.compile(r"'re\b"), " are"),
    (re.compile(r"'ve\b"), " have"),
    (re.compile(r"'ll\b"), " will"),
    (re.compile(r"'d\b"), " would"),
)
_LEAD_IN = re.compile(
    r"^(?:\W*(?:(?:ok(?:ay)?|oh|ah|hmm+|well|right|yes|yeah|yep|sure|great|good|thanks|thank you|cool|alright|got it"
    r"|understood|noted|hi|hey|hello|wow|perfect|sorry|by the way|anyway|just so you know|for the record)\s*[,:;!–—-]"
    r"|(?:and|also|but|so|plus|btw|fyi)\b[,:]?)\s+)+",
    re.IGNORECASE,
)
EXPLICIT_CORRECTION = cue(
    r"""^actually|^correction|^no,|^nope,|^wait,|^update:|(?:that|this) (?:is|was) (?:wrong|incorrect|not right|outdated)
    |i was wrong|i misspoke|i meant|scratch that|my mistake|to correct|let me correct|i stand corrected
    |i (?:gave|told) you the wrong"""
)
_CONTRAST = cue(r"(?<=, )not(?! (?:yet|sure|really|quite|now|much|bad|just|only|\w+ing)\b)(?=(?: \S+){1,3}\s*$)")
_LEAVES = cue(
    r"""(?:instead of|rather than|no longer use|(?:switch|mov|migrat|chang)\w* (?:\w+ ){0,2}from)
    [ ](?P<old>(?:(?!to\b)[^\s,;]+ ?){1,4})"""
)
_USES_FOR = cue(r"us(?:e|es|ing) (?:[^\s,;]+ ){1,3}for (?P<purpose>(?:[^\s,;]+ ?){1,3})")


def without_lead_in(sentence: str) -> str:
    return _LEAD_IN.sub("", sentence) or sentence


def spelled_out(text: str) -> str:
    """Contractions written in full, so that one rule covers both spellings."""
    text = text.replace("’", "'")
    for contraction, full in _CONTRACTIONS:
        text = contraction.sub(full, text)
    return text


def words(text: str) -> list[str]:
    """Paths, addresses, versions and amounts stay in one piece."""
    return _WORD.findall(spelled_out(text))


def corrects_explicitly(text: str) -> bool:
    """Whether the speaker, and not a classifier, says that something earlier was wrong."""
    plain = spelled_out(without_lead_in(text))
    return bool(EXPLICIT_CORRECTION.search(plain) or _CONTRAST.search(plain))


def denied_words(text: str) -> frozenset[str]:
    """The stems of the value that a correction ends by denying: "eight" in "It is eighteen, not eight"."""
    plain = spelled_out(text)
    found = _CONTRAST.search(plain)
    return content_stems(plain[found.end() :] if found else "")


def corrects_a_value(text: str) -> bool:
    """Whether it puts a number or an identifier right, or denies a name: "I meant 14", "It is Leeds, not York"."""
    values = specifics(text)
    is_named = not denied_words(text).isdisjoint(map(stem, values))
    return is_named or (corrects_explicitly(text) and any(map(is_identifier, values)))


def abandoned_words(text: str) -> frozenset[str]:
    """The stems of what a statement turns away from: "pip" in "We moved from pip to uv"."""
    found = _LEAVES.search(text)
    return content_stems(found["old"]) if found else denied_words(text)


def purpose_words(text: str) -> frozenset[str]:
    """The stems of what something is to be used for: "linting" in "Use Ruff for linting"."""
    found = _USES_FOR.search(text)
    return content_stems(found["purpose"] if found else "")


def stem(word: str) -> str:
    word = word.casefold()
    return NUMBER_WORDS.get(word) or english_stem(word)


def content_stems(text: str) -> frozenset[str]:
    return frozenset(stem(word) for word in words(text) if word.casefold() not in FUNCTION_WORDS)


def overlap(first: frozenset[str], second: frozenset[str]) -> float:
    """The Jaccard similarity of two sets of words."""
    return len(first & second) / len(first | second) if first and second else 0.0


def is_identifier(word: str) -> bool:
    return bool(re.search(r"\d|\w[./@_]\w|^/|[a-z][A-Z]", word)) or (len(word) > 1 and word.isupper() and word != "OK")


def specifics(sentence: str) -> list[str]:
    """Names, numbers and identifiers: the words that make a sentence worth looking up."""
    return [
        word
        for position, word in enumerate(words(sentence))
        if is_identifier(word)
        or (word.casefold() in NUMBER_WORDS and word.casefold() != "one")
        or (position > 0 and word[0].isupper() and word != "I")
    ]


def shortened(text: str, length: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= length else text[: length - 1].rsplit(" ", 1)[0] + "…"
