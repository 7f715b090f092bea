"""What callers are told about erasures."""

from typing import Literal
from uuid import UUID

from pydantic import Field

from erasure.plan import ErasurePlan
from tenants.schema import Output, Time

SPARED: list[UUID] = Field(
    [], description="Dependents that the caller may not erase. They stay, flagged, despite `cascade`."
)


class Deletion(Output):
    status: Literal["deleted", "blocked", "held"]
    pending: bool = Field(False, description="Its text is gone; its copies are still being purged.")
    erasure_id: UUID | None = None
    dependents: list[UUID] = Field([], description="What blocks it; `cascade` erases these too.")
    spared: list[UUID] = SPARED

    def http_status(self) -> int:
        return 200 if self.status == "deleted" else 409


class Impact(Output):
    memories: int = Field(description="All of them, earlier versions and derived ones included.")
    earlier_versions: int
    derived: int
    session_entries: int
    excised: int = Field(0, description="Turns, entries and summaries that stay, and lose the words which they repeat.")

    @classmethod
    def of(cls, plan: ErasurePlan) -> "Impact":
        return cls(
            memories=len(plan.memory_ids),
            earlier_versions=len(plan.earlier_versions),
            derived=len(plan.derived),
            session_entries=len(plan.entries),
            excised=len(plan.excision.spans),
        )


class ErasureAnswer(Output):
    id: UUID | None
    status: str = Field(description="An erasure's status; or `dry_run` or `blocked`, when none was opened.")
    counts: Impact | None = None
    dependents: list[UUID] = Field([], description="What blocks it; `cascade` erases these too.")
    holds: list[UUID] = Field([], description="Legal holds that keep some of it.")
    spared: list[UUID] = SPARED
    warnings: list[str] = Field(
        [], description="Such as that the name matches nothing, with the names that are near it."
    )

    def http_status(self) -> int:
        return {"dry_run": 200, "blocked": 409}.get(self.status, 202)


class ErasureView(Output):
    id: UUID
    status: Literal["awaiting_review", "held", "rejected", "pending", "complete", "failed", "cancelled"]
    reach: str
    reference: str | None
    requested_at: Time
    due_at: Time
    completed_at: Time | None
    total: int = Field(description="How many memories it took out of recall.")
    counts: dict[str, int] = Field(description="What has been purged so far, by store.")
    rejection: str | None = Field(description="Why it was rejected or cancelled.")
    mentions: list[UUID] = Field(description="Memories that only mention the person: review them.")
    warnings: list[str]


class Certificate(Output):
    type: str
    version: int
    erasure_id: str
    tenant_id: str
    workspace_id: str | None = Field(description="Null when it reached every workspace.")
    reach: str
    requested_at: str
    hidden_at: str
    completed_at: str
    approved_by_second_person: bool
    counts: dict[str, int]
    recipients: list[dict[str, str]] = Field(description="The agents to which any of it had been delivered.")
    checked: list[str] = Field(description="Where the independent scan looked, and found nothing.")
    not_covered: list[str]
    # Left out where the signed document lacks them: a null in their place would break the signature.
    reference: str | None = Field(None, exclude_if=lambda value: value is None)
    warnings: list[str] | None = Field(None, exclude_if=lambda value: value is None)
    algorithm: str
    public_key: str
    signature: str
