"""Which names are entities, which of them are the same one, and of what type each is."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import datetime

from django.db.models import Count, QuerySet

from memories.graph.triples import ALIAS_OF, key_of, triples_of
from memories.index.dates import CALENDAR_WORDS
from memories.models import EntityType, Memory, Mention, Triple
from memories.timeline import in_force

LONGEST_NAME = 100
# Written with capitals, yet no one's name: periods, numbers, and a program's constants.
_NOT_A_NAME = re.compile(
    rf"(?:{'|'.join(CALENDAR_WORDS)})s?(?: \d+)?|(?:[qh][1-4]|fy ?\d+)(?: \d+)?|[\d\W]+|[ap]m|utc|gmt"
    "|tues?|thu|thurs|fri|sept|two|three|four|five|six|seven|eight|nine|ten|true|false|none|null|nil|nan|todo|fyi|ok|asap"
)
_TEAM_WORDS = frozenset({"team", "squad", "department"})
_COMPANY_WORDS = frozenset({"ltd", "inc", "llc", "gmbh", "plc", "corp", "ag", "oy", "ab", "labs", "holdings"})
INSTITUTION_WORDS = frozenset({"university", "bank", "clinic", "hospital", "school", "institute", "group"})
# "The billing service" is Billing. "The billing team" is not.
_GENERIC_WORDS = frozenset({"service", "project", "app", "system"})


def may_be_entity(name: str) -> bool:
    is_plural_acronym = re.fullmatch("[A-Z]{2,}s", name)
    return 1 < len(name) <= LONGEST_NAME and not is_plural_acronym and not _NOT_A_NAME.fullmatch(name.lower())


def type_by_form(name: str) -> str:
    last = key_of(name).rpartition(" ")[2].rstrip(".")
    if last in _TEAM_WORDS:
        return EntityType.TEAM
    if " " in name and last in _COMPANY_WORDS | INSTITUTION_WORDS:
        return EntityType.ORGANISATION
    return EntityType.THING if last in _GENERIC_WORDS else ""


class Entities:
    """The entities that some triples name.

    It is built for each reader, so a hidden memory never affects which names are merged.
    """

    def __init__(
        self, triples: QuerySet[Triple], aliases: Iterable[tuple[str, str]], people: Iterable[tuple[str, object]] = ()
    ) -> None:
        """`people` adds the people who are only mentioned: each name with the subject of the memory that mentions it."""
        self._names: dict[str, str] = {}
        self._types: dict[str, Counter[str]] = defaultdict(Counter)
        self._people: dict[str, set[object]] = defaultdict(set)
        self._merged_into: dict[str, str] = {}
        for alias, entity in aliases:
            self._names.setdefault(key_of(entity), entity)
            self._merge(key_of(alias), key_of(entity))
        for end in ("subject", "object"):
            columns = (f"{end}_key", end, f"{end}_type", "memory__subject_id")
            for key, name, type, person, count in (
                triples.values_list(*columns).annotate(n=Count("*")).order_by("-n", end)
            ):
                self._names.setdefault(key, name)
                self._people[key].add(person)
                self._types[key].update({type: count} if type else {})
        for name, person in people:
            if (key := key_of(name)) not in self._people:
                self._names.setdefault(key, name)
                self._types[key][EntityType.PERSON] += 1
            self._people[key].add(person)
        self._join_short_names(triples)
        self._members = defaultdict(set)
        for alias in self._merged_into:
            self._members[self.key(alias)].add(alias)

    @classmethod
    def of(cls, memories: QuerySet[Memory], as_of: datetime | None = None) -> "Entities":
        people = Mention.objects.filter(memory__in=memories, type=EntityType.PERSON).order_by("name")
        named = people.values_list("name", "memory__subject_id").distinct()
        return cls(triples_of(memories), stated_aliases(memories, as_of), named)

    def key(self, name: str) -> str:
        key = key_of(name)
        while key in self._merged_into:
            key = self._merged_into[key]
        return key

    def keys(self, name: str) -> set[str]:
        """The keys of all the names of this entity."""
        return {key := self.key(name), *self._members[key]}

    def name(self, name: str) -> str:
        return self._names.get(self.key(name), name)

    def other_names(self, name: str) -> list[str]:
        return sorted(self._names[key] for key in self._members[self.key(name)] if key in self._names)

    def type(self, name: str) -> EntityType:
        votes = sum((self._types[key] for key in sorted(self.keys(name))), Counter())
        return EntityType(type_by_form(self.name(name)) or max(votes, key=votes.__getitem__, default=EntityType.THING))

    def matching(self, words: str) -> list[str]:
        """The entity of this name. If there is none, those whose names hold these words: "Gateway" finds "API Gateway"."""
        wanted = key_of(words)
        if wanted in self._names or wanted in self._merged_into:
            return [self.name(words)]
        wanted = wanted.removeprefix("the ")
        found = [wanted] if wanted in self._names else [key for key in self._names if f" {wanted} " in f" {key} "]
        return sorted({self.name(key) for key in found}) or [words]

    def keys_matching(self, words: str) -> set[str]:
        return {key for name in self.matching(words) for key in self.keys(name)}

    def names(self) -> list[str]:
        return sorted({self.name(key) for key in self._names}, key=key_of)

    def _merge(self, alias: str, entity: str) -> None:
        if (alias := self.key(alias)) != (entity := self.key(entity)):
            self._merged_into[alias] = entity

    def _join_short_names(self, triples: QuerySet[Triple]) -> None:
        """A short name joins the one full name that it can stand for, unless some fact relates the two."""
        fuller = defaultdict(set)
        for key in self._people:
            for short in self._short_forms(key):
                if self._may_be_same(short, key):
                    fuller[short].add(key)
        joined = {short: min(keys) for short, keys in fuller.items() if len(set(map(self.key, keys))) == 1}
        named = [key for pair in joined.items() if pair[0] in self._people for key in pair]
        between = triples.filter(subject_key__in=named, object_key__in=named) if named else triples.none()
        related = set(map(frozenset, between.values_list("subject_key", "object_key")))
        for short, full in sorted(joined.items()):
            if short not in self._merged_into and frozenset((short, full)) not in related:
                self._merge(*((full, short) if full.rpartition(" ")[2] in _GENERIC_WORDS else (short, full)))

    def _own_type(self, key: str) -> str:
        return type_by_form(key) or max(sorted(self._types[key]), key=self._types[key].__getitem__, default="")

    def _short_forms(self, key: str) -> list[str]:
        first, _, rest = key.partition(" ")
        most, _, last = key.rpartition(" ")
        if not rest:
            return []
        if last in _COMPANY_WORDS | _GENERIC_WORDS:
            return [most]
        if self._own_type(key) == EntityType.PERSON:
            return [first, last]
        # "API Gateway" is the Gateway, but "Stripe Billing" is Stripe's, and not our Billing.
        is_qualified = self._own_type(key) in ("", EntityType.THING) and first not in self._people
        return [rest] if is_qualified and rest.replace(" ", "").isalpha() else []

    def _may_be_same(self, short: str, full: str) -> bool:
        """One customer's Anna is not another's Anna Berg."""
        if short not in self._people:
            # No fact names it, but a hallway or a question may.
            return self._own_type(full) == EntityType.PERSON and full.startswith(f"{short} ")
        people = self._people[short], self._people[full]
        is_within_reach = None in people[1] or people[0] <= people[1]
        types = {self._own_type(short), self._own_type(full)} - {""}
        return is_within_reach and (len(types) < 2 or full.rpartition(" ")[2] in _COMPANY_WORDS)


def stated_aliases(memories: QuerySet[Memory], as_of: datetime | None = None) -> list[tuple[str, str]]:
    stated = memories.filter(in_force(as_of=as_of), details__has_key="triple", details__triple__predicate=ALIAS_OF)
    rows = stated.filter(full_text="").order_by("recorded_at").values_list("details__triple", flat=True)
    return [(each["subject"], each["object"]) for each in rows]
