import keyword

from scripts.generate.model import NOTICE, Api, Field, Method, Schema, is_messages, type_name

FOLDER = "clients/python/agentmemory/generated"
SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool"}
HEADER = f'"""{NOTICE}"""\n\nfrom __future__ import annotations\n\n'
IMPORTS = """from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import Any, Literal, Protocol, overload

from agentmemory.generated import types
from agentmemory.messages import Message, is_conversation
from agentmemory.requests import Call, R, prepare
"""


def files(api: Api) -> dict[str, str]:
    types = "".join(f"\n\nclass {name}(Record):\n{_attributes(fields)}" for name, fields in api.answers.items())
    return {
        f"{FOLDER}/types.py": f"{HEADER}from typing import Any, Literal\n\nfrom agentmemory.records import Record\n{types}",
        f"{FOLDER}/blocking.py": _protocol(api, "AgentMemory", "def", ""),
        f"{FOLDER}/awaitable.py": _protocol(api, "AsyncAgentMemory", "async def", "await "),
    }


def _attributes(fields: list[Field]) -> str:
    return "".join(f"    {_name(field)}: {_type(field.schema)}\n" for field in fields)


def _protocol(api: Api, name: str, define: str, wait: str) -> str:
    core = f"    {define} _perform(self, call: Call, answer: type[R]) -> R: ...\n"
    methods = "".join(
        _method(named[0], each, define, wait) if len(named) == 1 else _overloads(named, each, define, wait)
        for each, named in api.by_name.items()
    )
    return f'{HEADER}{IMPORTS}\n\nclass {name}(Protocol):\n    """Every operation of MemoryHub."""\n\n{core}{methods}'


def _signature(method: Method, name: str, define: str) -> str:
    # Where null means "remove", leaving an argument out must mean something else.
    absent = "Any = ..." if method.verb == "PATCH" else None
    parameters = ["self", *(f"{_name(field)}: {_type(field.schema, given=True)}" for field in method.leading)]
    parameters += ["*"] * bool(method.options)
    for field in method.options:
        kind = _type(field.schema | {"nullable": not field.required}, given=True)
        parameters.append(f"{_name(field)}: {kind if field.required else absent or kind + ' = None'}")
    return f'    {define} {name}({", ".join(parameters)}) -> types.{method.answer}:\n        """{method.summary}"""\n'


def _method(method: Method, name: str, define: str, wait: str) -> str:
    arguments = ", ".join(f'"{field.name}": {_name(field)}' for field in method.leading + method.options)
    call = f'prepare("{method.name}", "{method.verb} {method.path}", {{{arguments}}}, retry={method.retry})'
    return f"\n{_signature(method, name, define)}        return {wait}self._perform({call}, types.{method.answer})\n"


def _overloads(methods: list[Method], name: str, define: str, wait: str) -> str:
    of_text, of_messages = methods
    return "".join(f"\n    @overload\n{_signature(method, name, define)}" for method in methods) + (
        f"\n    {define} {name}(self, *args: Any, **kwargs: Any) -> Any:\n"
        f'        """Given a text, it is `{of_text.name}`; given messages, `{of_messages.name}`."""\n'
        f"        if is_conversation(args, kwargs):\n"
        f"            return {wait}self.{of_messages.name}(*args, **kwargs)\n"
        f"        return {wait}self.{of_text.name}(*args, **kwargs)\n"
    )


def _name(field: Field) -> str:
    return field.snake + "_" * keyword.iskeyword(field.snake)


def _type(schema: Schema, *, given: bool = False) -> str:
    if is_messages(schema):
        name = "Iterable[Message]"
    elif "$ref" in schema:
        name = "Mapping[str, Any]" if given else type_name(schema["$ref"])
    elif "enum" in schema:
        name = f"Literal{schema['enum']}"
    elif schema.get("type") == "array":
        name = f"{'Sequence' if given else 'list'}[{_type(schema['items'], given=given)}]"
    elif schema.get("type") == "object":
        name = "dict[str, Any]"
    else:
        name = (
            "str | date"
            if given and schema.get("format") == "date-time"
            else SCALARS.get(schema.get("type", ""), "Any")
        )
    return f"{name} | None" if schema.get("nullable") else name
