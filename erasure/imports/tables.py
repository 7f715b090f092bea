"""Finds a table's header below its title rows, and reads the sheets of an Excel workbook."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, time
from itertools import chain, islice, zip_longest
from typing import IO, Any, NamedTuple

from erasure.imports.columns import FIELDS, MOST_COLUMNS, Columns, plain
from erasure.imports.shapes import ImportOptions, ImportReport
from tenants.problems import Invalid, Problem

MOST_TITLE_ROWS = 50
MOST_WORKBOOK_BYTES = 64 * 1024 * 1024
# White space, DOS's end-of-file mark, or the fence around what was copied from a chat.
NOTHING = re.compile(r"(?:```\w*)?[\s\x1a]*")

Row = tuple[int, dict[str, Any] | Problem]


class Header(NamedTuple):
    """A candidate header row. The fields are ordered so that the best candidate compares as the greatest."""

    known_fields: int
    has_own_name: bool
    place: int
    cells: list[str]


def find_header(top: Sequence[Sequence[str]], columns: Columns) -> Header | None:
    """The row with the most known columns, if the text is among them."""
    found, widest = [], 0
    for place, row in enumerate(top):
        cells = [cell.strip() for cell in row]
        fields = {columns.field_of(cell) for cell in cells if len(cell) < 200} - {None}
        has_own_name = any(re.fullmatch(r"\W*text\W*", cell, re.IGNORECASE) for cell in cells)
        # One known word such as "Notes" could also be a title or a value, so it must be on the first row of full width.
        is_first_of_its_width = _width(cells) > widest and _width(cells) >= max(map(_width, top[place : place + 2]))
        if "text" in fields and (has_own_name or len(fields) > 1 or is_first_of_its_width):
            found.append(Header(len(fields), has_own_name, place, cells))
        widest = max(widest, _width(cells))
    return max(found, key=lambda header: header[:2], default=None)


def likely_header(top: Sequence[Sequence[str]]) -> Header:
    """The widest row, as a guess for when no column is recognised. The operator can then map its columns."""
    place = max(range(len(top)), key=lambda place: _width(top[place]))
    return Header(0, False, place, [cell.strip() for cell in top[place]])


def _width(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def under_header(header: Header, rows: Iterator[tuple[int, list[str] | Problem]], advice: str = "") -> Iterator[Row]:
    names = [name for name in header.cells if name]
    if len(names) > MOST_COLUMNS:
        raise Invalid.field("file", f"has more than {MOST_COLUMNS} columns")
    if repeated := next((name for name in names if names.count(name) > 1), None):
        repeated = FIELDS.get(plain(repeated), repr(repeated[:64]))
        raise Invalid.field("file", f"line {header.place + 1} has the column {repeated} twice")
    is_empty = True
    for number, cells in rows:
        if isinstance(cells, Problem):
            yield number, cells
        elif not NOTHING.fullmatch("".join(cells)) and [cell.strip() for cell in cells] != header.cells:
            is_empty, named = False, list(zip_longest(header.cells, cells, fillvalue=""))
            if any(cell.strip() and not name for name, cell in named):
                yield number, Invalid(f"A cell has no column name.{advice}")
            else:
                yield number, {name: cell for name, cell in named if name}
    if is_empty and not header.known_fields:
        message = "is in no format that can be imported; a table needs a header row with a `text` column"
        raise Invalid.field("file", message, code="unknown_format")


def is_workbook(file: IO[bytes]) -> bool:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(file) as archive:
        return "xl/workbook.xml" in archive.namelist()
    return False


def read_workbook(file: IO[bytes], options: ImportOptions, columns: Columns, report: ImportReport) -> Iterator[Row]:
    """The sheet that `options` names, or else the first one with a text column."""
    # openpyxl is slow to load, and most processes never need it.
    from consolidation.mining.readers import workbooks

    try:
        if max(file.seek(0, io.SEEK_END), workbooks.unpacked_size(file)) > MOST_WORKBOOK_BYTES:
            raise Invalid.field("file", "is a workbook of more than 64 MB when unpacked; save it as CSV")
        file.seek(0)
        unread: list[str] = []
        sheets = {}
        # The library takes a file's `name` for its path, and a temporary file's is a number.
        for title, cells in workbooks.visible_sheets(io.BytesIO(file.read()), unread):
            rows = ([_as_text(cell) or workbooks.shown(cell) for cell in row] for row in cells)
            if any(map(_width, top := list(islice(rows, MOST_TITLE_ROWS)))):
                sheets[title] = (top, rows)
        report.sheets = list(sheets)
        report.sheet = _choose_sheet({title: top for title, (top, _) in sheets.items()}, options.sheet, columns)
        for warning in unread:
            report.warn(f"In {warning}")
        if not options.sheet and (others := [repr(title) for title in sheets if title != report.sheet]):
            report.warn(
                f"Only the sheet {report.sheet!r} was read. Import {', '.join(others)} by choosing the `sheet`."
            )
        top, rows = sheets[report.sheet]
        header = find_header(top, columns) or likely_header(top)
        yield from under_header(header, islice(enumerate(chain(top, rows), 1), header.place + 1, None))
    except Problem:
        raise
    # A damaged file fails in the library with errors of many types.
    except Exception as error:
        raise Invalid.field("file", f"is a damaged Excel workbook ({type(error).__name__})") from None


def _choose_sheet(tops: dict[str, list[list[str]]], wanted: str | None, columns: Columns) -> str:
    if not tops:
        raise Invalid.field("file", "is empty")
    if wanted and wanted not in tops:
        raise Invalid.field("sheet", f"must be one of {', '.join(map(repr, tops))}")
    return wanted or next((title for title, top in tops.items() if find_header(top, columns)), next(iter(tops)))


def _as_text(cell: Any) -> str:
    """A date or time cell in full, since its display format may hide part of it. Empty for any other cell."""
    return cell.value.isoformat().removesuffix("T00:00:00") if isinstance(cell.value, date | time) else ""
