"""Reads a query: its terms, the days and speakers that it names, and the sort of answer that it wants."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from uuid import UUID

from memories.index.analysis import key_term
from memories.index.dates import Period, periods
from memories.index.embedders import Vectors
from memories.index.sentences import sentence_spans
from memories.index.terms import Hashes, fold, hashes, terms, words

MOST_TERMS = 48
_WORD = re.compile(r"([^\W_]+)(['’]s\b)?")
_ASKING_WORDS = frozenset(words("know tell say mention remember recall anything everything"))
_WANTS_TIME = re.compile(
    r"\b(?:when|how long|(?:what|which) (?:year|month|date|day|time)|how many (?:days|weeks|months|years))\b",
    re.IGNORECASE,
)
_WANTS_NAME = re.compile(
    r"^\W*(?:which|where|who)\b|\bnames?\b|\b(?:what|which) (?:\w+ )?(?:cit(?:y|ies)|countr(?:y|ies)|place|title)",
    re.IGNORECASE,
)
_WANTS_LATEST = re.compile(
    r"\b(?:now|current(?:ly)?|latest|newest|most recent(?:ly)?|these days|nowadays)\b", re.IGNORECASE
)
_ASKS_ABOUT_PAST = re.compile(r"\b(?:did|was|were|used to|ago|last|before|ever|when|previous\w*)\b", re.IGNORECASE)
_ASKS_FOR_A_FACT = re.compile(
    r"^\W*(?:is|are|does|do|did|has|have|was|were|who|when|where|how (?:many|much|long|often))\b", re.IGNORECASE
)
_POINTS_BACK = re.compile(
    r"\b(?:s?he|hi[ms]|hers?|they|them|their|it|that|those|there|one|same|else|instead)\b", re.IGNORECASE
)
_WHOLE_QUESTION = re.compile(r"^\W*(?:wh(?:at|ich|o|ere|en|y)|how)\b(?! about\b)(?:\S* ){3}", re.IGNORECASE)
_OWN = re.compile(r"\b(?:my|our|am i|are we)\b", re.IGNORECASE)
_TELLS_NEWS = re.compile(r"^\W*(?:i|we|my|our)\b[^?]*$", re.IGNORECASE)
_REFERS_TO_TALK = re.compile(r"\b(?:told|said|asked|mentioned|discussed|talked|spoke|remind|remember)\b", re.IGNORECASE)
_SMALL_TALK = frozenset(
    words(
        """hi hello hey hiya morning afternoon evening good great nice cool perfect fine ok okay k yes yeah yep yup sure nope
        nah please pls thanks thank thx cheers bye goodbye go ahead continue proceed sounds looks right alright got lol hmm oh
        let lets"""
    )
)
# How much of a conversation is read with a query that leans on it.
CONTEXT_TURNS, CONTEXT_CHARACTERS = 2, 240
FEW_TERMS = 3


def in_context(query: str, turns: Sequence[str]) -> str:
    """The query, after the end of the conversation if it cannot be understood alone."""
    before = [turn.strip() for turn in turns if turn.strip() and turn.strip() != query.strip()]
    own = len(set(words(query)) - _SMALL_TALK)
    if _POINTS_BACK.search(query):
        stands_alone = own > 3 * FEW_TERMS
    else:
        # "What is the price?" may lean on the talk before it. "What is my plan?" and "Who sends the invoices?" do not.
        is_whole_question = _WHOLE_QUESTION.search(query) and (own > 1 or (own and _OWN.search(query)))
        stands_alone = own >= FEW_TERMS or bool(is_whole_question)
    if stands_alone or not before:
        return query
    return " ".join([*(turn[-CONTEXT_CHARACTERS:] for turn in before[-CONTEXT_TURNS:]), query])


@dataclass(frozen=True)
class QueryVector:
    values: Vectors
    # The cosine that its model gives to unrelated texts.
    unrelated: float
    # The share of the query that its model can read.
    fluency: float
    is_multilingual: bool = True
    # Whether its model is the one that the topic map was fitted on.
    has_topics: bool = False


@dataclass
class Query:
    text: str
    today: date
    # Its words that name a speaker in the scope, as stems.
    speakers: Collection[str] = ()
    # Whether the search names the person whom it is about.
    is_personal: bool = False
    # By model number. There are two while one model replaces another, and none if the embedder is down.
    vectors: dict[int, QueryVector] = field(default_factory=dict)
    # The memories whose facts lead, in two steps, from an entity that it names to what it asks for.
    path_ids: Sequence[UUID] = ()

    @cached_property
    def all_terms(self) -> list[str]:
        """A pasted log or file can hold thousands; identifiers and long words tell the most."""
        found = list(dict.fromkeys(terms(self.text)))
        kept = set(sorted(found, key=lambda term: -min(len(term), 6) - term.startswith("#"))[:MOST_TERMS])
        return [term for term in found if term in kept]

    @cached_property
    def terms(self) -> list[str]:
        """A speaker's name is matched against who spoke. In the text it mostly marks turns addressed to them."""
        return [term for term in self.all_terms if term not in self.speakers] or self.all_terms

    @cached_property
    def hashes(self) -> Hashes:
        return hashes(self.terms)

    @cached_property
    def embedded_text(self) -> str:
        """The query as the speaker whom it names would put it, since people speak of themselves as "I"."""
        if not self.speakers or self.names_only_speakers:
            return self.text

        def in_first_person(word: re.Match[str]) -> str:
            stems = words(word[1])
            is_name = word[1][0].isupper() and len(stems) == 1 and stems[0] in self.speakers
            return ("my" if word[2] else "I") if is_name else word[0]

        return _WORD.sub(in_first_person, self.text)

    @cached_property
    def periods(self) -> list[Period]:
        return periods(self.text, self.today)[:4]

    @cached_property
    def asks_about_periods(self) -> bool:
        """Whether it wants what was said then. "I upgraded yesterday" only dates the user's own news."""
        if not self.periods:
            return False
        sentences = [self.text[start:end] for start, end in sentence_spans(self.text)]
        others = [each for each in sentences if not _TELLS_NEWS.match(each) or _REFERS_TO_TALK.search(each)]
        return any(periods(each, self.today) or _ASKS_ABOUT_PAST.search(each) for each in others)

    @cached_property
    def keys(self) -> set[str]:
        """What may be a memory's `key`: the whole query, or a word of it that is no plain word."""
        parts = (part.strip("\"'`?.,;:()") for part in self.text.split()[:MOST_TERMS])
        return {fold(self.text.strip()), *(fold(part) for part in parts if part and not part.isalnum())}

    @property
    def key_hashes(self) -> Hashes:
        return hashes(map(key_term, self.keys))

    @property
    def names_only_speakers(self) -> bool:
        """As in "What do we know about Alex?"."""
        return set(self.all_terms) <= {*self.speakers, *_ASKING_WORDS}

    @property
    def wants_time(self) -> bool:
        return bool(_WANTS_TIME.search(self.text))

    @property
    def wants_name(self) -> bool:
        return bool(_WANTS_NAME.search(self.text))

    @property
    def wants_latest(self) -> bool:
        return bool(_WANTS_LATEST.search(self.text))

    @property
    def asks_about_past(self) -> bool:
        return bool(_ASKS_ABOUT_PAST.search(self.text)) and not self.wants_latest

    @property
    def is_task(self) -> bool:
        """It asks for something to be done or suggested, which a standing preference may bear on."""
        return not (_ASKS_FOR_A_FACT.search(self.text) or self.asks_about_past)

    @property
    def is_small_talk(self) -> bool:
        """As in "hi" and "yes go ahead"."""
        said = set(words(self.text))
        return bool(said) and said <= _SMALL_TALK
