"""Compiles a condition on memories into SQL with named parameters."""

from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Q
from django.db.models.expressions import RawSQL

from memories.models import Memory
from tenants.databases import current_database


class _Slot(NamedTuple):
    place: int


def as_sql(condition: Q, prefix: str, *, is_common: bool) -> tuple[str, dict[str, Any]]:
    """Django takes longer to compile it than PostgreSQL to run it, so common conditions are compiled once.

    The parameters' names start with `prefix`. Common conditions are kept with slots for their ids and times.
    One that holds a caller's words must not be called common.
    """
    given: list[Any] = []
    if is_common:
        sql, values = _compile_once(_shape(condition, given), prefix, current_database.get())
    else:
        sql, values = _compile(condition, prefix)
    return sql, {name: given[value.place] if isinstance(value, _Slot) else value for name, value in values.items()}


def _shape(node: Any, given: list[Any]) -> tuple[Any, ...]:
    if isinstance(node, Q):
        return node.connector, node.negated, tuple(_shape(child, given) for child in node.children)
    lookup, value = node
    if isinstance(value, UUID | datetime):
        given.append(value)
        return lookup, _Slot(len(given) - 1)
    return lookup, tuple(value) if isinstance(value, list) else value


def _condition(shape: tuple[Any, ...]) -> Any:
    if len(shape) == 3:
        connector, negated, children = shape
        return Q(*map(_condition, children), _connector=connector, _negated=negated)
    lookup, value = shape
    return lookup, RawSQL("%s", [value]) if isinstance(value, _Slot) else value


@lru_cache(maxsize=128)
def _compile_once(shape: tuple[Any, ...], prefix: str, database: str) -> tuple[str, dict[str, Any]]:
    return _compile(_condition(shape), prefix)


def _compile(condition: Q, prefix: str) -> tuple[str, dict[str, Any]]:
    query = Memory.objects.filter(condition).query
    sql, values = query.get_compiler(current_database.get()).compile(query.where)
    named = {f"{prefix}{place}": value for place, value in enumerate(values)}
    return sql % tuple(f"%({name})s" for name in named), named
