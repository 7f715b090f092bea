"""Splits CSV, JSON Lines and JSON into numbered objects, without holding the file in memory."""

import csv
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import IO, Any

import ijson

from consolidation.mining.readers.tables import delimiter_of
from erasure.imports.columns import Columns
from erasure.imports.tables import MOST_TITLE_ROWS, NOTHING, Header, Row, find_header, likely_header, under_header
from tenants.problems import Invalid, Problem
from tenants.schema import UNSTORABLE

LONGEST_LINE = 4 * 1024 * 1024
DELIMITERS = ",;\t|"
LISTS = ("results", "memories", "items")
_WRAPPER = re.compile(rf'\{{(?:\s*"\w+"\s*:\s*(?:"[^"]*"|[\w.]+)\s*,)*\s*"({"|".join(LISTS)}|relations)"\s*:\s*\[')

csv.field_size_limit(LONGEST_LINE)


def read_rows(text: IO[str], columns: Columns) -> tuple[str, Iterator[Row]]:
    """The file's syntax, and its rows."""
    text.seek(0)
    head = text.read(64 * 1024).lstrip("\ufeff \t\n")
    text.seek(0)
    if not head:
        raise Invalid.field("file", "is empty")
    if wrapper := _WRAPPER.match(head):
        return "json", _document(text, [f"{name}.item" for name in dict.fromkeys([wrapper[1], "results", "relations"])])
    if re.match(r"\[\s*[{\]]", head):
        return "json", _document(text, ["item"])
    if re.match(r'\{\s*\n\s*"', head):
        return "json", _document(text, [""])
    # In JSON Lines the first line may be a title, or broken.
    first_lines = head.split("\n")[:MOST_TITLE_ROWS]
    if head[0] == "{" or (
        any(re.match(r'\{\s*"', line) for line in first_lines) and not _find_header(first_lines, columns)
    ):
        return "jsonl", _json_lines(text)
    opening = next((number for number, line in enumerate(first_lines, 1) if re.fullmatch(r"[\[{\s]*[\[{]\s*", line)), 0)
    if opening and not _find_header(first_lines[: opening - 1], columns):
        message = f"is JSON with other text around it; remove that, so that it starts with what is now line {opening}"
        raise Invalid.field("file", message, code="malformed_json")
    return "csv", _table(text, columns)


def next_page_of(text: IO[str]) -> object:
    """What a page of a longer list gives as `next`."""
    text.seek(0)
    with suppress(ijson.JSONError, ValueError):
        return next(filter(None, ijson.items(_Utf8(text), "next", multiple_values=True)), None)
    return None


def _lines(text: IO[str]) -> Iterator[str]:
    while line := text.readline(LONGEST_LINE):
        if len(line) == LONGEST_LINE:
            raise Invalid.field("file", f"has a line of more than {LONGEST_LINE:,} characters")
        # Files that were joined keep each one's byte order mark.
        yield line.lstrip("\ufeff")


def _as_object(value: object) -> dict[str, Any] | Problem:
    return value if isinstance(value, dict) else Invalid("This is not a JSON object.")


def _json_lines(text: IO[str]) -> Iterator[Row]:
    for number, line in enumerate(_lines(text), 1):
        if not NOTHING.fullmatch(line):
            try:
                yield number, _as_object(json.loads(line.strip().strip("\x1a"), strict=False))
            except (ValueError, RecursionError) as error:
                cause = (
                    f"{error.msg} at column {error.colno}"
                    if isinstance(error, json.JSONDecodeError)
                    else "it is too large"
                )
                yield number, Invalid(f"This is not valid JSON: {cause}.", code="malformed_json")


class _Utf8:
    """Presents a text stream as UTF-8 bytes, the only encoding that ijson reads."""

    def __init__(self, text: IO[str]) -> None:
        self._text = text

    def read(self, size: int) -> bytes:
        return self._text.read(size).encode(errors="surrogateescape")


def _document(text: IO[str], prefixes: list[str]) -> Iterator[Row]:
    number = 0
    for prefix in prefixes:
        text.seek(0)
        try:
            for value in ijson.items(_Utf8(text), prefix, use_float=True, multiple_values=True):
                number += 1
                yield number, _as_object(value)
        except (ijson.JSONError, ValueError) as error:
            cause = re.split(r"\n|\\n", str(error))[0][:100]
            raise Invalid.field(
                "file", f"is not valid JSON after record {number}: {cause}", code="malformed_json"
            ) from None


def _split(lines: list[str], delimiter: str) -> list[list[str]]:
    """Each line by itself, so that a stray quote in a title spoils no other."""
    return [next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []) for line in lines]


def _find_header(lines: list[str], columns: Columns) -> tuple[Header, str] | None:
    """The header and the delimiter that yield the most known columns, or, in a tie, the most columns."""
    found = [(header, each) for each in DELIMITERS if (header := find_header(_split(lines, each), columns))]
    return max(found, key=lambda pair: (*pair[0][:2], len(pair[0].cells)), default=None)


def _table(text: IO[str], columns: Columns) -> Iterator[Row]:
    lines = _lines(text)
    top = list(islice(lines, MOST_TITLE_ROWS))
    found, evenest = _find_header(top, columns), delimiter_of("".join(top))
    # At a delimiter that the file does not use, every line is one cell, and a title such as "Notes" looks like a header.
    if (
        found
        and len(found[0].cells) == 1
        and not found[0].has_own_name
        and not find_header(_split(top, evenest), columns)
    ):
        found = None
    header, delimiter = found or (likely_header(_split(top, evenest)), evenest)
    if UNSTORABLE.search(top[header.place]):
        raise Invalid.field("file", "is not text, or is in another encoding", code="unknown_format")
    # A header written with a space after each delimiter shows that the rows are too.
    is_spaced = f"{delimiter} " in top[header.place]
    below = chain(top[header.place + 1 :], lines)
    reader = csv.reader(below, delimiter=delimiter, strict=True, skipinitialspace=is_spaced)
    advice = f" Put text that holds {delimiter!r} in double quotes."
    yield from under_header(header, _numbered(reader, header.place + 1), advice)


def _numbered(reader: Any, above: int) -> Iterator[tuple[int, list[str] | Problem]]:
    while True:
        number = above + reader.line_num + 1
        try:
            yield number, next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            yield number, Invalid(f"A quote is out of place in lines {number} to {above + reader.line_num} ({error}).")
