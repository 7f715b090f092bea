"""Keeps a run's session entries as durable turns, so that what distilling passes over is not lost."""

from collections.abc import Sequence

from consolidation.models import Consolidation
from consolidation.sources import SourcesChanged, add_sources, kept_entry_ids, rechecked
from memories.attribution import attribute_run
from memories.events import record_change
from memories.index import indexing
from memories.models import Kind, Memory, Run, SourceKind, Status
from memories.recall.echoes import without_recalled_context
from memories.sessions.passages import unpack
from memories.sessions.store import Entry
from memories.speakers import source_kind_of
from memories.statements.copies import cut_text
from memories.statements.cuts import CutText
from memories.statements.erasing import Said, without_erased
from memories.statements.withholding import text_fields
from tenants.actor import Actor
from tenants.context import tenant_context

TURNS_PER_BATCH = 200
SHARED_FIELDS = {"workspace_id", "run_id", "agent_id", "credential_id", "application_id", "visibility", "speaker"}


def keep_turns(actor: Actor, run: Run) -> None:
    with tenant_context(actor.tenant_id):
        entries = attribute_run(actor, run.id)
        done = {*Consolidation.objects.get(run=run).read_ids, *kept_entry_ids(run)}
    unkept = [entry for entry in entries if entry.id not in done and _is_turn(entry)]
    unkept.sort(key=lambda entry: (entry.occurred_at, entry.recorded_at))
    for start in range(0, len(unkept), TURNS_PER_BATCH):
        _keep(actor, run, unkept[start : start + TURNS_PER_BATCH])


def _is_turn(entry: Entry) -> bool:
    is_said = entry.kind == Kind.MESSAGE and source_kind_of(entry.speaker) != SourceKind.TOOL
    return is_said and entry.status == Status.ACTIVE and bool(without_recalled_context(entry.text).strip())


def _keep(actor: Actor, run: Run, entries: Sequence[Entry]) -> None:
    def texts() -> list[CutText]:
        said = [Said.of(each)._replace(text=_kept_text(each)) for each in entries]
        return without_erased(said, actor.workspace_id)

    with tenant_context(actor.tenant_id):
        kept_texts = texts()
    turns = [_turn(actor, entry, text) for entry, text in zip(entries, kept_texts, strict=True)]
    prepared = [_prepared(turn, entry) for turn, entry in zip(turns, entries, strict=True)]
    with rechecked(actor, entries):
        if kept_entry_ids(run).intersection(entry.id for entry in entries) or texts() != kept_texts:
            raise SourcesChanged
        Memory.objects.bulk_create(turns)
        indexing.store(turns, prepared)
        add_sources(list(zip(turns, entries, strict=True)))
        record_change(actor, "created", [turn.id for turn in turns])


def _kept_text(entry: Entry) -> CutText:
    """The entry's text without recalled context. A text with cuts is kept whole, since their offsets would shift."""
    return cut_text(entry) if entry.cuts else CutText(without_recalled_context(entry.text), [])


def _turn(actor: Actor, entry: Entry, text: CutText) -> Memory:
    return Memory(
        **entry.model_dump(include=SHARED_FIELDS),
        **text_fields(text),
        tenant_id=actor.tenant_id,
        subject_id=entry.subject_id,
        kind=Kind.MESSAGE,
        source_kind=source_kind_of(entry.speaker),
        occurred_at=entry.occurred_at,
        utc_offset=entry.utc_offset,
        valid_from=entry.occurred_at,
        recorded_at=entry.recorded_at,
        details={"turn": True},
    )


def _prepared(turn: Memory, entry: Entry) -> indexing.Prepared:
    """With the vectors that the entry got when it was written, where they still fit."""
    prepared, earlier = indexing.unembedded(turn), unpack(entry.passages)
    if turn.text != entry.text or earlier.spec is None or len(earlier.passages) != len(prepared.passages):
        return indexing.prepare([turn])[0]
    for passage, embedded in zip(prepared.passages, earlier.passages, strict=True):
        passage.vector = embedded.vector
    return indexing.Prepared(prepared.passages, earlier.spec)
