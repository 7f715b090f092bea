"""Follows the graph for a question that takes two facts: "Who manages the owner of Billing?"."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from memories.graph.entities import Entities, stated_aliases
from memories.graph.history import Fact, Graph
from memories.graph.predicates import asking_stems, is_asked_backwards, is_relation_word
from memories.graph.triples import ALIAS_OF, MOST_WORDS_IN_A_NAME, key_of, naming, triples_of
from memories.index.english import STOP_WORDS
from memories.index.sql import fetch
from memories.index.terms import words
from memories.models import Memory
from memories.queries import recall as queries
from memories.recall.query import Query
from memories.recall.request import Search
from memories.recall.scope import SearchScope

LONGEST_QUESTION = 30
MOST_TRIPLES, MOST_PATHS = 200, 4
# Two relations take a phrase within a phrase: "the owner of", "Tom's manager", "the service that", "the team Ana leads".
_NESTS = re.compile(r"\b(?:of|whoever|whose|the)\b|['’]s\b|\w \b(?:that|which|who)\b", re.IGNORECASE)
# "Who manages X?" asks for a fact's subject. "What does X use?" and "Where is X based?" ask for its object.
_ASKS_FOR_OBJECT = re.compile(r"\b(?:does|do|did|where)\b|\b(?:in|on|to|at|with|from)\W*$", re.IGNORECASE)


def memories_on_paths(scope: SearchScope, request: Search, query: Query) -> list[UUID]:
    """For each path from an entity that the query names, along two facts that it asks for, a memory of each fact."""
    stems = words(query.text, keep_stop_words=True) if _NESTS.search(query.text) else []
    if len(stems) > LONGEST_QUESTION or not any(map(is_relation_word, stems)):
        return []
    phrases = set(_phrases(query.text))
    # Most recalls end here, after one look at the index.
    if not fetch(queries.NAMES_AN_ENTITY, {"keys": sorted(phrases)}, prepare=True):
        return []
    # Without the scope's limits of time and labels, so that a denial counts. The pool takes only what those admit.
    memories = Memory.objects.filter(scope.conditions["hidden"], scope.conditions.get("other_application", Q()))
    walk = _Walk(memories, request.as_of, request.valid_at or request.as_of or timezone.now())
    wants_object = bool(_ASKS_FOR_OBJECT.search(query.text))
    telling = {*words(query.text), *filter(is_relation_word, stems)}
    # "Who is the owner of Billing?" has no word left to ask for a second fact.
    steps = [(first, bridge, left) for first, bridge, left in walk.first_steps(phrases, stems) if left & telling]
    paths = []
    for first, bridge, left in steps[:MOST_PATHS]:
        for second, other in walk.facts_around([bridge]):
            asked = asking_stems(second.predicate) & left
            is_new = other not in (first.subject, first.object)
            leads_to_object = (other == second.object) != is_asked_backwards(second.predicate, asked)
            if asked and is_new and (leads_to_object == wants_object or not asked & asking_stems(first.predicate)):
                paths.append((leads_to_object == wants_object, first, second))
    best = [path for path in paths if path[0]] or paths
    return list(dict.fromkeys(walk.memory_of(fact) for _, *facts in best[:MOST_PATHS] for fact in facts))


def _phrases(text: str) -> Iterator[str]:
    """Each few words in a row that could be a name, as keys."""
    parts = key_of(re.sub(r"['’]s\b|[?!,;:()\"“”`]|\.(?=\s|$)", " ", text)).split()
    for start, part in enumerate(parts):
        if part not in STOP_WORDS:
            yield from (" ".join(parts[start : start + count]) for count in range(1, MOST_WORDS_IN_A_NAME + 1))


class _Walk:
    """Reads only the part of the graph around some names, so that its cost does not grow with the graph."""

    def __init__(self, memories: QuerySet[Memory], as_of: datetime | None, true_at: datetime) -> None:
        self._memories, self._as_of, self._true_at = memories, as_of, true_at
        self._aliases = stated_aliases(memories, as_of)

    def memory_of(self, fact: Fact) -> UUID:
        return fact.memory_ids_at(self._true_at)[0]

    def first_steps(self, phrases: set[str], stems: list[str]) -> list[tuple[Fact, str, set[str]]]:
        """Each fact that the query asks for, with its far end and the stems that may ask for a second fact."""
        steps = []
        for fact, bridge in self.facts_around(phrases):
            named = set(words(f"{fact.subject} {fact.object}"))
            asking = asking_stems(fact.predicate) - named
            # Of two words that could ask for it, the later belongs to the inner phrase.
            at = max((place for place, stem in enumerate(stems) if stem in asking), default=None)
            if at is not None and key_of(bridge) not in phrases:
                rest = (stem for place, stem in enumerate(stems) if abs(place - at) > 1 or stem not in asking)
                steps.append((fact, bridge, set(rest) - named))
        return steps

    def facts_around(self, names: Iterable[str]) -> list[tuple[Fact, str]]:
        """The facts that hold of these entities, each with the name at its other end."""
        keys = set(map(key_of, names))
        keys |= {key_of(name) for pair in self._aliases if keys.intersection(map(key_of, pair)) for name in pair}
        # Their short and full forms too, so that `Entities` can tell which are the same.
        alike = naming({key.partition(" ")[2] for key in keys})
        for word in {key.partition(" ")[0] for key in keys}:
            alike |= Q(subject_key__range=(word, f"{word}!")) | Q(object_key__range=(word, f"{word}!"))
        triples = triples_of(self._memories)
        entities = Entities(triples.filter(alike), self._aliases)
        graph, wanted = Graph(self._memories, self._as_of, entities), set(map(entities.key, keys))
        near = graph.triples.filter(naming({each for key in keys for each in entities.keys(key)}), is_denial=False)
        facts = graph.facts_of(near.exclude(predicate=ALIAS_OF).order_by("-valid_from")[:MOST_TRIPLES])
        return [
            (fact, fact.object if entities.key(fact.subject) in wanted else fact.subject)
            for fact in facts
            if fact.holds_at(self._true_at)
        ]
