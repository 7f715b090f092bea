"""Filters on metadata: plain values, and comparisons such as `{"year": {"$gte": 2020}}`."""

import json
from collections.abc import Iterator
from typing import Annotated, Any

from django.db.models import BooleanField, F, Func, JSONField, Q, TextField, Value
from django.db.models.functions import Cast
from pydantic import AfterValidator

from tenants.schema import Metadata

ORDERINGS = {"$gt": ">", "$gte": ">=", "$lt": "<", "$lte": "<="}
OPERATORS = ("$eq", "$ne", *ORDERINGS, "$in")

Path = tuple[str, ...]


def metadata_condition(wanted: dict[str, Any]) -> Q:
    """Raises `ValueError` for a filter that cannot be read."""
    return Q(*_conditions(wanted, ()))


def _conditions(wanted: dict[str, Any], path: Path) -> Iterator[Q]:
    for name, value in wanted.items():
        # At the top level, a name such as "$schema" with a plain value is a field, and not an operator.
        if name.startswith("$") and (path or isinstance(value, dict | list)):
            yield _comparison(path, name, value)
        elif value and isinstance(value, dict):
            yield from _conditions(value, (*path, name))
        else:
            for key in reversed((*path, name)):
                value = {key: value}
            yield Q(metadata__contains=value)


def _comparison(path: Path, operator: str, operand: Any) -> Q:
    if operator not in OPERATORS or not path:
        raise ValueError(f"cannot take {operator} here; a field takes {', '.join(OPERATORS)}")
    if operator in ORDERINGS:
        if isinstance(operand, bool) or not isinstance(operand, int | float | str):
            raise ValueError(f"needs a number or a string for {operator}")
        # A JSON path compares like with like only, so "10" is neither more nor less than 9.
        steps = "".join(f".{json.dumps(key, ensure_ascii=False)}" for key in path)
        test = Value(f"strict ${steps} ? (@ {ORDERINGS[operator]} $operand)")
        jsonpath = Func(test, template="%(expressions)s::jsonpath", output_field=TextField())
        arguments = (F("metadata"), jsonpath, _jsonb({"operand": operand}), Value(True))
        return Q(Func(*arguments, function="jsonb_path_exists", output_field=BooleanField()))
    if operator == "$in" and not isinstance(operand, list):
        raise ValueError("needs a list for $in")
    stored = Func(F("metadata"), *map(Value, path), function="jsonb_extract_path", output_field=JSONField())
    is_listed = Func(
        stored,
        Func(_jsonb(operand if operator == "$in" else [operand]), function="jsonb_array_elements"),
        template="COALESCE(%(expressions)s), false)",
        arg_joiner=" IN (SELECT ",
        output_field=BooleanField(),
    )
    return ~Q(is_listed) if operator == "$ne" else Q(is_listed)


def _jsonb(value: Any) -> Cast:
    return Cast(Value(json.dumps(value)), JSONField())


def _readable(wanted: dict[str, Any]) -> dict[str, Any]:
    metadata_condition(wanted)
    return wanted


MetadataFilter = Annotated[Metadata, AfterValidator(_readable)]
