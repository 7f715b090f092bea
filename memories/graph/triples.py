"""A triple is what one memory says of two entities. A caller gives it, in the memory's `details`, or it is read from the text.

An alias is a triple too, so it can be hidden or ended.
"""

import re
from collections.abc import Iterable
from typing import Any

from django.db.models import Q, QuerySet
from pydantic import Field

from memories.graph.predicates import family_of
from memories.index.english import STOP_WORDS
from memories.index.terms import fold
from memories.models import Memory, Status, Triple, Visibility
from memories.visibility import About, about_person, unmasked, visible_memories
from tenants.actor import Actor
from tenants.schema import Input, Name

ALIAS_OF = "alias_of"
# The method of a memory that ends a fact.
DENIAL = "denial"
MOST_WORDS_IN_A_NAME = 5
# A longer one might not fit in a B-tree's entry.
LONGEST_KEY = 300


class Within(Input):
    user_id: Name | None = Field(None, description="Adds what is about this person, as in a search.")
    all_users: bool = Field(False, description="Cover every person's memories, as in a search.")
    application: Name | None = Field(None, description="Only this application and the shared pool.")


def key_of(name: str) -> str:
    """The same for a name in any case, with or without accents, apostrophes and underscores."""
    return " ".join(re.sub("['’]", "", fold(name)).replace("_", " ").split())[:LONGEST_KEY]


def predicate_of(words: str) -> str:
    return "_".join(words.lower().split())


def triple(subject: str, predicate: str, object: str) -> dict[str, Any]:
    names = {"subject": subject, "predicate": predicate_of(predicate), "object": object}
    return {"triple": names | {"subject_key": key_of(subject), "object_key": key_of(object)}}


def reachable(actor: Actor, within: Within) -> QuerySet[Memory]:
    """What a search with the same arguments could recall, at any time."""
    about = about_person(actor, within.user_id, About.EVERYONE if within.all_users else About.NO_ONE)
    home = Q(workspace_id=actor.workspace_id) | Q(visibility=Visibility.TENANT)
    rows = visible_memories(actor, about).filter(home, unmasked(actor), status=Status.ACTIVE)
    return rows.filter(Q(application=None) | Q(application__name=within.application)) if within.application else rows


def triples_of(memories: QuerySet[Memory]) -> QuerySet[Triple]:
    return Triple.objects.filter(memory__in=memories)


def naming(keys: set[str], direction: str = "both") -> Q:
    outgoing, incoming = Q(subject_key__in=sorted(keys)), Q(object_key__in=sorted(keys))
    return {"outgoing": outgoing, "incoming": incoming, "both": outgoing | incoming}[direction]


def is_given(memory: Memory) -> bool:
    """Whether a caller supplied the memory's triple.

    Release 0.1 also stored parsed triples in `details`; those do not count.
    """
    is_callers = memory.method == DENIAL or (memory.method == Memory.VERBATIM and not memory.run_id)
    return is_callers and "triple" in memory.details and not memory.full_text


def row_of(memory: Memory, subject: str, predicate: str, object: str) -> Triple:
    family = family_of(predicate)
    return Triple(
        memory=memory,
        **triple(subject, predicate, object)["triple"],
        subject_type=family.subject,
        object_type=family.object,
        valid_from=memory.valid_from,
    )


def store_given(memories: Iterable[Memory]) -> None:
    """Index the triples that came with these saved memories."""
    rows = []
    for memory in filter(is_given, memories):
        stated = memory.details["triple"]
        rows.append(row := row_of(memory, stated["subject"], stated["predicate"], stated["object"]))
        row.is_given = row.is_whole = True
        row.is_denial, row.has_start = memory.method == DENIAL, not memory.details.get("has_no_start")
    Triple.objects.bulk_create(rows)


def corrected_triple(old: Memory, text: str) -> dict[str, Any]:
    """The `details` of a correction that puts another name at one end of a given fact. Any other is left to the parser."""
    if not is_given(old) or old.method == DENIAL:
        return {}
    stated = old.details["triple"]
    subject, found, object = text.strip().removesuffix(".").partition(f" {stated['predicate'].replace('_', ' ')} ")
    ends = ((subject, stated["subject"]), (object, stated["object"]))
    changed = [(new, before) for new, before in ends if key_of(new) != key_of(before)]
    is_same_sort = found and len(changed) < 2 and all(_is_name_like(*names) for names in changed)
    return triple(subject, stated["predicate"], object) if is_same_sort else {}


def _is_name_like(new: str, before: str) -> bool:
    """Not "Lantern never", nor "Kafka since the outage"."""
    parts = new.split()
    is_plain = re.fullmatch(r"[\w .+#/&-]{1,100}", new) and STOP_WORDS.union(["never"]).isdisjoint(new.lower().split())
    has_same_case = before.islower() or not any(part.isalpha() and part.islower() for part in parts)
    return bool(is_plain) and has_same_case and 0 < len(parts) <= MOST_WORDS_IN_A_NAME
