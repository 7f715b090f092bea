"""What a workspace's operators can set."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

GuardAction = Literal["allow", "redact", "quarantine", "refuse"]
Days = Annotated[int, Field(ge=1, le=36_500)]


class Policy(BaseModel):
    model_config = ConfigDict(frozen=True)

    idle_minutes: int = Field(
        30,
        ge=1,
        le=2_000,
        title="Minutes until a run is consolidated",
        description="Consolidate a run after this many idle minutes.",
    )
    # New workspaces have this on. The default is off so that workspaces older than the setting keep their behaviour.
    keep_turns: bool = Field(
        False,
        title="Keep the turns of conversations",
        description="Keep a run's turns when it is consolidated, tool output aside.",
    )
    stale_after_days: int = Field(
        180,
        ge=0,
        le=3_650,
        title="Days until an unused fact is stale",
        description="A fact unrecalled for this long is stale; 0: never.",
    )
    query_retention_days: int = Field(
        7, ge=0, le=3_650, title="Days to keep queries", description="Keep a receipt's query this long; 0 keeps none."
    )
    receipt_retention_days: int | None = Field(
        None, ge=1, le=36_500, title="Days to keep receipts", description="Delete receipts at this age."
    )
    retention_days: dict[str, Days] = Field(
        {}, title="Days to keep memories", description="By kind: erase memories this long after they were recorded."
    )
    erasure_needs_approval: bool = Field(
        False, title="Erasures need a second person", description="Bulk erasures wait for a second person's approval."
    )
    erasure_due_days: int = Field(
        30,
        ge=1,
        le=365,
        title="Days to complete an erasure",
        description="An erasure request is due after this many days.",
    )
    block_characters: int = Field(
        10_000, ge=100, le=100_000, title="Longest block, in characters", description="The most that a block may hold."
    )
    skill_after_successes: int = Field(
        3,
        ge=1,
        le=1_000,
        title="Successes before a skill is proposed",
        description="Propose a procedure as a skill after this many.",
    )
    guard_secrets: GuardAction = Field(
        "redact", title="Secrets", description="What to do with keys, tokens and passwords."
    )
    guard_personal_data: GuardAction = Field(
        "allow", title="Personal data", description="What to do with emails, phones, cards and IBANs."
    )
    guard_instructions: GuardAction = Field(
        "allow", title="Orders to a model", description="What to do with text that gives orders to a model."
    )
