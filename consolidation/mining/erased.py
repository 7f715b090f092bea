"""Keeps erased words from coming back with a file, however the file is cut."""

from dataclasses import replace
from functools import cached_property
from uuid import UUID

from consolidation.mining.overlap import Overlap, without, words_of
from consolidation.mining.pieces import Document, Piece
from consolidation.mining.shapes import MineOptions
from memories.models import Tombstone
from memories.statements.cuts import CutText
from memories.statements.erasing import Said, without_erased
from memories.statements.wording import without_gaps
from memories.visibility import AGENT_BOUND, about_person
from memories.writing.replays import text_tombstones
from tenants.actor import Actor
from tenants.context import tenant_context


class ErasedWords:
    def __init__(self, actor: Actor, options: MineOptions, document: Document) -> None:
        self._actor, self._options, self._document = actor, options, document

    def removed_from(self, pieces: list[Piece]) -> list[Piece]:
        """A piece of which nothing is left has an empty text."""
        actor = self._actor
        with tenant_context(actor.tenant_id):
            if self._options.restore_erased or not Tombstone.objects.exists():
                return pieces
            about = about_person(actor, self._options.user_id)
            keeper_id = actor.agent_id if self._options.visibility in AGENT_BOUND else None
            whose = (about if isinstance(about, UUID) else None, keeper_id)
            texts = without_erased([Said(CutText(each.text, []), *whose, None) for each in pieces], actor.workspace_id)
        left = [
            replace(piece, text=text.whole if piece.speaker or words_of(without_gaps(text.whole)) else "")
            if text.whole != piece.text
            else piece
            for piece, text in zip(pieces, texts, strict=True)
        ]
        return [without(piece, (span for span, _ in self._paragraphs.found_in(piece))) for piece in left]

    @cached_property
    def _paragraphs(self) -> Overlap:
        """The file's paragraphs that were erased as passages of their own."""
        workspace_id, user_id = self._actor.workspace_id, self._options.user_id
        texts = list(self._document.first_release_passages()) if self._document.format != "transcript" else []
        with tenant_context(self._actor.tenant_id):
            digests = {digest: text for text in texts for digest in text_tombstones(workspace_id, user_id, text)}
            erased = Tombstone.objects.filter(digest__in=digests).values_list("digest", flat=True)
            return Overlap({digest: digests[digest] for digest in erased})
