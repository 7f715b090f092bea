"""Brings a tenant's index in line with the configured model and this release's terms, while recall goes on.

Each batch commits alone and what is left is read from the index itself, so an interrupted run loses nothing.
"""

from collections.abc import Iterator
from uuid import UUID

from django.db.models import Q

from memories.index import analysis
from memories.index.embedding import current_embedder, model_number
from memories.index.indexing import Prepared, insert_mentions, insert_postings, passage_columns, postings
from memories.index.terms import TERMS_VERSION
from memories.index.vectors import BATCH, embed_passages, embeddable, forget_unused_models
from memories.models import Memory, Mention, Passage, Term
from tenants.context import tenant_context

_OLD_TERMS = Q(terms_version__lt=TERMS_VERSION)


class Reembedding:
    def __init__(self) -> None:
        embedder = current_embedder()
        number = model_number(embedder.spec, len(embedder.embed_query("dimensions")))
        self.other_vectors = ~Q(model=number)

    def owed(self, tenant_id: UUID) -> int:
        """How many steps `run` has before it."""
        with tenant_context(tenant_id):
            return embeddable(self.other_vectors).count() + embeddable(_OLD_TERMS).count()

    def run(self, tenant_id: UUID) -> Iterator[int]:
        """Yields the number of passages in each batch that it commits."""
        while count := _renew_terms(tenant_id):
            yield count
        yield from embed_passages(tenant_id, self.other_vectors)
        forget_unused_models(tenant_id)


def _renew_terms(tenant_id: UUID) -> int:
    """Read a batch of memories again. Their passages keep their bounds, ids and vectors."""
    with tenant_context(tenant_id, lock=True):
        ids = set(embeddable(_OLD_TERMS).values_list("memory_id", flat=True)[:BATCH])
        passages = list(Passage.objects.filter(memory_id__in=ids).only("id", "memory_id", "start", "end"))
        memories = Memory.objects.in_bulk(ids)
        prepared = {memory_id: Prepared([]) for memory_id in memories}
        found = []
        for passage in passages:
            memory = memories[passage.memory_id]
            read = analysis.read_passage(memory, passage.start, passage.end)
            prepared[memory.id].passages.append(read)
            found.append((passage.id, postings(memory, read)))
            Passage.objects.filter(id=passage.id).update(terms_version=TERMS_VERSION, **passage_columns(read))
        Term.objects.filter(passage_id__in=[passage.id for passage in passages]).delete()
        Mention.objects.filter(memory_id__in=ids).delete()
        insert_postings(found)
        insert_mentions(list(memories.values()), list(prepared.values()))
    return len(passages)
