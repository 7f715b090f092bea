"""Judges how a statement bears on earlier ones: whether it replaces one, adds to it, or says the same."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from difflib import SequenceMatcher
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple
from uuid import UUID

import numpy as np

from consolidation.distil.classifiers import Classifiers
from consolidation.distil.language import DENIALS, corrects_explicitly, overlap
from consolidation.distil.reading import Features, Reader, Reading
from memories.index.dates import MONTHS, WEEKDAYS
from memories.index.embedders import Vectors
from memories.statements.wording import question_and_reply

# Statements of one run that are this close in time are from one sitting, where people seldom take back what they said.
ONE_SITTING = timedelta(hours=6)
_VALUE_TYPES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"\b(?:{'|'.join(day[:3] for day in WEEKDAYS)})(?:[a-z]*days?)?\b",
        rf"\b(?:{'|'.join(MONTHS)})\b",
        r"\b\d{1,2}(?:[:.]\d\d|\s?[ap]m)\b",
        r"[$£€]\d|\d\s?(?:k|dollars|euros|pounds)\b",
        r"\d",
    )
]
_PART_SCALES = {"both": 0.8, "later": 0.6, "earlier": 0.25}
# The difference in `vocabulary` that changing one word makes: the word and its two bigrams, in both statements.
ONE_WORD_APART = 6
# The cosine from which two statements may say the same, and the probability from which they are taken to.
MAY_REPEAT, LIKELY_REPEAT = 0.6, 0.5


class Judgement(NamedTuple):
    """The probability of each way in which a later statement can relate to an earlier one."""

    unrelated: float
    replaces: float
    adds: float
    repeats: float


@dataclass(frozen=True, eq=False)
class ComparedStatement:
    """A statement, ready to be compared."""

    # `whole` includes the question that the statement answers, if any; `own` is the statement alone.
    whole: Reading
    own: Reading
    at: datetime
    classifiers: Classifiers
    # The conversation that it was said in, if that is known.
    run_id: UUID | None = None

    @classmethod
    def all(
        cls, said: Sequence[tuple[str, datetime]], read: Reader, classifiers: Classifiers
    ) -> list["ComparedStatement"]:
        parts = [question_and_reply(text) for text, _ in said]
        wholes, owns = read.all(" ".join(each).strip() for each in parts), read.all(reply for _, reply in parts)
        return [cls(whole, own, at, classifiers) for whole, own, (_, at) in zip(wholes, owns, said, strict=True)]

    @cached_property
    def topic(self) -> Vectors:
        return self.classifiers.topic(self.whole)

    @cached_property
    def traits(self) -> list[float]:
        """Features of the statement by itself, such as whether it announces a change, and whether its subject has one
        value at a time.
        """
        sort, (_, changes, adds) = (
            self.classifiers.sort(self.own),
            self.classifiers.probabilities("wording", self.own.features),
        )
        single = self.classifiers.probability("single", self.whole.features)
        return [
            changes,
            adds,
            single,
            sort.rule,
            sort.temporary,
            sort.fact,
            sort.unreal,
            self.whole is not self.own,
            np.log1p(len(self.whole.stems)),
            corrects_explicitly(self.own.text),
        ]

    @cached_property
    def lemmas(self) -> list[str]:
        return [word.lemma for word in self.own.words if word.pos not in ("PUNCT", "DET", "INTJ")]

    @cached_property
    def roles(self) -> list[frozenset[str]]:
        """Its subjects, main verbs, objects, nouns, names, numbers, conditions, and sorts of value."""
        words = self.whole.words
        subjects = {word.head for word in words if word.dep in ("compound", "poss", "amod")}
        named_subjects = [
            word.lemma
            for place, word in enumerate(words)
            if word.pos != "PRON"
            and any(words[each].dep.startswith("nsubj") for each in {place, word.head} & (subjects | {place}))
        ]
        first_verb = min((word.start for word in self.whole.roots), default=0)
        return [
            frozenset(each)
            for each in (
                named_subjects,
                [word.lemma for word in self.whole.roots if word.lemma != "be"],
                [word.lemma for word in words if word.dep in ("dobj", "attr", "acomp")],
                [word.lemma for word in words if word.pos == "NOUN"],
                [word.lemma for word in words if word.pos == "PROPN"],
                [word.text for word in words if any(map(str.isdigit, word.text)) or word.pos == "NUM"],
                [
                    word.lemma
                    for word in words
                    if word.dep == "pobj" and (word.start < first_verb or words[word.head].text == "for")
                ],
                [kind.pattern for kind in _VALUE_TYPES if kind.search(self.whole.text)],
            )
        ]

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        """Its words and pairs of words, without the names and numbers that fill its slots."""
        tokens = ["_" if word.pos in ("PROPN", "NUM") else word.lemma for word in self.own.words if word.pos != "PUNCT"]
        return frozenset([*tokens, *map(" ".join, pairwise(["^", *tokens]))])

    @cached_property
    def denies(self) -> bool:
        return any(word.text in DENIALS for word in self.own.words)


def judge(new: ComparedStatement, known: Sequence[ComparedStatement], *, new_is_later: bool = True) -> list[Judgement]:
    """Judge `new` against each known statement. In each pair, it is the later one that may replace the earlier."""
    if not known:
        return []
    nearness, pairs = _nearness(new, known), _pairs(new, known, new_is_later=new_is_later)

    def among(places: slice) -> list[Judgement]:
        rows = np.hstack([_standing(nearness[places]), pairs[places]])
        return [Judgement(*row) for row in new.classifiers.relations(rows).tolist()]

    judgements = among(slice(None))
    # Whether two statements say the same does not depend on how many others come close.
    for place in np.flatnonzero(nearness[:, 0] >= MAY_REPEAT):
        (alone,) = among(slice(place, place + 1))
        if alone.repeats >= LIKELY_REPEAT:
            judgements[place] = alone
    return judgements


def pair_rows(new: ComparedStatement, known: Sequence[ComparedStatement]) -> Vectors:
    """One row of features for each pair of `new` and an earlier statement."""
    return np.hstack([_standing(_nearness(new, known)), _pairs(new, known, new_is_later=True)])


def _nearness(new: ComparedStatement, known: Sequence[ComparedStatement]) -> Vectors:
    """For each known statement: its cosine by meaning and by topic, its share of words, and all three together."""
    cosines = np.array([[new.whole.vector @ other.whole.vector, new.topic @ other.topic] for other in known])
    shared = np.array([overlap(new.whole.stems, other.whole.stems) for other in known])
    return np.column_stack([cosines, shared, cosines.mean(axis=1) + shared / 2])


def _standing(nearness: Vectors) -> Vectors:
    """Each pair's nearness, and its rank and lead among the pairs: a change usually concerns the nearest statement."""
    ranks = (nearness[None] > nearness[:, None]).sum(axis=1)
    runner_up = np.sort(np.vstack([nearness, np.zeros(4)]), axis=0)[-2]
    standing = [nearness, 1 / (1 + ranks), nearness - nearness.max(axis=0), (nearness - runner_up).clip(min=0)]
    return np.hstack(standing).astype(np.float32)


def _pairs(new: ComparedStatement, known: Sequence[ComparedStatement], *, new_is_later: bool) -> Vectors:
    return np.array([_pair(other, new) if new_is_later else _pair(new, other) for other in known], np.float32)


def pair_features(
    earlier: ComparedStatement, later: ComparedStatement, contrasts: list[float] | None = None
) -> Features:
    """Features for the classifier that tells how two statements on one subject relate: a new home replaces, a new
    allergy adds.
    """
    old, new = earlier.vocabulary, later.vocabulary
    parts = {"both": old & new, "later": new - old, "earlier": old - new}
    names = {f"{part} {word}": _PART_SCALES[part] for part, words in parts.items() for word in words}
    if (
        len(old - new) + len(new - old) <= ONE_WORD_APART
        and earlier.whole.stems != later.whole.stems
        and earlier.roles[0] == later.roles[0]
    ):
        names |= {f"frame {word}": 1.3 for word in old & new}
    names |= {f"contrast {place}": float(value) for place, value in enumerate(contrasts or _contrasts(earlier, later))}
    names["alike"] = 4 * float(earlier.whole.vector @ later.whole.vector)
    return Features.of(names, (earlier.whole.vector + later.whole.vector) / 2)


def _pair(earlier: ComparedStatement, later: ComparedStatement) -> list[float]:
    contrasts = _contrasts(earlier, later)
    how = later.classifiers.probabilities("pair", pair_features(earlier, later, contrasts))
    together = later.at - earlier.at < ONE_SITTING and earlier.run_id == later.run_id
    return [*earlier.traits, *later.traits, together, *how, *np.log(how + 0.01), *contrasts]


def _contrasts(earlier: ComparedStatement, later: ComparedStatement) -> list[float]:
    row: list[float] = [earlier.denies != later.denies]
    for first, second in zip(earlier.roles, later.roles, strict=True):
        row += [bool(first & second), bool(first - second and second - first), bool(first and first == second)]
    old, new = earlier.whole.stems, later.whole.stems
    row += [
        min(len(old & new), 3),
        len(old & new) / max(len(old), 1),
        len(old & new) / max(len(new), 1),
        old == new and earlier.denies == later.denies,
    ]
    # Where the two wordings differ matters: at the end ("at 9", "at 10") or at the start ("Ann is", "Bo is").
    matcher = SequenceMatcher(None, earlier.lemmas, later.lemmas, autojunk=False)
    edits = [tag for tag, *_ in matcher.get_opcodes()] or ["equal"]
    return [
        *row,
        matcher.ratio(),
        edits[0] == "equal",
        edits[-1] == "equal",
        min(edits.count("replace"), 3),
        "replace" not in edits,
    ]
