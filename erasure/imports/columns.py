"""Decides which field of a memory each column is, and reads a row by that."""

import difflib
import json
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from pydantic.alias_generators import to_snake

from erasure.imports.shapes import IGNORE, KEEP, Column, ImportOptions, ImportReport
from erasure.imports.times import Times
from memories.shapes import MemoryView
from memories.writing.request import Remember
from tenants.problems import Invalid
from tenants.schema import UNSTORABLE, parse

TIMES = ("occurredAt", "validFrom", "validTo", "expiresAt")
CHOICES = ("kind", "visibility", "sourceKind")
# The fields by which an erasure finds a record.
NAMES = ("userId", "runId", "application", "source")
MOST_COLUMNS = 200


@lru_cache(maxsize=1_000)
def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


FIELDS = {plain(name): field.alias or name for name, field in Remember.model_fields.items()}
# Fields that the API's answers have, but that an import may not set.
SET_BY_SERVICE = {plain(name) for name in MemoryView.model_fields} - set(FIELDS)
_PEOPLE = ("person", "customer", "client", "user", "member", "patient", "contact")
# Other headers for a field, which count where no column has the field's own name.
USUAL_HEADERS = {
    "text": ("note", "notes", "memory", "content", "fact", "comment", "comments", "message", "body", "description"),
    "userId": tuple(person + ending for person in _PEOPLE for ending in ("", "id", "name")),
    "occurredAt": ("date", "datetime", "timestamp", "createdat", "created", "createdon", "datecreated", "time"),
    "expiresAt": ("expirationdate", "expires"),
    "runId": ("run", "sessionid", "conversationid"),
    "speaker": ("actorid",),
    "tags": ("categories",),
}
_USUAL = {header: field for field, headers in USUAL_HEADERS.items() for header in headers}
_LIKE_A_PERSON = re.compile(
    rf"\b({'|'.join(_PEOPLE)}|people|account|employee|student|guest|subscriber|candidate|buyer|caller|requester|owner"
    r"|author|e ?mail|phone|mobile|uid|cust|username|surname|kunde\w*|klient\w*|cliente|usuario|utilisateur|persona"
    r"|personne|benutzer|nutzer|osoba)(s|id|no|nr)?\b|^((first|last|full|given|family) ?)?name$|^(who|about|nom|nombre)$"
)
_ADDRESS = re.compile(r"\s*[^\s@]{1,64}@[^\s@]{1,200}\.\w{2,20}\s*")
_CHOOSE = "Choose with `columns`, as in `{}`."


def known_field(header: str) -> str | None:
    return FIELDS.get(plain(header)) or _USUAL.get(plain(header))


def is_like_a_person(header: str) -> bool:
    return bool(_LIKE_A_PERSON.search(to_snake(header.strip()[:200]).replace("_", " ")))


class Columns:
    """Maps one file's columns to fields.

    JSON records may differ in their keys, so each set of keys is mapped separately.
    """

    def __init__(self, options: ImportOptions, report: ImportReport) -> None:
        self._report = report
        self._chosen = dict(map(self._choice, options.columns))
        self._decided: dict[tuple[str, ...], dict[str, str | None]] = {}
        self._listed: dict[str, Column] = {}

    @staticmethod
    def _choice(given: str) -> tuple[str, str]:
        header, _, wanted = (part.strip() for part in given.rpartition("="))
        if not header or not (field := FIELDS.get(plain(wanted)) or (wanted if wanted in (KEEP, IGNORE) else "")):
            hint = f"after the = comes a field such as text, userId or occurredAt, or else {KEEP} or {IGNORE}"
            raise Invalid.field("columns", f"{given[:80]!r} is not like Customer=userId; {hint}")
        return header, field

    def field_of(self, header: str) -> str | None:
        """The field that this header means by itself, without regard to the other columns."""
        return self._chosen.get(header.strip()) or known_field(header)

    def fields(self, headers: Iterable[str]) -> dict[str, str | None]:
        """The field for each header. None marks a column about which the user must decide."""
        if (key := tuple(headers)) not in self._decided:
            if len(self._decided) > 1_000:
                self._decided.clear()
            self._decided[key] = self._decide(key)
        return self._decided[key]

    def _decide(self, headers: tuple[str, ...]) -> dict[str, str | None]:
        found: dict[str, str | None] = {
            each: self._chosen[each.strip()] for each in headers if each.strip() in self._chosen
        }
        taken = set(found.values())
        own = {each: FIELDS.get(plain(each)) for each in headers if each not in found}
        found |= {header: field for header, field in own.items() if field and field not in taken}
        for field, usual in USUAL_HEADERS.items():
            if field not in found.values():
                candidates = [each for name in usual for each in headers if plain(each) == name and each not in found]
                found |= _among(field, candidates)
        for header in (each for each in headers if each not in found):
            is_person = "userId" not in found.values() and is_like_a_person(header)
            if plain(header) in SET_BY_SERVICE:
                found[header] = IGNORE
            else:
                found[header] = None if is_person or _nearest_field(header) else KEEP
        return {header: found[header] for header in headers}

    def survey(self, row: dict[str, Any], *, is_table: bool) -> None:
        """List the row's columns in the report, and stop at those that could show memories to the wrong people."""
        fields = self.fields(row)
        if "userId" not in fields.values():
            for header, value in row.items():
                is_address = isinstance(value, str) and _ADDRESS.fullmatch(value)
                if is_address and fields[header] == KEEP and header.strip() not in self._chosen:
                    fields[header] = None
        for header, value in row.items():
            self._list(header, fields[header], value)
        undecided = [header for header, field in fields.items() if field is None]
        # A JSON record with another fault is rejected by itself.
        if is_table or ("text" in fields.values() and any(map(_is_about_people, undecided))):
            _check(fields)

    def _list(self, header: str, field: str | None, value: object) -> None:
        if header not in self._listed and len(self._listed) < MOST_COLUMNS:
            self._listed[header] = Column(name=_printable(header), field=field, example="")
            self._report.columns.append(self._listed[header])
        if column := self._listed.get(header):
            column.field = field and column.field
            column.example = column.example or _printable("" if value is None else str(value).strip()[:80])

    def check_choices(self) -> None:
        """Refuse a choice for a column that the file does not have. Call it once `survey` has seen the rows."""
        if unknown := self._chosen.keys() - {header.strip() for header in self._listed}:
            raise Invalid.field("columns", f"the file has no column {min(unknown)[:64]!r} to choose for")

    def read(self, row: dict[str, Any], times: Times) -> Remember:
        _check(fields := self.fields(row))
        cells: dict[str, Any] = {}
        others = {}
        for header, value in row.items():
            field, is_chosen = str(fields[header]), header.strip() in self._chosen
            if value is None or (isinstance(value, str) and not value.strip()):
                continue
            if field not in (KEEP, IGNORE):
                # Two columns share a field only when one is the date and the other the time of day.
                cells[field] = f"{cells[field]} {value}" if field in cells else value
            elif field == KEEP:
                others[header.strip()] = value
            if field in (KEEP, IGNORE) and not is_chosen:
                fate = "is set by the service, and was left out" if field == IGNORE else "was kept in metadata"
                self._report.warn(
                    f"{header[:64]!r} {'' if field == IGNORE else 'is not one of the fields, and '}{fate}."
                )
        values = {field: _read_cell(field, value, times) for field, value in cells.items()}
        if others and isinstance(values.setdefault("metadata", {}), dict):
            values["metadata"] = others | values["metadata"]
        return parse(Remember, values)


def _among(field: str, candidates: list[str]) -> dict[str, str | None]:
    """Which of several usual headers is the field. They come in the order of `USUAL_HEADERS`."""
    ids = [each for each in candidates if plain(each).endswith("id")]
    if field == "userId" and len(ids) == 1:
        return {ids[0]: field}
    if field in ("text", "userId") and len(candidates) > 1:
        return dict.fromkeys(candidates)
    is_split = bool(candidates) and (plain(candidates[0]), plain(candidates[-1])) == ("date", "time")
    return dict.fromkeys([candidates[0], candidates[-1]] if is_split else candidates[:1], field)


def _nearest_field(header: str) -> str | None:
    """A near miss is refused: a misspelt `userId` or `visibility` would show a memory to the wrong people."""
    if known_field(header):
        return None
    return next((FIELDS[each] for each in difflib.get_close_matches(plain(header)[:64], FIELDS, 1, cutoff=0.8)), None)


def _is_about_people(undecided: str) -> bool:
    return known_field(undecided) != "text" and _nearest_field(undecided) in (None, "userId")


def _check(fields: dict[str, str | None]) -> None:
    undecided = [header for header, field in fields.items() if field is None]
    for header in undecided:
        if nearest := _nearest_field(header):
            message = f"is not a known field; the nearest is {nearest}. {_CHOOSE.format(f'HEADER={nearest}')}"
            raise Invalid.field(_printable(header[:64]), message)
    if "text" not in fields.values():
        named = ", ".join(repr(header[:40]) for header in list(fields)[:12])
        message = f"has no `text` column that can be told among {named}. {_CHOOSE.format('HEADER=text')}"
        raise Invalid.field("file", message, code="unknown_format")
    if undecided:
        named = " and ".join(repr(header[:64]) for header in undecided[:5])
        message = (
            f"{named} may say whom a row is about. Rows without their person would reach every customer. "
            f"{_CHOOSE.format('HEADER=userId')} If they are about no one, give `HEADER={KEEP}` or `HEADER={IGNORE}`."
        )
        raise Invalid.field("columns", message, code="unmapped_person")
    for field in set(fields.values()) - {KEEP, IGNORE}:
        headers = {plain(header) for header in fields if fields[header] == field}
        count = list(fields.values()).count(field)
        if count > (2 if field in TIMES and len(headers) == count else 1):
            raise Invalid.field("file", f"has the column {field} twice")


def _printable(text: str) -> str:
    return UNSTORABLE.sub("\ufffd", text)


def _read_cell(field: str, value: Any, times: Times) -> Any:
    if field in TIMES:
        return times.read(field, value)
    if type(value) is int and field not in ("tags", "metadata", "dependsOn"):
        return str(value)
    if field == "text" or not isinstance(value, str):
        return value
    value = value.strip()
    if field == "metadata" or (field in ("tags", "dependsOn") and value.startswith("[")):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            raise Invalid.field(field, "is not valid JSON") from None
    if field in ("tags", "dependsOn"):
        return [part.strip() for part in re.split(r"[,;|\n]", value) if part.strip()]
    return value.lower() if field in CHOICES else value
