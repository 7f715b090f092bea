"""Parses Markdown into blocks, each in the parts at which it may be cut."""

import re
import textwrap
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.front_matter import front_matter_plugin

from consolidation.mining.pieces import unreadable
from consolidation.mining.splitting.sizes import fits, in_lines, in_sentences

LONGEST_HEADING = 200
MOST_LINES = 200_000
# A paragraph that is all bold serves as a heading, below every real one.
BOLD_LEVEL = 7
_PLACE = re.compile("\ufdd0(\\w+)=(\\d+)\ufdd1")
_BOLD = re.compile(r"(?:\*\*|__)([^*\n]{1,100}[^*\n.:!,;])(?:\*\*|__)")
# Images and badges, the labels of MyST, and a table of contents that is yet to be made.
_TARGET = r"(?:\([^()\n]*\)|\[[^][\n]*\])"
_DECORATION = re.compile(rf"\[?!\[[^][\n]*\]{_TARGET}(?:\]{_TARGET})?|^\(.*\)=$|^\[TOC]$")
_ANCHOR = re.compile(r" ?\{[#:][^{}]*}$")


def place_mark(name: str, number: int) -> str:
    """A converter puts this in its Markdown, to say that what follows is from this page, slide, row or line."""
    return f"\ufdd0{name}={number}\ufdd1"


@dataclass(frozen=True)
class Part:
    text: str
    # Lines of the Markdown, from 0.
    first: int
    last: int

    def then(self, other: "Part", between: str = "\n\n") -> "Part":
        return Part(self.text + between + other.text, self.first, other.last)


@dataclass
class MarkdownBlock:
    kind: Literal["heading", "paragraph", "code", "list", "rows", "definition"]
    # A definition's one part is its term.
    parts: list[Part]
    level: int = 0
    # What each passage of a list, or of rows, must open with.
    opening: str = ""
    children: list["MarkdownBlock"] = field(default_factory=list)


class ParsedMarkdown:
    """`from_html` converts the HTML that people put in Markdown. Without it, angle brackets are only text."""

    def __init__(self, markdown: str, from_html: Callable[[str], str] | None = None) -> None:
        if markdown.count("\n") > MOST_LINES:
            raise unreadable(f"has more than {MOST_LINES:,} lines; mine it in parts")
        self._from_html = from_html
        self._lines: list[str] = []
        self._places: list[dict[str, Any]] = []
        place: dict[str, Any] = {}
        for line in markdown.split("\n"):
            if marks := _PLACE.findall(line):
                place, line = {marks[0][0]: int(marks[0][1])}, _PLACE.sub("", line)
            self._lines.append(line)
            self._places.append(place)
        parser = MarkdownIt("commonmark", {"html": bool(from_html), "inline_definitions": True, "maxNesting": 100})
        parser.enable("table").use(deflist_plugin).disable("inline")
        if from_html:
            parser.use(front_matter_plugin)
        nodes = SyntaxTreeNode(parser.parse("\n".join(self._lines))).children
        self.front_matter = next((node.content for node in nodes[:1] if node.type == "front_matter"), "")
        self.blocks = list(self._blocks(nodes))

    def place(self, part: Part) -> dict[str, Any]:
        return self._places[part.first] or {"line": part.first + 1, "lastLine": part.last + 1}

    def _blocks(self, nodes: Iterable[SyntaxTreeNode]) -> Iterator[MarkdownBlock]:
        links: list[Part] = []
        for node in nodes:
            if node.type == "definition":
                links.append(self._source(node))
            else:
                yield from (block for block in self._block(node) if block.parts)
        if links:
            yield MarkdownBlock("list", links)

    def _block(self, node: SyntaxTreeNode) -> Iterator[MarkdownBlock]:
        match node.type:
            case "heading" | "paragraph":
                yield self._prose(node)
            case "fence" | "code_block":
                yield MarkdownBlock("code", self._code(node))
            case "bullet_list" | "ordered_list":
                yield from self._list(node)
            case "table":
                yield self._table(node)
            case "dl":
                yield from self._definitions(node)
            case "blockquote":
                yield from self._blocks(node.children)
            case "html_block" if self._from_html:
                whole = self._source(node)
                for block in ParsedMarkdown(_PLACE.sub("", self._from_html(node.content))).blocks:
                    yield _moved(block, whole)

    def _prose(self, node: SyntaxTreeNode) -> MarkdownBlock:
        text, whole = node.children[0].content.strip(), self._source(node)
        if not re.search(r"[^\W_]", _DECORATION.sub("", text)):
            return MarkdownBlock("paragraph", [])
        if node.type == "heading" and len(text) <= LONGEST_HEADING and "\n" not in text:
            return MarkdownBlock(
                "heading", [Part(_ANCHOR.sub("", text), whole.first, whole.last)], level=int(node.tag[1])
            )
        if bold := _BOLD.fullmatch(text):
            return MarkdownBlock("heading", [Part(bold[1], whole.first, whole.last)], level=BOLD_LEVEL)
        # A converter escapes what would otherwise open a heading or a fence.
        text = text if self._from_html else re.sub(r"(?m)^\\(?=[#>`~=-])", "", text)
        return MarkdownBlock("paragraph", _parts(text, in_sentences(text), whole.first))

    def _code(self, node: SyntaxTreeNode) -> list[Part]:
        whole, code = self._source(node), node.content.rstrip()
        if not code.strip() or node.info.strip() == "{toctree}":
            return []
        if node.type == "code_block":
            return _parts(code, in_lines(code), whole.first)
        parts = _parts(code, in_lines(code), whole.first + 1)
        opening, closing = node.markup + node.info[:100].strip(), node.markup
        return [
            Part(f"{opening}\n{part.text}\n{closing}", part.first - 1, min(part.last + 1, whole.last)) for part in parts
        ]

    def _list(self, node: SyntaxTreeNode) -> Iterator[MarkdownBlock]:
        """An item that is too long to keep whole is read as a document is."""
        items: list[Part] = []
        for item in node.children:
            if fits((whole := self._source(item)).text):
                items += [whole] if re.search(r"\w", whole.text) else []
            else:
                yield MarkdownBlock("list", items)
                yield from self._blocks(item.children)
                items = []
        yield MarkdownBlock("list", items)

    def _table(self, node: SyntaxTreeNode) -> MarkdownBlock:
        rows = [
            (self._source(row), [re.sub(r"\s*<br\s*/?>\s*", " ", cell.children[0].content) for cell in row.children])
            for group in node.children
            for row in group.children
        ]
        names = [name.strip("*") for name in rows[0][1]]
        if not any(names) or len(rows) == 1:
            # Its first row may name the columns, or be a row like the rest; so it stays with them, as it is.
            lines = [Part(" | ".join(cells), row.first, row.last) for row, cells in rows if any(cells)]
            parts = [part for line in lines for part in _parts(line.text, in_sentences(line.text), line.first)]
            return MarkdownBlock("list", parts, opening=lines[0].text[:LONGEST_HEADING] if lines else "")
        parts = []
        for row, cells in rows[1:]:
            named = [f"{name}: {cell}" if name else cell for name, cell in zip(names, cells, strict=True) if cell]
            text = "; ".join(named)
            for number, (start, end) in enumerate(in_sentences(text) if text else ()):
                subject = f"{named[0][:LONGEST_HEADING]}; …" if number else ""
                parts.append(Part(subject + text[start:end], row.first, row.last))
        return MarkdownBlock("rows", parts)

    def _definitions(self, node: SyntaxTreeNode) -> Iterator[MarkdownBlock]:
        found: list[MarkdownBlock] = []
        for child in node.children:
            if child.type == "dt":
                line = child.map[0] if child.map else 0
                found.append(MarkdownBlock("definition", [Part(child.children[0].content.strip(), line, line)]))
            else:
                found[-1].children += self._blocks(child.children)
        return iter(found)

    def _source(self, node: SyntaxTreeNode) -> Part:
        first, end = node.map or (0, 1)
        lines = self._lines[first:end]
        # An item that opens a definition stands behind its colon.
        text = textwrap.dedent(re.sub(r"^(\s*):(?=\s)", r"\1 ", "\n".join(lines))).rstrip()
        return Part(text, first, first + text.count("\n"))


def _parts(text: str, spans: Iterable[tuple[int, int]], line: int) -> list[Part]:
    parts, counted = [], 0
    for start, end in spans:
        line, counted = line + text.count("\n", counted, start), start
        parts.append(Part(text[start:end], line, line + text.count("\n", start, end)))
    return parts


def _moved(block: MarkdownBlock, to: Part) -> MarkdownBlock:
    block.parts = [Part(part.text, to.first, to.last) for part in block.parts]
    block.children = [_moved(child, to) for child in block.children]
    return block
