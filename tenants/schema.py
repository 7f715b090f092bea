"""The shapes of operations' inputs and outputs, and the one way that outside data becomes an input."""

import difflib
import json
import math
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Annotated, Any, ClassVar, Self, TypeVar, get_args
from uuid import UUID

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    ValidationError,
    WithJsonSchema,
)
from pydantic.alias_generators import to_camel
from pydantic_core import ErrorDetails

from tenants.problems import Invalid

UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
DEEPEST_INPUT = 32
MOST_ERRORS = 20
# Pydantic describes every unknown field, at a kilobyte each. A body with this many is refused before it gets there.
MANY_UNKNOWN_FIELDS = 10_000
METADATA_BYTES = 16 * 1024
METADATA_DEPTH = 8
# RFC 3339 allows zones up to a day from UTC. No place has one this far, and PostgreSQL refuses it, as it does
# a zone with a fraction of a second.
_FARTHEST_ZONE = timedelta(hours=16)


class Input(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, extra="forbid", frozen=True)
    # Fields that the shape's own validator accepts and drops.
    dropped_fields: ClassVar[frozenset[str]] = frozenset()


class Output(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        json_schema_serialization_defaults_required=True,
    )

    @classmethod
    def from_row(cls, row: object, **given: Any) -> Self:
        """Takes the fields that are not given from the row's attributes of the same names."""
        return cls(**{name: getattr(row, name) for name in cls.model_fields if name not in given}, **given)

    def http_status(self) -> int | None:
        """Override where the status depends on the answer; otherwise it is the operation's first."""
        return None


class Nothing(Input):
    pass


class ById(Input):
    id: UUID


class Done(Output):
    ok: bool = True


def not_blank(value: str) -> str:
    if not value.strip():
        raise ValueError("must not be blank")
    return value


def read_time(value: object) -> datetime:
    """Keeps the zone that was given: "yesterday" is read against the speaker's own day."""
    if isinstance(value, str) and re.match(r"\d{4}-\d\d-\d\d", value):
        try:
            value = datetime.fromisoformat(value.upper())
        except ValueError as error:
            raise ValueError(f"is not a possible time ({error})") from None
    if not isinstance(value, datetime):
        raise ValueError("must be an RFC 3339 time such as 2025-03-01T09:00:00Z, or a date")
    if not 1000 <= value.year <= 9998:
        raise ValueError("must lie between the years 1000 and 9998")
    if (offset := value.utcoffset()) is None:
        return value.replace(tzinfo=UTC)
    return value if abs(offset) < _FARTHEST_ZONE and not offset.microseconds else value.astimezone(UTC)


def write_time(value: datetime) -> str:
    return value.astimezone(UTC).isoformat().replace("+00:00", "Z")


def _depth(value: object) -> int:
    if isinstance(value, dict):
        value = list(value.values())
    return 1 + max(map(_depth, value), default=0) if isinstance(value, list) else 0


def _within_metadata_limits(value: dict[str, Any]) -> dict[str, Any]:
    if _depth(value) > METADATA_DEPTH:
        raise ValueError(f"may nest at most {METADATA_DEPTH} deep")
    if len(json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()) > METADATA_BYTES:
        raise ValueError("may take at most 16 KB")
    return value


Name = Annotated[str, Field(min_length=1, max_length=256), AfterValidator(not_blank)]
Text = Annotated[str, Field(min_length=1, max_length=100_000), AfterValidator(not_blank)]
Source = Annotated[str, Field(min_length=1, max_length=2_048), AfterValidator(not_blank)]
Reason = Annotated[str, Field(min_length=1, max_length=2_000), AfterValidator(not_blank)]
Tags = Annotated[list[Name], Field(max_length=64)]
Metadata = Annotated[dict[str, Any], AfterValidator(_within_metadata_limits)]
Time = Annotated[
    datetime,
    BeforeValidator(read_time),
    PlainSerializer(write_time, when_used="json"),
    WithJsonSchema({"type": "string", "format": "date-time"}),
]

Shape = TypeVar("Shape", bound=BaseModel)


def parse(shape: type[Shape], data: object) -> Shape:
    """Check decoded JSON, with the contract's camelCase names, strictly against a shape."""
    if not isinstance(data, dict):
        raise Invalid.field("body", "must be a JSON object")
    refuse_unstorable(data)
    text = json.dumps(data)
    if text.count(":") >= MANY_UNKNOWN_FIELDS:
        _refuse_many_unknown_fields(shape, data)
    try:
        return shape.model_validate_json(text, strict=True, by_alias=True, by_name=False)
    except ValidationError as failure:
        errors: dict[str, list[str]] = {}
        for error in failure.errors(include_input=False)[:MOST_ERRORS]:
            errors.setdefault(_place(error["loc"]), []).append(_message(shape, error))
        raise Invalid("; ".join(f"{name}: {messages[0]}" for name, messages in errors.items()), errors=errors) from None


def _refuse_many_unknown_fields(shape: type[BaseModel], data: object) -> None:
    unknown = list(islice(_unknown_fields(shape, data), MANY_UNKNOWN_FIELDS))
    if len(unknown) == MANY_UNKNOWN_FIELDS:
        raise Invalid.field(_place(unknown[0]), "is not a known field, nor are thousands of others")


def _unknown_fields(
    shape: type[BaseModel], value: object, place: tuple[str | int, ...] = ()
) -> Iterator[tuple[str | int, ...]]:
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _unknown_fields(shape, item, (*place, index))
    elif isinstance(value, dict):
        known = {field.alias or name: field for name, field in shape.model_fields.items()}
        for name, item in value.items():
            if name not in known:
                if issubclass(shape, Input) and name not in shape.dropped_fields:
                    yield (*place, name)
            elif isinstance(item, list | dict) and (inner := _shape_in(known[name].annotation)):
                yield from _unknown_fields(inner, item, (*place, name))


def refuse_unstorable(value: object, place: tuple[str | int, ...] = ()) -> None:
    """PostgreSQL stores no NUL, no half of a surrogate pair and no NaN; name the field that holds one."""
    if len(place) > DEEPEST_INPUT:
        raise Invalid.field(_place(place[:1]), "is nested too deeply")
    if isinstance(value, str) and (found := UNSTORABLE.search(value)):
        fault = "a NUL character" if found.group() == "\x00" else "a lone surrogate"
        raise Invalid.field(_place(place), f"contains {fault} at position {found.start()}")
    if isinstance(value, float) and not math.isfinite(value):
        raise Invalid.field(_place(place), "must be a finite number")
    if isinstance(value, dict):
        for name, item in value.items():
            refuse_unstorable(name, place)
            refuse_unstorable(item, (*place, name))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            refuse_unstorable(item, (*place, index))


def _place(location: tuple[str | int, ...]) -> str:
    return ".".join(str(part)[:64] for part in location) or "body"


def _message(shape: type[BaseModel], error: ErrorDetails) -> str:
    if error["type"] != "extra_forbidden":
        return error["msg"].removeprefix("Value error, ")
    *parents, unknown = error["loc"]
    for parent in parents:
        field = next((field for field in shape.model_fields.values() if field.alias == parent), None)
        shape = (field and _shape_in(field.annotation)) or shape
    known = [field.alias or name for name, field in shape.model_fields.items()]
    nearest = difflib.get_close_matches(str(unknown)[:64], known, n=1, cutoff=0)
    return f"is not a known field; the nearest is {nearest[0]}" if nearest else "is not a known field"


def _shape_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_shape_in, get_args(annotation))), None)
