import json

from pydantic.alias_generators import to_camel

from scripts.generate.model import NOTICE, Api, Field, Method, Schema, is_messages, type_name

SCALARS = {"string": "string", "integer": "number", "number": "number", "boolean": "boolean"}
HEADER = f'// {NOTICE}\n\nimport type {{ Message }} from "../messages.js";\n'


def files(api: Api) -> dict[str, str]:
    inputs = api.parts | {f"{method.pascal}Options": method.options for method in api.methods if method.options}
    shapes = [_interface(name, fields, given=False) for name, fields in api.answers.items()]
    shapes += [_interface(name, fields, given=True) for name, fields in inputs.items()]
    core = "  protected abstract perform<T>(route: string, fields: object, how: Record<string, boolean>): Promise<T>;\n"
    methods = "".join(
        _method(named[0], name) if len(named) == 1 else _overloads(named, name) for name, named in api.by_name.items()
    )
    return {
        "clients/node/src/generated/types.ts": f"{HEADER}\n" + "\n".join(shapes),
        "clients/node/src/generated/operations.ts": f'{HEADER}import type * as types from "./types.js";\n\n'
        f"export abstract class Operations {{\n{core}{methods}}}\n",
    }


def _interface(name: str, fields: list[Field], *, given: bool) -> str:
    lines = []
    for field in fields:
        lines += [f"  /** {field.description} */\n"] * bool(field.description)
        lines.append(f"  {field.name}{'' if field.required else '?'}: {_type(field.schema, given=given)};\n")
    return f"export interface {name} {{\n{''.join(lines)}}}\n"


def _signature(method: Method, name: str, *, optional: str) -> str:
    parameters = [f"{field.name}: {_type(field.schema, given=True, prefix='types.')}" for field in method.leading]
    if method.options:
        form = "options: %s" if any(field.required for field in method.options) else optional
        parameters.append(form % f"types.{method.pascal}Options")
    return f"  /** {method.summary} */\n  {to_camel(name)}({', '.join(parameters)}): Promise<types.{method.answer}>"


def _method(method: Method, name: str) -> str:
    fields = ["...options"] * bool(method.options) + [field.name for field in method.leading]
    how = f"{{ retry: {json.dumps(method.retry)}, takesKey: {json.dumps(method.takes_key)} }}"
    return (
        f"\n{_signature(method, name, optional='options: %s = {}')} {{\n"
        f'    return this.perform("{method.verb} {method.path}", {{ {", ".join(fields)} }}, {how});\n  }}\n'
    )


def _overloads(methods: list[Method], name: str) -> str:
    of_text, of_messages = methods
    # TypeScript takes the first signature for an argument of type `any`, and the last for `ReturnType` and the like.
    signatures = (_signature(method, name, optional="options?: %s") for method in (of_text, of_messages, of_text))
    return "".join(f"\n{signature};" for signature in signatures) + (
        f"\n  {name}(given: string | ReadonlyArray<Message>, options: object = {{}}): Promise<unknown> {{\n"
        f"    return Array.isArray(given) ? this.{to_camel(of_messages.name)}(given, options)"
        f" : this.{to_camel(of_text.name)}(given as string, options);\n  }}\n"
    )


def _type(schema: Schema, *, given: bool, prefix: str = "") -> str:
    if is_messages(schema):
        name = "ReadonlyArray<Message>"
    elif "$ref" in schema:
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
