"""Says why a recall left a memory out. For the console only: it tells of memories that the agent may not see."""

from dataclasses import dataclass
from uuid import UUID

from memories.models import Memory
from memories.recall.rank import Hit
from memories.recall.recall import Recall

REASONS = {
    "hidden": "This agent may not see it when asking about this person, or it is quarantined or erased.",
    "not_in_force": "At the time asked about it was superseded, expired, not yet true or not yet known.",
    "filtered": "Its kind, topic, tags or metadata do not match the filters.",
    "other_application": "It belongs to another application.",
    "no_candidate": "Neither its words nor its meaning came close enough for it to be scored.",
    "nothing_relevant": "No memory matched the query well enough, so the context is empty.",
    "excluded": "The search said that the prompt has it already, or the profile holds it.",
    "fell_away": "It fits the query too poorly, beside the best matches or the search's `minRelevance`.",
    "duplicate": "It says the same as a memory that ranked higher.",
    "budget": "It ranked high enough, but did not fit in the token budget.",
    "block_budget": "It is a block, and blocks take at most half the token budget.",
    "limit": "It ranked below the limit.",
}


@dataclass(frozen=True)
class Omission:
    code: str
    # Its place from 1 and its signals, if it was scored.
    rank: int | None = None
    hit: Hit | None = None

    @property
    def reason(self) -> str:
        return REASONS[self.code]


def why_left_out(found: Recall, memory_id: UUID) -> Omission | None:
    """None if it was delivered. Call it in the tenant context."""
    if memory_id in [item.id for item in found.context.items] + [block.id for block in found.context.blocks]:
        return None
    if any(block.id == memory_id for block in found.context.blocks_left_out):
        return Omission("block_budget")
    for code, condition in found.scope.conditions.items():
        if not Memory.objects.filter(condition, id=memory_id).exists():
            return Omission(code)
    if memory_id in found.excluded:
        return Omission("excluded")
    ranking = found.ranking
    order = ranking.order.tolist() if ranking else []
    place = next(
        (place for place, memory in enumerate(order) if ranking and ranking.pool.memory_id(memory) == memory_id), None
    )
    if ranking is None or place is None:
        return Omission("no_candidate")
    cut = [entry.item for entry in found.context.cut]
    has_fallen_away = found.request.stops_early and not ranking.is_relevant[order[place]]
    if ranking.relevance < 1:
        code = "nothing_relevant"
    elif any(memory_id in item.duplicates for item in found.context.items + cut):
        code = "duplicate"
    elif has_fallen_away or ranking.hit(order[place]).relevance < found.request.min_relevance:
        code = "fell_away"
    else:
        code = "budget" if any(item.id == memory_id for item in cut) else "limit"
    return Omission(code, place + 1, ranking.hit(order[place]))
