"""The worker's part of an erasure: record where the data has spread, purge it in chunks, verify, and certify."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from uuid import UUID

from django.utils import timezone
from pydantic.alias_generators import to_camel

from erasure.claims import Claimed
from erasure.gate import admit, may_continue
from erasure.held import binding_holds
from erasure.models import Erasure
from erasure.names import name_digest
from erasure.proof.certificate import certify
from erasure.proof.ledger import append_to_ledger_file
from erasure.proof.scan import Scan, stored_entry_ids
from erasure.purge import steps
from erasure.purge.traces import record_traces
from erasure.redaction import begin_destroying
from erasure.targets import BY_ID, Target
from memories.models import Memory, Status
from memories.sessions.store import add_to_index, indexed_ids
from tenants import audit
from tenants.actor import system_actor
from tenants.context import tenant_context
from tenants.jobs.kinds import JobError, Queue, job
from tenants.models import Job

CHUNK = 1_000


def _mark_failed(job: Job) -> None:
    Erasure.objects.filter(id=job.key, status=Erasure.Status.PENDING).update(status=Erasure.Status.FAILED)


@job("purge_erasure", Queue.ERASURE, max_attempts=10, on_failure=_mark_failed)
def purge_erasure(job: Job) -> None:
    for _ in purge_in_steps(job.tenant_id, job.key):
        pass


def purge_in_steps(tenant_id: UUID, erasure_id: UUID | str) -> Iterator[None]:
    """Purge step by step, yielding between transactions. It stops early if a legal hold is placed in between."""
    entry_ids = _scan_sessions(tenant_id, erasure_id)
    with tenant_context(tenant_id, lock=True):
        erasure = Erasure.objects.filter(id=erasure_id, status__in=Erasure.RUNNING).select_related("workspace").first()
        if erasure is None:
            return
        actor = system_actor(erasure.workspace)
        # Plan again, to catch what was derived since the request, and entries that were missed because Redis was down.
        plan = admit(actor, erasure)
        if plan.holds:
            return
        if plan.excision.lacks_entries or plan.open_runs.lacks_entries:
            raise JobError("Redis cannot be reached, and may still hold some of the data.")
        cleared = {hold.id for hold in binding_holds(erasure)}
        claimed = record_traces(erasure, plan, timezone.now().isoformat())
        Scan(erasure, entry_ids).prepare()
        erasure.save()
    chunks = [claimed.memory_ids[start : start + CHUNK] for start in range(0, len(claimed.memory_ids), CHUNK)]
    for step in steps.STEPS:
        for chunk in chunks if step.chunked else [[]]:
            yield
            with tenant_context(tenant_id, lock=True):
                if not may_continue(actor, erasure, cleared):
                    return
                begin_destroying(actor, erasure)
                if step.atomic:
                    _run(step, claimed, chunk)
            if not step.atomic:
                step.run(claimed, chunk)
    yield
    with tenant_context(tenant_id, lock=True):
        if may_continue(actor, erasure, cleared):
            _finish(claimed, entry_ids)


def _scan_sessions(tenant_id: UUID, erasure_id: UUID | str) -> set[str] | None:
    """For an erasure by name, the ids of all the tenant's entries. Any that the index lacks are added to it."""
    with tenant_context(tenant_id):
        if not Erasure.objects.filter(id=erasure_id, status__in=Erasure.RUNNING).exclude(reach__in=BY_ID).exists():
            return None
    entry_ids = stored_entry_ids(tenant_id)
    add_to_index(tenant_id, entry_ids - indexed_ids(tenant_id))
    return entry_ids


def _run(step: steps.Step, claimed: Claimed, chunk: list[UUID]) -> None:
    """A chunk and its count commit together, so a purge that resumes counts nothing twice."""
    erasure = claimed.erasure
    removed = Counter({to_camel(store.replace(" ", "_")): count for store, count in step.run(claimed, chunk).items()})
    erasure.refresh_from_db(fields=["counts"])
    erasure.counts = dict(Counter(erasure.counts) + removed)
    erasure.save(update_fields=["counts", "progress", "irreversible_at"])


def _finish(claimed: Claimed, entry_ids: set[str] | None) -> None:
    erasure = claimed.erasure
    erasure.progress["surveyedAt"] = timezone.now().isoformat()
    for step in steps.STEPS:
        if step.repeated:
            _run(step, claimed, [])
    findings = Scan(erasure, entry_ids).findings()
    if left := [place for place, count in findings.items() if count]:
        raise JobError(f"Verification found data left in: {', '.join(left)}.")
    written_since = _written_since(claimed)
    erasure.status, erasure.completed_at = Erasure.Status.COMPLETE, timezone.now()
    erasure.certificate = certify(erasure, checked=list(findings), written_since=written_since)
    erasure.target_digest = name_digest(erasure.reach, erasure.target_name) or erasure.target_digest
    erasure.target_name, erasure.progress = "", {}
    erasure.save()
    actor, subject_id = system_actor(erasure.workspace), claimed.target.subject_id
    audit.record(actor, "erasure.completed", erasure.id, subject_id=subject_id, counts=erasure.counts)
    append_to_ledger_file(erasure)


def _written_since(claimed: Claimed) -> int:
    if not claimed.is_bulk:
        return 0
    target = replace(Target.of_erasure(claimed.erasure), until=None)
    return Memory.objects.filter(target.memories()).exclude(status=Status.ERASED).count() + len(target.entries())
