"""Turns ids into the things, and the names, that a page shows."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet

from memories.models import Memory
from memories.sessions.store import find_entries
from memories.visibility import NAMED_RELATIONS, RESTRICTED, visible_memories
from tenants.actor import Actor
from tenants.problems import Unavailable


def named_memories(actor: Actor) -> QuerySet[Memory]:
    return visible_memories(actor).select_related(*NAMED_RELATIONS)


def is_id(text: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", text, re.IGNORECASE))


def holding_words(words: str) -> Q:
    """Or having this id. Private text is not searched: that it matches would tell what it says."""
    return Q(id=words) if is_id(words) else Q(text__icontains=words) & ~Q(visibility__in=RESTRICTED)


def memories_among(actor: Actor, ids: Iterable[UUID], most: int = 200) -> list[Memory]:
    return list(named_memories(actor).filter(id__any=list(ids)[:most]).order_by("recorded_at"))


def items_by_id(actor: Actor, ids: Collection[UUID]) -> dict[UUID, Any]:
    """Memories and session entries. Those that have gone are missing."""
    found: dict[UUID, Any] = {memory.id: memory for memory in memories_among(actor, ids, len(ids))}
    with suppress(Unavailable):
        found |= {entry.id: entry for entry in find_entries(actor.tenant_id, set(ids) - set(found))}
    return found


def usernames(ids: Iterable[int | None]) -> dict[int | None, str]:
    return dict(User.objects.filter(id__in=set(ids)).values_list("id", "username"))


def as_agent(member: Actor, agent_id: UUID | None) -> Actor:
    """For recalls that leave no receipt: it sees what that agent sees."""
    return replace(member, agent_id=agent_id)
