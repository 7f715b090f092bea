"""The console's search by meaning: recall's ranking, over whichever rows a list's filters have kept."""

from dataclasses import dataclass, field
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from memories.index.embedding import embedder_for
from memories.models import Memory
from memories.recall.candidates import Gathering
from memories.recall.query import Query
from memories.recall.rank import Ranking
from memories.recall.recall import embed_query
from memories.recall.request import Search
from memories.recall.scope import SearchScope
from tenants.actor import Actor
from tenants.context import rolled_back


@dataclass
class BestMatches:
    # From 0 to 1, by id; the best comes first.
    relevance: dict[UUID, float] = field(default_factory=dict)
    # More memories than were asked for fit well enough.
    is_cut: bool = False
    warnings: list[str] = field(default_factory=list)


def best_matches(actor: Actor, text: str, among: QuerySet[Memory], most: int) -> BestMatches:
    """Only memories that fit by themselves, whatever their state, and with none folded into another."""
    query = Query(text, today=timezone.localdate())
    kept = Q(Exists(among.order_by().filter(pk=OuterRef("pk"))))
    # Recall changes the planner's settings for the rest of its transaction.
    with rolled_back(actor.tenant_id):
        scope = SearchScope(actor, Search(query=text, all_users=True), within=kept)
        found = scope.survey(query)
        query.speakers = found.speakers
        warnings = embed_query(query, set(map(embedder_for, found.models.values())))
        pool = Gathering(scope, query, is_small_scope=found.is_small, wanted=most + 1).pool()
    if not pool:
        return BestMatches(warnings=warnings)
    ranking = Ranking(query, pool)
    fitting = [ranking.hit(place) for place in ranking.order[ranking.fits[ranking.order] >= 1].tolist()]
    fitting.sort(key=lambda hit: -hit.fit)
    return BestMatches({hit.memory_id: hit.relevance for hit in fitting[:most]}, len(fitting) > most, warnings)
