"""The signed record of a complete erasure. It holds ids, counts and agents' names, and no personal data."""

from typing import Any

from erasure.models import Erasure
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
REDIS_NOT_COVERED = "Redis's persistence files: the server refused the commands that rewrite them."


def certify(erasure: Erasure, *, checked: list[str]) -> dict[str, Any]:
    assert erasure.hidden_at and erasure.completed_at
    recipients = Agent.objects.filter(id__in=erasure.recipient_ids).order_by("name")
    redis_refused = erasure.progress.get("redis", {}).get("refused")
    return sign(
        {
            "type": TYPE,
            "version": 1,
            "erasureId": str(erasure.id),
            "tenantId": str(erasure.tenant_id),
            "workspaceId": None if erasure.all_workspaces else str(erasure.workspace_id),
            "reach": erasure.reach,
            "requestedAt": write_time(erasure.requested_at),
            "hiddenAt": write_time(erasure.hidden_at),
            "completedAt": write_time(erasure.completed_at),
            "approvedBySecondPerson": erasure.reviewer_id is not None,
            "counts": {"memories": 0} | erasure.counts,
            "recipients": [{"id": str(agent.id), "name": agent.name} for agent in recipients],
            "checked": sorted(checked),
            "notCovered": NOT_COVERED + ([REDIS_NOT_COVERED] if redis_refused else []),
        }
    )
