"""Runs checks: on request, every day, and when a model changes. A run leaves no receipt, so nothing learns from it."""

import hashlib
import json
from dataclasses import replace
from datetime import datetime, timedelta
from uuid import UUID

from django.conf import settings
from django.db.models import Min, Q, QuerySet
from django.utils import timezone

from memories.checks.phrases import holds, plain
from memories.models import Check, CheckPhrase, EmbeddingModel, Memory, Status, Visibility
from memories.recall.recall import ACROSS_LANGUAGES, Recall, recall_as
from memories.recall.request import Search
from memories.visibility import RESTRICTED, audience
from tenants import audit
from tenants.actor import system_actor
from tenants.context import tenant_context
from tenants.jobs.kinds import Queue, deadlines, job, periodic_task
from tenants.models import Job

INTERVAL = timedelta(days=1)
# After a run that broke off, or that lacked a model.
RETRY_INTERVAL = timedelta(minutes=15)
# The most checks that one job runs before it requeues, so that other tenants get the worker.
AT_ONCE = 25
# The most memories that are noted for one phrase.
MOST_QUOTED = 50


def live_checks() -> QuerySet[Check]:
    return Check.objects.filter(erasure_id=None)


def quotable(phrase: CheckPhrase) -> Q:
    """The memories that the phrase's writer was allowed to read.

    A key's phrase is matched only against these. Otherwise its being sealed would reveal that a hidden memory held
    those words.
    """
    check = phrase.owner
    if phrase.is_from_console:
        return Q()
    agent = replace(system_actor(check.workspace), agent_id=check.agent_id or check.id)
    return audience(replace(agent, subject_id=check.subject_id) if check.is_bound else agent)


def memory_holding(phrase: CheckPhrase) -> UUID | None:
    """A memory that contains the phrase, preferably an unrestricted one: the console masks a phrase that only
    restricted ones hold.
    """
    memories = Memory.objects.filter(quotable(phrase), status=Status.ACTIVE, text__icontains=phrase.text)
    in_reach = memories.filter(Q(workspace_id=phrase.owner.workspace_id) | Q(visibility=Visibility.TENANT))
    is_restricted = Q(visibility__in=RESTRICTED)
    return (
        in_reach.alias(is_restricted=is_restricted)
        .order_by("is_restricted", "-recorded_at")
        .values_list("id", flat=True)
        .first()
    )


def ask(check: Check) -> Recall:
    return recall_as(system_actor(check.workspace), check.agent_id, Search.model_validate(check.request))


def run(check: Check) -> tuple[Check | None, Recall]:
    """Run a check, outside the tenant's lock.

    Returns the updated check, or None if it was deleted meanwhile, and the recall.
    """
    found = ask(check)
    with tenant_context(check.tenant_id):
        new = check.phrases.filter(is_met=None, memory_ids=[]).exclude(text="")
        sources = {phrase.id: memory_id for phrase in new if (memory_id := memory_holding(phrase))}
    with tenant_context(check.tenant_id, lock=True):
        current = live_checks().select_related("workspace").filter(id=check.id).first()
        if current:
            _record(current, found, sources)
    return current, found


def _record(check: Check, found: Recall, sources: dict[int, UUID]) -> None:
    """Save a run's result. `sources` maps each phrase that has never run before to a memory that contains it."""
    now, context, phrases = timezone.now(), plain(found.context.text()), list(check.phrases.all())
    delivered = {block.id: plain(block.text) for block in found.context.blocks}
    delivered |= {item.id: plain(item.text) for item in found.context.items}
    for phrase in phrases:
        is_there = holds(context, phrase)
        phrase.is_met = is_there != phrase.is_forbidden
        quoted = [memory_id for memory_id, text in delivered.items() if is_there and holds(text, phrase)]
        earlier = phrase.memory_ids or ([sources[phrase.id]] if phrase.id in sources else [])
        phrase.memory_ids = list(dict.fromkeys([*quoted, *earlier]))[:MOST_QUOTED]
    CheckPhrase.objects.bulk_update(phrases, ["is_met", "memory_ids"])
    was_failing, has_passed = bool(check.failing_since), all(phrase.is_met for phrase in phrases)
    check.checked_at, check.delivered_ids, check.model_names = now, list(delivered), _model_names()
    check.failing_since = None if has_passed else check.failing_since or now
    if has_passed:
        check.passed_at, check.passed_ids, check.passed_model_names = now, check.delivered_ids, check.model_names
    check.is_degraded = any(warning != ACROSS_LANGUAGES for warning in found.warnings)
    check.due_at, check.planned_for = now + (RETRY_INTERVAL if check.is_degraded else INTERVAL), models_checksum()
    check.save()
    if was_failing == has_passed:
        event = "check.recovered" if has_passed else "check.failed"
        audit.record(system_actor(check.workspace), event, check.id, subject_id=check.subject_id)


def _model_names() -> str:
    """The names of the reranker and the embedding models in use. There are two of those while one replaces another."""
    names = sorted(spec["model"] for spec in EmbeddingModel.objects.values_list("spec", flat=True))
    return ", ".join([*names, *([f"the reranker {settings.RERANK_MODEL}".strip()] if settings.RERANK_URL else [])])


def models_checksum() -> str:
    """It changes with the settings, and again when `reembed` has replaced the tenant's last old vector."""
    in_use = sorted(EmbeddingModel.objects.values_list("number", flat=True))
    described = [settings.EMBEDDING, settings.RERANK_URL, settings.RERANK_MODEL, in_use]
    return hashlib.sha256(json.dumps(described, sort_keys=True, default=str).encode()).hexdigest()[:16]


def _due() -> QuerySet[Check]:
    return live_checks().filter(due_at__lte=timezone.now())


@job("run_checks", Queue.MAINTENANCE)
def run_checks(job: Job) -> None:
    for _ in range(AT_ONCE):
        with tenant_context(job.tenant_id):
            if not (check := _due().select_related("workspace").order_by("due_at").first()):
                return
            # Postpone it first, so that a check which crashes does not block the others.
            Check.objects.filter(id=check.id).update(due_at=timezone.now() + RETRY_INTERVAL)
        run(check)
    with tenant_context(job.tenant_id):
        run_checks.enqueue()


@periodic_task
def plan_checks(tenant_id: UUID) -> None:
    with tenant_context(tenant_id):
        if live_checks().exists():
            checksum = models_checksum()
            live_checks().exclude(planned_for=checksum).update(planned_for=checksum, due_at=timezone.now())
            if _due().exists():
                run_checks.enqueue()


@deadlines
def next_check(since: datetime) -> list[datetime | None]:
    return [live_checks().filter(due_at__gt=since).aggregate(first=Min("due_at"))["first"]]
