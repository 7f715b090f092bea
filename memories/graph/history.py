"""Puts triples together as facts: one for each unbroken stretch of time in which some memory says the same thing.

Nothing here is stored. So a fact is as visible as the memories that state it, and ends, or returns, when they do.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from uuid import UUID

from django.db.models import F, Min, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from memories.graph.entities import Entities
from memories.graph.predicates import family_of
from memories.graph.triples import ALIAS_OF, triples_of
from memories.models import Link, Memory, Triple

ALWAYS, FOREVER = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)
_OF_MEMORY = ("occurred_at", "recorded_at", "valid_to", "source", "subject_id", "application_id")


@dataclass
class Support:
    """A triple, and the time for which its memory vouches for it."""

    triple: Triple
    start: datetime
    end: datetime

    def holds_at(self, moment: datetime) -> bool:
        return self.start <= moment < self.end


@dataclass
class Fact:
    subject: str
    predicate: str
    object: str
    # In the order in which they start.
    supports: list[Support]

    @property
    def start(self) -> datetime:
        return self.supports[0].start

    @property
    def end(self) -> datetime:
        return max(support.end for support in self.supports)

    def holds_at(self, moment: datetime) -> bool:
        return self.start <= moment < self.end

    def triples_at(self, moment: datetime) -> list[Triple]:
        """The triples that hold at this moment, or all of them if none does.

        One that a caller added comes first, then the latest.
        """
        holding = [support for support in self.supports if support.holds_at(moment)] or self.supports
        return sorted((support.triple for support in reversed(holding)), key=lambda triple: not triple.is_given)

    def memory_ids_at(self, moment: datetime) -> list[UUID]:
        return list(dict.fromkeys(triple.memory_id for triple in self.triples_at(moment)))


class Graph:
    """What some memories say, as it was known at `as_of`. Give it only memories that the reader may see."""

    def __init__(self, memories: QuerySet[Memory], as_of: datetime | None = None, entities: Entities | None = None):
        known = memories.exclude(expires_at__lte=as_of or timezone.now())
        self.memories, self._as_of = known.filter(recorded_at__lte=as_of) if as_of else known, as_of
        self.triples = triples_of(self.memories)
        self.entities = entities or Entities.of(self.memories, as_of)

    def facts_of(self, triples: Iterable[Triple]) -> list[Fact]:
        """The facts that these triples are a part of, each with all its supports."""
        wanted = list(triples)
        subjects = {key for each in wanted for key in self.entities.keys(each.subject)}
        objects = {key for each in wanted for key in self.entities.keys(each.object)}
        alike: dict[tuple[str, str, str], list[Triple]] = defaultdict(list)
        for triple in self._loaded(Q(subject_key__in=subjects, object_key__in=objects)) if wanted else ():
            subject, object = self._ends(triple)
            alike[subject, family_of(triple.predicate).predicates, object].append(triple)
        ids = {each.id for each in wanted}
        facts = (fact for group in alike.values() for fact in self._facts(group))
        return [fact for fact in facts if any(support.triple.id in ids for support in fact.supports)]

    def _ends(self, triple: Triple) -> tuple[str, str]:
        if triple.predicate == ALIAS_OF:
            return triple.subject_key, triple.object_key
        return self.entities.key(triple.subject), self.entities.key(triple.object)

    def _loaded(self, rule: Q) -> QuerySet[Triple]:
        triples = self.triples.filter(rule).select_related("memory")
        own = [field.name for field in Triple._meta.concrete_fields]
        triples = triples.only(*own, *(f"memory__{name}" for name in _OF_MEMORY))
        if self._as_of is None:
            return triples.annotate(superseded_from=F("memory__superseded_from"))
        revisions = Link.objects.filter(
            Q(revoked_at=None) | Q(revoked_at__gt=self._as_of),
            target=OuterRef("memory_id"),
            type=Link.Type.REVISES,
            created_at__lte=self._as_of,
        )
        earliest = revisions.values("target").annotate(earliest=Min("effective_at")).values("earliest")
        return triples.annotate(superseded_from=Subquery(earliest))

    def _facts(self, alike: list[Triple]) -> Iterator[Fact]:
        denials = [each for each in alike if each.is_denial and (each.is_given or not _superseded_from(each))]
        supports = [_support(each, denials) for each in alike if not each.is_denial]
        latest: dict[str, Fact] = {}
        for support in sorted(supports, key=lambda each: (each.start, each.triple.valid_from, each.triple.id)):
            triple, fact = support.triple, latest.get(support.triple.predicate)
            # Each fact that a caller adds keeps its own id and dates.
            is_apart = fact and triple.is_given and any(each.triple.is_given for each in fact.supports)
            if fact and support.start <= fact.end and not is_apart:
                fact.supports.append(support)
                continue
            subject = triple.subject if triple.predicate == ALIAS_OF else self.entities.name(triple.subject)
            latest[triple.predicate] = Fact(subject, triple.predicate, self.entities.name(triple.object), [support])
            yield latest[triple.predicate]


def _superseded_from(triple: Triple) -> datetime | None:
    return vars(triple)["superseded_from"]


def _support(triple: Triple, denials: list[Triple]) -> Support:
    start = triple.valid_from if triple.has_start else ALWAYS
    ends = [triple.valid_to, triple.memory.valid_to, _superseded_from(triple)]
    ends += [denial.valid_from for denial in denials if _ends(denial, triple)]
    return Support(triple, start, max(start, min(filter(None, ends), default=FOREVER)))


def _ends(denial: Triple, triple: Triple) -> bool:
    """A denial ends what was said before it, of the same person or by the team. A fact that a caller added stays."""
    denied, stated = denial.memory, triple.memory
    return (
        not triple.is_given
        and (stated.occurred_at, stated.recorded_at) <= (denied.occurred_at, denied.recorded_at)
        and denied.subject_id in (None, stated.subject_id)
        and len({denied.application_id, stated.application_id} - {None}) < 2
    )
