"""Tells whether a clause is asserted, denied or hypothetical, and for which days it holds."""

import re
from datetime import date

from consolidation.distil.language import word_set
from consolidation.graph.names import Sentence
from memories.index.dates import periods

_CONDITIONS = word_set("if unless whether suppose supposing assuming provided once when whenever")
_HEDGES = word_set(
    "maybe perhaps probably possibly apparently allegedly supposedly reportedly presumably hopefully ideally likely "
    "according eventually someday hardly rarely seldom"
)
# A label that makes what follows it a wish or a question: "Idea: Sam owns Alerts".
_UNSETTLED = re.compile(
    r"\W*(?:to.?do|idea|propos\w+|suggest\w+|plan|goal|option|question|draft|example|e\.g|rumou?r|myth|wrong|false|hypo\w+)"
    r"\b[^:.]{0,20}[:.]|\W*for (?:example|instance)",
    re.IGNORECASE,
)
# Whoever says "note that" or "Kim confirmed that" stands behind what follows.
_VOUCHING = word_set("remember note confirm know learn announce forget")
_BECAUSE = word_set("because since although though while whereas")
_STARTS = re.compile(
    r"\b(?:since|from|starting|beginning|effective|as of)\b(?: (?:on|in|from))?(?: the)?", re.IGNORECASE
)
_ENDS = re.compile(r"\b(?:until|till|through)\b(?: the)?|(?<=\d )to(?= \d{4})", re.IGNORECASE)


def is_open(text: str) -> bool:
    """Whether the text is a question, or has a label such as "Idea:". Neither states a fact."""
    return "?" in text or bool(_UNSETTLED.match(text))


def is_asserted(sentence: Sentence, verb: int) -> bool:
    word = sentence.words[verb]
    clauses = [verb, *sentence.children(verb, "advcl")]
    modifiers = [each for clause in clauses for each in sentence.children(clause, "mark", "advmod", "prep", "intj")]
    if any(sentence.text_at(each) in _CONDITIONS | _HEDGES for each in (*modifiers, *clauses)):
        return False
    # "…, I think" takes back what came before.
    asides = sentence.children(verb, "parataxis")
    if any(sentence.words[each].lemma in ("think", "guess", "believe", "suppose", "hope") for each in asides):
        return False
    if word.dep in ("ROOT", "relcl"):
        return True
    if word.dep == "conj":
        is_choice = any(sentence.text_at(each) == "or" for each in sentence.children(word.head, "cc"))
        return not is_choice and is_asserted(sentence, word.head)
    if word.dep == "ccomp":
        # The parser hangs the first of two main clauses on the second.
        is_main = verb < word.head and sentence.child(word.head, "dobj", "prep", "attr", "acomp", "agent") is not None
        is_vouched = sentence.words[word.head].lemma in _VOUCHING and not is_denied(sentence, word.head)
        return (is_main or is_vouched) and is_asserted(sentence, word.head)
    is_reason = any(sentence.text_at(each) in _BECAUSE for each in sentence.children(verb, "mark"))
    return word.dep == "advcl" and is_reason


def is_denied(sentence: Sentence, verb: int) -> bool:
    for child in sentence.children(verb, "neg", "advmod"):
        text = sentence.text_at(child)
        if text in ("not", "n't", "never", "formerly", "previously") and sentence.text_at(child + 1) != "only":
            # In "uses Redis, not Kafka" the denial is of Kafka alone.
            return "," not in map(sentence.text_at, range(verb, child))
        if text == "longer":
            return True
    return False


def days_of(sentence: Sentence, verb: int, today: date) -> tuple[date | None, date | None]:
    """From when and until when the clause holds, where it says so."""
    clause = clause_text(sentence, verb)

    def day_after(marker: re.Pattern[str]) -> date | None:
        for found in marker.finditer(clause):
            following = _ENDS.split(" ".join(clause[found.end() :].split()[:4]))[0]
            if named := periods(f"in {following}", today):
                return named[0].start
        return None

    since, until = day_after(_STARTS), day_after(_ENDS)
    # A month with no year is read as the last one, but "will … from March" and "owns … until March" mean the next.
    auxiliaries = {sentence.words[each].lemma for each in sentence.children(verb, "aux")}
    if not re.search(r"\d{4}", clause):
        if since and since < today and ("will" in auxiliaries or re.search(r"\b[Ss]tarting\b", clause)):
            since = _a_year_after(since)
        if until and until < today and not is_past(sentence, verb):
            until = _a_year_after(until)
    return since, until


def is_past(sentence: Sentence, verb: int) -> bool:
    first = min([verb, *sentence.children(verb, "aux", "auxpass")])
    word = sentence.words[first]
    # The parser takes the "run" of "Ana and Bo run Legal" for a past tense.
    return word.text != word.lemma and (word.tag == "VBD" or (first == verb and word.tag == "VBN"))


def clause_text(sentence: Sentence, verb: int) -> str:
    others = {each for child in sentence.children(verb, "conj", "ccomp") for each in sentence.subtree(child)}
    words = [sentence.words[each] for each in sentence.subtree(verb) if each not in others]
    return sentence.text[words[0].start : words[-1].start + len(words[-1].text)]


def _a_year_after(day: date) -> date:
    return day.replace(year=day.year + 1, day=min(day.day, 28) if day.month == 2 else day.day)
