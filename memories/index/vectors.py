"""Gives passages the current model's vectors: those written while the embedder was down, or after a change of model."""

import json
import secrets
from collections.abc import Iterator
from dataclasses import asdict
from uuid import UUID

from django.db.models import F, Q, QuerySet
from django.db.models.functions import Substr
from pgvector import HalfVector

from memories.index.analysis import embedded_text
from memories.index.embedders import EmbedderError, EmbedderSpec, Vectors
from memories.index.embedding import current_embedder, model_number, sketch_bits
from memories.index.sql import array, fetch
from memories.models import EmbeddingModel, Passage, Status
from memories.queries import indexing as queries
from tenants.context import tenant_context
from tenants.jobs.kinds import JobError, Queue, job
from tenants.models import Job

BATCH = 64
_BATCHES_A_JOB = 20


def vector_columns(vector: Vectors | None) -> dict[str, str | HalfVector | None]:
    if vector is None:
        return {"sketch": None, "vector": None}
    return {"sketch": sketch_bits(vector), "vector": HalfVector(vector)}


def note_model(spec: EmbedderSpec, dimensions: int) -> None:
    fetch(
        queries.INSERT_MODEL,
        {"number": model_number(spec, dimensions), "spec": json.dumps(asdict(spec)), "size": dimensions},
        prepare=True,
    )


@job("embed_later", Queue.EMBEDDING, max_attempts=1_000)
def embed_later(owed: Job) -> None:
    try:
        for batches, _ in enumerate(embed_passages(owed.tenant_id, Q(model=None)), 1):
            if batches == _BATCHES_A_JOB:
                # Going to the back of the line gives other tenants their turn.
                with tenant_context(owed.tenant_id):
                    embed_later.enqueue()
                return
    except EmbedderError as error:
        raise JobError(str(error)) from error


def embeddable(wanted: Q) -> QuerySet[Passage]:
    """An erased memory's text is gone, and its passages are about to go."""
    return Passage.objects.filter(wanted).exclude(memory__status=Status.ERASED)


def embed_passages(tenant_id: UUID, wanted: Q) -> Iterator[int]:
    """Embed the tenant's passages that are `wanted`, committing and yielding the size of each batch."""
    embedder, after = current_embedder(), 0
    text = Substr("memory__text", F("start") + 1, F("end") - F("start"))
    while True:
        with tenant_context(tenant_id):
            rows = list(
                embeddable(wanted)
                .filter(id__gt=after)
                .order_by("id")
                .values_list("id", "memory__speaker", text, "memory__kind", "memory__details__headings")[:BATCH]
            )
        if not rows:
            return
        vectors = embedder.embed_passages([embedded_text(*row[1:]) for row in rows])
        columns = [vector_columns(vector) for vector in vectors]
        with tenant_context(tenant_id, lock=True):
            note_model(embedder.spec, vectors.shape[1])
            # Tells every process to read again the passages that had no vector when it last saw them.
            EmbeddingModel.objects.update(revision=secrets.randbits(62))
            fetch(
                queries.SET_VECTORS,
                {
                    "model": model_number(embedder.spec, vectors.shape[1]),
                    "ids": array(row[0] for row in rows),
                    **{name: [column[name] for column in columns] for name in ("sketch", "vector")},
                },
            )
        after = rows[-1][0]
        yield len(rows)


def forget_unused_models(tenant_id: UUID) -> None:
    """Recall embeds each query once for every model on record, so one that no passage uses must go."""
    with tenant_context(tenant_id, lock=True):
        used = embeddable(Q(model__isnull=False)).values("model").distinct()
        EmbeddingModel.objects.exclude(number__in=used).delete()
