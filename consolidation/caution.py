"""Lowers the classifier's probability of a replacement, where it is known to err or where a wrong mark costs most."""

from consolidation.distil.changes import ComparedStatement, Judgement
from consolidation.distil.essentials import is_constraint
from consolidation.distil.language import abandoned_words, denied_words, purpose_words
from consolidation.distil.reading import Reader
from consolidation.findings import MARKED, ORDERED, TAGGED_CORRECTED
from memories.index.languages import is_foreign

# Cosines by topic. The classifier takes the nearest statement for the subject of a change, however far off that is.
OTHER_SUBJECT, FAR_SUBJECT = 0.3, 0.25


def with_caution(judgement: Judgement, earlier: ComparedStatement, later: ComparedStatement, read: Reader) -> Judgement:
    if judgement.replaces > ORDERED and _corrects_something_else(earlier, later):
        return judgement._replace(replaces=ORDERED)
    if judgement.replaces < MARKED:
        return judgement
    if _names_another_subject(earlier, later):
        return judgement._replace(replaces=ORDERED)
    if not earlier.whole.stems & later.whole.stems and earlier.topic @ later.topic < FAR_SUBJECT:
        # Too little for a mark, unless its writer says that it corrects something.
        return judgement._replace(replaces=TAGGED_CORRECTED)
    # The classifier was fitted on English. And losing an allergy is worse than keeping an old one.
    is_guess = is_foreign(earlier.own.text) or is_foreign(later.own.text)
    if is_guess or (not earlier.own.stems & later.whole.stems and is_constraint(earlier.own, read)):
        return judgement._replace(replaces=judgement.replaces / 2)
    return judgement


def _names_another_subject(earlier: ComparedStatement, later: ComparedStatement) -> bool:
    """A change that says what it abandons, or what it is for, concerns only what has those words or is on that topic."""
    named = abandoned_words(later.own.text) or purpose_words(later.own.text)
    is_mentioned = 2 * len(named & earlier.whole.stems) >= len(named)
    return not is_mentioned and float(earlier.topic @ later.topic) < OTHER_SUBJECT


def _corrects_something_else(earlier: ComparedStatement, later: ComparedStatement) -> bool:
    """A correction such as "one approval, not two" concerns only a statement that has such a value."""
    denied = denied_words(later.own.text)
    are_numbers = all(any(map(str.isdigit, "".join(stems))) for stems in (denied, earlier.whole.stems))
    return bool(denied) and not (denied & earlier.whole.stems or are_numbers)
