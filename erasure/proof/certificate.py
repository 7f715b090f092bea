"""The signed record of a complete erasure. It holds ids, counts and agents' names, and no personal data."""

from typing import Any

from erasure.models import Erasure, PrivacyRequest, Reach
from erasure.names import FIELDS
from erasure.proof.signing import sign
from tenants.models import Agent
from tenants.schema import write_time

TYPE = "memoryhub.erasure-certificate"
NOT_COVERED = [
    "Backups made before the erasure, until the erasure ledger is replayed on them.",
    "PostgreSQL's write-ahead log and its archives, until they are recycled.",
    "Freed disk pages, until they are overwritten.",
    "Context that agents had already received, and exports that had already been downloaded.",
]
MENTIONS_NOT_COVERED = "Other memories that mention the person, unless they were erased separately."
OTHER_IDS_NOT_COVERED = "Data under the person's other userIds, each of which has an erasure of its own."
REDIS_NOT_COVERED = "Redis's persistence files: the server refused the commands that rewrite them."


def warnings_of(erasure: Erasure) -> list[str]:
    """Warnings for when the status alone would mislead, such as "complete" for a name that matched nothing."""
    if erasure.status == Erasure.Status.AWAITING_REVIEW:
        return ["This waits for a second person's approval. Until then nothing is hidden, and agents still recall it."]
    took_nothing = not erasure.total and not any(erasure.counts.values())
    if erasure.status == Erasure.Status.COMPLETE and erasure.reach in FIELDS and took_nothing:
        return [
            f"Nothing was stored under exactly the {FIELDS[erasure.reach]} that was given, so nothing was erased. "
            "What is stored under another spelling, or in another case, is still there."
        ]
    return []


def certify(erasure: Erasure, *, checked: list[str], written_since: int) -> dict[str, Any]:
    assert erasure.left_recall_at and erasure.completed_at
    recipients = Agent.objects.filter(id__in=erasure.recipient_ids).order_by("name")
    not_covered = list(NOT_COVERED)
    if erasure.reach == Reach.PERSON:
        not_covered.append(MENTIONS_NOT_COVERED)
    if PrivacyRequest.objects.filter(erasure_ids__contains=[erasure.id], erasure_ids__len__gt=1).exists():
        not_covered.append(OTHER_IDS_NOT_COVERED)
    if erasure.progress.get("redis", {}).get("refused"):
        not_covered.append(REDIS_NOT_COVERED)
    if held := len(erasure.progress.get("heldReceipts", [])):
        not_covered.append(f"Search queries that a legal hold on something else keeps: {held:,}.")
    if held := len(erasure.progress.get("heldChecks", [])):
        not_covered.append(f"Checks that a legal hold on something else keeps: {held:,}.")
    if written_since:
        not_covered.append(f"Memories and session entries that were written after it had begun: {written_since:,}.")
    same_name = {"reach": erasure.reach, "target_name": erasure.target_name}
    if erasure.target_name and Erasure.objects.filter(status__in=Erasure.WAITING, **same_name).exists():
        not_covered.append("The name itself in another request to erase it, until that request is decided.")
    optional = {"reference": erasure.reference, "warnings": warnings_of(erasure)}
    return sign(
        {
            "type": TYPE,
            "version": 1,
            "erasureId": str(erasure.id),
            "tenantId": str(erasure.tenant_id),
            "workspaceId": None if erasure.all_workspaces else str(erasure.workspace_id),
            "reach": erasure.reach,
            "requestedAt": write_time(erasure.requested_at),
            "hiddenAt": write_time(erasure.left_recall_at),
            "completedAt": write_time(erasure.completed_at),
            "approvedBySecondPerson": erasure.reviewer_id is not None,
            "counts": {"memories": 0} | erasure.counts,
            "recipients": [{"id": str(agent.id), "name": agent.name} for agent in recipients],
            "checked": sorted(checked),
            "notCovered": not_covered,
            **{name: value for name, value in optional.items() if value},
        }
    )
