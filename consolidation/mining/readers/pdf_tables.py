"""Finds the tables of a PDF's page: between ruled lines, or where short texts line up in columns."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

from pdfminer.layout import LTChar, LTTextLine
from pdfplumber.table import merge_edges

# Finding ruled tables is quadratic in the number of lines, and a page with more than this is a drawing.
MOST_RULES = 2_000
TOLERANCE = 3
FEWEST_ALIGNED_ROWS = 3
# Columns of prose have longer lines than this, side by side.
SHORT_CELL = 24
_MARKER = re.compile(r"\W?|[\d.]*\d[.)]|\d+(?:\.\d+)+")


class _Cell(NamedTuple):
    left: float
    right: float
    text: str


@dataclass(eq=False)
class PdfTable:
    lines: list[LTTextLine]
    rows: list[list[str]]


def tables_in(page: Any, lines: Sequence[LTTextLine]) -> dict[LTTextLine, PdfTable]:
    """The table that each line is in, if it is in one."""
    found = {line: table for table in _ruled(page, lines) for line in table.lines}
    aligned = _aligned([line for line in lines if line not in found])
    return found | {line: table for table in aligned for line in table.lines}


def _ruled(page: Any, lines: Sequence[LTTextLine]) -> Iterator[PdfTable]:
    if not 3 <= len(page.lines) + len(page.rects) <= MOST_RULES:
        return
    edges = merge_edges(page.horizontal_edges + page.vertical_edges, *[TOLERANCE] * 4)
    # Many tables have lines between their columns, and none at their sides.
    sides = {
        (rule[end], inner["top"], inner["bottom"])
        for inner in edges
        if inner["orientation"] == "v"
        for rule in edges
        if rule["x0"] + 9 < inner["x0"] < rule["x1"] - 9 and inner["top"] - 2 <= rule["top"] <= inner["bottom"] + 2
        for end in ("x0", "x1")
    }
    closing = [
        {"object_type": "line", "x0": x, "x1": x, "top": top, "bottom": bottom, "width": 0, "height": bottom - top}
        for x, top, bottom in sides
    ]
    for found in page.find_tables({"explicit_vertical_lines": closing}):
        left, top, right, bottom = found.bbox
        rows = [[cell or "" for cell in row] for row in found.extract(x_tolerance_ratio=0.15)]
        inside = [
            line
            for line in lines
            if left <= (line.x0 + line.x1) / 2 <= right and top <= page.height - (line.y0 + line.y1) / 2 <= bottom
        ]
        # With rules only around its header, all of a table's body is one row.
        is_whole = len(rows) > 2 or all(cell.count("\n") < 2 for row in rows for cell in row)
        if len(rows) > 1 and len(rows[0]) > 1 and is_whole:
            yield PdfTable(inside, rows)


def _aligned(lines: Sequence[LTTextLine]) -> Iterator[PdfTable]:
    levels: list[list[LTTextLine]] = []
    for line in sorted(lines, key=lambda line: -line.y0):
        if levels and levels[-1][0].y0 - line.y0 < line.height / 3:
            levels[-1].append(line)
        else:
            levels.append([line])
    has_spaces = any(isinstance(each, LTChar) and each.get_text() == " " for line in lines for each in line)
    rows = [(level, sorted(cell for line in level for cell in _cells_in(line, has_spaces))) for level in levels]
    for is_row, grouped in groupby(rows, key=lambda row: _is_row(row[1])):
        run = list(grouped)
        if is_row and len(run) >= FEWEST_ALIGNED_ROWS:
            columns = max((cells for _, cells in run), key=len)
            yield PdfTable([line for level, _ in run for line in level], [_under(columns, cells) for _, cells in run])


def _cells_in(line: LTTextLine, has_spaces: bool) -> list[_Cell]:
    """Close columns are read as one line. Where the PDF draws its spaces, a gap without one is a cell's end."""
    if not has_spaces:
        return [_Cell(line.x0, line.x1, line.get_text().strip())]
    cells: list[_Cell] = []
    for letter in (each for each in line if isinstance(each, LTChar)):
        if cells and (letter.x0 - cells[-1].right < letter.size / 5 or " " in (cells[-1].text[-1], letter.get_text())):
            cells[-1] = _Cell(cells[-1].left, letter.x1, cells[-1].text + letter.get_text())
        else:
            cells.append(_Cell(letter.x0, letter.x1, letter.get_text() or " "))
    return [cell for cell in cells if cell.text.strip()]


def _is_row(cells: list[_Cell]) -> bool:
    """A bullet or a number beside its text makes no row."""
    texts = [cell.text.strip() for cell in cells]
    return len(texts) > 1 and min(map(len, texts)) <= SHORT_CELL and (len(texts) > 2 or not _MARKER.fullmatch(texts[0]))


def _under(columns: list[_Cell], cells: list[_Cell]) -> list[str]:
    texts = [""] * len(columns)
    for cell in cells:
        overlaps = [min(cell.right, column.right) - max(cell.left, column.left) for column in columns]
        texts[overlaps.index(max(overlaps))] += f" {cell.text}"
    return texts
