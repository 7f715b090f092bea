"""Brings the copies of statements in line in data that the first release wrote, after an upgrade or an import.

That release changed a fact and left its words in the turn and the episode. Doing this twice changes nothing.
"""

from collections import defaultdict
from collections.abc import Iterator

from django.db.models import Q, QuerySet

from consolidation.distil.language import without_lead_in
from consolidation.jobs import fact_check
from consolidation.models import Bookmark
from erasure.plan import holds_over
from memories.index.passages import Span
from memories.models import FACT_KINDS, Kind, Memory, Status, Tombstone
from memories.statements.copies import cut_text
from memories.statements.cuts import Cause
from memories.statements.erasing import Excision, excise
from memories.statements.withholding import recut
from memories.statements.wording import SearchedText
from memories.visibility import RESTRICTED
from memories.writing.derived import derivation_tombstones
from tenants.actor import Actor, system_actor
from tenants.context import tenant_context
from tenants.jobs.kinds import Queue, job
from tenants.models import Event, Job, Workspace

BATCH = 100
CHANGED = {
    Cause.VISIBILITY: Q(visibility__in=RESTRICTED),
    Cause.EXPIRY: Q(expires_at__isnull=False),
    Cause.STATUS: Q(status__in=[Status.QUARANTINED, Status.WITHHELD]),
    Cause.OUTDATED: Q(superseded_from__isnull=False) | Q(valid_to__isnull=False),
}


@job(Queue.MAINTENANCE)
def reconcile_copies(owed: Job) -> None:
    with tenant_context(owed.tenant_id):
        workspace = Workspace.objects.filter(id=owed.key).first()
    if workspace is None:
        return
    actor, here = system_actor(workspace), Memory.objects.filter(workspace=workspace).exclude(status=Status.ERASED)
    distilled = here.filter(kind__in=FACT_KINDS, run__isnull=False).exclude(method=Memory.VERBATIM)
    for cause, changed in CHANGED.items():
        for facts in _in_batches(actor, distilled.filter(changed)):
            with tenant_context(actor.tenant_id, lock=True):
                recut(actor, facts, cause)
    told = here.filter(kind__in=[Kind.EPISODE, Kind.OBSERVATION, Kind.MESSAGE], run__isnull=False)
    with tenant_context(actor.tenant_id):
        has_erased = Tombstone.objects.exists()
    for copies in _in_batches(actor, told) if has_erased else ():
        with tenant_context(actor.tenant_id, lock=True):
            _excise_deleted_facts(actor, list(copies))
    with tenant_context(actor.tenant_id, lock=True):
        # Facts that no classifier has read are then read, and compared with each other.
        Bookmark.objects.filter(workspace=workspace).delete()
        fact_check.enqueue(workspace.id)


def _in_batches(actor: Actor, memories: QuerySet[Memory]) -> Iterator[QuerySet[Memory]]:
    with tenant_context(actor.tenant_id):
        ids = list(memories.values_list("id", flat=True))
    return (memories.filter(id__any=ids[start : start + BATCH]) for start in range(0, len(ids), BATCH))


def _excise_deleted_facts(actor: Actor, copies: list[Memory]) -> None:
    """A deleted fact left a keyed hash, by which its sentence is known again in what was said before the deletion."""
    found: dict[str, list[tuple[Memory, Span]]] = defaultdict(list)
    for copy in copies:
        text = SearchedText(cut_text(copy).whole)
        for span, phrase in text.sentences if copy.kind == Kind.MESSAGE else text.lines:
            for kind in FACT_KINDS:
                as_fact = Memory(workspace_id=copy.workspace_id, kind=kind.value, text=without_lead_in(phrase.text))
                for digest in derivation_tombstones(as_fact):
                    found[digest].append((copy, span))
    spans: dict[Memory, list[Span]] = defaultdict(list)
    for tombstone in Tombstone.objects.filter(digest__in=found):
        # The hash names no person, but the event of the deletion does.
        deleted = Event.objects.filter(type="memory.deleted", details__erasure_id=str(tombstone.erasure_id))
        people = set(deleted.values_list("subject_id", flat=True))
        for copy, span in found[tombstone.digest]:
            if copy.subject_id in people and _was_said_before(copy, tombstone) and not holds_over([copy.id], []):
                spans[copy].append(span)
    excise(actor, Excision(memories=list(spans), spans={copy.id: own for copy, own in spans.items()}))


def _was_said_before(copy: Memory, tombstone: Tombstone) -> bool:
    """An episode that was rebuilt after the deletion is newer than what it tells."""
    return (copy.recorded_at if copy.kind == Kind.MESSAGE else copy.occurred_at) <= tombstone.created_at
