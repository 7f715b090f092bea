"""Brings what is stored of a source in line with its document. Each step is complete in itself, so a rerun resumes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any
from uuid import UUID

from consolidation.jobs import request_consolidation
from consolidation.mining.comparing import Comparison, run_name
from consolidation.mining.erased import ErasedWords
from consolidation.mining.facts import read_facts
from consolidation.mining.pieces import Document, Piece
from consolidation.mining.shapes import Mined, MineOptions, PreviewedPassage
from consolidation.mining.stored import retire
from memories import guard
from memories.events import record_change
from memories.graph.facts import Placed
from memories.index import indexing
from memories.models import Memory, SourceKind, Status, Visibility
from memories.visibility import AGENT_BOUND
from memories.writing.remember import Written, write
from memories.writing.request import Draft, Remember
from tenants import audit
from tenants.actor import Actor
from tenants.context import tenant_context
from tenants.models import Scope
from tenants.problems import Invalid, Problem

BATCH = 100
# A batch of long turns ends sooner, since the index of all of it is in memory at once.
BATCH_CHARACTERS = 100_000
# Embedding more turns than this takes many minutes, and consolidating them longer. Both are left to follow.
MANY_TURNS = 2_000
EMBEDDED_LATER = "Its turns are found by their words now, and by their meaning once a worker has embedded them."
MOST_REPORTED, MOST_PREVIEWED = 1_000, 100
ERASED = "This was erased before, and a file does not bring it back."
PARTLY_ERASED = "Some of this was erased before, and is left out."

# Called in each batch's transaction, with the number of passages done, the total, and the result so far.
Progress = Callable[[int, int, Mined], None]


def checked_options(actor: Actor, options: MineOptions) -> MineOptions:
    """Check the actor's rights. Returns the options with the key's person filled in, and the source's name screened."""
    actor.require(Scope.WRITE)
    user_id = actor.person(options.user_id)
    if options.visibility == Visibility.TENANT:
        actor.require(Scope.CURATE)
    if options.restore_erased:
        actor.require(Scope.GOVERN)
    if options.visibility in AGENT_BOUND and not actor.agent_id:
        raise Invalid.field("visibility", f"`{options.visibility}` needs an agent")
    if options.visibility == Visibility.USER and not user_id:
        raise Invalid.field("visibility", "`user` needs a userId")
    source = guard.screen(actor.policy, "", source=options.source).labels["source"]
    fields = options.model_dump(include=set(MineOptions.model_fields))
    return MineOptions.model_construct(**fields).model_copy(update={"source": source, "user_id": user_id})


class SourceWriter:
    def __init__(
        self, actor: Actor, options: MineOptions, document: Document, warnings: Sequence[str] = (), *, origin: str = ""
    ) -> None:
        """`origin` stands for the folder that the file is in, if the command mines it."""
        self._actor, self._options, self._document, self._origin = actor, options, document, origin
        self._comparison = Comparison(actor, options, document)
        self._erased = ErasedWords(actor, options, document)
        self._done = self._comparison.unchanged
        self.mined = Mined(source=options.source, format=document.format, refused=document.unread[:MOST_REPORTED])
        self._is_bulk = document.format == "transcript" and len(document.pieces) > MANY_TURNS
        self.mined.warnings = [*warnings, *([EMBEDDED_LATER] if self._is_bulk else [])]

    def preview(self) -> Mined:
        for pieces in _batches(self._comparison.new_pieces()):
            self.mined.added += len(self._still_new(pieces))
        self.mined.unchanged, self.mined.retired = self._comparison.unchanged, len(self._comparison.gone())
        for piece in self._erased.removed_from(list(islice(self._document.pieces, MOST_PREVIEWED))):
            with suppress(Problem):
                labels = {"headings": list(piece.headings), "metadata": piece.place}
                shown = guard.screen(self._actor.policy, piece.text[:2_000], **labels)
                said = {"text": shown.text, "speaker": piece.speaker or None, "occurred_at": piece.said_at}
                self.mined.preview += [PreviewedPassage(**said, **shown.labels)] if piece.text else []
        return self.mined

    def run(self, progress: Progress = lambda done, total, mined: None) -> Iterator[None]:
        """Store the document, yielding after each batch. The caller may stop there, and a new run will resume."""
        actor, total = self._actor, len(self._document.pieces)
        if self._options.restore_erased:
            with tenant_context(actor.tenant_id):
                audit.record(actor, "source.restored")
        for pieces in _batches(self._comparison.new_pieces()):
            self._done += len(pieces)
            self._add(self._still_new(pieces), lambda: progress(min(self._done, total), total, self.mined))
            yield
        self.mined.unchanged += self._comparison.unchanged
        gone = self._comparison.gone()
        for start in range(0, len(gone), BATCH):
            with tenant_context(actor.tenant_id, lock=True):
                self.mined.retired += retire(actor, gone[start : start + BATCH])
                progress(min(start + BATCH, len(gone)), len(gone), self.mined)
        moved = iter(self._comparison.moved.items())
        while places := dict(islice(moved, BATCH)):
            _move(actor, places)
        self.mined.facts = read_facts(actor, self._options)

    def complete(self, progress: Progress = lambda done, total, mined: None) -> Mined:
        if self._options.dry_run:
            return self.preview()
        for _ in self.run(progress):
            pass
        return self.mined

    def _still_new(self, pieces: list[Piece]) -> list[Piece]:
        """The pieces to store, without their erased words.

        What remains of a piece may turn out to be stored already.
        """
        new = []
        for piece, left in zip(pieces, self._erased.removed_from(pieces), strict=True):
            if left.text != piece.text:
                self._refuse(piece, PARTLY_ERASED if left.text else ERASED, is_erased=True)
            if left.text == piece.text or (left.text and not self._comparison.match(left)):
                new.append(left)
        return new

    def _refuse(self, piece: Piece, cause: str, *, is_erased: bool) -> None:
        self.mined.erased += is_erased
        if len(self.mined.refused) < MOST_REPORTED:
            self.mined.refused.append(f"{piece.position}: {cause}")

    def _add(self, pieces: Sequence[Piece], note_progress: Callable[[], None]) -> None:
        def count(results: list[Written | Problem]) -> None:
            for piece, result in zip(pieces, results, strict=True):
                if isinstance(result, Written):
                    self.mined.added += result.created
                    self.mined.unchanged += not result.created
                    self.mined.redactions += result.redactions[: MOST_REPORTED - len(self.mined.redactions)]
                elif result.code in ("erased", "guard_refused"):
                    is_erased = result.code == "erased"
                    self._refuse(piece, ERASED if is_erased else result.detail, is_erased=is_erased)
                else:
                    raise result
            # A chat's facts come from consolidating its run. One that is not asked for is consolidated once it is idle.
            for run in {result.memory.run for result in results if isinstance(result, Written)}:
                if run and not self._is_bulk:
                    request_consolidation(run.id)
            note_progress()

        write(
            self._actor,
            list(map(self._draft, pieces)),
            skip_refused=True,
            embed_later=self._is_bulk,
            before_commit=count,
        )

    def _draft(self, piece: Piece) -> Draft:
        options, format = self._options, self._document.format
        is_chat = format == "transcript"
        request = Remember(
            text=piece.text,
            kind="message" if is_chat else "reference",
            source_kind=SourceKind.DOCUMENT,
            run_id=run_name(options.source, piece) if is_chat else None,
            speaker=piece.speaker or None,
            occurred_at=piece.said_at,
            metadata=piece.place,
            **options.model_dump(include={"source", "topic", *Placed.model_fields}),
        )
        details = {
            "mined": True,
            "unread": not is_chat and format != "code",
            "undated": not is_chat and not piece.said_at,
            "origin": self._origin,
        }
        return Draft(
            request,
            {"details": {name: value for name, value in details.items() if value}},
            is_impersonal=options.visibility not in AGENT_BOUND,
            headings=piece.headings,
            restores_erased=options.restore_erased,
        )


def _batches(pieces: Iterable[Piece]) -> Iterator[list[Piece]]:
    batch: list[Piece] = []
    for piece in pieces:
        batch.append(piece)
        if len(batch) == BATCH or sum(len(each.text) for each in batch) >= BATCH_CHARACTERS:
            yield batch
            batch = []
    if batch:
        yield batch


def _move(actor: Actor, pieces: dict[UUID, Piece]) -> None:
    """An edit above a passage changes its place, and perhaps its headings, by which it is then indexed anew."""
    standing = Memory.objects.filter(id__any=pieces.keys(), status=Status.ACTIVE)
    with tenant_context(actor.tenant_id):
        passages = list(standing.all())
    retitled = [passage for passage in passages if "details" in _place(actor, passage, pieces[passage.id])]
    prepared = dict(zip((passage.id for passage in retitled), indexing.prepare(retitled), strict=True))
    with tenant_context(actor.tenant_id, lock=True):
        changes = {passage: _place(actor, passage, pieces[passage.id]) for passage in standing.all()}
        moved = [passage for passage, fields in changes.items() if fields]
        Memory.objects.bulk_update(
            moved, ["metadata", "details", "fingerprint", "occurred_at", "utc_offset", "valid_from"]
        )
        if retitled := [passage for passage in moved if passage.id in prepared]:
            indexing.unindex(passage.id for passage in retitled)
            indexing.store(retitled, [prepared[passage.id] for passage in retitled])
        record_change(actor, "updated", [passage.id for passage in moved], fields=["metadata"])


def _place(actor: Actor, passage: Memory, piece: Piece) -> set[str]:
    """Give the passage the piece's place and headings, and name what that changed. What the guard stops stays as it was."""
    try:
        screened = guard.screen(actor.policy, "", metadata=piece.place, headings=list(piece.headings))
    except Problem:
        return set()
    if screened.quarantine:
        return set()
    metadata: dict[str, Any] = {name: value for name, value in passage.metadata.items() if name != "section"}
    metadata |= screened.labels["metadata"]
    changed = {"metadata"} if metadata != passage.metadata else set()
    passage.metadata = metadata
    if passage.run_id or passage.headings == screened.labels["headings"]:
        return changed
    if not passage.headings:
        # Release 0.1 dated every passage by the day on which it was mined.
        passage.details |= {} if piece.said_at else {"undated": True}
        passage.occurred_at = passage.valid_from = piece.said_at or passage.occurred_at
    passage.details["headings"], passage.fingerprint = screened.labels["headings"], ""
    return changed | {"details"}
