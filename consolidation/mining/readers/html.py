"""Converts HTML to Markdown, without a page's navigation, and without the addresses of its links."""

import itertools
import re
import warnings
from typing import Any

from bs4 import BeautifulSoup, Tag, UnusualUsageWarning
from markdownify import ATX, MarkdownConverter

from consolidation.mining.readers.tables import fence_for, paragraph, table
from consolidation.mining.splitting.blocks import place_mark

UNSEEN = "head, script, style, template, noscript, svg, button, select, [hidden], .headerlink"
NAVIGATION = (
    "nav, body > footer, [role=navigation], [role=contentinfo], [role=search], .navheader, .navfooter, div.toc, "
    ".sphinxsidebar, .breadcrumb, .breadcrumbs"
)
HEADINGS = "h1, h2, h3, h4, h5, h6"
# A heading in one of these is its label, and no heading for what follows it.
ASIDES = "aside, blockquote, .admonition, .note, .tip, .warning, .caution, .important"
# The converter would run these into the text around them.
PLAIN_BLOCKS = "main, header, footer, aside, figure, address, center, details, summary, fieldset, legend, form"
MOST_SPANNED = 100
_PLACED = re.compile(r"<(?:p|li|dt|pre|tr)(?=[\s>]|$)", re.IGNORECASE)

# Beautiful Soup warns of XHTML, and of text that looks like a file's name.
warnings.filterwarnings("ignore", category=UnusualUsageWarning)


# Typed as Any, because markdownify's stubs lack the methods that subclasses override.
_Base: Any = MarkdownConverter


class _Converter(_Base):
    def convert_p(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        bold = el.find(["b", "strong"])
        is_bold = bold and bold.get_text().strip() == el.get_text().strip() and not parent_tags & {"li", "_inline"}
        if is_bold and text.strip() and not text.strip().endswith((".", ":", "!")):
            text = f"**{' '.join(text.split())}**"
        elif not el.find(["pre", "table", "ul", "ol", "dl"]):
            text = paragraph(text)
        return str(super().convert_p(el, _mark(el) + text.strip() if text.strip() else "", parent_tags))

    def convert_li(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return str(super().convert_li(el, _mark(el) + text.strip() if text.strip() else "", parent_tags))

    def convert_dt(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return str(super().convert_dt(el, _mark(el) + text.strip() if text.strip() else "", parent_tags))

    def convert_pre(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        fence = fence_for(text)
        return f"\n\n{fence}{_mark(el)}\n{text.strip(chr(10))}\n{fence}\n\n"

    def convert_table(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        rows = _rows(el)
        caption = el.caption.get_text(" ").strip() if el.caption else ""
        first = next((cells for _, cells in rows if len({id(cell) for cell in cells}) > 1), [])
        has_header = bool(first) and all(cell.name == "th" or not cell.get_text().strip() for cell in first)
        if not first and len(rows) > 1:
            lines = (f"- {_mark(row)}{_text(cells[0])}" for row, cells in rows if cells)
            return f"\n\n{paragraph(caption)}\n\n" + "\n".join(lines) + "\n\n"
        if first and not has_header and all(cells[0].name == "th" for _, cells in rows if cells):
            # Each row is named by its own first cell.
            lines = (
                f"- {_mark(row)}{_text(cells[0])}: {', '.join(map(_text, cells[1:]))}" for row, cells in rows if cells
            )
            return f"\n\n{paragraph(caption)}\n\n" + "\n".join(lines) + "\n\n"
        written = table([(_mark(row), list(map(_text, cells))) for row, cells in rows], has_header=has_header)
        return f"\n\n{paragraph(caption)}\n\n{written}\n\n"

    def convert_img(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return ""


def from_html(html: str) -> str:
    # Unlike Python's own parser, lxml closes the tags that HTML lets people leave open.
    return _markdown(BeautifulSoup(html, "lxml"))


def from_paragraphs(html: str) -> str:
    """For HTML that was made from a file without lines."""
    numbers = itertools.count(1)
    return from_html(_PLACED.sub(lambda tag: f'{tag[0]} data-place="paragraph={next(numbers)}" ', html))


def from_page(html: str) -> tuple[str, str]:
    """The page's Markdown and its title."""
    lines = (
        _PLACED.sub(rf'\g<0> data-place="line={number}" ', line) for number, line in enumerate(html.split("\n"), 1)
    )
    page = BeautifulSoup("\n".join(lines), "lxml")
    title = page.title.get_text().strip() if page.title else ""
    # "Plans — Acme Help" over the heading "Plans" would say it twice.
    if (heading := page.select_one(HEADINGS)) and (own := heading.get_text().strip(" \n¶#")):
        title = re.sub(rf"^{re.escape(own)}\s+[-–—|·:]+\s+", "", title)
    return _markdown(page), title


def _markdown(page: BeautifulSoup) -> str:
    for unread in page.select(f"{UNSEEN}, {NAVIGATION}"):
        unread.extract()
    for label in page.select(f":is({ASIDES}) :is({HEADINGS}, .admonition-title)"):
        label.name, label.string = "p", label.get_text().strip().rstrip(":") + ":"
    for layout in page.select("table:has(table, h1, h2, h3), table[role=presentation]"):
        for part in (layout, *(each for each in layout.select("tr, td, th") if each.find_parent("table") is layout)):
            part.name = "div"
    for question in page.select("details > summary"):
        # A question that opens to show its answer.
        if (
            (whole := question.parent)
            and whole.name == "details"
            and whole.get_text().strip() != question.get_text().strip()
        ):
            question.extract().name, whole.name = "dt", "dd"
            whole.wrap(page.new_tag("dl")).insert(0, question)
    for block in page.select(PLAIN_BLOCKS):
        block.name = "div"
    for term in page.select("dt + dt"):
        # Markdown gives a definition one term.
        if earlier := term.find_previous_sibling("dt"):
            term.insert(0, earlier.extract().get_text().strip() + ", ")
    options: dict[str, Any] = {"heading_style": ATX, "bullets": "-", "wrap": True, "wrap_width": None}
    options |= {"escape_asterisks": False, "escape_underscores": False}
    plain = ["a", "b", "strong", "i", "em", "code", "kbd", "samp", "tr", "td", "th", "video"]
    return str(_Converter(strip=plain, **options).convert_soup(page))


def _mark(tag: Tag) -> str:
    place = re.fullmatch(r"(line|paragraph)=(\d{1,9})", str(tag.get("data-place", "")))
    return place_mark(place[1], int(place[2])) if place else ""


def _text(cell: Tag) -> str:
    blocks = {"br", "p", "li", "div", "pre", "dt", "dd"}
    parts = (" " * (node.name in blocks) if isinstance(node, Tag) else node.get_text() for node in cell.descendants)
    return " ".join("".join(parts).split())


def _rows(element: Tag) -> list[tuple[Tag, list[Tag]]]:
    """A cell that spans rows or columns stands in each of them."""
    rows = element.find_all("tr")
    grid: list[dict[int, Tag]] = [{} for _ in rows]
    for number, row in enumerate(rows):
        column = 0
        for cell in row.find_all(["td", "th"], recursive=False):
            while column in grid[number]:
                column += 1
            for below in grid[number : number + _span(cell, "rowspan")]:
                below.update(dict.fromkeys(range(column, column + _span(cell, "colspan")), cell))
    return [(row, [cells[column] for column in sorted(cells)]) for row, cells in zip(rows, grid, strict=True)]


def _span(cell: Tag, name: str) -> int:
    given = str(cell.get(name, ""))[:4]
    return min(max(int(given), 1), MOST_SPANNED) if given.isdecimal() else 1
