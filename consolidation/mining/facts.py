"""Feeds the graph with what mined passages state, at once, so that mining can report it."""

import logging

from consolidation.distil.endpoint import configured_endpoint
from consolidation.graph.filling import read_memories
from consolidation.mining.shapes import OfSource
from consolidation.mining.stored import passages_of
from memories.models import Memory, Status, Triple
from memories.timeline import latest_unexpired
from tenants.actor import Actor
from tenants.context import tenant_context
from tenants.jobs.kinds import JobError

logger = logging.getLogger(__name__)

BATCH = 100


def read_facts(actor: Actor, which: OfSource) -> int:
    """Read the new passages with the parser, and count their facts.

    A chat model is too slow here, and reads them later.
    """
    count = 0
    while True:
        with tenant_context(actor.tenant_id):
            unread = passages_of(actor, which).filter(
                latest_unexpired(), status=Status.ACTIVE, details__has_key="unread"
            )
            passages = list(unread.select_related("subject").order_by("recorded_at")[:BATCH])
        if not passages:
            return count
        try:
            read_memories(
                actor.tenant_id, [each for each in passages if not each.is_graphed], is_final=not configured_endpoint()
            )
        except JobError as error:
            logger.warning("A source's facts are left for later: %s", error)
            return count
        with tenant_context(actor.tenant_id, lock=True):
            ours = list(Memory.objects.filter(id__any=[passage.id for passage in passages], details__has_key="unread"))
            for passage in ours:
                del passage.details["unread"]
            Memory.objects.bulk_update(ours, ["details"])
            count += Triple.objects.filter(memory__in=ours, is_denial=False).count()
