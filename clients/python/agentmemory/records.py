"""Answers, read as `answer.receipt_id` or `answer["receipt_id"]`."""

import re
from functools import cache
from typing import Any, get_args, get_type_hints


def camel(name: str) -> str:
    return re.sub(r"_([a-z]|$)", lambda found: found[1].upper(), name)


class Record:
    """No dict, since answers have fields such as `items` and `keys`."""

    def __init__(self, data: dict[str, Any]) -> None:
        self._data = data

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self:
            raise AttributeError(f"{type(self).__name__} has no field {name!r}")
        return self[name]

    def __getitem__(self, name: str) -> Any:
        value, shape = self._data[name if name in self._data else camel(name)], _nested(type(self)).get(camel(name))  # type: ignore[arg-type]
        if shape is None or value is None:
            return value
        return [shape(item) for item in value] if isinstance(value, list) else shape(value)

    def __contains__(self, name: str) -> bool:
        return name in self._data or camel(name) in self._data

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Record) and self._data == other._data

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._data!r})"

    def to_dict(self) -> dict[str, Any]:
        """As the service sent it, in camelCase."""
        return self._data


@cache
def _nested(shape: type[Record]) -> dict[str, type[Record] | None]:
    return {camel(name): _record_in(hint) for name, hint in get_type_hints(shape).items()}


def _record_in(hint: Any) -> type[Record] | None:
    if inner := get_args(hint):
        return next(filter(None, map(_record_in, inner)), None)
    return hint if isinstance(hint, type) and issubclass(hint, Record) else None
