"""Finds the replies that mean nothing alone, and the words before them that give them their meaning."""

import re
from collections.abc import Sequence

from consolidation.distil.language import content_stems, shortened
from consolidation.distil.material import SourceText
from consolidation.distil.own_words import own_sentences
from consolidation.distil.reading import Features, Reading

LONGEST_QUESTION = 240
# A shorter question ("Which suits you?") is kept with the sentence before it.
FEWEST_OWN_WORDS = 8
FEWEST_CONTENT_WORDS = 3
SHORT_REPLY_WORDS = 6
MOST_OPTIONS, LONGEST_OPTION = 5, 90
_LIST_NUMBER = re.compile(r"\s*(?:[-*•]|\d{1,2}[.)])\s+")
_THIRD_PERSON = re.compile(r"^\W*(?:\w+,\s+)?(?:s?he|they|his|her|their)(?:['’]?s)?\b", re.IGNORECASE)
_POINTS_AT_SOMEONE = re.compile(r"\b(?:s?he|they|him|his|her|them|their)\b", re.IGNORECASE)
_NAMES_SOMEONE = re.compile(r"\b(?:[Mm]y|[Oo]ur) \w|(?<=\w )[A-Z][a-z]")


def question_in(turn: SourceText) -> str:
    """The end of a turn, which is what the next one answers, with any list of options that it offers."""
    spans = own_sentences(turn.text)
    said = [turn.text[start:end] for start, end in spans]
    marks = [_LIST_NUMBER.fullmatch(turn.text, turn.text.rfind("\n", 0, start) + 1, start) for start, _ in spans]
    if options := {place: mark[0].strip() for place, mark in enumerate(marks) if mark}:
        listed = [f"{mark} {shortened(said[place], LONGEST_OPTION)}" for place, mark in options.items()]
        return "\n".join(
            [*(shortened(each, LONGEST_OPTION) for each in said[: min(options)][-1:]), *listed[:MOST_OPTIONS]]
        )
    last = max((place for place, sentence in enumerate(said) if sentence.endswith("?")), default=len(said) - 1)
    kept = said[last : last + 2]
    while last > 0 and len(" ".join(kept).split()) < FEWEST_OWN_WORDS and len(said[last - 1].split()) > 3:
        last -= 1
        kept.insert(0, said[last])
    return shortened(" ".join(kept), LONGEST_QUESTION)


def topic_of(
    question: str, asker: SourceText, earlier: Sequence[tuple[SourceText, str]]
) -> list[tuple[SourceText, str]]:
    """A bare "Thursday or Saturday?" needs the sentence that prompted it too."""
    prompts = [each for each in earlier if each[0].speaker != asker.speaker][-1:]
    return prompts if len(content_stems(question)) < FEWEST_CONTENT_WORDS else []


def reply_features(question: Reading, reply: Reading) -> Features:
    """For the classifier that tells whether a reply settles something lasting that only its question names."""
    asked = {f"asked {word.text}": 0.5 for word in question.words if word.pos not in ("NOUN", "PROPN", "NUM")}
    shape = {
        "asked length": len(question.words) / 10,
        "asked a number": float(any(word.pos == "NUM" for word in question.words)),
        "asked alike": 2 * float(question.vector @ reply.vector),
        "reply names nothing": float(not any(word.pos in ("NOUN", "PROPN") for word in reply.words)),
    }
    return Features.of(reply.feature_names | asked | shape, reply.vector)


def needs_its_question(question: str, reply: Reading) -> bool:
    """Whether a reply makes no sense without its question: it is a fragment ("cpu only"), or points back ("we dropped
    that").
    """
    has_subject = bool(reply.subjects) or any(word.tag == "VB" for word in reply.roots)
    is_fragment = question.endswith("?") and not has_subject and len(reply.text.split()) <= SHORT_REPLY_WORDS
    first_noun = next((word.start for word in reply.words if word.pos in ("NOUN", "PROPN")), len(reply.text))
    pointers = (word for word in reply.words if word.pos == "PRON" and word.text in ("that", "those", "them"))
    return is_fragment or any(word.dep in ("dobj", "pobj") and word.start < first_noun for word in pointers)


def antecedent(statement: str, earlier: Sequence[tuple[SourceText, str]]) -> list[tuple[SourceText, str]]:
    """The earlier sentences that say who the statement's "she", "he" or "they" is. Empty if it has no such subject."""
    if not _THIRD_PERSON.match(statement):
        return []
    naming = (each for each in reversed(earlier) if _NAMES_SOMEONE.search(each[1]) and not _THIRD_PERSON.match(each[1]))
    asking = [each for each in earlier[-1:] if each[1].endswith("?") and _POINTS_AT_SOMEONE.search(each[1])]
    return list(dict.fromkeys([*filter(None, [next(naming, None)]), *asking]))
