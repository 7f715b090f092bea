"""Puts a check's phrases and its latest result in words, masking what is private."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.db.models import prefetch_related_objects
from django.utils import timezone
from django.utils.html import format_html

from memories.checks.phrases import holds, plain
from memories.lineage import unrevoked_links
from memories.models import Check, CheckPhrase, Link, Memory, Status
from memoryhub.admin import display
from memoryhub.admin.memory_lists import items_by_id
from memoryhub.admin.viewer import current_viewer


def load_results(checks: Sequence[Any]) -> None:
    """Gives each check `stored`, the memories that it quotes by id, and `successors`, what has replaced them."""
    actor = current_viewer().actor
    prefetch_related_objects(list(checks), "phrases")
    quoted = {each for check in checks for phrase in check.phrases.all() for each in phrase.memory_ids}
    replaced = dict(unrevoked_links(Link.Type.REVISES).filter(target__any=quoted).values_list("target_id", "source_id"))
    stored = items_by_id(actor, quoted | set(filter(None, replaced.values())))
    for check in checks:
        check.stored, check.successors = stored, {old: stored.get(new) for old, new in replaced.items()}


def masks_phrases(check: Any) -> bool:
    """Whether to mask the check's phrases: it is about a person, or a phrase quotes, or may quote, a private memory."""
    viewer = current_viewer()

    def is_private(phrase: CheckPhrase) -> bool:
        if not phrase.memory_ids:
            # Only its first run finds out what a key's phrase quotes.
            return phrase.is_met is None and not phrase.is_from_console
        # A turn that repeated a statement stays readable when that is narrowed, but loses its words.
        readable = (item for item in map(check.stored.get, phrase.memory_ids) if item and not viewer.masks(item))
        return not any(holds(plain(item.text), phrase) for item in readable)

    worded = (phrase for phrase in check.phrases.all() if phrase.text)
    return viewer.masks(check) or (str(check.id) not in viewer.revealed and any(map(is_private, worded)))


def words_of(check: Check, phrase: CheckPhrase, length: int = 90) -> str:
    if not phrase.text:
        return display.masked("Erased words")
    return (
        display.masked("Private words")
        if masks_phrases(check)
        else format_html("“{}”", display.name(phrase.text, length))
    )


def what_changed(check: Any) -> list[str]:
    """A line for each phrase that failed, and for a model that has changed since the check last passed."""
    lines = [
        display.with_note(
            format_html("{} {}", "Holds" if phrase.is_forbidden else "Lacks", words_of(check, phrase)),
            cause(check, phrase),
        )
        for phrase in check.phrases.all()
        if phrase.is_met is False
    ]
    return [*lines, *circumstances(check)]


def circumstances(check: Check) -> list[str]:
    lines: list[str] = []
    if check.failing_since and check.passed_at and check.passed_model_names != check.model_names:
        before, now = (names or "none" for names in (check.passed_model_names, check.model_names))
        lines.append(display.with_note("The model has changed since it passed", f"From {before} to {now}"))
    if check.is_degraded:
        lines.append(display.with_note("A model or Redis did not answer", "It is run again within 15 minutes"))
    return lines


def cause(check: Any, phrase: CheckPhrase) -> str:
    """Why a phrase failed, as far as its memories show without another recall."""
    item = source_of(check, phrase)
    if phrase.is_forbidden:
        return format_html("From {}", display.memory_link(item, 90)) if item else ""
    if item is None:
        return "What held it was erased" if phrase.memory_ids or not phrase.text else "No memory has held it"
    if successor := check.successors.get(item.id):
        return format_html("Replaced by {}", display.memory_link(successor, 90))
    return display.anchor(display.admin_url(item), _state_of(item)) if isinstance(item, Memory) else _state_of(item)


def source_of(check: Any, phrase: CheckPhrase) -> Any:
    """The memory or entry that held the phrase most lately, if it is still there."""
    ids: list[UUID] = phrase.memory_ids
    return next(filter(None, map(check.stored.get, ids)), None)


def _state_of(item: Any) -> str:
    if item.status != Status.ACTIVE:
        return (
            "Its memory is in quarantine" if item.status == Status.QUARANTINED else "An erasure has hidden its memory"
        )
    ends = (getattr(item, name, None) for name in ("superseded_from", "expires_at", "valid_to"))
    has_ended = any(end and end <= timezone.now() for end in ends)
    return "Its memory is no longer in force" if has_ended else "Its memory is still there, but is not delivered"
