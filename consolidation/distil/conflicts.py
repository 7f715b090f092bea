"""Decides whether two statements repeat, contradict or merely touch each other.

A false alarm costs an operator's time, so each rule asks for the same subject and an attribute that can hold only
one value. People like many things and live in one place.
"""

import re
from enum import StrEnum

from consolidation.distil.claims import Claim, Term, read_claim
from consolidation.distil.language import content_stems, cue, overlap, stem


class Relation(StrEnum):
    REPEATS = "repeats"
    CONTRADICTS = "contradicts"
    RELATED = "related"


RELATED_OVERLAP = 0.3

_FILLER = r"(?:(?:has|have|had|is|am|are|just|now|recently|finally|currently|still|actually) )*"
# Attributes that are worded in many ways. Each pattern follows the subject and precedes the value.
_ATTRIBUTES = {
    attribute: re.compile(rf"^(?P<subject>.{{1,40}}?) {_FILLER}(?:{wording}) (?P<value>.+)", re.IGNORECASE)
    for attribute, wording in {
        "home": r"(?:lives?|living|based|resides?|settled) in|(?:moved|relocated|emigrated) (?:back )?to",
        "employer": r"(?:works?|working) (?:at|for)|employed (?:at|by)|joined|(?:started|got|took) a (?:new )?job at",
        "manager": r"reports? to|(?:manager|boss) is|managed by",
        "school": r"(?:study|studies|studying|enrolled) at|transferred to",
        "spouse": r"married to|engaged to|(?:wife|husband|partner) is",
        "birthday": r"birthday is(?: on)?|was born on",
    }.items()
}
# A city and its country are both someone's home.
_WIDE_PLACES = cue(
    r"""europe|asia|africa|america|australia|usa?|uk|england|scotland|wales|ireland|france|germany|spain|portugal|italy
    |netherlands|belgium|austria|switzerland|poland|sweden|norway|denmark|finland|greece|turkey|ukraine|russia|canada
    |mexico|brazil|argentina|chile|india|china|japan|korea|vietnam|thailand|indonesia|egypt|nigeria|kenya|california|texas"""
)
_OPPOSITES = [
    [{stem(word) for word in side.split()} for side in group.split("/")]
    for group in (
        "enabled / disabled",
        "public / private",
        "allowed permitted / forbidden banned prohibited blocked",
        "optional / mandatory required need compulsory",
        "like / hate dislike detest",
        "open / closed",
        "active / inactive suspended",
        "available / unavailable",
        "single / married / divorced / widowed",
        "working / broken",
        "automatic automatically / manual manually",
        "light / dark",
        "tabs / spaces",
        "short brief concise / long detailed verbose",
        "formal / informal casual",
        "metric / imperial",
        "left-handed / right-handed",
        "true / false",
        "online / offline",
        "synchronous / asynchronous",
        "remote remotely / onsite on-site",
        "full-time / part-time",
        "approved accepted / rejected declined",
        "supported / unsupported deprecated",
        "paid / unpaid free",
        "morning / afternoon / evening",
        "email / phone / text sms",
    )
]
_SINGLE_VALUED = cue(
    r"""(?:written|implemented|built|hosted|deployed|stored|located|held|kept) (?:in|on|at|with|to)|(?:owned|led|run|maintained) by
    |assigned to|(?:hashed|signed|encrypted|formatted|managed) with|runs? (?:on|with)|lives in|targets|defaults to|drives?
    |(?:cluster|server|bucket|desk|office) is in
    |is (?:called|named)|pays? (?:by|with)|(?:is|am|are) on the \w+ (?:plan|tier)
    |(?:name|address|email|number|branch|region|zone|timezone|version|port|endpoint|url|owner|lead|manager|licen[cs]e|plan
    |provider|venue|database|framework|language|editor|currency|format|title|role|status|password|code|contact|host|image
    |(?:favou?rite|default|primary|preferred|main|current) \w+)(?: (?:for|of) (?:\w+ ){0,2}\w+)? is"""
)
_USES_FOR = cue(r"uses? \S+ (?:for|as)|(?:service|project|app|repo|api|backend|frontend) (?:now )?uses")
_MANY_VALUED = cue(
    r"""likes?|loves?|enjoys?|hates?|supports?|includes?|contains?|shows?|affects?|depends|speaks?|plays?|knows?|allergic
    |returns?|accepts?|visits?|owns|has an?|have an?|friends?|exposes?|offers?|(?:closed|open|available|away|off) on"""
)
_ON_OR_OFF = cue(r"(?:is|are|turned|switched) (?:now )?(on|off|up|down)")
_SWITCH = cue(r"(?:switched|changed|upgraded|downgraded|migrated) (?:over )?to")
_MEASURES = {"number", "unit", "weekday", "month", "frequency"}
# Words that a rewording adds or drops without changing what is claimed.
_LIGHT = {stem(word) for word in re.findall(r"\w+", "use go happen listen address date support need set written run")}


def relate(earlier: str, later: str, *, earlier_speaker: str = "", later_speaker: str = "") -> Relation | None:
    first, second = read_claim(earlier, earlier_speaker), read_claim(later, later_speaker)
    if first.gist == second.gist:
        return Relation.REPEATS
    if first.is_asserted and second.is_asserted and any(rule(first, second) for rule in _CONTRADICTIONS):
        return Relation.CONTRADICTS
    return Relation.RELATED if overlap(first.stems, second.stems) >= RELATED_OVERLAP else None


def _gives_attribute_another_value(first: Claim, second: Claim) -> bool:
    if first.denied or second.denied:
        return False
    for pattern in _ATTRIBUTES.values():
        old, new = pattern.match(first.text), pattern.match(second.text)
        if not old or not new or content_stems(old["subject"]) != content_stems(new["subject"]):
            continue
        old_value, new_value = _names(old["value"]), _names(new["value"])
        if not second.announces_change and bool(_WIDE_PLACES.search(old["value"])) != bool(
            _WIDE_PLACES.search(new["value"])
        ):
            continue
        if old_value and new_value and not old_value & new_value:
            return True
    return False


def _names(value: str) -> set[str]:
    return {term.stem for term in read_claim(f"is {value}").terms if term.value_type in ("name", "month")}


def _denies(first: Claim, second: Claim) -> bool:
    if first.denied == second.denied:
        return False
    denial, assertion = (first, second) if first.denied else (second, first)
    denied, asserted = denial.stems - _LIGHT, assertion.stems - _LIGHT
    return len(denied) >= 2 and denied <= asserted and len(asserted - denied) <= (2 if second.denied else 1)


def _says_the_opposite(first: Claim, second: Claim) -> bool:
    old, new = first.stems - second.stems, second.stems - first.stems
    if not old and not new and first.denied == second.denied and not first.is_past_event:
        positions = {position.casefold() for claim in (first, second) for position in _ON_OR_OFF.findall(claim.text)}
        return positions in ({"on", "off"}, {"up", "down"})
    if first.denied != second.denied or not first.stems & second.stems or first.is_past_event != second.is_past_event:
        return False
    if _MANY_VALUED.search(first.text) and stem("like") not in old | new:
        return False
    return bool(old and new) and any(
        old <= one and new <= other for sides in _OPPOSITES for one in sides for other in sides if one is not other
    )


def _retracts(first: Claim, second: Claim) -> bool:
    """As in "moved CI from Jenkins to Buildkite" and "at 09:30, not 09:00"."""
    old_value = second.retracted - second.stems
    if not old_value or first.denied or not old_value <= first.stems or old_value <= first.retracted:
        return False
    topic = first.stems - second.retracted - _LIGHT
    return bool(topic) and len(topic & second.stems) * 2 >= len(topic)


def _switches(first: Claim, second: Claim) -> bool:
    """As in "is on the Starter plan", then "upgraded to the Business plan": the same topic, and a new value."""
    if first.denied or second.denied or first.is_past_event or not _SWITCH.search(second.text):
        return False
    old, new = _only_in(first, second), _only_in(second, first)
    shared = (first.stems & second.stems) - _LIGHT
    return len(shared) >= 2 and 0 < len(old) <= 2 and 0 < len(new) <= 2 and not _is_in_subject(old[0], first)


def _replaces_a_value(first: Claim, second: Claim) -> bool:
    if first.denied or second.denied or first.is_past_event or second.is_past_event:
        return False
    old, new = _only_in(first, second), _only_in(second, first)
    shared = first.stems & second.stems
    if not old or not new or not shared or _is_in_subject(old[0], first) or _is_in_subject(new[0], second):
        return False
    old_types, new_types = {term.value_type for term in old}, {term.value_type for term in new}
    if _MANY_VALUED.search(first.text) and not second.announces_change:
        return False
    if old_types | new_types <= _MEASURES:
        # Two measures that both differ are usually a value and its condition: "9 on Mondays", "11 on Sundays".
        kinds = (old_types | new_types) - {"unit"}
        return len(kinds) == 1 or second.announces_change or (kinds == {"number", "month"} and _is_one_date(first))
    if max(len(old), len(new)) > 3 or not _is_contiguous(old, first) or not _is_contiguous(new, second):
        return False
    if _ATTRIBUTES["home"].match(first.text) and _WIDE_PLACES.search(f"{first.text} {second.text}"):
        return False
    both_names = old_types | new_types <= {"name", "number"}
    if second.announces_change and len(shared) * 2 >= len(first.stems - _LIGHT):
        return both_names or (len(old) == len(new) == 1 and len(shared) >= 2)
    if all(_SINGLE_VALUED.search(claim.text) for claim in (first, second)):
        return both_names or len(old) == len(new) == 1
    return both_names and all(_USES_FOR.search(claim.text) for claim in (first, second))


def _only_in(claim: Claim, other: Claim) -> list[Term]:
    ignored = other.stems | _LIGHT
    return [
        term for term in claim.terms if term.stem not in ignored or (term.value_type and term.stem not in other.stems)
    ]


_VERB = cue(r"is|are|am|has|have|was|were|will|must|should|can|uses?")


def _is_in_subject(term: Term, claim: Claim) -> bool:
    """In "Ticket 88 is open" the number says which ticket; it is no value."""
    verb = _VERB.search(claim.text)
    if verb:
        return term.stem in read_claim(claim.text[: verb.start()]).stems
    position = claim.terms.index(term)
    return position == 0 or (position == 1 and len(claim.terms) > 2)


def _is_contiguous(terms: list[Term], claim: Claim) -> bool:
    positions = [claim.terms.index(term) for term in terms]
    return max(positions) - min(positions) < len(terms)


def _is_one_date(claim: Claim) -> bool:
    return bool(re.search(r"\b\d{1,2}(?:st|nd|rd|th)? (?:of )?[A-Z][a-z]+|[A-Z][a-z]+ \d{1,2}", claim.text))


_CONTRADICTIONS = (_gives_attribute_another_value, _denies, _says_the_opposite, _retracts, _switches, _replaces_a_value)
