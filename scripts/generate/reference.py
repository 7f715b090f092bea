from itertools import groupby

from scripts.generate.model import NOTICE, Api, Field, Method

OPENING = f"""<!-- {NOTICE} -->
# Reference

Each operation is a route, an MCP tool in the full toolset, and a method of each SDK. `*` marks a required argument.
A running service shows every field, with its limits and meaning, at `/docs/` and in `/v1/openapi.json`.
[Using the API](api.md) has the rules that all routes share.
"""


def files(api: Api) -> dict[str, str]:
    def resource(method: Method) -> str:
        return method.path.split("/")[2]

    order = list(dict.fromkeys(map(resource, api.methods)))
    sections = [
        f"\n## {name.replace('-', ' ').capitalize()}\n\n| Operation | Route | Scope | Does | Takes |\n|---|---|---|---|---|\n"
        + "".join(map(_row, methods))
        for name, methods in groupby(sorted(api.methods, key=lambda method: order.index(resource(method))), resource)
    ]
    return {"docs/reference.md": OPENING + "".join(sections)}


def _row(method: Method) -> str:
    takes = ", ".join(map(_argument, method.leading + method.options))
    return f"| `{method.name}` | `{method.verb} {method.path}` | {method.scope} | {method.summary} | {takes} |\n"


def _argument(field: Field) -> str:
    return f"`{field.name}`" + "\\*" * field.required
