"""Keeps a passage marked as replaced when it is edited and its contradicted sentence stays."""

import re
from collections.abc import Iterable

from memories.events import record_change
from memories.lineage import unrevoked_links
from memories.models import Kind, Link, Memory, Status
from memories.models.memory import PARTLY_CORRECTED
from memories.statements.wording import Phrase, phrases_of
from tenants import audit
from tenants.actor import Actor


def carry_marks(actor: Actor, old: Memory, new: Memory | None) -> list[Memory]:
    """Put the marks on `old`, with their conflicts, on what takes its place. Returns the passages that were marked.

    Mining retires a passage without naming a successor, so that is sought among its source's newer passages.
    """
    if old.kind != Kind.REFERENCE:
        return []
    marked = []
    for mark in unrevoked_links(Link.Type.UPDATES).filter(target=old).select_related("source"):
        if mark.source is None or mark.source == new or mark.source.superseded_from:
            continue
        correction = Phrase(mark.source.text)
        if not (contradicted := _closest_sentences(old, correction)):
            continue
        known = correction.stems & Phrase(old.text).stems
        for passage in [new] if new else _mined_since(mark, old, contradicted[0]):
            sentences = {sentence.tokens for sentence in phrases_of(passage.text)}
            # An edit that takes up the correction's words has probably answered it.
            is_answered = (correction.stems & Phrase(passage.text).stems) - known
            if not is_answered and all(sentence.tokens in sentences for sentence in contradicted):
                _copy_links(actor, mark, passage)
                marked.append(passage)
                if PARTLY_CORRECTED in old.details:
                    passage.details[PARTLY_CORRECTED] = True
                    passage.save(update_fields=["details"])
    if marked:
        record_change(actor, "updated", {passage.id for passage in marked}, fields=["updated_by"])
    return marked


def _closest_sentences(passage: Memory, correction: Phrase) -> list[Phrase]:
    shared = {sentence: len(sentence.stems & correction.stems) for sentence in phrases_of(passage.text)}
    most = max(shared.values(), default=0)
    return [sentence for sentence, count in shared.items() if count == most]


def _mined_since(mark: Link, old: Memory, sentence: Phrase) -> Iterable[Memory]:
    same_source = ("workspace_id", "source", "application_id", "subject_id", "visibility")
    return Memory.objects.filter(
        **{name: getattr(old, name) for name in same_source},
        details__has_key="mined",
        status=Status.ACTIVE,
        superseded_from=None,
        recorded_at__gt=max(mark.created_at, old.recorded_at),
        text__icontains=max(re.findall(r"\w+", sentence.text), key=len, default=""),
    )


def _copy_links(actor: Actor, mark: Link, passage: Memory) -> None:
    between = Link.objects.filter(source=mark.source_id, target=mark.target_id, revoked_at=None)
    for link in between.filter(type__in=[Link.Type.UPDATES, Link.Type.CONTRADICTS]):
        copy, is_new = unrevoked_links(Link.Type(link.type)).get_or_create(
            type=link.type, source_id=link.source_id, target=passage, defaults={"method": link.method}
        )
        if is_new and link.type == Link.Type.CONTRADICTS:
            audit.record(actor, "conflict.opened", copy.id)
