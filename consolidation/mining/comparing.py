"""Compares a document with what is stored of its source, to tell which pieces are new and which passages are gone."""

import hashlib
from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from django.db.models import TextField, Value
from django.db.models.functions import MD5, Coalesce, NullIf

from consolidation.mining.overlap import Overlap, without, words_of
from consolidation.mining.pieces import Document, Piece
from consolidation.mining.shapes import MineOptions
from consolidation.mining.stored import passages_of
from memories import guard
from memories.models import Memory, Status
from memories.visibility import RESTRICTED
from tenants.actor import Actor
from tenants.context import tenant_context
from tenants.problems import Problem


@dataclass(slots=True)
class StoredPassage:
    id: UUID
    # None if release 0.1 stored it.
    headings: list[str] | None
    metadata: dict[str, Any]
    is_corrected: bool
    # Someone has corrected, narrowed or quarantined it, or set an expiry. Storing its text again would undo that.
    is_curated: bool


def run_name(source: str, piece: Piece) -> str:
    return f"mined:{source[-230:]}#{piece.conversation}" if piece.conversation else f"mined:{source[-250:]}"


class Comparison:
    """Matches a document's pieces to stored passages. It keeps only hashes, since a chat export can be very large."""

    def __init__(self, actor: Actor, options: MineOptions, document: Document) -> None:
        self._actor, self._options, self._document = actor, options, document
        self._is_chat = document.format == "transcript"
        self._unmatched = self._load()
        # The numbers of the pieces that are stored already.
        self._matched: set[int] = set()
        self.unchanged = 0
        # Passages that stay, with their new place or headings.
        self.moved: dict[UUID, Piece] = {}
        for has_same_headings in (True, False):
            for number, piece in enumerate(document.pieces if self._unmatched else ()):
                if number not in self._matched and self.match(piece, has_same_headings=has_same_headings):
                    self._matched.add(number)
        self._curated = self._curated_that_stay()

    def new_pieces(self) -> Iterator[Piece]:
        """The pieces that are not stored yet, without any text that belongs to a curated passage which stays."""
        for piece in self._unmatched_pieces():
            rest = without(piece, (span for span, _ in self._curated.found_in(piece)))
            if rest is piece or (rest.text and not self.match(rest)):
                yield rest

    def gone(self) -> list[UUID]:
        """The stored passages that the document no longer has. Call it once `new_pieces` is exhausted."""
        return [passage.id for passages in self._unmatched.values() for passage in passages]

    def match(self, piece: Piece, *, has_same_headings: bool = False) -> bool:
        """Whether a stored passage has the piece's text. Each passage matches once."""
        key = self._key(piece)
        if key not in self._unmatched and self._unmatched and not has_same_headings:
            # It may be stored as the guard redacted it.
            with suppress(Problem):
                key = self._key(replace(piece, text=guard.screen(self._actor.policy, piece.text).text))
        for passage in self._unmatched.get(key, ()):
            is_in_place = self._is_chat or passage.headings == list(piece.headings)
            # The same words under another heading say something else, to which a correction may not apply.
            may_move = not passage.is_corrected or (passage.headings or [""])[-1] in ("", *piece.headings[-1:])
            if is_in_place or (may_move and not has_same_headings):
                self._keep(key, passage)
                if not is_in_place or any(passage.metadata.get(name) != value for name, value in piece.place.items()):
                    self.moved[passage.id] = replace(piece, text="")
                return True
        return False

    def _keep(self, key: Hashable, passage: StoredPassage) -> None:
        self.unchanged += 1
        self._unmatched[key].remove(passage)
        if not self._unmatched[key]:
            del self._unmatched[key]

    def _key(self, piece: Piece) -> Hashable:
        digest = hashlib.md5(piece.text.encode(), usedforsecurity=False).hexdigest()
        return run_name(self._options.source, piece) if self._is_chat else None, piece.speaker, digest

    def _load(self) -> dict[Hashable, list[StoredPassage]]:
        whole = Coalesce(NullIf("full_text", Value("")), "text", output_field=TextField())
        columns = ("id", "run__name", "speaker", "digest", "details__headings", "metadata", "superseded_from")
        limits = ("visibility", "status", "expires_at")
        with tenant_context(self._actor.tenant_id):
            passages = passages_of(self._actor, self._options).annotate(digest=MD5(whole)).order_by("recorded_at")
            rows = list(passages.values_list(*columns, *limits, named=True))
        found: dict[Hashable, list[StoredPassage]] = defaultdict(list)
        for row in rows:
            is_narrowed = row.visibility in RESTRICTED and row.visibility != self._options.visibility
            is_curated = bool(row.superseded_from or is_narrowed or row.status != Status.ACTIVE or row.expires_at)
            passage = StoredPassage(row.id, row.details__headings, row.metadata, bool(row.superseded_from), is_curated)
            found[row.run__name, row.speaker, row.digest].append(passage)
        return dict(found)

    def _unmatched_pieces(self) -> Iterator[Piece]:
        return (piece for number, piece in enumerate(self._document.pieces) if number not in self._matched)

    def _curated_that_stay(self) -> Overlap:
        """Curated passages whose text is still in the document, although it is now split at other points."""
        curated = {each.id: (key, each) for key, own in self._unmatched.items() for each in own if each.is_curated}
        if not curated or self._is_chat:
            return Overlap({})
        with tenant_context(self._actor.tenant_id):
            texts: dict[Any, str] = dict(Memory.objects.filter(id__any=curated.keys()).values_list("id", "text"))
        overlap, around = Overlap(texts), defaultdict(set)
        for piece in self._unmatched_pieces():
            for passage_id in set().union(*(holders for _, holders in overlap.found_in(piece))):
                if (curated[passage_id][1].headings or [""])[-1] in ("", *piece.headings):
                    around[passage_id].update(words_of(" ".join([*piece.headings, piece.text])))
        staying = {each for each, words in around.items() if words.issuperset(words_of(texts[each]))}
        if earlier := {each for each, (_, passage) in curated.items() if passage.headings is None} - staying:
            first_release_passages = {tuple(words_of(text)) for text in self._document.first_release_passages()}
            staying |= {each for each in earlier if tuple(words_of(texts[each])) in first_release_passages}
        for passage_id in staying:
            self._keep(*curated[passage_id])
        return Overlap({each: texts[each] for each in staying})
