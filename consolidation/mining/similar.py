"""Tells a source's next version from an unrelated file of its name, and a new file from a copy of another source."""

from collections.abc import Iterable
from itertools import count, islice, pairwise

from django.db.models import Count, Q
from django.db.models.functions import Left

from consolidation.mining.overlap import words_of
from consolidation.mining.pieces import Document
from consolidation.mining.readers.formats import file_name, original_name
from consolidation.mining.shapes import MineOptions
from consolidation.mining.stored import mined_passages, passages_of
from memories.visibility import AGENT_BOUND, About
from tenants.actor import Actor
from tenants.context import tenant_context
from tenants.problems import StateConflict

# Two versions of a document share this much of the shorter one's word pairs.
RELATED_SHARE = 0.25
# A copy has this share of its passages in common with the original.
COPY_SHARE = 0.5
COMPARED_PASSAGES, COMPARED_CHARACTERS, SAMPLED_PASSAGES = 2_000, 500, 100


def resolve_source(actor: Actor, options: MineOptions, document: Document) -> tuple[MineOptions, list[str]]:
    """Decide under which name to store the document, and return the options with any warnings.

    Raises if the user must choose.
    """
    with tenant_context(actor.tenant_id):
        if not document.pieces:
            return options, []
        if passages_of(actor, options).exists():
            return _under_taken_name(actor, options, document)
        return _under_free_name(actor, options, document)


def is_related(actor: Actor, options: MineOptions, document: Document) -> bool:
    stored = (
        passages_of(actor, options).order_by("recorded_at").values_list(Left("text", COMPARED_CHARACTERS), flat=True)
    )
    old = _word_pairs(stored[:COMPARED_PASSAGES])
    new = _word_pairs(piece.text[:COMPARED_CHARACTERS] for piece in islice(document.pieces, COMPARED_PASSAGES))
    if len(old & new) >= RELATED_SHARE * min(len(old), len(new)):
        return True
    # An export has its newest conversations first.
    sample = _sample(document)
    return passages_of(actor, options).filter(text__in=sample).count() >= RELATED_SHARE * len(sample)


def _under_taken_name(actor: Actor, options: MineOptions, document: Document) -> tuple[MineOptions, list[str]]:
    if options.on_conflict == "replace" or is_related(actor, options, document):
        return options, []
    told = f"“{options.source}” is the name of a stored document that has little in common with this one."
    if options.on_conflict == "ask":
        raise StateConflict(told, code="unrelated_source", source=options.source, application=options.application)
    if options.on_conflict is None:
        return options, [f"{told} That one's passages are retired; `onConflict` can keep both."]
    suffix = file_name(options.source).suffix
    names = (f"{options.source.removesuffix(suffix)} ({number}){suffix}" for number in count(2))
    renamed = (options.model_copy(update={"source": name}) for name in names)
    return next(
        each for each in renamed if not passages_of(actor, each).exists() or is_related(actor, each, document)
    ), []


def _under_free_name(actor: Actor, options: MineOptions, document: Document) -> tuple[MineOptions, list[str]]:
    if options.on_conflict == "keep_both" or not (other := _original(actor, options, document)):
        return options, []
    where = f" in the application “{other.application}”" if other.application else " in the shared pool"
    told = f"Most of this is stored already, as “{other.source}”{where if other.application != options.application else ''}."
    if options.on_conflict == "ask":
        raise StateConflict(told, code="similar_source", source=other.source, application=other.application)
    is_numbered_copy = (original_name(other.source), other.application) == (
        original_name(options.source),
        options.application,
    )
    if options.on_conflict == "replace" or is_numbered_copy:
        return other, [f"{told} It is taken as that source's next version."]
    return options, [f"{told} Both are kept; `onConflict` can replace that one instead."]


def _original(actor: Actor, options: MineOptions, document: Document) -> MineOptions | None:
    """The source that holds most of the document, for the same person and audience."""
    bound = Q(visibility__in=AGENT_BOUND)
    others = mined_passages(actor, About.ANYONE).filter(
        bound if options.visibility in AGENT_BOUND else ~bound, subject__user_id=options.user_id
    )
    sample = _sample(document)
    shared = (
        others.filter(text__in=sample)
        .values_list("source", "application__name")
        .annotate(held=Count("text", distinct=True))
    )
    if (best := shared.order_by("-held", "source").first()) and best[2] > COPY_SHARE * len(sample):
        return options.model_copy(update={"source": best[0], "application": best[1]})
    # A copy that was edited throughout, or whose original was cut at other bounds, still has its name.
    named = options.model_copy(update={"source": original_name(options.source)})
    return named if passages_of(actor, named).exists() and is_related(actor, named, document) else None


def _sample(document: Document) -> set[str]:
    step = max(len(document.pieces) // SAMPLED_PASSAGES, 1)
    return {piece.text for piece in islice(document.pieces, 0, None, step)}


def _word_pairs(texts: Iterable[str]) -> set[int]:
    return {hash(pair) for text in texts for pair in pairwise(["", *words_of(text)])}
