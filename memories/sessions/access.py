"""Looks up a run by its name, with the permission check."""

from memories.learning.receipts import own_receipts
from memories.models import Run
from memories.sessions.operations import visible_entries
from memories.visibility import visible_memories
from tenants.actor import Actor
from tenants.problems import NotFound


def access_run(actor: Actor, name: str) -> Run:
    """The run, if the actor can see any part of it. Hidden and missing give the same error."""
    run = Run.objects.filter(workspace_id=actor.workspace_id, name=name).first()
    if run and (actor.is_member_or_service or _sees_part_of(actor, run)):
        return run
    raise NotFound("No run has this id.", errors={"runId": ["no run has this id"]})


def _sees_part_of(actor: Actor, run: Run) -> bool:
    if run.receipts.filter(own_receipts(actor)).exists() or visible_memories(actor).filter(run=run).exists():
        return True
    return bool(visible_entries(actor, run.id, latest=1) or visible_entries(actor, run.id))
