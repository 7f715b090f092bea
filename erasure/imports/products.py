"""Translates the records of mem0, the MCP memory server, agentsmemory and MemPalace."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from pydantic.alias_generators import to_snake

from erasure.imports.columns import is_like_a_person
from erasure.imports.shapes import Closet, Item
from erasure.imports.times import Times
from memories.graph.facts import AddFact
from memories.graph.tunnels import CreateTunnel
from memories.writing.request import Remember
from tenants.problems import Invalid, Problem
from tenants.schema import Shape, parse

Row = dict[str, Any]

PALACE_KINDS = ("manifest", "drawer", "diary", "closet", "kg", "tunnel")
# mem0's `get_all` stops at one of these unless it is told otherwise.
MEM0_DEFAULT_LIMITS = (20, 100)
# Their keys that hold a time, or a name by which an erasure finds the record.
FIELDS: dict[str, str | None] = {
    **dict.fromkeys(("created_at", "updated_at", "filed_at", "content_date"), "occurredAt"),
    **dict.fromkeys(("wing", "source_wing", "target_wing"), "application"),
    "valid_from": "validFrom",
    "valid_to": "validTo",
    "expiration_date": "expiresAt",
    "user_id": "userId",
    "run_id": "runId",
    "source_file": "source",
}

_respell = lru_cache(maxsize=1_000)(to_snake)


def with_snake_case_keys(row: Row) -> Row:
    """With keys such as `user_id`, where a product's client for JavaScript writes `userId`."""
    row = {_respell(name): value for name, value in row.items() if value is not None}
    # mem0's hosted service may name the person only here.
    entities = row.get("entities") if "memory" in row else None
    for entity in entities if isinstance(entities, list) else ():
        if isinstance(entity, dict) and entity.get("type") == "user":
            row.setdefault("user_id", entity.get("name") or entity.get("id"))
    return row


def product_of(row: Row) -> str | None:
    if "text" in row:
        return None
    # A list of one's own may have `memory` too, beside a `customer`, which mem0's reader would drop.
    if "memory" in row and "user_id" not in map(_respell, row) and any(map(is_like_a_person, row)):
        return None
    if row.get("kind") in PALACE_KINDS or "wing" in row:
        return "agentsmemory"
    if row.get("type") in ("entity", "relation"):
        return "mcp-memory"
    if "memory" in row or "relationship" in row or {"data", "hash"} <= row.keys():
        return "mem0"
    return None


def given(shape: type[Shape], **fields: Any) -> Shape:
    """These formats write what is absent as null or as an empty string."""
    return parse(shape, {name: value for name, value in fields.items() if value not in (None, "")})


def _name(value: object) -> object:
    return str(value) if type(value) is int else value


def from_mem0(row: Row, times: Times, people: set[object]) -> Iterator[Item]:
    """`people` gathers whom the file's memories are about."""
    if "relationship" in row:
        if len(people) > 1:
            raise Invalid("A relation does not say whom it is about, and this file is about several people.")
        ends = {"subject": row.get("source"), "object": row.get("target") or row.get("destination")}
        yield given(AddFact, predicate=row["relationship"], userId=next(iter(people), None), **ends)
        return
    if not isinstance(categories := row.get("categories", []), list):
        raise Invalid.field("categories", "must be a list")
    labels = (("agent", "agent_id"), ("role", "role"), ("app", "app_id"))
    memory = given(
        Remember,
        text=row.get("memory", row.get("data")),
        userId=_name(row.get("user_id")),
        runId=_name(row.get("run_id")),
        speaker=_name(row.get("actor_id")),
        # A later file's update of a memory then supersedes it.
        key=row.get("id") and f"mem0:{row['id']}",
        tags=[f"{label}:{row[name]}" for label, name in labels if row.get(name)] + categories,
        metadata=row.get("metadata"),
        occurredAt=times.read("created_at", row.get("created_at") or row.get("updated_at")),
        expiresAt=times.read_last_second("expiration_date", row.get("expiration_date")),
    )
    people.add(memory.user_id)
    yield memory


def from_mcp_memory(row: Row) -> Iterator[Item]:
    if row["type"] == "relation":
        yield given(AddFact, subject=row.get("from"), predicate=row.get("relation_type"), object=row.get("to"))
        return
    observations = row.get("observations") or []
    if not isinstance(observations, list):
        raise Invalid.field("observations", "must be a list")
    entity = given(AddFact, subject=row.get("name"), predicate="is_a", object=row.get("entity_type") or "entity")
    yield entity
    for observation in observations:
        # An observation leaves out its subject, without which it could not be recalled.
        text = (
            f"{entity.subject}: {observation}" if isinstance(observation, str) and observation.strip() else observation
        )
        try:
            yield given(Remember, text=text, topic=entity.subject)
        except Problem as problem:
            yield problem


def from_palace(row: Row, times: Times) -> Iterator[Item]:
    kind = row.get("kind")
    if (
        kind == "closet"
        or row.get("room") == "_registry"
        or row.get("ingest_mode") == "registry"
        or row.get("is_sentinel")
    ):
        yield Closet()
    elif kind in ("drawer", "diary"):
        yield _drawer(row, times)
    elif kind == "kg":
        yield given(
            AddFact,
            **{part: row.get(part) for part in ("subject", "predicate", "object")},
            validFrom=times.read("valid_from", row.get("valid_from")),
            validTo=times.read_inclusive_end("valid_to", row.get("valid_to")),
            occurredAt=times.read("extracted_at", row.get("extracted_at")),
            source=row.get("source_file"),
        )
    elif kind == "tunnel":
        ends = {
            f"{end}{ours}": row.get(f"{end}_{theirs}")
            for end in ("source", "target")
            for ours, theirs in (("Application", "wing"), ("Topic", "room"))
        }
        yield given(CreateTunnel, label=row.get("label"), **ends)
    elif kind != "manifest":
        raise Invalid.field("kind", f"must be one of {', '.join(PALACE_KINDS)}")


def _drawer(row: Row, times: Times) -> Remember:
    is_diary = row["kind"] == "diary" or (row.get("room") == "diary" and bool(row.get("agent")))
    filed_at = times.read("filed_at", row.get("filed_at"))
    content_date = times.read("content_date", row.get("content_date"))
    extras = {
        "chunkIndex": row.get("chunk_index"),
        "entities": row.get("entities"),
        "addedBy": not is_diary and row.get("agent"),
    }
    return given(
        Remember,
        text=row.get("content"),
        kind="diary" if is_diary else "fact",
        application=row.get("wing"),
        topic=(is_diary and row.get("topic")) or row.get("room"),
        speaker=row.get("agent") if is_diary else None,
        source=row.get("source_file"),
        occurredAt=filed_at or content_date,
        validFrom=None if is_diary else content_date,
        metadata={name: value for name, value in extras.items() if value},
    )
