"""Reviewing the memories that name a person without being about them: each is kept, redacted or erased."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Literal, NamedTuple
from uuid import UUID

from django.db.models import Count, Q, QuerySet

from erasure.models import PrivacyRequest, Reach
from erasure.people import MOST_WORDS, about_others, mentioning, name_pattern, name_words, naming
from erasure.plan import make_plan
from erasure.requests import Forget, forget
from erasure.targets import Target, as_word
from memories.models import SUMMARY_KINDS, Memory
from memories.visibility import NAMED_RELATIONS, require_changeable, visible
from memories.writing.remember import write_one
from memories.writing.request import Draft, Remember
from tenants import audit
from tenants.actor import Actor
from tenants.models import Scope
from tenants.operation import operation
from tenants.problems import NotFound, StateConflict
from tenants.schema import ById, Done

Decision = Literal["keep", "redact", "erase"]
# Not "[erased]": that marks a missing statement, so the words around it would be read as two sentences.
NAME_REMOVED = "[name removed]"


class ReviewMentions(ById):
    decisions: dict[UUID, Decision]


def open_request(request_id: UUID) -> PrivacyRequest:
    if found := PrivacyRequest.objects.filter(id=request_id, closed_at=None).first():
        return found
    raise NotFound("This request is closed, or not here.")


def mentions_of(actor: Actor, request: PrivacyRequest) -> QuerySet[Memory]:
    named = mentioning(*request.user_ids, *request.names).filter(visible(actor))
    return named.select_related("workspace", *NAMED_RELATIONS).order_by("recorded_at")


def unreviewed_mentions(actor: Actor, request: PrivacyRequest) -> QuerySet[Memory]:
    return mentions_of(actor, request).exclude(id__any=list(request.decisions))


class MentionsLeft(NamedTuple):
    unreviewed: int
    # The first and last words of the person's names, each with the number of memories that have it and are no mention.
    unsought: dict[str, int]


def mentions_left(actor: Actor, request: PrivacyRequest) -> MentionsLeft:
    """What an export or an erasure would pass over, counted in one scan.

    Parts of names are only shown, never sought by themselves: "Ana" may be someone else, whose data an export would
    give away.
    """
    names = (*request.user_ids, *request.names)
    if not names:
        return MentionsLeft(0, {})
    ends = {word for own in map(name_words, names) if len(own) > 1 for word in (own[0], own[-1])}
    parts = sorted({word.capitalize() for word in ends if word.isalpha() and len(word) > 1})[:MOST_WORDS]
    named = naming(*names)
    conditions = [named & ~Q(id__any=list(request.decisions)), *(Q(text__regex=as_word(p)) & ~named for p in parts)]
    counters = {f"n{n}": Count("id", filter=condition) for n, condition in enumerate(conditions)}
    unreviewed, *counts = about_others(*names).filter(visible(actor)).aggregate(**counters).values()
    return MentionsLeft(unreviewed, {part: count for part, count in zip(parts, counts, strict=True) if count})


def can_be_redacted(memory: Memory) -> bool:
    """A summary cannot be, since it is rebuilt from its sources.

    Nor can a superseded or expired memory: its copy would be current.
    """
    return memory.kind not in SUMMARY_KINDS and memory.state in ("active", "stale")


def replacing(pattern: str, mark: str) -> Callable[[Any], Any]:
    """A function that puts the mark in place of the pattern's whole words, in a text or anywhere in JSON."""
    words = re.compile(rf"(?<![^\W_])(?:{pattern})(?![^\W_])", re.IGNORECASE)
    return partial(with_texts_changed, lambda text: words.sub(mark, text) if pattern else text)


def with_texts_changed(change: Callable[[str], str], value: Any) -> Any:
    """A text, or JSON with the change made to each of its names and texts."""
    if isinstance(value, dict):
        return {change(name): with_texts_changed(change, each) for name, each in value.items()}
    if isinstance(value, list):
        return [with_texts_changed(change, each) for each in value]
    return change(value) if isinstance(value, str) else value


@operation(scope=Scope.GOVERN, destructive=True)
def review_mentions(actor: Actor, request: ReviewMentions) -> Done:
    """Redacting erases the memory, through the same gate as any erasure, and stores a copy without the names."""
    reviewed = open_request(request.id)
    chosen = list(mentions_of(actor, reviewed).filter(id__any=request.decisions.keys()))
    going = [memory for memory in chosen if request.decisions[memory.id] != "keep"]
    # Session entries cannot be rolled back, so every refusal comes before the first change.
    plan = make_plan(actor, Target(Reach.SELECTION, actor.workspace_id, ids=[each.id for each in going]), cascade=False)
    if plan.holds:
        raise StateConflict(
            "A legal hold covers one of these, so nothing was changed. Keep it, or release the hold first."
        )
    if plan.blockers:
        raise StateConflict("Other memories depend on one of these, so nothing was changed. Correct those first.")
    redacted = [memory for memory in going if request.decisions[memory.id] == "redact"]
    if not all(map(can_be_redacted, redacted)):
        raise StateConflict("One of these is no longer in force, so it can only be kept or erased.")
    for memory in going:
        require_changeable(actor, memory)
    without_names = replacing(name_pattern(*reviewed.user_ids, *reviewed.names), NAME_REMOVED)
    # The latest first, so that none is blocked by another of these that depends on it.
    for memory in reversed(going):
        if Memory.objects.filter(visible(actor), id=memory.id).exists():
            forget(actor, Forget(id=memory.id, cascade=True))
    for memory in redacted:
        _store_copy(actor, memory, without_names)
    reviewed.decisions |= {str(memory.id): request.decisions[memory.id] for memory in chosen}
    reviewed.save(update_fields=["decisions"])
    counts = {"kept": len(chosen) - len(going), "redacted": len(redacted), "erased": len(going) - len(redacted)}
    audit.record(actor, "request.mentions_reviewed", reviewed.id, reason="", subject_id=None, **counts)
    return Done()


def _store_copy(actor: Actor, old: Memory, without_names: Callable[[Any], Any]) -> None:
    """Store a redacted copy with the same audience and times. The reviewer does not need the `write` scope for this."""
    labels = {
        name: without_names(getattr(old, name)) for name in ("text", "speaker", "topic", "source", "tags", "metadata")
    }
    # Two keys may differ only in a name, and one would then supersede the other.
    key = old.key if without_names(old.key) == old.key else ""
    places = {"user_id": old.subject, "run_id": old.run, "application": old.application, "key": key}
    kept = ("kind", "visibility", "source_kind", "valid_from", "valid_to", "expires_at")
    request = Remember(
        **{name: value for name, value in labels.items() if value},
        **{name: str(place) for name, place in places.items() if place},
        **{name: getattr(old, name) for name in kept},
        occurred_at=old.occurred_locally,
    )
    writer = replace(actor.in_workspace(old.workspace), scopes=actor.scopes | {Scope.WRITE, Scope.CURATE})
    write_one(writer, Draft(request, {"agent_id": old.agent_id, "trust": old.trust}))
