"""One recall, from request to context. It leaves no receipt and credits nothing, so the console can call it too."""

import logging
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from memories.index.embedders import Embedder, EmbedderError
from memories.index.embedding import embedder_for, model_number, unless_resting
from memories.recall import reranker
from memories.recall.blocks import load_blocks
from memories.recall.candidates import Gathering
from memories.recall.context import Context
from memories.recall.experience import Experience
from memories.recall.items import load_entries
from memories.recall.query import Query, QueryVector
from memories.recall.rank import Ranking
from memories.recall.request import Explanation, Search
from memories.recall.scope import Scope, survey
from memories.recall.session import Session
from memories.recall.stages import Stages
from memories.visibility import About
from tenants.actor import Actor
from tenants.context import tenant_context

logger = logging.getLogger(__name__)

# Embeds a query while PostgreSQL looks up its words.
_EMBEDDING = ThreadPoolExecutor(64, "embed-query")


@dataclass
class Recall:
    request: Search
    scope: Scope
    query: Query
    # None if the scope is empty.
    ranking: Ranking | None
    # Its items carry what each signal added.
    context: Context
    warnings: list[str]
    # By stage.
    milliseconds: dict[str, float]

    def explanation(self) -> Explanation:
        return Explanation(
            terms=self.query.terms,
            speakers=list(self.query.speakers),
            periods=[f"{start}/{end - timedelta(1)}" for start, end in self.query.periods],
            compared=self.ranking.pool.size if self.ranking else 0,
            relevance=round(self.ranking.relevance, 3) if self.ranking else 0,
            cut_by_budget=[entry.item.id for entry in self.context.cut],
        )


def recall(actor: Actor, request: Search) -> Recall:
    """Call it outside any transaction: it opens its own, and waits for models between them."""
    query = Query(request.query, today=(request.asked_at or request.as_of or timezone.now()).date())
    stages = Stages()
    wanted = max(request.limit, reranker.DEPTH) if settings.RERANK_URL else request.limit
    with tenant_context(actor.tenant_id):
        with stages.stage("survey"):
            scope = Scope(actor, request)
            found = survey(scope, query)
            session = Session(actor, request, scope.about)
        query.speakers = found.speakers
        embedders = {*map(embedder_for, found.models.values()), *session.embedders}
        embedding = _EMBEDDING.submit(embed_query, query, embedders)
        with stages.stage("look_up"):
            gathering = Gathering(scope, query, is_small=found.is_small, wanted=wanted)
    with stages.stage("embed"):
        warnings = session.warnings + embedding.result()
    with tenant_context(actor.tenant_id):
        with stages.stage("gather"):
            pool = session.joined_with(gathering.pool())
        with stages.stage("rank"):
            ranking = Ranking(query, pool) if pool else None
            experience = Experience(scope, ranking, wanted) if ranking and ranking.relevance >= 1 else None
            fold, of_given_kinds = not request.include_superseded, bool(request.kinds)
            hits = experience.best(fold=fold, of_given_kinds=of_given_kinds) if experience else []
        with stages.stage("load"):
            entries = session.placed_among(load_entries(scope, hits), hits)
            if experience:
                experience.annotate(entries)
            blocks = load_blocks(scope) if found.has_blocks else []
    if settings.RERANK_URL and len(entries) > 1:
        try:
            with stages.stage("rerank"):
                entries = reranker.rerank(request.query, entries)
        except reranker.RerankerError as error:
            logger.warning("The reranker failed: %s", error)
            warnings.append("The reranker is unavailable, so the order is MemoryHub's own.")
    with stages.stage("compile"):
        context = Context(request.token_budget, names_people=scope.about is About.EVERYONE)
        context.open_with(blocks)
        context.fill(entries[: request.limit], query)
    return Recall(request, scope, query, ranking, context, warnings, stages.milliseconds)


def embed_query(query: Query, embedders: Iterable[Embedder]) -> list[str]:
    """Give the query a vector from each of these models, and return a warning for each that is down."""
    text, warnings = query.embedded_text, []
    for embedder in embedders:
        try:
            with unless_resting(embedder):
                vector = QueryVector(embedder.embed_query(text), embedder.unrelated_similarity, embedder.fluency(text))
            query.vectors[model_number(embedder.spec, len(vector.values))] = vector
        except EmbedderError as error:
            logger.warning("Recalling by words alone: %s", error)
            warnings.append("The embedder is unavailable, so memories were matched by their words alone.")
    return warnings
