"""What a caller sends to recall, and what comes back."""

from typing import Annotated, Any
from uuid import UUID

from django.conf import settings
from pydantic import AfterValidator, Field, model_validator

from memories.filters import Filters
from memories.messages import Message
from memories.models import Kind, SourceKind
from tenants.schema import Name, Output, Time, not_blank

DEFAULT_TOKEN_BUDGET = 2_000


class Search(Filters):
    query: Annotated[str, AfterValidator(not_blank)] = Field(
        min_length=1, max_length=20_000, description="A question, a task, an identifier or a memory's `key`."
    )
    all_users: bool = Field(False, description="Cover every person's memories. Without it or `userId`, no one's.")
    run_id: Name | None = Field(None, description="Adds this run's session entries, and ties the receipt to it.")
    limit: int = Field(
        20, ge=1, le=200, description="Unless it is given, a search also stops where relevance falls away."
    )
    token_budget: int = Field(
        DEFAULT_TOKEN_BUDGET, ge=1, le=1_000_000, description="The context never takes more tokens than this."
    )
    asked_at: Time | None = Field(None, description='Anchors words like "last week"; by default, `asOf` or now.')
    messages: list[Message] = Field(
        [], max_length=200, description='The last few turns, by which a query like "and what about her?" is read.'
    )
    profile: bool = Field(False, description="Open with the person's profile, or else the application's, as a block.")
    exclude: list[UUID] = Field([], max_length=1_000, description="Ids of memories that the prompt has already.")
    exclude_run_since: Time | None = Field(
        None, description="Leave out the run's entries, and what it has stored since this time: the prompt has them."
    )
    exclude_last_turns: int = Field(
        0, ge=0, le=100_000, description="Leave out the run from its Nth-last user turn on: the prompt has that part."
    )
    min_relevance: float = Field(0, ge=0, le=1, description="Leave out items whose `relevance` is below this.")
    nearest: bool = Field(False, description="Give the best matches up to `limit`, even if none is relevant.")
    explain: bool = Field(False, description="Show what each signal added to each score, and what was left out.")

    @property
    def stops_early(self) -> bool:
        """A reranker is there to find what our own ranking puts low."""
        return "limit" not in self.model_fields_set and not self.nearest and not settings.RERANK_URL

    @model_validator(mode="after")
    def _names_one_scope(self) -> "Search":
        if self.all_users and self.user_id:
            raise ValueError("give userId or allUsers, not both")
        if self.exclude_run_since and not self.run_id:
            raise ValueError("excludeRunSince needs a runId")
        if self.exclude_last_turns and not self.run_id:
            raise ValueError("excludeLastTurns needs a runId")
        if self.profile and (self.as_of or self.valid_at):
            raise ValueError("a profile says what is true now, so it does not go with asOf or validAt")
        return self


class Item(Output):
    id: UUID
    text: str = Field(description="The part that was delivered.")
    headings: list[str] = Field([], description="Of a mined passage: its document's title, then its headings.")
    undated: bool = Field(False, description="Its document gives no date, so `occurredAt` is when it was mined.")
    kind: Kind
    score: float = Field(description="Comparable only within one answer.")
    relevance: float = Field(0, description="From 0 to 1: how well it fits the query, whatever else was found.")
    start: int | None = Field(None, description="Where `text` starts in the memory, if it is only a part of it.")
    end: int | None = None
    occurred_at: Time
    valid_from: Time | None = None
    valid_to: Time | None = None
    superseded_from: Time | None = None
    agent: str | None = None
    speaker: str | None = None
    user_id: str | None = None
    run_id: str | None = None
    application: str | None = None
    topic: str | None = None
    source_kind: SourceKind = SourceKind.AGENT
    source: str | None = None
    key: str | None = None
    tags: list[str] = []
    metadata: dict[str, Any] = {}
    duplicates: list[UUID] = Field([], description="Memories that say the same, and were folded into this one.")
    in_session: bool = Field(False, description="Whether it is one of the run's session entries.")
    trust: float = Field(0.5, description="From 0 to 1: how well it has served tasks like this one.")
    state: str = Field(
        "active", description="active, stale, superseded, or expired if it tells of a state that has ended"
    )
    stale: bool = Field(False, description="It was reported as outdated, or has long gone unused.")
    conflicts_with: list[UUID] = Field([], description="Memories that seem to contradict it, until someone decides.")
    updated_by: list[UUID] = Field([], description="Later statements that seem to replace it. They come before it.")
    explain: dict[str, float] | None = Field(None, description="What each signal added to the score.")


class BlockName(Output):
    id: UUID
    key: str | None


class Block(BlockName):
    text: str


class Explanation(Output):
    terms: list[str] = Field(description="The query's words and identifiers, as they were looked up.")
    speakers: list[str] = Field(description="Speakers whom the query names.")
    periods: list[str] = Field(description="Periods that the query names, each as `first day/last day`.")
    compared: int = Field(description="How many memories were scored.")
    relevance: float = Field(description="How well the best match fits; below 1, nothing is delivered.")
    cut_by_budget: list[UUID]


class Recalled(Output):
    receipt_id: UUID
    context: str = Field(description="The blocks and items as one dated, attributed text, ready for a prompt.")
    tokens: int
    blocks: list[Block] = Field(description="Standing text, given whatever the query.")
    blocks_left_out: list[BlockName] = Field([], description="Blocks that did not fit in half the budget.")
    items: list[Item] = Field(description="Best first; but of statements on one subject, the later comes first.")
    warnings: list[str] = Field([], description="What was unavailable, and so made this recall weaker.")
    explain: Explanation | None = None
