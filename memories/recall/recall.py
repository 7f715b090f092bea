"""One recall, from request to context. It leaves no receipt and credits nothing, so the console can call it too."""

import logging
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import islice
from uuid import UUID, uuid4

import numpy as np
from django.conf import settings
from django.utils import timezone

from memories.index.embedders import Embedder, EmbedderError, EmbedderSpec, TextRefused
from memories.index.embedding import circuit_breaker, embedder_for, model_number
from memories.index.languages import is_foreign
from memories.index.traits import Trait
from memories.models import Kind, Memory, SourceKind
from memories.profiles import current_profile
from memories.recall import reranker
from memories.recall.blocks import load_blocks
from memories.recall.candidates import Gathering
from memories.recall.changes import LaterStatements
from memories.recall.context import Context
from memories.recall.experience import Experience
from memories.recall.items import load_entries
from memories.recall.paths import memories_on_paths
from memories.recall.pool import Pool
from memories.recall.query import Query, QueryVector, in_context
from memories.recall.rank import Ranking
from memories.recall.request import Block, Explanation, Search
from memories.recall.scope import SearchScope, pin_plans
from memories.recall.selection import Selection
from memories.recall.session import SessionEntries
from memories.recall.stages import Stages
from memories.recall.turns import in_sentences
from memories.visibility import About, visible_memories
from tenants.actor import Actor
from tenants.context import rolled_back, tenant_context

logger = logging.getLogger(__name__)

ACROSS_LANGUAGES = (
    "Some memories are in another language than the query. The embedding model reads English only, so they were not "
    "compared by meaning, and may hold what is missing here."
)

# Embeds a query while PostgreSQL looks up its words.
_EMBEDDING = ThreadPoolExecutor(64, "embed-query")


@dataclass
class Recall:
    actor: Actor
    request: Search
    scope: SearchScope
    query: Query
    # None if the scope is empty.
    ranking: Ranking | None
    # Its items carry what each signal added.
    context: Context
    warnings: list[str]
    # By stage.
    milliseconds: dict[str, float]
    # What the prompt has already, by the request or through the profile.
    excluded: set[UUID]

    @property
    def is_empty(self) -> bool:
        """Whether a question went unanswered. Small talk asks nothing, and what matched may be in the prompt already."""
        had_matches = bool(self.excluded and self.ranking and self.ranking.relevance >= 1)
        return not (self.context.items or self.query.is_small_talk or had_matches)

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
    """Call it outside any transaction: it opens its own, and leaves that while it waits for a model's endpoint."""
    with recalling(actor, request) as found:
        return found


@contextmanager
def recalling(actor: Actor, request: Search) -> Iterator[Recall]:
    """As `recall`. The block runs in the recall's own transaction, which saves a receipt one of its own."""
    profile = _profile(actor, request) if request.profile else None
    with ExitStack() as transaction:

        @contextmanager
        def outside_transaction() -> Iterator[None]:
            transaction.close()
            yield
            transaction.enter_context(tenant_context(actor.tenant_id))
            pin_plans()

        transaction.enter_context(tenant_context(actor.tenant_id))
        yield _recall(actor, request, profile, outside_transaction)


def _recall(
    actor: Actor,
    request: Search,
    profile: Memory | None,
    outside_transaction: Callable[[], AbstractContextManager[None]],
) -> Recall:
    query = Query(
        in_context(request.query, [message.text for message in request.messages]),
        today=(request.asked_at or request.as_of or timezone.now()).date(),
    )
    stages = Stages()
    wanted = max(request.limit, reranker.DEPTH) if settings.RERANK_URL else request.limit
    with stages.stage("survey"):
        scope = SearchScope(actor, request)
        found = scope.survey(query)
        session = SessionEntries(actor, request, scope)
    query.speakers, query.is_personal = found.speakers, bool(scope.subject_id)
    embedders = {*map(embedder_for, found.models.values()), *session.embedders}
    embedding = _EMBEDDING.submit(embed_query, query, embedders)
    with stages.stage("look_up"):
        query.path_ids = memories_on_paths(scope, request, query)
        gathering = Gathering(scope, query, is_small_scope=found.is_small, wanted=wanted)
    is_quick = all(embedder.is_quick for embedder in embedders)
    with stages.stage("embed"), nullcontext() if is_quick else outside_transaction():
        warnings = embedding.result()
    with stages.stage("gather"):
        pool = session.joined_with(gathering.pool())
    with stages.stage("load"):
        context, excluded = _opened_context(actor, request, scope, profile, has_blocks=found.has_blocks)
    with stages.stage("rank"):
        ranking = Ranking(query, pool) if pool else None
        experience, hits, leaders_in_prompt = None, [], 0
        if ranking and (ranking.relevance >= 1 or request.nearest):
            experience = Experience(scope, ranking, wanted + len(excluded))
            selection = Selection(ranking, experience, request, excluded)
            hits, leaders_in_prompt = selection.best(wanted), selection.leaders_in_prompt
    with stages.stage("load"):
        entries = session.placed_among(load_entries(scope, hits), hits)
        later = None
        if experience:
            experience.annotate(entries)
            entries = list(islice(in_sentences(scope, query, experience, entries), wanted))
            later = LaterStatements(scope, request, entries, experience, excluded)
    warnings = session.warnings + warnings
    if settings.RERANK_URL and len(entries) > 1:
        with stages.stage("rerank"), outside_transaction():
            try:
                entries = reranker.rerank(query.text, entries)
            except reranker.RerankerError as error:
                logger.warning("The reranker failed: %s", error)
                warnings.append("The reranker is unavailable, so the order is MemoryHub's own.")
    with stages.stage("compile"):
        context.fill((later.with_successors(entries, leaders_in_prompt) if later else entries)[: request.limit], query)
        if later:
            context.reorder(later.in_order)
    if pool and (request.user_id or not context.items) and _is_across_languages(query, pool):
        warnings.append(ACROSS_LANGUAGES)
    return Recall(actor, request, scope, query, ranking, context, warnings, stages.milliseconds, excluded)


def _opened_context(
    actor: Actor, request: Search, scope: SearchScope, profile: Memory | None, *, has_blocks: bool
) -> tuple[Context, set[UUID]]:
    """The context with its blocks and profile, and the ids of all that the prompt has then."""
    context = Context(request.token_budget, names_people=scope.about is About.EVERYONE)
    excluded = {*request.exclude, *_said_in_prompt(actor, request)}
    context.open_with(block for block in (load_blocks(scope) if has_blocks else ()) if block.id not in excluded)
    if profile:
        block = Block(id=profile.id, key="profile", text=profile.text)
        lines = None if profile.id in excluded else context.add_profile(block)
        excluded.update(map(UUID, profile.metadata.get("sources", [])[:lines]))
    return context, excluded


def _said_in_prompt(actor: Actor, request: Search) -> Iterable[UUID]:
    """The run's stored turns that the prompt holds, and what was derived from them."""
    if not (request.exclude_run_since or request.exclude_last_turns):
        return ()
    own = visible_memories(actor).filter(run__workspace_id=actor.workspace_id, run__name=request.run_id)
    users_turns = own.filter(kind=Kind.MESSAGE, source_kind=SourceKind.USER).order_by("-occurred_at")
    starts = users_turns.values_list("occurred_at", flat=True)[: request.exclude_last_turns]
    since = min(filter(None, [request.exclude_run_since, *starts]), default=None)
    return own.filter(occurred_at__gte=since).values_list("id", flat=True) if since else ()


def recall_as(actor: Actor, agent_id: UUID | None, request: Search) -> Recall:
    """As that agent would, leaving no trace. Without one, as an agent that has written nothing: it gets what any would."""
    with rolled_back(actor.tenant_id):
        return recall(replace(actor, agent_id=agent_id or uuid4()), request)


def _profile(actor: Actor, request: Search) -> Memory | None:
    user_id = actor.person(request.user_id)
    of_person = current_profile(actor, user_id=user_id) if user_id else None
    return of_person or (current_profile(actor, application=request.application) if request.application else None)


def _is_across_languages(query: Query, pool: Pool) -> bool:
    is_compared = query.is_small_talk or all(vector.is_multilingual for vector in query.vectors.values())
    traits = np.concatenate([pool.passage_traits, pool.typical.passage_traits])
    return not is_compared and bool(((traits & int(Trait.FOREIGN) > 0) != is_foreign(query.text)).any())


def embed_query(query: Query, embedders: Iterable[Embedder]) -> list[str]:
    """Give the query a vector from each of these models, and return a warning for each that is down."""
    text, warnings = query.embedded_text, []
    for embedder in embedders:
        try:
            with circuit_breaker(embedder):
                vector = QueryVector(
                    embedder.embed_query(text),
                    embedder.unrelated_similarity,
                    embedder.fluency(text),
                    embedder.is_multilingual,
                    embedder.spec == EmbedderSpec(),
                )
            query.vectors[model_number(embedder.spec, len(vector.values))] = vector
        except EmbedderError as error:
            logger.warning("Recalling by words alone: %s", error)
            cause = "refused this query" if isinstance(error, TextRefused) else "is unavailable"
            warnings.append(f"The embedder {cause}, so memories were matched by their words alone.")
    return warnings
