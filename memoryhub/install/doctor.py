"""The checks of `memoryhub doctor`. Each yields what is wrong, with how to fix it."""

from collections.abc import Callable, Iterator
from typing import Any

from django.conf import settings
from django.db import connections
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Q
from redis import OutOfMemoryError, RedisError, ResponseError

from consolidation.distil.endpoint import AnswerShape, ModelFailed, ask, configured_endpoint
from consolidation.distil.reading import Reader
from memories.endpoints import EndpointError
from memories.index.embedders import EmbedderError
from memories.index.embedding import current_embedder, model_number
from memories.index.vectors import embed_later, embeddable
from memories.recall.reranker import RerankerError, scores_for
from tenants.context import tenant_context
from tenants.isolation import tenant_models, unprotected_tables
from tenants.jobs.health import (
    LONGEST_LAG_SECONDS,
    is_sweeping,
    periodic_lag_seconds,
    queue_health,
    wait_while_starting,
)
from tenants.jobs.kinds import JobError
from tenants.models import Job, Tenant
from tenants.redis import redis_client, redis_fault
from tenants.roles import databases_in_use, role_faults

PROBE_KEY = "memoryhub:doctor"


def _roles() -> Iterator[str]:
    for alias in databases_in_use():
        for fault in role_faults(alias):
            yield f"In database {alias}, the application's role {fault}. Use the URLs that `memoryhub setup-database` prints."


def _migrations() -> Iterator[str]:
    for alias in databases_in_use():
        executor = MigrationExecutor(connections[alias])
        if missing := executor.migration_plan(executor.loader.graph.leaf_nodes()):
            yield f"Database {alias} lacks {len(missing)} migrations. Run `memoryhub migrate`."


def _security() -> Iterator[str]:
    for alias in databases_in_use():
        if tables := unprotected_tables(alias):
            yield f"In database {alias}, {', '.join(tables)} would not isolate tenants. Run `memoryhub migrate`."


def _indexes() -> Iterator[str]:
    for alias in databases_in_use():
        with connections[alias].cursor() as cursor:
            cursor.execute("SELECT relname, indisvalid FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid")
            is_valid = dict(cursor.fetchall())
        editor = connections[alias].schema_editor(collect_sql=True)
        for model in tenant_models():
            for index in model._meta.indexes:
                if not is_valid.get(index.name):
                    fix = f"REINDEX INDEX {index.name}" if index.name in is_valid else index.create_sql(model, editor)
                    yield f"In database {alias}, the index {index.name} is missing or broken. As the admin role, run: {fix}"


def _redis() -> Iterator[str]:
    redis: Any = redis_client()
    if redis.get_connection_kwargs().get("ssl_cert_reqs") == "none":
        yield "Redis's certificate is not verified. In REDIS_URL, put ssl_ca_certs=FILE in the place of ssl_cert_reqs."
    try:
        info = redis.info()
        if info.get("cluster_enabled"):
            yield "Redis runs as a cluster, which is not supported. Point REDIS_URL at a server with cluster mode off."
            return
        if (policy := info.get("maxmemory_policy", "noeviction")) != "noeviction":
            yield f"Redis's eviction ({policy}) would drop session entries, even held ones. Set maxmemory-policy to noeviction."
        # Two keys at once, which a cluster behind a proxy refuses too.
        redis.pipeline().set(PROBE_KEY, 1, ex=1).delete(PROBE_KEY, f"{PROBE_KEY}:other").execute()
    except OutOfMemoryError:
        yield "Redis is full, so session writes fail and jobs wait. Raise its maxmemory."
    except ResponseError as error:
        yield f"{redis_fault(error)} ({error}). It must be one writable server, with room on its disk."
    except RedisError as error:
        yield f"Redis does not answer ({error}). Start it, or correct REDIS_URL."


def _model() -> Iterator[str]:
    embedder = current_embedder()
    try:
        number = model_number(embedder.spec, len(embedder.embed_query("Is the model working?")))
    except EmbedderError as error:
        yield _fault(str(error), error, "EMBEDDING", "recall uses words alone")
        return
    for tenant in Tenant.objects.all():
        with tenant_context(tenant.id):
            if behind := _left_behind(number):
                yield f"Tenant {tenant} has {behind:,} passages without this model's vectors. Run `memoryhub reembed`."


def _left_behind(model: int) -> int:
    """The passages that only `reembed` would embed. Those that a worker is about to are no fault."""
    behind = embeddable(~Q(model=model))
    coming = Job.objects.filter(kind=embed_later.name, status__in=[Job.Status.QUEUED, Job.Status.RUNNING])
    return (behind.exclude(model=None) if coming.exists() else behind).count()


class _Sum(AnswerShape):
    total: int


def _chat() -> Iterator[str]:
    if endpoint := configured_endpoint():
        try:
            ask(endpoint, "Add the numbers. Answer in JSON.", [2, 3], _Sum)
        except ModelFailed as error:
            yield _fault(f"The chat model failed: {error}.", error, "CHAT", "the built-in distiller stands in")


def _reranker() -> Iterator[str]:
    if settings.RERANK_URL:
        try:
            scores_for("Is the reranker working?", ["It is.", "Copper conducts heat."])
        except RerankerError as error:
            yield _fault(f"The reranker failed: {error}.", error, "RERANK", "recall ranks without it")


def _fault(told: str, error: Exception, prefix: str, meanwhile: str) -> str:
    cause = error.__cause__.diagnosis() if isinstance(error.__cause__, EndpointError) else ""
    advice = f"See MEMORYHUB_{prefix}_URL, _MODEL and _API_KEY; until it is mended, {meanwhile}."
    return " ".join(filter(None, [told, cause, advice]))


def _distiller() -> Iterator[str]:
    try:
        Reader()("Is the distiller working?")
    except JobError as error:
        yield f"{error} Until that is mended, runs fail to consolidate. With no network, install from `memoryhub bundle`."


def _workers() -> Iterator[str]:
    wait_while_starting()
    for queue, health in queue_health().items():
        if not health.workers:
            yield f"No worker serves the {queue} queue. Start `memoryhub worker --queue {queue}`."
    if not is_sweeping():
        yield (
            "Nothing has swept for due jobs in the last minute. Start `memoryhub beat`, and a maintenance worker. "
            "If they have only just started, ask again in half a minute."
        )


def _queues() -> Iterator[str]:
    if (lag := periodic_lag_seconds()) > LONGEST_LAG_SECONDS:
        yield f"Periodic work, such as retention, is {lag:,.0f} s behind. Add `memoryhub worker --queue maintenance`."
    for queue, health in queue_health().items():
        if health.lag_seconds > LONGEST_LAG_SECONDS:
            yield f"{health.due:,} {queue} jobs wait, one for {health.lag_seconds:.0f} s. Add `memoryhub worker --queue {queue}`."
        if health.failed:
            yield f"{health.failed:,} {queue} jobs have failed. The console's Jobs page shows why, and retries them."


CHECKS: dict[str, Callable[[], Iterator[str]]] = {
    "roles": _roles,
    "migrations": _migrations,
    "row-level security": _security,
    "indexes": _indexes,
    "Redis": _redis,
    "embedding model": _model,
    "chat model, if one is set": _chat,
    "reranker, if one is set": _reranker,
    "distiller": _distiller,
    "workers": _workers,
    "queue lag": _queues,
}
