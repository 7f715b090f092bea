"""Tunnels join topics across applications: by sharing a topic's name, or because someone said so.

An authored tunnel is a memory derived from one memory at each end. It holds no names of its own, so it is hidden and
erased with either end.
"""

from collections import defaultdict
from typing import Literal
from uuid import UUID

from django.db.models import Case, F, Q, When
from pydantic import Field

from memories.lineage import unrevoked_links
from memories.models import Kind, Link, Memory, Visibility
from memories.reading.status import taxonomy
from memories.timeline import latest_unexpired
from memories.visibility import RESTRICTED, About, unmasked, visible_memories
from memories.writing.derived import confine
from memories.writing.remember import write_one
from memories.writing.request import Draft, Remember
from tenants.actor import Actor
from tenants.context import tenant_context
from tenants.models import Scope
from tenants.operation import operation
from tenants.paging import Page
from tenants.problems import Invalid, NotFound
from tenants.schema import Input, Name, Output, Time

METHOD = "tunnel"
UNLABELLED = "Tunnel"


class CreateTunnel(Input):
    source_application: Name
    source_topic: Name
    target_application: Name
    target_topic: Name
    label: str = Field("", max_length=2_000)
    source_memory_id: UUID | None = Field(None, description="By default, the topic's oldest memory that all can see.")
    target_memory_id: UUID | None = None


class ListTunnels(Input):
    application: Name | None = None
    topic: Name | None = None


class TunnelEnd(Output):
    application: str | None
    topic: str
    memory_id: UUID | None = None


class Tunnel(Output):
    id: UUID | None = Field(description="Of an authored one; delete it as any memory.")
    type: Literal["authored", "topic"]
    label: str
    ends: list[TunnelEnd] = Field(description="Two, or each application that shares the topic.")
    created_at: Time | None = None


@operation("POST /v1/graph/tunnels", scope=Scope.WRITE, statuses=(201,), atomic=False)
def create_tunnel(actor: Actor, request: CreateTunnel) -> Tunnel:
    """Join a topic of one application to a topic of another. Joining them again changes the label."""
    written = write_one(actor, tunnel_draft(actor, request))
    with tenant_context(actor.tenant_id):
        return _authored([written.memory])[0]


def tunnel_draft(actor: Actor, request: CreateTunnel) -> Draft:
    with tenant_context(actor.tenant_id):
        source = _anchor(actor, "source", request.source_application, request.source_topic, request.source_memory_id)
        target = _anchor(actor, "target", request.target_application, request.target_topic, request.target_memory_id)
    if source == target:
        raise Invalid.field("targetTopic", "a tunnel needs two different ends")
    audience = Memory(agent_id=actor.agent_id)
    try:
        confine(audience, [source, target])
    except ValueError:
        raise Invalid.field("targetMemoryId", "no one may see both ends together") from None
    person = next((end.subject.user_id for end in (source, target) if end.subject), None)
    tunnel = Remember(
        text=request.label.strip() or UNLABELLED,
        kind="reference",
        key="tunnel:" + ":".join(sorted(end.id.hex for end in (source, target))),
        user_id=person,
        visibility=Visibility(audience.visibility),
    )
    return Draft(tunnel, {"method": METHOD, "agent_id": audience.agent_id}, derived_from=[source, target])


def _anchor(actor: Actor, end: str, application: str, topic: str, memory_id: UUID | None) -> Memory:
    held = visible_memories(actor, About.ANYONE if memory_id else About.EVERYONE).filter(
        Q(id=memory_id) if memory_id else latest_unexpired(),
        workspace_id=actor.workspace_id,
        application__name=application,
        topic=topic,
    )
    is_restricted = Case(When(visibility__in=RESTRICTED, then=1), default=0)
    widest_first = held.order_by(is_restricted, F("subject_id").asc(nulls_first=True), "recorded_at")
    if anchor := widest_first.select_related("subject").first():
        return anchor
    raise NotFound(f"{end}Topic: holds no such memory.", errors={f"{end}Topic": ["holds no such memory"]})


@operation("GET /v1/graph/tunnels", scope=Scope.READ)
def list_tunnels(actor: Actor, request: ListTunnels) -> Page[Tunnel]:
    """The authored tunnels, then the topics that several applications share."""
    memories = visible_memories(actor, About.EVERYONE).filter(
        latest_unexpired(), unmasked(actor), workspace_id=actor.workspace_id
    )
    tunnels = _authored(list(memories.filter(kind=Kind.REFERENCE, method=METHOD).order_by("recorded_at")))
    seen = set(
        visible_memories(actor)
        .filter(id__any=[end.memory_id for tunnel in tunnels for end in tunnel.ends])
        .values_list("id", flat=True)
    )
    tunnels = [tunnel for tunnel in tunnels if sum(end.memory_id in seen for end in tunnel.ends) == 2]
    sharing = defaultdict(list)
    for application in taxonomy(actor):
        for topic in application.topics if application.name else ():
            sharing[topic.name].append(TunnelEnd(application=application.name, topic=topic.name))
    tunnels += [Tunnel(id=None, type="topic", label=name, ends=ends) for name, ends in sharing.items() if len(ends) > 1]

    def is_wanted(end: TunnelEnd) -> bool:
        return request.application in (None, end.application) and request.topic in (None, end.topic)

    return Page[Tunnel](items=[tunnel for tunnel in tunnels if any(map(is_wanted, tunnel.ends))], next_cursor=None)


def _authored(memories: list[Memory]) -> list[Tunnel]:
    links = unrevoked_links(Link.Type.DERIVED_FROM).filter(source__in=memories).order_by("created_at")
    ends = defaultdict(list)
    for tunnel_id, anchor_id, application, topic in links.values_list(
        "source_id", "target_id", "target__application__name", "target__topic"
    ):
        ends[tunnel_id].append(TunnelEnd(application=application, topic=topic, memory_id=anchor_id))
    return [
        Tunnel(id=memory.id, type="authored", label=memory.text, ends=ends[memory.id], created_at=memory.recorded_at)
        for memory in memories
    ]
