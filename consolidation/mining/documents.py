"""Cuts a document into passages, each with its place. A passage is a paragraph, so an edit disturbs no other."""

import io
import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import PurePosixPath
from typing import Any, Literal

from memories.decoding import decode
from memories.index.passages import split
from tenants.problems import Invalid
from tenants.schema import UNSTORABLE

Format = Literal["text", "markdown", "html", "pdf", "code", "transcript"]

SUFFIXES: dict[str, Format] = {
    **dict.fromkeys(("", ".txt", ".text", ".rst", ".adoc"), "text"),
    **dict.fromkeys((".md", ".markdown", ".mdx"), "markdown"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
}
HTML_BLOCKS = "p div li tr h1 h2 h3 h4 h5 h6 pre blockquote section article header dt dd table title figcaption"
_HEADING = re.compile(r"^#{1,6} +(.+)", re.MULTILINE)
_PARAGRAPH_BREAK = re.compile(r"\n(?:[^\S\n]*\n)+")
# In code, only a blank line before unindented text ends a passage.
_DEFINITION_BREAK = re.compile(r"\n(?:[^\S\n]*\n)+(?=\S)")

# Its warnings quote the document.
logging.getLogger("pypdf").setLevel(logging.CRITICAL)


@dataclass(frozen=True)
class Piece:
    text: str
    place: dict[str, Any] = field(default_factory=dict)
    speaker: str = ""
    said_at: datetime | None = None


def format_of(source: str, text: str) -> Format:
    if re.match(r"\s*<(?:!doctype html|html)", text[:200], re.IGNORECASE):
        return "html"
    return SUFFIXES.get(PurePosixPath(source).suffix.lower(), "text" if "://" in source else "code")


def text_of(content: bytes) -> str:
    text = decode(content)
    if UNSTORABLE.search(text):
        raise Invalid.field("content", "is not text, HTML or PDF, or has bytes that are not in its encoding")
    return text


def paragraphs(text: str, format: Format) -> Iterator[Piece]:
    start, line, counted, section = 0, 1, 0, {}
    breaks = (_DEFINITION_BREAK if format == "code" else _PARAGRAPH_BREAK).finditer(text)
    for end, following in [*(found.span() for found in breaks), (len(text), len(text))]:
        paragraph = text[start:end]
        if format == "markdown" and end < len(text) and _continues(paragraph):
            continue
        if format == "markdown" and "```" not in paragraph and (headings := _HEADING.findall(paragraph)):
            section = {"section": headings[-1].strip()[:200]}
        for first, last in split(paragraph) if paragraph.strip() else ():
            piece = paragraph[first:last]
            begins = start + first + len(piece) - len(piece.lstrip("\n"))
            line, counted = line + text.count("\n", counted, begins), begins
            if piece := piece.lstrip("\n").rstrip():
                yield Piece(piece, {"line": line, "lastLine": line + piece.count("\n"), **section})
        start = following


def _continues(paragraph: str) -> bool:
    """A heading belongs with what follows it, and a fenced block is not cut at its blank lines."""
    return len(paragraph) < 4_000 and bool(paragraph.count("```") % 2 or _HEADING.match(paragraph.rpartition("\n")[2]))


def html_pieces(html: str) -> Iterator[Piece]:
    # Imported here, as the PDF reader is, to keep every process's start quick.
    from bs4 import BeautifulSoup, Tag
    from bs4.element import NavigableString

    page = BeautifulSoup(html, "html.parser")
    for unread in page.select("script, style, template, noscript, nav, svg, [hidden]"):
        unread.extract()
    blocks: list[tuple[Tag, list[str]]] = []
    homes: dict[int, Tag] = {id(page): page}
    names = set(HTML_BLOCKS.split())
    for node in page.descendants:
        home = homes[id(node.parent)]
        if isinstance(node, Tag):
            homes[id(node)] = node if node.name in names else home
            words = {"br": "\n", "td": " ", "th": " "}.get(node.name, "")
        else:
            words = str(node) if type(node) is NavigableString else ""
        if blocks and blocks[-1][0] is home:
            blocks[-1][1].append(words)
        elif words.strip():
            blocks.append((home, [words]))
    section = {}
    for block, parts in blocks:
        text = "".join(parts).strip() if block.name == "pre" else " ".join("".join(parts).split())
        if re.fullmatch(r"h\d", block.name):
            section = {"section": text[:200]}
        for first, last in split(text):
            yield Piece(text[first:last], {"line": block.sourceline or 1, **section})


def pdf_pieces(content: bytes) -> Iterator[Piece]:
    from pypdf import PdfReader

    try:
        pages = [page.extract_text() for page in PdfReader(io.BytesIO(content)).pages]
    # A damaged file fails in pypdf with errors of many types.
    except Exception as error:
        raise Invalid.field("content", f"is a damaged or password-protected PDF ({type(error).__name__})") from None
    if not any(page.strip() for page in pages):
        raise Invalid.field("content", "is a PDF without text; a scan needs OCR first")
    for number, page in enumerate(pages, 1):
        for piece in paragraphs(UNSTORABLE.sub("", page), "text"):
            yield Piece(piece.text, {"page": number})
