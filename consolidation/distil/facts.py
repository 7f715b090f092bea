"""Finds the statements that will still matter after the run, in their speakers' own words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from consolidation.distil.categories import DELIBERATE, category_of
from consolidation.distil.classifiers import Classifiers, fitted
from consolidation.distil.clauses import between, clauses, joints
from consolidation.distil.essentials import importance, states_restriction
from consolidation.distil.language import (
    EXPLICIT_CORRECTION,
    content_stems,
    corrects_a_value,
    corrects_explicitly,
    spelled_out,
    without_lead_in,
)
from consolidation.distil.material import DistilledFact, SourceText
from consolidation.distil.own_words import own_sentences
from consolidation.distil.reading import Reader
from consolidation.distil.replies import (
    SHORT_REPLY_WORDS,
    antecedent,
    needs_its_question,
    question_in,
    reply_features,
    topic_of,
)
from consolidation.distil.steps import as_step
from consolidation.distil.tool_calls import turns_acted_on
from consolidation.distil.troubles import is_passing_trouble
from consolidation.distil.validity import end_of_validity
from memories.guard.personal_data import EMAIL, NATIONAL_FORM
from memories.index.traits import speaks_of_self
from memories.speakers import ROLES
from memories.statements.wording import question_and_reply, with_question

# The least score for a fact. A statement below it is still found in its turn, while too many facts crowd a context.
WORTH_KEEPING = 0.35
# A higher bar between people, who make more small talk than the assistant chats that the classifier was fitted on.
WORTH_KEEPING_AMONG_PEOPLE = 0.7
# A sentence that misses the bar by no more than this is split, in case one of its clauses passes.
WORTH_PARTING = 0.25
LIKELY_SETTLING = 0.25
LONGEST_SETTLING_WORDS = 14
SETTLED_IMPORTANCE = 0.55
LIKELY_FINDING = 0.5
# An assistant's long answer is mostly general explanation, which it can give again.
LONG_ANSWER_CHARACTERS = 700
# A sentence up to this long is kept whole, if only one of its clauses matters.
SHORT_SENTENCE = 90
# How many sentences back a "she" is looked for.
REACH = 6

_TALKS_OF_PEOPLE = re.compile(r"\b(?:i am|i['’]m|my|me|you|your)\b", re.IGNORECASE)
_ASKS = re.compile(
    r"\?$|^(?:is|are|does|(?:what|how|why|where)['’]?s?"
    r"|(?:do|did|can|could|should|will|would) (?:you|u|i|we|they|it)) (?!(?:i|we) )",
    re.IGNORECASE,
)
_ADDRESSES = re.compile(r"\byour?\b|!$", re.IGNORECASE)
# A phone number starts with a plus or a zero, or is grouped the North American way. An order's number seldom is.
_CONTACT = re.compile(rf"{EMAIL.pattern}|(?:\+|\b0)\d(?:[ ().-]{{0,2}}\d){{7,}}|{NATIONAL_FORM.pattern}")
# A sentence that ends by pointing back means nothing without the one before it.
_POINTS_BACK = re.compile(r"\b(?:for|do|of|with|about) (?:that|this|it)\W*$|\binstead\W*$", re.IGNORECASE)


def find_facts(
    sources: Sequence[SourceText], read: Reader, classifiers: Classifiers | None = None
) -> list[DistilledFact]:
    """A tagged source is a fact as it stands; the others are read sentence by sentence."""
    finder = _Finder(read, classifiers or fitted(), is_among_people=_is_among_people(sources))
    said = [(source, _sentences(source)) for source in sources]
    finder.read_ahead([(source, without_lead_in(each)) for source, own in said for each in own if _is_read(source)])
    replies = ((before, own[0]) for (before, _), (source, own) in pairwise(said) if own and not source.by_assistant)
    read.all(
        text
        for before, reply in replies
        if before.by_assistant and finder.may_settle(reply)
        for text in (question_in(before), reply)
    )
    found: list[DistilledFact] = []
    earlier: list[tuple[SourceText, str]] = []
    for place, (source, sentences) in enumerate(said):
        if source.is_tagged:
            found.append(finder.tagged(source))
        elif source.by_assistant:
            found += finder.findings(source, sentences) if _is_read(source) else []
        elif sentences:
            before = sources[place - 1] if place else None
            is_reply = before and before.speaker != source.speaker and not before.by_tool
            found += finder.statements(source, sentences, before if is_reply else None, earlier)
        earlier = [*earlier, *((source, sentence) for sentence in sentences)][-REACH:]
    # Drop an assistant's sentence if it is already kept as the question of a user's reply.
    asked = " ".join(question_and_reply(fact.text)[0] for fact in found)
    found = [fact for fact in found if fact.importance or fact.method == "tagged" or fact.text not in asked]
    acted_on = turns_acted_on(sources)
    return [fact for fact in found if not (fact.source_ids[-1] in acted_on and finder.is_one_off_order(fact))]


def _is_among_people(sources: Sequence[SourceText]) -> bool:
    speakers = {source.speaker.casefold() for source in sources} - {""}
    return len(speakers) > 1 and speakers.isdisjoint(ROLES)


def _sentences(source: SourceText) -> list[str]:
    return [] if source.by_tool else [source.text[start:end] for start, end in own_sentences(source.text)]


def _is_read(source: SourceText) -> bool:
    return not source.is_tagged and not (source.by_assistant and len(source.text) > LONG_ANSWER_CHARACTERS)


class _Finder:
    def __init__(self, read: Reader, classifiers: Classifiers, *, is_among_people: bool) -> None:
        self._read, self._classifiers, self._is_among_people = read, classifiers, is_among_people
        self._least_worth = WORTH_KEEPING_AMONG_PEOPLE if is_among_people else WORTH_KEEPING

    def read_ahead(self, said: Sequence[tuple[SourceText, str]]) -> None:
        """Parse and embed in one batch all that will be needed, which is several times quicker than one by one."""
        sentences = [sentence for source, sentence in said if self._may_state(sentence) and not source.by_assistant]
        self._read.all(
            [*sentences, *(sentence for source, sentence in said if source.by_assistant and _may_be_finding(sentence))]
        )
        parted = [sentence for sentence in sentences if self._worth(sentence) >= self._least_worth - WORTH_PARTING]
        self._read.all(each[start:end] for each in parted for start, end in between(each, joints(each)))

    def _may_state(self, sentence: str) -> bool:
        """Whether the sentence could state a fact.

        A plain question cannot, nor can a few words or a compliment between people.
        """
        if (
            self._is_among_people
            and not speaks_of_self(sentence)
            and (len(sentence.split()) < 5 or _ADDRESSES.search(sentence))
        ):
            return False
        return bool(content_stems(sentence)) and not (_ASKS.search(sentence) and not joints(sentence))

    def tagged(self, source: SourceText) -> DistilledFact:
        fact = self._fact(source, source.text)
        return replace(fact, category=source.kind, method="tagged", importance=max(fact.importance, 0.5))

    def findings(self, source: SourceText, sentences: list[str]) -> Iterator[DistilledFact]:
        """Facts that an assistant found in its work. What it says about itself or the user does not count."""
        for sentence in map(without_lead_in, sentences):
            if (
                _may_be_finding(sentence)
                and self._classifiers.probability("finding", self._read(sentence).features) >= LIKELY_FINDING
            ):
                fact = self._fact(source, sentence)
                # "It has to be X instead of Y" reads like a preference, but only people have those.
                yield replace(fact, importance=0.0, category="fact" if fact.kind == "preference" else fact.category)

    def is_one_off_order(self, fact: DistilledFact) -> bool:
        """Of a turn that the agent acted on. Elsewhere such words may be a fact without its "I": "swim on Mondays"."""
        if fact.method == "tagged" or fact.category not in ("fact", "event"):
            return False
        # The parser finds no verb in an order as terse as "Release 2.1".
        return len(fact.text.split()) <= 2 or self._read.is_command(fact.text)

    def statements(
        self, source: SourceText, sentences: list[str], before: SourceText | None, earlier: list[tuple[SourceText, str]]
    ) -> list[DistilledFact]:
        found: list[DistilledFact] = []
        question = question_in(before) if before else ""
        if before and not (before.by_assistant or (question.endswith("?") and len(source.text) <= SHORT_SENTENCE)):
            question = ""
        follows_fact = is_announced = False
        for place, sentence in enumerate(sentences):
            plain, opening = without_lead_in(sentence), question if place == 0 else ""
            kept = [] if _only_announces(plain) else self._worth_keeping(plain)
            facts = [self._fact(source, statement) for statement in kept]
            named = antecedent(plain, [*earlier, *((source, each) for each in sentences[:place])]) if kept else []
            if follows_fact and kept == [plain] and (named or _POINTS_BACK.search(plain)):
                facts = [self._fact(source, f"{found.pop().text} {sentence}")]
            elif place and _only_gives_contact(plain) and (follows_fact or _leads_in(sentences[place - 1], found)):
                about = found.pop().text if follows_fact else without_lead_in(sentences[place - 1])
                joined = self._fact(source, f"{about} {sentence}")
                facts = [replace(joined, importance=max(joined.importance, SETTLED_IMPORTANCE))]
            elif named and kept and plain.startswith(kept[0]):
                facts[0] = self._after(named, facts[0])
            elif before and opening and self._settles(opening, sentence):
                reply = sentence if len(kept) < 2 else kept[0]
                settled = self._after(
                    [*topic_of(opening, before, earlier), (before, opening)], self._fact(source, reply)
                )
                facts[:1] = [replace(settled, importance=max(settled.importance, SETTLED_IMPORTANCE))]
            elif (
                before
                and opening
                and kept
                and plain.startswith(kept[0])
                and needs_its_question(opening, self._read(kept[0]))
            ):
                facts[0] = self._after([(before, opening)], facts[0])
            if facts and (is_announced or corrects_explicitly(plain)):
                facts[0] = replace(facts[0], category="correction")
            found += facts
            follows_fact, is_announced = bool(kept) and plain.endswith(kept[-1]), _only_announces(plain)
        return [fact for fact in found if not _would_outlast_its_truth(fact)]

    def _worth_keeping(self, sentence: str) -> list[str]:
        worth = self._worth(sentence) if self._may_state(sentence) else 0.0
        if worth < self._least_worth - WORTH_PARTING:
            return []
        parts = [
            without_lead_in(sentence[start:end]) for start, end in clauses(sentence, self._read, self._classifiers)
        ]
        kept = [part for part in parts if self._worth(part) >= self._least_worth]
        if len(kept) > 1 or (
            kept and (len(sentence) > SHORT_SENTENCE or worth < self._least_worth or sentence.endswith("?"))
        ):
            return kept
        return [sentence] if worth >= self._least_worth else []

    def _worth(self, statement: str) -> float:
        reading = self._read(statement)
        sort = self._classifiers.sort(reading)
        is_deliberate = not statement.endswith("?") and (
            category_of(statement, sort) in DELIBERATE or corrects_a_value(statement) or states_restriction(statement)
        )
        return sort.worth_keeping + is_deliberate * (sort.event + sort.chatter / 2) if reading.stems else 0.0

    def may_settle(self, reply: str) -> bool:
        most_words = SHORT_REPLY_WORDS if self._is_among_people else LONGEST_SETTLING_WORDS
        return len(reply.split()) <= most_words and not reply.endswith("?")

    def _settles(self, question: str, reply: str) -> bool:
        if not self.may_settle(reply):
            return False
        features = reply_features(self._read(question), self._read(reply))
        is_real = self._classifiers.sort(self._read(reply)).unreal < 0.5
        return is_real and self._classifiers.probability("reply", features) >= LIKELY_SETTLING

    def _fact(self, source: SourceText, statement: str) -> DistilledFact:
        reading = self._read(statement)
        sort = self._classifiers.sort(reading)
        return DistilledFact(
            statement,
            category_of(reading.text, sort),
            (source.id,),
            importance=importance(statement, self._read, self._classifiers),
            valid_to=end_of_validity(reading, sort, source.at),
        )

    @staticmethod
    def _after(context: list[tuple[SourceText, str]], fact: DistilledFact) -> DistilledFact:
        """The fact, preceded by the sentences that it needs to make sense. Their turns become its sources too."""
        cited = tuple(dict.fromkeys([*(source.id for source, _ in context), *fact.source_ids]))
        words = " ".join(sentence for _, sentence in context)
        return replace(
            fact, text=with_question(words, fact.text) if len(cited) > 1 else f"{words} {fact.text}", source_ids=cited
        )


def _only_gives_contact(sentence: str) -> bool:
    """As in "It's 07700 900123", which needs the sentence before it to say whose that is."""
    rest, count = _CONTACT.subn("", sentence)
    return bool(count) and len(content_stems(rest)) <= 1 and not (speaks_of_self(rest) or rest.endswith("?"))


def _leads_in(sentence: str, found: Sequence[DistilledFact]) -> bool:
    """Whether it is about its speaker, as "I have a new number" is, and gave no fact by itself."""
    return speaks_of_self(sentence) and not any(fact.text in sentence for fact in found)


def _would_outlast_its_truth(fact: DistilledFact) -> bool:
    """Nobody reports that a cold is over, so a trouble that names no end is left to its turn, which is dated talk."""
    return not fact.valid_to and fact.category != "correction" and is_passing_trouble(question_and_reply(fact.text)[1])


def _only_announces(sentence: str) -> bool:
    """Whether it is a bare "No, that's wrong.", which makes the next sentence the correction."""
    rest, announcements = EXPLICIT_CORRECTION.subn("", spelled_out(sentence))
    return bool(announcements) and not content_stems(rest) - {"wrong"}


def _may_be_finding(sentence: str) -> bool:
    is_about_the_work = not (_TALKS_OF_PEOPLE.search(sentence) or sentence.endswith(("?", "!")))
    return (
        is_about_the_work and len(content_stems(sentence)) > 2 and not as_step(sentence, by_tool=False, by_agent=True)
    )
