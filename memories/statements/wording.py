"""Finds where one text repeats the words of another. Nothing here touches a database."""

import re
from collections.abc import Iterable
from functools import cached_property

from memories.index.passages import Span
from memories.index.sentences import line_spans, sentence_spans
from memories.index.terms import fold, words

# What stands where words were taken out of a text.
WITHHELD, SUPERSEDED, ERASED = "[withheld]", "[superseded]", "[erased]"
_GAP = re.compile("|".join(map(re.escape, (WITHHELD, SUPERSEDED, ERASED))))
# A sign stays with its word, so that "A+" is not "A-" and "C#" is not "C".
_TOKEN = re.compile(r"\w+[+#-]*")
_CLOSING_PUNCTUATION = re.compile(r"[.!?。！？]*")
_WITH_QUESTION = re.compile(r"In reply to “(.*)”: (.*)", re.DOTALL)
# What an episode, an observation or a procedure puts before a line's own words.
_LINE_LABEL = re.compile(r"\d+\. |(?:- )?[^:]{1,40}: |- ")
# Words match if they begin alike, so that "allergy" repeats "allergic".
_STEM_LENGTH = 5
# An apostrophe parts two tokens, so these make "I'm" read as "I am" and "don't" as "do not".
_CONTRACTED = {"m": "am", "re": "are", "ve": "have", "ll": "will", "s": "is", "t": "not", "don": "do", "doesn": "does"}


def with_question(question: str, reply: str) -> str:
    """A reply that means nothing alone, as one statement with the question before it."""
    return f"In reply to “{question}”: {reply}"


def question_and_reply(text: str) -> tuple[str, str]:
    """The parts that `with_question` joined. Any other text is a reply to no question."""
    joined = _WITH_QUESTION.fullmatch(text)
    return (joined[1], joined[2]) if joined else ("", text)


def without_gaps(text: str) -> str:
    """With a line break for each mark of missing words, so that none is read as part of a sentence. Positions stay."""
    return _GAP.sub(lambda gap: "\n".ljust(len(gap[0])), text)


class Phrase:
    """A sentence or a line, in the two forms in which it is compared."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def tokens(self) -> str:
        """Its words in order, each between spaces, so that `in` finds whole words only."""
        return f" {' '.join(_plain(_TOKEN.findall(self.text)))} "

    @cached_property
    def stems(self) -> frozenset[str]:
        return frozenset(stem[:_STEM_LENGTH] if stem.isalpha() else stem for stem in words(self.text))

    def share_in(self, other: "Phrase") -> float:
        """How much of this phrase's content the other holds."""
        return len(self.stems & other.stems) / len(self.stems) if self.stems else 0.0

    def repeats(self, other: "Phrase", share: float) -> bool:
        """Whether one of the two is the other or a part of it, or holds this share of it in other words."""
        if self.stems.isdisjoint(other.stems):
            return self.tokens == other.tokens
        shorter, longer = sorted((self, other), key=lambda each: len(each.tokens))
        is_clause = bool(shorter.stems) and len(shorter.tokens.split()) > 1 and shorter.tokens in longer.tokens
        is_reworded = any(
            len(part.stems) > 1 and part.share_in(whole) >= share for part, whole in ((self, other), (other, self))
        )
        return self.tokens == other.tokens or is_clause or is_reworded


def phrases_of(statement: str) -> list[Phrase]:
    parts = question_and_reply(statement)
    return [Phrase(part[start:end]) for part in parts for start, end in sentence_spans(without_gaps(part))]


class SearchedText:
    """A text that may repeat statements. It is read once, however many are looked for in it."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def sentences(self) -> list[tuple[Span, Phrase]]:
        return [(span, Phrase(self.text[span.start : span.end])) for span in sentence_spans(without_gaps(self.text))]

    @cached_property
    def lines(self) -> list[tuple[Span, Phrase]]:
        lines = ((span, self.text[span.start : span.end]) for span in line_spans(self.text))
        return [
            (span, Phrase(line[label.end() :] if (label := _LINE_LABEL.match(line)) else line)) for span, line in lines
        ]

    @cached_property
    def _stems(self) -> frozenset[str]:
        return frozenset().union(*(sentence.stems for _, sentence in self.sentences))

    @cached_property
    def _tokens(self) -> str:
        return "".join(sentence.tokens for _, sentence in self.sentences)

    def quoting(self, phrase: Phrase) -> list[Span]:
        """Where it holds the phrase word for word, whatever the case and punctuation."""
        if not phrase.tokens.strip():
            return [span for span, sentence in self.sentences if sentence.text == phrase.text]
        if phrase.tokens not in self._tokens:
            return []
        wanted, found = phrase.tokens.split(), []
        for span, sentence in (each for each in self.sentences if phrase.tokens in each[1].tokens):
            if sentence.tokens == phrase.tokens:
                found.append(span)
                continue
            tokens = list(_TOKEN.finditer(self.text, *span))
            folded = _plain(token[0] for token in tokens)
            for first in (place for place in range(len(tokens)) if folded[place : place + len(wanted)] == wanted):
                last = first + len(wanted) - 1
                closing = _CLOSING_PUNCTUATION.match(self.text, tokens[last].end())
                start = tokens[first].start() if first else span.start
                found.append(Span(start, closing.end() if closing and last + 1 < len(tokens) else span.end))
        return found

    def echoing(self, phrase: Phrase, share: float) -> list[Span]:
        """The sentences that hold this share of the phrase's content, in any wording."""
        if len(phrase.stems & self._stems) < share * len(phrase.stems):
            return []
        return [span for span, sentence in self.sentences if phrase.share_in(sentence) >= share]

    def behind(self, paraphrase: Phrase) -> list[Span]:
        """The sentences that a paraphrase took its words from: the fewest that account for all that it shares."""
        unexplained, found = set(paraphrase.stems), []
        while self.sentences:
            span, best = max(self.sentences, key=lambda each: len(unexplained & each[1].stems))
            if not unexplained & best.stems:
                break
            unexplained -= best.stems
            found.append(span)
        return found

    def lines_from(self, phrase: Phrase, share: float) -> list[Span]:
        return [span for span, line in self.lines if line.repeats(phrase, share)]


def _plain(tokens: Iterable[str]) -> list[str]:
    """They are folded in one call, which is several times quicker than one by one."""
    return [_CONTRACTED.get(token, token) for token in fold("\n".join(tokens)).split("\n")]


def merged(spans: Iterable[Span], text: str) -> list[Span]:
    """In order, with those joined that overlap or have only white space between them."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and not text[joined[-1].end : start].strip():
            joined[-1] = Span(joined[-1].start, max(joined[-1].end, end))
        else:
            joined.append(Span(start, end))
    return joined
