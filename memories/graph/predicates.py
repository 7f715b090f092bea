"""What is known of common predicates. Any other predicate is stored and found just as well, as a family of its own."""

from dataclasses import dataclass
from functools import cache

from memories.index.terms import words
from memories.models import EntityType

PERSON, ORGANISATION, PLACE, THING = EntityType.PERSON, EntityType.ORGANISATION, EntityType.PLACE, EntityType.THING


@dataclass(frozen=True)
class Family:
    """Predicates that mean the same, so that denying one denies them all."""

    predicates: str
    # What the two ends usually are; empty if that varies.
    subject: str = ""
    object: str = ""
    # Other words by which a question asks for it.
    asked_as: str = ""
    # Words that ask for it from its other end: "who manages X" for "X reports to".
    backwards: str = ""


_WHEREABOUTS = "where city country town based located lives"
FAMILIES = (
    Family("owns responsible_for in_charge_of", PERSON, THING, "owner", "belongs"),
    Family("belongs_to part_of member_of subsidiary_of", asked_as="team group parent", backwards="owner owns"),
    Family("maintains looks_after handles", PERSON, THING, "maintainer responsible"),
    Family("leads heads runs oversees", PERSON, "", "leader charge manager"),
    Family("manages supervises", PERSON, "", "boss", "reports"),
    Family("reports_to", PERSON, PERSON, backwards="manages boss supervises"),
    Family("mentors coaches", PERSON, PERSON),
    Family("married_to wife_of husband_of spouse_of", PERSON, PERSON),
    Family("works_at works_for", PERSON, ORGANISATION, "company", "employer employs"),
    Family("works_on", PERSON, THING),
    Family("works_in", PERSON),
    Family("studies_at", PERSON, ORGANISATION, "school university"),
    Family("employs", ORGANISATION, PERSON, "employer", "works"),
    Family("founded co-founded", PERSON, ORGANISATION, "founder started"),
    Family("created built wrote designed developed", PERSON, THING, "creator author made"),
    Family("ceo_of cto_of cfo_of coo_of", PERSON, ORGANISATION),
    Family("lives_in works_from", PERSON, PLACE, _WHEREABOUTS),
    Family("based_in located_in headquartered_in", "", PLACE, _WHEREABOUTS),
    Family("customer_of client_of", ORGANISATION, ORGANISATION),
    Family("supplies", ORGANISATION, ORGANISATION, "supplier vendor"),
    Family("acquired", ORGANISATION, ORGANISATION, "bought owner owns"),
    Family("uses", "", THING, "depends relies"),
    Family("depends_on relies_on requires needs", THING, THING, "dependency uses"),
    Family("runs_on hosted_on deployed_on deploys_to", THING, THING, "where"),
    Family("written_in", THING, THING, "language"),
    Family("built_with built_on builds_on", THING, THING, "framework uses"),
    Family("calls talks_to connects_to integrates_with", THING, THING, "depends uses"),
    Family("replaces replaced", asked_as="successor"),
)
_BY_PREDICATE = {predicate: family for family in FAMILIES for predicate in family.predicates.split()}


def family_of(predicate: str) -> Family:
    return _BY_PREDICATE.get(predicate) or Family(predicate)


def is_common(predicate: str) -> bool:
    return predicate in _BY_PREDICATE


def asking_stems(predicate: str) -> frozenset[str]:
    """The stems by which a question may ask for facts with this predicate."""
    return _stems(family) if (family := _BY_PREDICATE.get(predicate)) else frozenset(words(predicate))


def is_asked_backwards(predicate: str, stems: frozenset[str]) -> bool:
    return not stems.isdisjoint(words(family_of(predicate).backwards))


def is_relation_word(stem: str) -> bool:
    return any(stem in _stems(family) for family in FAMILIES)


@cache
def _stems(family: Family) -> frozenset[str]:
    return frozenset(words(family.predicates) + words(f"{family.asked_as} {family.backwards}", keep_stop_words=True))
