"""A fact of the graph is a memory whose `details` hold a triple. An alias is a fact too, so it can be hidden or ended."""

import re
from collections import defaultdict
from datetime import datetime
from typing import Any

from django.db.models import Q, QuerySet
from pydantic import Field

from memories.index.terms import fold
from memories.models import Memory, Status, Visibility
from memories.timeline import in_force
from memories.visibility import About, about_person, unmasked, visible_memories
from tenants.actor import Actor
from tenants.schema import Input, Name

ALIAS_OF = "alias_of"


class Within(Input):
    user_id: Name | None = Field(None, description="Adds what is about this person, as in a search.")
    all_users: bool = Field(False, description="Cover every person's memories, as in a search.")
    application: Name | None = Field(None, description="Only this application and the shared pool.")


def key_of(name: str) -> str:
    """The same for a name in any case, with or without accents, apostrophes and underscores."""
    return " ".join(re.sub("['’]", "", fold(name)).replace("_", " ").split())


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


def facts_in(memories: QuerySet[Memory]) -> QuerySet[Memory]:
    """Not those with words cut out of them, which their triple may hold."""
    return memories.filter(details__has_key="triple", full_text="")


def naming(keys: set[str], direction: str = "both") -> Q:
    outgoing, incoming = (Q(**{f"details__triple__{end}_key__in": sorted(keys)}) for end in ("subject", "object"))
    return {"outgoing": outgoing, "incoming": incoming, "both": outgoing | incoming}[direction]


class Aliases:
    """Which names are one entity, as far as the given memories tell."""

    def __init__(self, memories: QuerySet[Memory], as_of: datetime | None = None) -> None:
        aliases = facts_in(memories).filter(in_force(as_of=as_of), details__triple__predicate=ALIAS_OF)
        self._merged_into: dict[str, str] = {}
        self._names: dict[str, str] = {}
        for stated in aliases.order_by("recorded_at").values_list("details__triple", flat=True):
            alias, entity = self.key(stated["subject"]), self.key(stated["object"])
            self._names.setdefault(entity, stated["object"])
            if alias != entity:
                self._merged_into[alias] = entity
        self._members = defaultdict(set)
        for alias in self._merged_into:
            self._members[self.key(alias)].add(alias)

    def key(self, name: str) -> str:
        key = key_of(name)
        while key in self._merged_into:
            key = self._merged_into[key]
        return key

    def name(self, name: str) -> str:
        return self._names.get(self.key(name), name)

    def keys(self, name: str) -> set[str]:
        return {key := self.key(name), *self._members[key]}
