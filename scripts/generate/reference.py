from collections import defaultdict
from itertools import groupby

from scripts.generate.model import NOTICE, Api, Field, Method, Schema

OPENING = f"""<!-- {NOTICE} -->
# Reference

Each operation is a route, an MCP tool in the full toolset, and a method of each SDK. `*` marks a required argument.
A running service shows every field, with its limits and meaning, at `/docs/` and in `/v1/openapi.json`.
[Using the API](api.md) has the rules that all routes share.
"""
LIMITS = """
## Limits of fields

A name, id, tag, key or cursor has at most 256 characters. These are the other fields' limits, and [Limits](limits.md) has the rest.

| Field | At most | In |
|---|---|---|
"""
NAME_LIMIT = "256 characters"
MOST_NAMED = 4


def files(api: Api) -> dict[str, str]:
    def resource(method: Method) -> str:
        return method.path.split("/")[2]

    order = list(dict.fromkeys(map(resource, api.methods)))
    sections = [
        f"\n## {name.replace('-', ' ').capitalize()}\n\n| Operation | Route | Scope | Does | Takes |\n|---|---|---|---|---|\n"
        + "".join(map(_row, methods))
        for name, methods in groupby(sorted(api.methods, key=lambda method: order.index(resource(method))), resource)
    ]
    return {"docs/reference.md": OPENING + "".join(sections) + LIMITS + _limit_rows(api)}


def _limit_rows(api: Api) -> str:
    shapes = {method.name: method.leading + method.options for method in api.methods} | api.parts
    users = defaultdict(list)
    for shape, fields in shapes.items():
        for field in fields:
            if (limit := _limit(field.schema)) and limit != NAME_LIMIT:
                users[field.name, limit].append(f"`{shape}`")
    return "".join(
        f"| `{name}` | {limit} | {', '.join(named) if len(named) <= MOST_NAMED else _many(name, users)} |\n"
        for (name, limit), named in sorted(users.items())
    )


def _many(name: str, users: dict[tuple[str, str], list[str]]) -> str:
    return "The other operations" if sum(other == name for other, _ in users) > 1 else "Every operation that has it"


def _limit(schema: Schema) -> str:
    units = {"maxLength": " characters", "maxItems": " items", "maximum": ""}
    limits = [f"{schema[keyword]:,.0f}{unit}" for keyword, unit in units.items() if keyword in schema]
    if (of_items := _limit(schema["items"]) if "items" in schema else "") and of_items != NAME_LIMIT:
        limits.append(of_items)
    return " of ".join(limits)


def _row(method: Method) -> str:
    takes = ", ".join(map(_argument, method.leading + method.options))
    return f"| `{method.name}` | `{method.verb} {method.path}` | {method.scope} | {method.summary} | {takes} |\n"


def _argument(field: Field) -> str:
    return f"`{field.name}`" + "\\*" * field.required
