"""A palace tool is a function whose keyword arguments are the tool's."""

import inspect
from collections.abc import Callable
from typing import Any, get_type_hints

import mcp.types as mcp
from pydantic import ConfigDict, create_model

from memoryhub.api.arguments import coerce, flat_schema
from memoryhub.dispatch import perform
from memoryhub.mcp.tools import Reply, Tool
from tenants.actor import Actor
from tenants.operation import Answer, Operation
from tenants.schema import Input, parse

Json = dict[str, Any]

DECLARED: dict[str, Tool] = {}


class Arguments(Input):
    model_config = ConfigDict(alias_generator=None)


def tool(*, writes: bool = False, destructive: bool = False) -> Callable[[Callable[..., Json]], Callable[..., Json]]:
    def declare(function: Callable[..., Json]) -> Callable[..., Json]:
        hints = get_type_hints(function, include_extras=True)
        _actor, *parameters = inspect.signature(function).parameters.values()
        fields: Json = {
            each.name: (hints[each.name], ... if each.default is each.empty else each.default) for each in parameters
        }
        shape = create_model(function.__name__, __base__=Arguments, **fields)

        def call(actor: Actor, arguments: Json) -> Reply:
            given = {name: value for name, value in arguments.items() if value not in (None, "")}
            return Reply(function(actor, **dict(parse(shape, coerce(shape, given)))))

        listing = mcp.Tool(
            name=f"am_{function.__name__}",
            description=inspect.getdoc(function),
            input_schema=flat_schema(shape),
            annotations=mcp.ToolAnnotations(
                read_only_hint=not writes, destructive_hint=destructive, open_world_hint=False
            ),
        )
        DECLARED[listing.name] = Tool(listing, call)
        return function

    return declare


def run(operation: Operation[Any, Answer], actor: Actor, /, **fields: Any) -> Answer:
    """Call an operation with its API's field names and JSON values. Fields that are None are left out."""
    actor.require(operation.scope)
    request = parse(operation.input, {name: value for name, value in fields.items() if value is not None})
    return perform(operation, actor, request)  # type: ignore[return-value]


def all_items(operation: Operation[Any, Any], actor: Actor, /, most: int = 10_000, **fields: Any) -> list[Any]:
    items: list[Any] = []
    cursor = None
    while len(items) < most:
        page = run(operation, actor, cursor=cursor, limit=min(most - len(items), 500), **fields)
        items += page.items
        if not (cursor := page.next_cursor):
            break
    return items


def within(count: int, *, most: int, default: int) -> int:
    """Clamp a count as agentsmemory does: below 1 means the default, and too high means the most."""
    return min(count, most) if count > 0 else default


def listed(name: str, items: list[Any]) -> Json:
    return {name: items, "count": len(items)}
