"""Splits a sentence that makes several statements, so that each can change without the others."""

import re
from itertools import pairwise

from consolidation.distil.classifiers import Classifiers
from consolidation.distil.reading import SUBJECTS, Features, Reader, Reading
from memories.index.passages import Span

LIKELY_JOINT = 0.35
MOST_JOINTS = 8
_JOINT = re.compile(
    r"(?:[,;]|\s[-–—]|—)\s*(?<![0-9],)(?:(?:oh )?(?:and|but|also|plus)\s+)*|\s(?:and|but|n)\s+(?:also\s+)?"
)
# A clause that opens like this needs the one before it.
_POINTS_BACK = re.compile(r"(?:\w+ )?(?:s?he|they|it|that|him|her|them|his|their)(?:['’]?s)?\b", re.IGNORECASE)


def joints(sentence: str) -> list[Span]:
    """The joints at which the sentence could be split: commas and conjunctions with a few words on either side."""
    found: list[Span] = []
    for joint in _JOINT.finditer(sentence):
        before, after = sentence[found[-1].end if found else 0 : joint.start()], sentence[joint.end() :]
        if len(before.split()) > 1 and len(after.split()) > 2 and not _POINTS_BACK.match(after):
            found.append(Span(*joint.span()))
    return found[:MOST_JOINTS]


def between(sentence: str, cuts: list[Span]) -> list[Span]:
    ends = [Span(0, 0), *cuts, Span(len(sentence), len(sentence))]
    return [Span(before.end, after.start) for before, after in pairwise(ends)]


def joint_features(sentence: str, read: Reader, classifiers: Classifiers) -> list[Features]:
    """For each joint: how the parse crosses it, and whether each side makes a statement by itself."""
    whole, found = read(sentence), joints(sentence)
    sides = read.all(sentence[start:end] for start, end in between(sentence, found)) if found else []
    features = []
    for joint, (left, right) in zip(found, pairwise(sides), strict=True):
        names = {
            f"joint {sentence[joint.start : joint.end].strip()}": 1.0,
            "alike": 3 * float(left.vector @ right.vector),
        }
        for word in whole.words:
            if word.start >= joint.end > whole.words[word.head].start:
                names[f"crossed by {word.dep} {word.pos}"] = 1.0
        for side, reading in (("left", left), ("right", right)):
            names |= {f"{side} {name}": value for name, value in _side(reading, classifiers).items()}
        names["both worth keeping"] = 2 * min(classifiers.sort(side).worth_keeping for side in (left, right))
        features.append(Features.of(names))
    return features


def _side(reading: Reading, classifiers: Classifiers) -> dict[str, float]:
    first, *_ = reading.words
    names = [f"opens {first.text}", f"opens {first.tag}", f"length {min(len(reading.words), 7)}"]
    names += [f"root {word.tag}" for word in reading.roots]
    names += [
        f"subject {word.text if word.pos == 'PRON' else word.pos}" for word in reading.words if word.dep in SUBJECTS
    ]
    return dict.fromkeys(names, 1.0) | {name: 2 * value for name, value in classifiers.sort(reading)._asdict().items()}


def clauses(sentence: str, read: Reader, classifiers: Classifiers) -> list[Span]:
    judged = zip(joints(sentence), joint_features(sentence, read, classifiers), strict=True)
    likely = (joint for joint, features in judged if classifiers.probability("joint", features) >= LIKELY_JOINT)
    return between(sentence, [joint for joint in likely if not _joins_words(read(sentence), joint)])


def _joins_words(sentence: Reading, joint: Span) -> bool:
    """Whether it is an "and" inside a phrase, as in "red and white wine"."""
    if sentence.text[joint.start : joint.end].strip() != "and":
        return False
    words = sentence.words
    firsts = {word.head for word in words if word.dep == "cc" and joint.start <= word.start < joint.end}
    seconds = [word for word in words if word.dep == "conj" and word.head in firsts and word.start >= joint.end]
    return any({word.pos, words[word.head].pos}.isdisjoint(("VERB", "AUX")) for word in seconds)
