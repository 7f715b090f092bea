"""Finds the names in a sentence, and parses it with a plain name standing in for each.

The parser knows English, but not that Search, Relay or auth-service is a name. With stand-ins it has only the grammar
to get right.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle

from consolidation.distil.language import without_lead_in, word_set
from consolidation.distil.parser import Word, parse
from memories.graph.entities import INSTITUTION_WORDS, may_be_entity
from memories.index.dates import CALENDAR_WORDS
from memories.index.english import STOP_WORDS

MOST_WORDS = 5
_STAND_INS = ("John", "Mary", "David", "Susan", "Peter", "Sarah")
_TOKEN = re.compile(r"(?:(?<!\w)[OD]['’](?=[A-Z]))?\w+(?:[./&-]\w+)*[+#]*")
_IDENTIFIER = re.compile(r"[a-z]\w*(?:_\w|[A-Z]|\d|\.[a-z]{2})")
_VERSION = re.compile(r"v?(?!(?:19|20)\d\d$)\d+(?:\.\d+)*")
_TITLE = re.compile(r"\b(?:Dr|Mrs?|Ms|Prof)\.? (?=[A-Z])")
_MARKUP = re.compile(r"\*\*|[`“”\"]|\[(?=[^\]]*\]\()|\]\([^)]*\)")
# "…, not MySQL" adds no fact, and misleads the parser about what is denied.
_CONTRAST = re.compile(r"(?:,|,? but|,? and) not (?:(?:in|by|on|at|to|for) )?[A-Z][\w ]*(?=[.!]?$)")
# "Billing owner: Lena" says that Billing's owner is Lena.
_ROLE_LABEL = re.compile(r"^((?:[A-Z]\w+ )*[A-Z]\w+) (owner|lead|manager|maintainer): (?=[A-Z])")
# Small words inside a name: "Bank of England", "Anna van Dijk".
_PARTICLES = word_set("of van von de der da di del bin al la")
_OFFICES = word_set("ceo cto cfo coo vp head director owner manager lead president chair")
_NOT_NAMES = word_set(
    "anyone anybody anything everyone everybody everything nobody nothing someone somebody something neither either "
    "maybe perhaps please today tomorrow yesterday tonight people since unless whether although though let"
)
_FINITE = ("VBZ", "VBP", "VBD", "MD")


@dataclass(frozen=True)
class Name:
    text: str
    # What the parser's entity recogniser took it for, such as PERSON or GPE. Often wrong for a single word.
    label: str = ""


@dataclass
class Sentence:
    # With the stand-ins.
    text: str
    words: tuple[Word, ...]
    # The real names, by the index of their stand-ins in `words`.
    names: dict[int, Name]

    def children(self, place: int, *dependencies: str) -> list[int]:
        return [
            child
            for child, word in enumerate(self.words)
            if word.head == place != child and (not dependencies or word.dep in dependencies)
        ]

    def child(self, place: int, *dependencies: str) -> int | None:
        return next(iter(self.children(place, *dependencies)), None)

    def text_at(self, place: int) -> str:
        return self.words[place].text if 0 <= place < len(self.words) else ""

    def subtree(self, place: int) -> list[int]:
        return sorted([place, *(each for child in self.children(place) for each in self.subtree(child))])


def may_hold_names(sentence: str) -> bool:
    """A quick test that keeps most small talk away from the parser."""
    return bool(re.search(r"\w[^\w.!?]+[^\W\da-z]|\w[_-]\w|[a-z]\d|\b(?:[Tt]he|[Oo]ur) \w+ (?:team|service)", sentence))


def read_sentences(texts: Sequence[str]) -> list[Sentence]:
    texts = list(map(_plain, texts))
    found = [dict(_names(text, words)) for text, words in zip(texts, parse(texts, entities=True), strict=True)]
    sentences = _with_stand_ins(texts, found, _STAND_INS)
    # In "John mentors Mary" the parser sees three nouns. After a pronoun, it sees the verb.
    verbless = [place for place, each in enumerate(sentences) if _may_hide_a_verb(each)]
    again = _with_stand_ins([texts[at] for at in verbless], [found[at] for at in verbless], ("He", *_STAND_INS * 9))
    for place, sentence in zip(verbless, again, strict=True):
        sentences[place] = sentence
    return sentences


def _plain(text: str) -> str:
    text = " ".join(_MARKUP.sub("", text).replace("’", "'").split())
    text = _ROLE_LABEL.sub(r"\1's \2 is ", text).replace(" on top of ", " on ")
    return _CONTRAST.sub("", _TITLE.sub("", without_lead_in(text)))


def _may_hide_a_verb(sentence: Sentence) -> bool:
    has_verb = any(word.tag in _FINITE and word.dep == "ROOT" for word in sentence.words)
    # "Redis keys in Billing" is a heading.
    has_object = 2 in sentence.names or sentence.text_at(2) in ("the", "to", "on", "at", "with", "from", "both")
    return 0 in sentence.names and not has_verb and has_object and bool(re.fullmatch(r"\w+s", sentence.text_at(1)))


def _with_stand_ins(
    texts: Sequence[str], found: Sequence[dict[tuple[int, int], Name]], stand_ins: Sequence[str]
) -> list[Sentence]:
    masked, starts = [], []
    for text, names in zip(texts, found, strict=True):
        written, done, by_start = "", 0, {}
        for ((start, end), name), stand_in in zip(names.items(), cycle(stand_ins)):
            written += text[done:start]
            by_start[len(written)] = name
            written, done = written + stand_in, end
        masked.append(written + text[done:])
        starts.append(by_start)
    return [
        Sentence(text, words, {place: names[word.start] for place, word in enumerate(words) if word.start in names})
        for text, words, names in zip(masked, parse(masked), starts, strict=True)
    ]


def _names(text: str, words: Sequence[Word]) -> Iterator[tuple[tuple[int, int], Name]]:
    by_start = {word.start: word for word in words}
    for run in _runs(text, words):
        first = by_start.get(run[0].start())
        if first and not text[: first.start].strip("([ ") and _is_ordinary_opening(text, run, first):
            run = run[1:]
        while run and run[-1][0] in _PARTICLES:
            run = run[:-1]
        if 0 < len(run) <= MOST_WORDS and may_be_entity(name := text[run[0].start() : run[-1].end()]):
            last = by_start.get(run[-1].start())
            yield (run[0].start(), run[-1].end()), Name(name, last.entity if last else "")


def _runs(text: str, words: Sequence[Word]) -> Iterator[list[re.Match[str]]]:
    """Capitalised words in a row, and identifiers."""
    run: list[re.Match[str]] = []
    for token in _TOKEN.finditer(text):
        word, follows = token[0], bool(run) and text[run[-1].end() : token.start()] in (" ", " & ")
        is_named = _is_capitalised(word, follows=follows, opens=token.start() == 0) and not (
            word.lower() in _OFFICES and not follows
        )
        if follows and (is_named or _is_particle(word, run) or _is_version(token, text)):
            run.append(token)
            continue
        if run:
            yield run
        run = [token] if is_named else []
        if not is_named and _is_identifier(token, words):
            yield [token]
    if run:
        yield run


def _is_particle(word: str, run: list[re.Match[str]]) -> bool:
    """The "of" of "Bank of England", but not that of "Ownership of Billing"."""
    return word in _PARTICLES and len(run) == 1 and (word != "of" or run[0][0].lower() in INSTITUTION_WORDS)


def _is_capitalised(word: str, *, follows: bool, opens: bool) -> bool:
    if not word[0].isupper() or word == "I":
        return False
    if word.lower() in CALENDAR_WORDS or word == "Will":
        return opens or word == "Will"
    return follows or (word.isupper() and len(word) > 1) or word.lower() not in STOP_WORDS | _NOT_NAMES


def _is_version(token: re.Match[str], text: str) -> bool:
    """The 16 of "PostgreSQL 16", but not the 3 of "calls Billing 3 times"."""
    following = re.match(r" ([a-z]+)|[%:]\S?", text[token.end() :])
    is_count = following and following[0] != ":" and following[1] not in STOP_WORDS
    return bool(_VERSION.fullmatch(token[0])) and (not is_count or "." in token[0])


def _is_identifier(token: re.Match[str], words: Sequence[Word]) -> bool:
    """A word with a hyphen is one if it stands as a noun with no article: "auth-service", but not "a sign-off"."""
    if _IDENTIFIER.match(token[0]):
        return True
    before = [word for word in words if word.start < token.start()][-1:]
    after = [word for word in words if word.start >= token.end()][:1]
    parts = token[0].split("-")
    return (
        len(parts) > 1
        and token[0].islower()
        and all(len(part) > 1 and part not in STOP_WORDS and part not in ("co", "re", "non") for part in parts)
        and not parts[-1].endswith(("ed", "ly"))
        and not any(word.pos in ("DET", "ADJ", "NUM") or word.tag == "PRP$" for word in before)
        and not any(word.pos in ("NOUN", "ADJ", "PROPN") and (before or not word.text.endswith("s")) for word in after)
    )


def _is_ordinary_opening(text: str, run: list[re.Match[str]], first: Word) -> bool:
    """Whether the first word has its capital only because it opens the sentence."""
    if not run[0][0][1:].islower() or first.entity == "PERSON":
        return False
    rest = text[run[-1].end() :]
    is_subject = re.match(r"'s|(?: (?:\w+ly|now|still|also|never|no longer))? (?:\w+[^s]s|is|doesn't|isn't)\b", rest)
    if first.pos in ("ADV", "INTJ", "ADP", "SCONJ", "NUM") and (
        len(run) > 1 or not is_subject or first.text[-2:] == "ly"
    ):
        return True
    # What has an owner is a thing with a name, even in the plural.
    if is_subject or re.match(r" are (?:\w+ )?(?:owned|maintained|led|run) by\b", rest):
        return False
    # An order ("Ask Priya"), or things in general ("Customers prefer").
    return first.pos in ("VERB", "AUX") or (len(run) == 1 and first.tag in ("NNS", "NNPS", "JJ"))
