"""A run's session entries and memories as sources: reading them, deriving from them, and rechecking them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from consolidation.distil.material import SourceText
from consolidation.models import EntrySource
from memories.attribution import attribute_run
from memories.index import indexing
from memories.models import FACT_KINDS, Kind, Link, Memory, Run, SourceKind, Status, Visibility
from memories.recall.echoes import without_recalled_context
from memories.sessions import store
from memories.sessions.store import Entry
from memories.statements.cuts import Cause
from memories.statements.withholding import carry_cuts, recut_in
from memories.statements.wording import without_gaps
from memories.timeline import latest_unexpired
from memories.visibility import Audience
from memories.writing.derived import confine, readable_text, store_derived, unchanged
from tenants.actor import Actor
from tenants.context import tenant_context

RunItem = Memory | Entry


class SourcesChanged(Exception):
    """A source was erased, quarantined, narrowed or added since it was read. Nothing of this step was stored."""


def current_memories(actor: Actor) -> QuerySet[Memory]:
    """The workspace's active memories that are neither superseded nor expired."""
    return Memory.objects.filter(latest_unexpired(), workspace_id=actor.workspace_id, status=Status.ACTIVE)


def kept_entry_ids(run: Run) -> set[UUID]:
    """The run's session entries that have become durable turns."""
    return set(EntrySource.objects.filter(run_id=run.id, memory__kind=Kind.MESSAGE).values_list("entry_id", flat=True))


def read_run(actor: Actor, run: Run) -> list[RunItem]:
    """The run's memories and session entries in order. An entry that was kept as a turn appears only as that turn."""
    memories = current_memories(actor).filter(run=run, method=Memory.VERBATIM, kind__in=[*FACT_KINDS, Kind.MESSAGE])
    kept, entries = kept_entry_ids(run), attribute_run(actor, run.id)
    said: list[RunItem] = [
        *memories,
        *(each for each in entries if each.status == Status.ACTIVE and each.id not in kept),
    ]
    return sorted(said, key=lambda each: (each.occurred_at, each.recorded_at))


def as_sources(said: Iterable[RunItem]) -> list[SourceText]:
    """Without any context that MemoryHub itself delivered: hearing our own words again is no evidence."""
    sources = (
        SourceText(
            str(each.id),
            without_recalled_context(without_gaps(each.text)),
            each.occurred_locally if isinstance(each, Memory) else each.occurred_at,
            each.speaker or _role_of(each),
            each.kind,
        )
        for each in said
    )
    return [source for source in sources if source.text.strip()]


def _role_of(said: RunItem) -> str:
    is_told = isinstance(said, Memory) and said.source_kind in (SourceKind.USER, SourceKind.TOOL)
    return str(said.source_kind) if isinstance(said, Memory) and is_told else ""


def by_audience(said: Sequence[RunItem]) -> Iterator[list[RunItem]]:
    """Split sources into groups that can be summarised together without leaking.

    The first is for the run's most common audience.
    """
    rest = list(said)
    while rest:
        counts = Counter(map(Audience.of, rest))
        usual = max(
            counts,
            key=lambda own: sum(
                n for other, n in counts.items() if own.sees(other) and own.visibility == other.visibility
            ),
        )
        yield [each for each in rest if usual.sees(Audience.of(each))]
        rest = [each for each in rest if not usual.sees(Audience.of(each))]


def derive(actor: Actor, sources: Sequence[RunItem], **fields: Any) -> Memory:
    """An unsaved memory that is no more visible, and lasts no longer, than its sources."""
    last = sources[-1]
    applications = Counter(source.application_id for source in sources if source.application_id)
    ends = [source.expires_at for source in sources if isinstance(source, Memory) and source.expires_at]
    inherited = {
        "tenant_id": actor.tenant_id,
        "workspace_id": actor.workspace_id,
        "agent_id": last.agent_id,
        "application_id": applications.most_common(1)[0][0] if applications else None,
        "occurred_at": last.occurred_at,
        "utc_offset": last.utc_offset,
        "valid_from": last.occurred_at,
        "expires_at": min(ends, default=None),
        "method": "rules",
    }
    memory = Memory(**inherited | fields)
    confine(memory, sources)
    if memory.kind in FACT_KINDS and all(isinstance(source, Memory) for source in sources):
        # It has no limits of its own, so it follows its sources when they are widened too.
        memory.details = memory.details | {"own": {"visibility": Visibility.WORKSPACE.value, "expires_at": None}}
    return memory


@contextmanager
def rechecked(actor: Actor, sources: Sequence[RunItem]) -> Iterator[None]:
    """Take the tenant's lock, and raise `SourcesChanged` if a source changed since it was read.

    So a concurrent erasure always wins.
    """
    memories = list({source.id: source for source in sources if isinstance(source, Memory)}.values())
    texts = {source.id: readable_text(source) for source in sources if isinstance(source, Entry)}
    with tenant_context(actor.tenant_id, lock=True):
        entries = store.find_entries(actor.tenant_id, texts) if texts else []
        now = {entry.id: readable_text(entry) for entry in entries if entry.status == Status.ACTIVE}
        if not unchanged(memories) or now != texts:
            raise SourcesChanged
        yield


def save(actor: Actor, derived: Sequence[tuple[Memory, indexing.Prepared, Sequence[RunItem]]]) -> None:
    if derived:
        store_derived(actor, [each[0] for each in derived], [each[1] for each in derived], [()] * len(derived))
        add_sources([(memory, source) for memory, _, sources in derived for source in sources])
        # A run can correct itself before its summaries are written.
        told = [memory for memory, *_ in derived if memory.kind in (Kind.EPISODE, Kind.OBSERVATION)]
        recut_in(actor, told, Cause.OUTDATED)


def add_sources(pairs: Sequence[tuple[Memory, RunItem]]) -> None:
    Link.objects.bulk_create(
        [
            Link(type=Link.Type.DERIVED_FROM, source=memory, target=said)
            for memory, said in pairs
            if isinstance(said, Memory)
        ],
        ignore_conflicts=True,
    )
    origin = {"run_id", "agent_id", "credential_id", "application_id", "recorded_at"}
    EntrySource.objects.bulk_create(
        [
            EntrySource(memory=memory, entry_id=said.id, **said.model_dump(include=origin))
            for memory, said in pairs
            if isinstance(said, Entry)
        ],
        ignore_conflicts=True,
    )


def source_ids(memories: Sequence[Memory]) -> dict[UUID, set[UUID]]:
    """For each memory, the stored memories and the session entries that it was derived from."""
    ids = [memory.id for memory in memories]
    stored = Link.objects.filter(type=Link.Type.DERIVED_FROM, source__any=ids).values_list("source_id", "target_id")
    found = defaultdict(set)
    for memory_id, source_id in (
        *stored,
        *EntrySource.objects.filter(memory__any=ids).values_list("memory", "entry_id"),
    ):
        found[memory_id].add(source_id)
    return found


def inherit_sources(old: Memory, new: Memory) -> None:
    """Give a revision all the sources of the version before it."""
    targets = old.links_out.filter(type=Link.Type.DERIVED_FROM).values_list("target_id", flat=True)
    links = [Link(type=Link.Type.DERIVED_FROM, source=new, target_id=target_id) for target_id in targets]
    Link.objects.bulk_create(links, ignore_conflicts=True)
    entries = list(EntrySource.objects.filter(memory=old))
    for entry in entries:
        entry.pk, entry.memory = None, new
    EntrySource.objects.bulk_create(entries, ignore_conflicts=True)
    if old.kind == Kind.EPISODE:
        carry_cuts(old, new)
