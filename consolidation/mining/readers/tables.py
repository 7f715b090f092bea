"""Writes paragraphs, code fences and tables as Markdown for the readers, and reads CSV."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from consolidation.mining.pieces import MOST_PASSAGES, unreadable
from consolidation.mining.splitting.blocks import place_mark

# A row's `place_mark`, and its cells.
Row = tuple[str, Sequence[str]]


def paragraph(text: str) -> str:
    """Plain text, escaped where Markdown would take it for a heading, a quotation, a fence or a rule."""
    return re.sub(r"(?m)^[^\S\n]*(?=[#>]|```|~~~|[=-]+$)", r"\\", text.strip())


def fence_for(code: str) -> str:
    """A code fence that is longer than any run of backticks in the code."""
    return "`" * max(3, 1 + max(map(len, re.findall("`+", code)), default=0))


def table(rows: Iterable[Row], *, has_header: bool = False) -> str:
    """The rows above the first full one are the table's caption.

    A first row of three cells or more names the columns. One of two may be a label with its value, as in a form.
    """
    cleaned = [(mark, [" ".join(cell.split()) for cell in cells]) for mark, cells in rows]
    filled = [(mark, cells) for mark, cells in cleaned if any(cells)]
    if len(filled) > MOST_PASSAGES:
        raise unreadable(f"has a table of more than {MOST_PASSAGES:,} rows; mine it in parts")
    widths = [len(set(cells) - {""}) for _, cells in filled]
    # A header's corner may be empty. A row with half of the cells or fewer is a title, or names groups of columns.
    start = next((place for place, width in enumerate(widths) if width > 1 and 2 * width > max(widths[:50])), None)
    if has_header and widths and len(filled[0][1]) == 2 and not filled[0][1][0]:
        start = 0
    above = [mark + paragraph(" ".join(dict.fromkeys(filter(None, cells)))) for mark, cells in filled[:start]]
    if start is None:
        return "\n\n".join(above)
    body = filled[start:]
    columns = sorted({place for _, cells in body for place, cell in enumerate(cells) if cell})
    if not has_header and len(columns) < 3:
        body.insert(0, ("", []))

    def line(mark: str, cells: Sequence[str]) -> str:
        own = (cells[place].replace("|", "\\|") if place < len(cells) else "" for place in columns)
        return f"| {mark}{' | '.join(own)} |"

    header = body[0][1]
    lines = [line(*body[0]), "|" + " - |" * len(columns), *(line(*row) for row in body[1:] if row[1] != header)]
    return "\n\n".join([*above, "\n".join(lines)])


def from_csv(text: str) -> str:
    # Excel's own way to name the delimiter.
    named = re.match(r"sep=(.)\n", text)
    file = io.StringIO(text[named.end() :] if named else text)
    try:
        reader = csv.reader(
            file, delimiter=named[1] if named else delimiter_of(text), skipinitialspace=True, strict=True
        )
        return table([(place_mark("line", reader.line_num + bool(named)), cells) for cells in reader])
    except csv.Error as error:
        raise unreadable(f"is a damaged table: on line {reader.line_num}, {error}") from None


def delimiter_of(text: str) -> str:
    """The one that gives the most rows the same number of cells. `csv.Sniffer` gives up on a title above the header."""

    def evenness(delimiter: str) -> tuple[int, int]:
        widths = []
        with suppress(csv.Error):
            widths = [len(cells) for cells in csv.reader(text[:20_000].splitlines(), delimiter=delimiter)]
        return max(((widths.count(width), width) for width in set(widths) if width > 1), default=(0, 0))

    return max(",;\t|", key=evenness)
