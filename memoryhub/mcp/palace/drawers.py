"""Drawers, diaries, mining and skills."""

from typing import Any, get_args
from uuid import UUID

import numpy as np

from consolidation.mining import sources
from erasure.requests import forget
from memories.index.embedders import EmbedderError
from memories.index.embedding import current_embedder
from memories.index.entities import entities
from memories.knowledge import skills
from memories.knowledge.diary import ReadDiary, diary, read_diary
from memories.reading.inventory import get_memory, list_memories
from memories.reading.provenance import get_provenance
from memories.recall import search as searching
from memories.shapes import MemoryView
from memories.writing.remember import remember
from memories.writing.request import WritableKind
from memoryhub.mcp.palace.declaring import Json, all_items, listed, run, tool, within
from memoryhub.mcp.palace.refiling import refile
from tenants.actor import Actor
from tenants.context import tenant_context
from tenants.problems import Invalid, StateConflict, Unavailable
from tenants.schema import Name, write_time

COMPARED_CHARACTERS = 1_500


def drawer_of(memory: Any) -> Json:
    """Of a memory or a recalled item."""
    drawer = {
        "id": str(memory.id),
        "wing": memory.application or "",
        "room": memory.topic or "",
        "source_file": memory.source or "",
        "chunk_index": memory.metadata.get("chunkIndex", 0),
        "content": memory.text,
        "filed_at": write_time(memory.occurred_at),
    }
    if names := list(entities(memory.text[:COMPARED_CHARACTERS]).values()):
        drawer["entities"] = names
    if memory.valid_from and memory.valid_from != memory.occurred_at:
        drawer["content_date"] = memory.valid_from.date().isoformat()
    return drawer


def _current(actor: Actor, drawer_id: UUID) -> MemoryView:
    """An update supersedes, so a drawer's first id keeps leading to its latest version."""
    return run(get_memory, actor, id=str(run(get_provenance, actor, id=str(drawer_id)).current_id or drawer_id))


def _similarities(text: str, others: list[str]) -> list[float]:
    try:
        vectors = np.array(current_embedder().embed_passages([each[:COMPARED_CHARACTERS] for each in (text, *others)]))
    except EmbedderError:
        raise Unavailable("The embedding model is not answering. Try again.") from None
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
    return [round(float(each), 4) for each in vectors[1:] @ vectors[0]]


@tool(writes=True)
def add_drawer(
    actor: Actor, wing: Name, room: Name, content: str, source_file: str | None = None, content_date: str | None = None
) -> Json:
    """File a text, word for word, in a room of a wing. Filing it again changes nothing."""
    memory = run(
        remember, actor, text=content, application=wing, topic=room, source=source_file, validFrom=content_date
    )
    redactions = [finding.model_dump() for finding in memory.redactions]
    return {"ok": True, "chunks": 1, "drawers": [drawer_of(memory)], "redactions": redactions}


@tool()
def get_drawer(actor: Actor, id: UUID) -> Json:
    """Read one drawer in full."""
    return drawer_of(_current(actor, id))


@tool(writes=True)
def update_drawer(
    actor: Actor, id: UUID, content: str | None = None, wing: Name | None = None, room: Name | None = None
) -> Json:
    """Change a drawer's content, wing or room. The earlier version is kept, and the id keeps working."""
    memory = _current(actor, id)
    if content not in (None, memory.text) or room not in (None, memory.topic):
        kept = memory.model_dump(mode="json", include={"source", "tags", "metadata", "speaker", "source_kind"})
        kind = memory.kind if memory.kind in get_args(WritableKind) else "fact"
        memory = run(
            remember,
            actor,
            text=content or memory.text,
            topic=room or memory.topic,
            kind=kind,
            supersedes=str(memory.id),
            **kept,
        )
    if wing not in (None, memory.application):
        run(refile, actor, target=wing, ids=[str(memory.id)])
        memory = run(get_memory, actor, id=str(memory.id))
    return drawer_of(memory) | {"id": str(id)}


@tool(writes=True, destructive=True)
def delete_drawer(actor: Actor, id: UUID) -> Json:
    """Erase a drawer for good, with its earlier versions."""
    erase_now(actor, _current(actor, id).id)
    return {"ok": True, "deleted": str(id)}


def erase_now(actor: Actor, memory_id: UUID) -> None:
    if (status := run(forget, actor, id=str(memory_id)).status) != "deleted":
        cause = "Other memories depend on it." if status == "blocked" else "It is hidden, and kept under a legal hold."
        raise StateConflict(cause, code=status)


@tool()
def list_drawers(
    actor: Actor, wing: Name | None = None, room: Name | None = None, limit: int = 50, offset: int = 0
) -> Json:
    """List drawers, newest first."""
    offset = max(offset, 0)
    memories = all_items(
        list_memories, actor, most=offset + within(limit, most=500, default=50), application=wing, topic=room
    )
    return listed("drawers", [drawer_of(memory) for memory in memories[offset:]])


@tool()
def search(
    actor: Actor,
    query: str,
    limit: int = 5,
    wing: Name | None = None,
    room: Name | None = None,
    max_distance: float = 1.5,
    context: str = "",
) -> Json:
    """Find drawers by meaning and by their words, best first. Blocks come with every answer."""
    found = run(
        searching.search,
        actor,
        query=query,
        limit=within(limit, most=100, default=5),
        application=wing,
        topic=room,
        tokenBudget=50_000,
        explain=True,
    )
    items = [item for item in found.items if wing in (None, item.application)]
    distances = [round(1 - each, 4) for each in _similarities(query, [item.text for item in items])] if items else []
    hits = [
        drawer_of(item) | {"score": item.score, "distance": distance} | _signals(item.explain or {})
        for item, distance in zip(items, distances, strict=True)
        if not max_distance or distance <= max_distance
    ]
    return listed("hits", hits) | {
        "receipt_id": str(found.receipt_id),
        "blocks": [block.text for block in found.blocks],
    }


def _signals(explain: dict[str, float]) -> Json:
    return {"bm25_score": explain.get("words", 0.0), "closet_boost": explain.get("entity_hop", 0.0)}


@tool()
def check_duplicate(actor: Actor, content: str, threshold: float = 0.9) -> Json:
    """Whether a drawer already says nearly this."""
    items = run(searching.search, actor, query=content[:COMPARED_CHARACTERS], limit=5, tokenBudget=50_000).items
    similarities = _similarities(content, [item.text for item in items]) if items else [0.0]
    best = max(similarities)
    same = {"drawer": drawer_of(items[similarities.index(best)])} if items and best >= threshold else {}
    return {"is_duplicate": bool(same), "similarity": best} | same


@tool(writes=True)
def merge_wing(actor: Actor, sources: list[Name], target: Name) -> Json:
    """Move the drawers of some wings into another."""
    moved = run(refile, actor, sources=sources, target=target).memories
    return {"sources": sources, "target": target, "drawers_relabeled": moved, "closets_relabeled": 0}


@tool(writes=True)
def diary_write(
    actor: Actor,
    agent_name: Name,
    entry: str | None = None,
    content: str | None = None,
    topic: Name = "general",
    wing: Name | None = None,
) -> Json:
    """Add `entry` (or `content`) to a diary. `agent_name` labels the diary; your key decides who writes."""
    if not (entry or content):
        raise Invalid.field("entry", "give entry or content")
    name = agent_name.lower()
    memory = run(
        remember,
        actor,
        text=entry or content,
        kind="diary",
        speaker=name,
        topic=topic,
        application=wing or f"wing_{name}",
    )
    written = {"entry_id": str(memory.id), "timestamp": write_time(memory.occurred_at), "chunks": 1}
    return {"success": True, "agent": name, "topic": topic} | written


@tool()
def diary_read(actor: Actor, agent_name: Name, last_n: int = 10, wing: Name | None = None) -> Json:
    """Read a diary's latest entries, newest first."""
    page = run(
        read_diary, actor, of=agent_name, application=wing, limit=within(last_n, most=100, default=10), newestFirst=True
    )
    with tenant_context(actor.tenant_id):
        total = diary(actor, ReadDiary(of=agent_name, application=wing)).count()
    entries = [
        {
            "date": (at := write_time(entry.occurred_at))[:10],
            "timestamp": at,
            "topic": entry.topic or "",
            "content": entry.text,
        }
        for entry in page.items
    ]
    return {"agent": agent_name.lower(), "entries": entries, "total": total, "showing": len(entries)}


@tool(writes=True)
def mine(actor: Actor, content: str, wing: Name, source: str, room: Name = "general", agent: str = "") -> Json:
    """File a document as drawers. Mining the same source again brings them up to date. Your key decides the agent."""
    mined = run(sources.mine, actor, text=content, source=source, application=wing, topic=room)
    place = {"wing": wing, "room": room, "source": mined.source}
    notes = mined.model_dump(mode="json", include={"refused", "redactions"})
    return {"ok": True, "drawers": mined.added + mined.unchanged, "closets": 0} | place | notes


def _skill(skill: skills.SkillView) -> Json:
    updated = {"updated_by": skill.updated_by or "operator", "updated_at": write_time(skill.updated_at)}
    return {"name": skill.name, "description": skill.description, "version": skill.version} | updated


@tool()
def load_skill(actor: Actor, name: Name) -> Json:
    """Load the latest version of one of the team's skills."""
    skill = run(skills.get_skill, actor, name=name)
    return _skill(skill) | {"id": str(skill.id), "content": skill.text}


@tool()
def list_skills(actor: Actor) -> Json:
    """The team's skills, without their content."""
    return listed("skills", [_skill(skill) for skill in all_items(skills.list_skills, actor)])


@tool(writes=True)
def update_skill(actor: Actor, name: Name, content: str, description: str | None = None) -> Json:
    """Write a skill, or a new version of it. It needs the `curate` scope."""
    return {"ok": True} | _skill(run(skills.put_skill, actor, name=name, text=content, description=description))
