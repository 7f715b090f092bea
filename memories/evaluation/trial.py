"""Recalls from one conversation with the service's own indexing, ranking and context, and no database."""

from uuid import NAMESPACE_OID, UUID, uuid5

from memories.evaluation.corpus import Conversation, Question, Turn
from memories.index.embedders import Embedder, EmbedderError
from memories.index.indexing import prepare
from memories.index.terms import words
from memories.models import Memory
from memories.recall.context import Context
from memories.recall.items import delivered_span, entry_of
from memories.recall.pool import Pool
from memories.recall.query import Query
from memories.recall.rank import Hit, Ranking
from memories.recall.recall import embed_query
from memories.recall.unsaved import rows_of


class Trial:
    def __init__(self, conversation: Conversation, embedder: Embedder) -> None:
        self.conversation, self.embedder = conversation, embedder
        memories = [_memory(turn) for turn in conversation.turns]
        self.turns: dict[UUID, Turn] = {
            memory.id: turn for memory, turn in zip(memories, conversation.turns, strict=True)
        }
        prepared = prepare(memories, embedder)
        if prepared[0].spec is None:
            raise EmbedderError("The embedder is unavailable.")
        self.pool = Pool(rows_of(memories, prepared))
        self.speakers = {stem for turn in conversation.turns for stem in words(turn.speaker)}

    def rank(self, question: Question) -> Ranking:
        query = Query(question.question, today=self.conversation.asked_at(question).date())
        query.speakers = [term for term in query.all_terms if term in self.speakers]
        if embed_query(query, [self.embedder]):
            raise EmbedderError("The embedder is unavailable.")
        return Ranking(query, self.pool)

    def found(self, ranking: Ranking, count: int) -> list[str]:
        """The ids of the turns that a search with this limit would deliver, given the budget for them."""
        return [self.turns[hit.memory_id].id for hit in ranking.best(count)] if ranking.relevance >= 1 else []

    def context(self, ranking: Ranking, *, limit: int, budget: int) -> Context:
        context = Context(budget)
        if ranking.relevance >= 1:
            context.fill((entry_of(hit, **self._fields(hit)) for hit in ranking.best(limit)), ranking.match.query)
        return context

    def _fields(self, hit: Hit) -> dict:
        turn, (start, end) = self.turns[hit.memory_id], delivered_span(hit)
        return {
            "characters": len(turn.text),
            "text": turn.text[start:end],
            "kind": turn.kind,
            "occurred_at": turn.at,
            "speaker": turn.speaker or None,
            "agent": "agent",
            "run_id": turn.session or None,
        }


def _memory(turn: Turn) -> Memory:
    offset = turn.at.utcoffset()
    return Memory(
        text=turn.text,
        kind=turn.kind.value,
        speaker=turn.speaker,
        run_id=uuid5(NAMESPACE_OID, turn.session) if turn.session else None,
        occurred_at=turn.at,
        utc_offset=int(offset.total_seconds() // 60) if offset else 0,
    )
