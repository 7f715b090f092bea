"""Shows a writer what its new memory may replace. The writer is usually a model, and the best judge there is."""

from memories.models import FACT_KINDS, Memory, Status
from memories.recall.recall import recall
from memories.recall.request import Search
from memories.writing.request import Replaceable
from tenants.actor import Actor
from tenants.models import Scope

MOST_SHOWN = 3
LEAST_RELEVANCE = 0.35
LONGEST_QUERY = 2_000


def may_replace(actor: Actor, memory: Memory) -> list[Replaceable]:
    """Current facts about the same person on the same subject, nearest first. Call it outside any transaction."""
    if Scope.READ not in actor.scopes or memory.kind not in FACT_KINDS or memory.status != Status.ACTIVE:
        return []
    user_id = memory.subject.user_id if memory.subject else None
    search = Search(
        query=memory.text.strip()[:LONGEST_QUERY],
        user_id=user_id,
        application=memory.application.name if memory.application else None,
        kinds=list(FACT_KINDS),
        exclude=[memory.id],
        min_relevance=LEAST_RELEVANCE,
    )
    items = (item for item in recall(actor, search).context.items if item.user_id == user_id)
    return [Replaceable(id=item.id, text=item.text) for item in items if item.text != memory.text][:MOST_SHOWN]
