from uuid import UUID

from django.db.models import Count

from memories.timeline import latest_unexpired
from memories.visibility import About, unmasked, visible_memories
from tenants.actor import Actor
from tenants.models import Agent, Scope, Tenant, Workspace
from tenants.operation import operation
from tenants.plans import Quota, quota_of
from tenants.schema import Nothing, Output


class TopicCount(Output):
    name: str
    memories: int


class ApplicationCount(Output):
    name: str | None
    memories: int
    topics: list[TopicCount]


class CallerStatus(Output):
    tenant_id: UUID
    tenant: str
    workspace_id: UUID
    workspace: str
    agent: str | None
    user_id: str | None
    scopes: list[str]
    quota: Quota
    memories: int
    applications: list[ApplicationCount]


def taxonomy(actor: Actor) -> list[ApplicationCount]:
    """Applications and their topics, counting only what the actor may see. The shared pool has no name."""
    rows = visible_memories(actor, About.EVERYONE).filter(
        latest_unexpired(), unmasked(actor), workspace_id=actor.workspace_id
    )
    found: dict[str | None, ApplicationCount] = {}
    for name, topic, count in (
        rows.values_list("application__name", "topic").annotate(Count("id")).order_by("application__name", "topic")
    ):
        application = found.setdefault(name, ApplicationCount(name=name, memories=0, topics=[]))
        application.memories += count
        if topic:
            application.topics.append(TopicCount(name=topic, memories=count))
    return list(found.values())


@operation("GET /v1/status", scope=Scope.READ, free=True)
def get_status(actor: Actor, request: Nothing) -> CallerStatus:
    """Who you are to MemoryHub, which applications and topics hold memories, and how much quota is left."""
    applications = taxonomy(actor)
    return CallerStatus(
        tenant_id=actor.tenant_id,
        tenant=Tenant.objects.get(id=actor.tenant_id).name,
        workspace_id=actor.workspace_id,
        workspace=Workspace.objects.get(id=actor.workspace_id).name,
        agent=Agent.objects.get(id=actor.agent_id).name if actor.agent_id else None,
        user_id=actor.user_id,
        scopes=sorted(actor.scopes),
        quota=quota_of(actor.tenant_id),
        memories=sum(application.memories for application in applications),
        applications=applications,
    )
