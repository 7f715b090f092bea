"""What waits for a member, by the screen that deals with it."""

from consolidation.conflicts import open_conflicts
from erasure.models import Erasure
from memories.knowledge.proposals import proposed
from memories.models import Memory, Status
from tenants.actor import Actor
from tenants.models import Job

OPEN_ERASURES = [Erasure.Status.AWAITING_REVIEW, Erasure.Status.HELD, Erasure.Status.FAILED]


def waiting(actor: Actor) -> dict[str, int]:
    """Erasures and jobs belong to the tenant; the other queues, to the workspace."""
    return {
        "erasures": Erasure.objects.filter(status__in=OPEN_ERASURES).count(),
        "conflicts": open_conflicts(actor).filter(source__workspace_id=actor.workspace_id).count(),
        "quarantine": Memory.objects.filter(workspace_id=actor.workspace_id, status=Status.QUARANTINED).count(),
        "skills": proposed(actor).count(),
        "jobs": Job.objects.filter(status=Job.Status.FAILED).count(),
    }
