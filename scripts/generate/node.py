import json

from pydantic.alias_generators import to_camel

from scripts.generate.model import NOTICE, Api, Field, Method, Schema, type_name

SCALARS = {"string": "string", "integer": "number", "number": "number", "boolean": "boolean"}


def files(api: Api) -> dict[str, str]:
    inputs = api.parts | {f"{method.pascal}Options": method.options for method in api.methods if method.options}
    shapes = [_interface(name, fields, given=False) for name, fields in api.answers.items()]
    shapes += [_interface(name, fields, given=True) for name, fields in inputs.items()]
    core = "  protected abstract perform<T>(route: string, fields: object, how: Record<string, boolean>): Promise<T>;\n"
    methods = "".join(_method(method, name) for method in api.methods for name in method.names)
    return {
        "clients/node/src/generated/types.ts": f"// {NOTICE}\n\n" + "\n".join(shapes),
        "clients/node/src/generated/operations.ts": f'// {NOTICE}\n\nimport type * as types from "./types.js";\n\n'
        f"export abstract class Operations {{\n{core}{methods}}}\n",
    }


def _interface(name: str, fields: list[Field], *, given: bool) -> str:
    lines = []
    for field in fields:
        lines += [f"  /** {field.description} */\n"] * bool(field.description)
        lines.append(f"  {field.name}{'' if field.required else '?'}: {_type(field.schema, given=given)};\n")
    return f"export interface {name} {{\n{''.join(lines)}}}\n"


def _method(method: Method, name: str) -> str:
    parameters = [f"{field.name}: {_type(field.schema, given=True, prefix='types.')}" for field in method.leading]
    fields = [field.name for field in method.leading]
    if method.options:
        default = "" if any(field.required for field in method.options) else " = {}"
        parameters.append(f"options: types.{method.pascal}Options{default}")
        fields.insert(0, "...options")
    how = f"{{ retry: {json.dumps(method.retry)}, takesKey: {json.dumps(method.takes_key)} }}"
    return (
        f"\n  /** {method.summary} */\n  {to_camel(name)}({', '.join(parameters)}): Promise<types.{method.answer}> {{\n"
        f'    return this.perform("{method.verb} {method.path}", {{ {", ".join(fields)} }}, {how});\n  }}\n'
    )


def _type(schema: Schema, *, given: bool, prefix: str = "") -> str:
    if "$ref" in schema:
        name = prefix + type_name(schema["$ref"])
    elif "enum" in schema:
        name = " | ".join(map(json.dumps, schema["enum"]))
    elif schema.get("type") == "array":
        name = f"Array<{_type(schema['items'], given=given, prefix=prefix)}>"
    elif schema.get("type") == "object":
        values = schema.get("additionalProperties")
        name = f"Record<string, {_type(values, given=given, prefix=prefix) if isinstance(values, dict) else 'unknown'}>"
    else:
        is_time = given and schema.get("format") == "date-time"
        name = "string | Date" if is_time else SCALARS.get(schema.get("type", ""), "unknown")
    return f"{name} | null" if schema.get("nullable") else name
