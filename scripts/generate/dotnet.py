import json
from html import escape

from pydantic.alias_generators import to_pascal

from scripts.generate.model import NOTICE, Api, Field, Method, Schema, is_messages, type_name

FOLDER = "clients/dotnet/AgentMemory/Generated"
SCALARS = {"string": "string", "integer": "int", "number": "double", "boolean": "bool"}
HEADER = f"""// {NOTICE}
#nullable enable
using System.Text.Json;
using System.Text.Json.Serialization;

namespace AgentMemory;
"""


def files(api: Api) -> dict[str, str]:
    inputs = api.parts | {f"{method.pascal}Options": method.options for method in api.methods if method.options}
    shapes = [_record(name, fields, given=False) for name, fields in api.answers.items()]
    shapes += [_record(name, fields, given=True) for name, fields in inputs.items()]
    every = [(method, name) for method in api.methods for name in method.names]
    declared = "".join(
        f"    /// <summary>{escape(method.summary, quote=False)}</summary>\n    {_signature(method, name)};\n"
        for method, name in every
    )
    defined = "".join(f"    public {_signature(method, name)} =>\n        {_body(method)};\n" for method, name in every)
    return {
        f"{FOLDER}/Types.cs": HEADER + "".join(shapes),
        f"{FOLDER}/Operations.cs": f"{HEADER}\npublic partial interface IAgentMemory\n{{\n{declared}}}\n"
        f"\npublic sealed partial class AgentMemoryClient\n{{\n{defined}}}\n",
    }


def _record(name: str, fields: list[Field], *, given: bool) -> str:
    lines = []
    for field in fields:
        kind = _type(field.schema | ({"nullable": True} if given and not field.required else {}))
        # C# lets no member share its type's name.
        member = f"{field.pascal}Value" if field.pascal == name else field.pascal
        lines += [f'    [JsonPropertyName("{field.name}")]\n'] * (member != field.pascal or "_" in field.name)
        needed = "required " if given and field.required else ""
        lines.append(f"    public {needed}{kind} {member} {{ get; init; }}{'' if given else ' = default!;'}\n")
    return f"\npublic sealed record {name}\n{{\n{''.join(lines)}}}\n"


def _signature(method: Method, name: str) -> str:
    parameters = [f"{_type(field.schema)} {field.name}" for field in method.leading]
    if method.options:
        is_needed = any(field.required for field in method.options)
        parameters.append(f"{method.pascal}Options" + (" options" if is_needed else "? options = null"))
    parameters.append("CancellationToken cancellationToken = default")
    return f"Task<{method.answer}> {to_pascal(name)}Async({', '.join(parameters)})"


def _body(method: Method) -> str:
    leading = ", ".join(field.name for field in method.leading)
    how = f"retry: {json.dumps(method.retry)}, takesKey: {json.dumps(method.takes_key)}"
    options = "options" if method.options else "null"
    return f'PerformAsync<{method.answer}>("{method.verb} {method.path}", new {{ {leading} }}, {options}, {how}, cancellationToken)'


def _type(schema: Schema) -> str:
    if is_messages(schema):
        # Not `Message`, which would clash with the type of that name in other libraries.
        name = "IEnumerable<ConversationMessage>"
    elif "$ref" in schema:
        name = type_name(schema["$ref"])
    elif schema.get("type") == "array":
        name = f"IReadOnlyList<{_type(schema['items'])}>"
    elif schema.get("type") == "object":
        values = schema.get("additionalProperties")
        name = f"IReadOnlyDictionary<string, {_type(values) if isinstance(values, dict) else 'object?'}>"
    elif schema.get("format") == "date-time":
        name = "DateTimeOffset"
    else:
        name = SCALARS.get(schema.get("type", ""), "JsonElement")
    return f"{name}?" if schema.get("nullable") else name
