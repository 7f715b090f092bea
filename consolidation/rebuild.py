"""The two things that erasure needs from consolidation: finding what was derived, and deriving it again."""

from collections import defaultdict
from collections.abc import Collection
from uuid import UUID

from consolidation.jobs import request_consolidation, request_profile
from consolidation.models import Consolidation, EntrySource
from memories.lineage import unrevoked_links
from memories.models import FACT_KINDS, Kind, Link, Memory
from memories.profiles import ProfileOwner


def derived_from_entries(entry_ids: Collection[UUID]) -> set[UUID]:
    """The memories made directly from these entries; `memories.lineage.descendants` gives the rest."""
    return set(EntrySource.objects.filter(entry_id__any=entry_ids).values_list("memory_id", flat=True))


def rebuild(erased_memory_ids: Collection[UUID], erased_entry_ids: Collection[UUID] = ()) -> None:
    """Enqueue the jobs that rebuild derived memories from the sources which an erasure leaves.

    Pass all that goes, derived memories included. Call it under the tenant's lock, while their rows and links still
    exist. It reads no text. A memory that was itself the erasure's target, or was superseded, is not rebuilt.
    """
    gone = {*erased_memory_ids, *erased_entry_ids}
    derived = Memory.objects.filter(id__any=erased_memory_ids, superseded_from=None).exclude(method=Memory.VERBATIM)
    sources: dict[UUID, dict[UUID, UUID | None]] = defaultdict(dict)
    links = unrevoked_links(Link.Type.DERIVED_FROM).filter(source__in=derived)
    for memory_id, source_id, run_id in [
        *links.values_list("source_id", "target_id", "target__run_id"),
        *EntrySource.objects.filter(memory__in=derived).values_list("memory_id", "entry_id", "run_id"),
    ]:
        sources[memory_id][source_id] = run_id
    remaining = {
        memory_id: {source_id: run_id for source_id, run_id in own.items() if source_id not in gone}
        for memory_id, own in sources.items()
        if gone.intersection(own)
    }
    run_ids = {run_id for own in remaining.values() for run_id in own.values()}
    progress_of = {progress.run_id: progress for progress in Consolidation.objects.filter(run__any=run_ids - {None})}
    fallen = derived.filter(id__any=remaining.keys()).values_list(
        "id", "kind", "workspace_id", "subject_id", "application_id"
    )
    for memory_id, kind, workspace_id, subject_id, application_id in fallen:
        if kind == Kind.PROFILE and remaining[memory_id]:
            request_profile(workspace_id, ProfileOwner(subject_id, application_id))
        for run_id in progress_of.keys() & remaining[memory_id].values():
            _forget_progress(progress_of[run_id], kind, remaining[memory_id].keys())
    for run_id, progress in progress_of.items():
        progress.save()
        request_consolidation(run_id)


def _forget_progress(progress: Consolidation, kind: str, source_ids: Collection[UUID]) -> None:
    if kind in FACT_KINDS:
        progress.read_ids = [source_id for source_id in progress.read_ids if source_id not in source_ids]
    elif kind == Kind.EPISODE:
        progress.told_ids = []
    elif kind == Kind.OBSERVATION:
        progress.is_observed = False
    elif kind == Kind.PROCEDURE:
        progress.practised_episode_id = None
