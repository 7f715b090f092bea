"""The passages that release 0.1 made of a file.

An erasure leaves only a hash of each passage's text. Cutting the file as it was cut then is the one way to tell which of
its words were erased, and to keep them from coming back in passages with other bounds.
"""

import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from memories.index.passages import split

HTML_BLOCKS = "p, div, li, tr, pre, blockquote, dt, dd, figcaption"
_HEADING = re.compile(r"#{1,6} +.")
_PARAGRAPH_BREAK = r"\n(?:[^\S\n]*\n)+"

# pypdf's warnings quote the document, and users' text must stay out of logs.
logging.getLogger("pypdf").setLevel(logging.CRITICAL)


def texts(text: str, format: str) -> Iterator[str]:
    paragraphs = _blocks(text) if format == "html" else _paragraphs(text, format)
    return (paragraph[start:end] for paragraph in paragraphs for start, end in split(paragraph))


def pdf_texts(file: IO[bytes]) -> Iterator[str]:
    from pypdf import PdfReader

    # What this library cannot read was never stored.
    with suppress(Exception):
        for page in PdfReader(file).pages:
            yield from texts(page.extract_text(), "text")


def _paragraphs(text: str, format: str) -> Iterator[str]:
    held = ""
    for part in re.split(f"({_PARAGRAPH_BREAK}" + (r"(?=\S))" if format == "code" else ")"), text):
        held += part if held or part.strip() else ""
        goes_on = held.count("```") % 2 or _HEADING.match(held.rstrip().rpartition("\n")[2])
        if held and not (format == "markdown" and goes_on and len(held) < 4_000):
            yield held
            held = ""
    yield held


def _blocks(html: str) -> Iterator[str]:
    from bs4 import BeautifulSoup

    page = BeautifulSoup(html, "html.parser")
    for gap in page.select("br, td, th"):
        gap.insert_before(" ")
    # The innermost first, so that each keeps only its own words.
    for block in reversed(page.select(HTML_BLOCKS)):
        yield " ".join(block.extract().get_text().split())
