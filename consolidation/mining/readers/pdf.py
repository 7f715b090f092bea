"""Converts a PDF to Markdown, a page at a time. Larger type makes a heading, and ruled lines a table."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import IO, Any, Literal

import pdfplumber
from pdfminer.layout import LTChar, LTFigure, LTTextBox, LTTextLine

from consolidation.mining.pieces import unreadable
from consolidation.mining.readers.pdf_tables import tables_in
from consolidation.mining.readers.tables import paragraph, table
from consolidation.mining.splitting.blocks import LONGEST_HEADING, place_mark

HEADING_SCALE = 1.12
# Running heads and page numbers stand in this share of the height, at the top or the bottom.
MARGIN = 0.11
_BULLET = re.compile(r"^(?:[•◦▪‣●○■–*\uf0b7\uf0a7-]\s+|[•●\uf0b7])")
_NUMBERED = re.compile(r"\d{1,2}[.)]\s")
_BROKEN_WORD = re.compile(r"([^\W\d_]+)[-\u00ad\u2010]\n([^\W\d_]+)")
_LEADER = re.compile(r"(?: ?\.){6,}")
_PAGE_NUMBER = re.compile(r"\d+|[ivxl]+")

# pdfminer's warnings quote the document, and users' text must stay out of logs.
logging.getLogger("pdfminer").setLevel(logging.CRITICAL)


@dataclass(frozen=True)
class _Text:
    text: str
    page: int
    style: Literal["plain", "bold", "code", "table"] = "plain"
    size: float = 0
    is_in_margin: bool = False


def from_pdf(file: IO[bytes], unread: list[str], progress: Callable[[int, int], None]) -> str:
    texts: list[_Text] = []
    with pdfplumber.open(file, laparams={"all_texts": True}) as pdf:  # type: ignore[arg-type]
        for page in pdf.pages:
            own = [] if _is_contents(page) else list(_page(page))
            if not page.chars and page.images:
                unread.append(f"page {page.page_number}: It has no text; a scan needs OCR first.")
            texts += own
            page.close()
            progress(page.page_number, len(pdf.pages))
    if not texts:
        raise unreadable("is a PDF without text; a scan needs OCR first")
    if sum(text.text.count("(cid:") for text in texts) * 20 > sum(len(text.text) for text in texts):
        raise unreadable("is a PDF whose fonts do not tell their letters; it needs OCR first")
    return _markdown(_rejoined(_without_running_heads(texts)))


def _page(page: Any) -> Iterator[_Text]:
    boxes = {box: [line for line in box if line.get_text().strip()] for box in _boxes(page.layout)}
    tables, written = tables_in(page, [line for lines in boxes.values() for line in lines]), set()
    for box, lines in boxes.items():
        is_in_margin = box.y0 > (1 - MARGIN) * page.height or box.y1 < MARGIN * page.height
        for found, own in groupby(lines, key=tables.get):
            if found is None:
                yield from (
                    replace(text, is_in_margin=is_in_margin) for text in _paragraphs(list(own), page.page_number)
                )
            elif found not in written:
                written.add(found)
                rows = [("", [_BROKEN_WORD.sub(r"\1\2", _plain(cell)) for cell in row]) for row in found.rows]
                yield _Text(table(rows), page.page_number, "table")


def _is_contents(page: Any) -> bool:
    """Whether this is a table of contents: rows of dots near the start of a long file.

    In a short one they may be a price list.
    """
    dots = sum(letter["text"] == "." for letter in page.chars)
    return page.page_number * 10 <= len(page.pdf.pages) + 10 and len(page.pdf.pages) > 10 and 3 * dots > len(page.chars)


def _boxes(container: Any) -> Iterator[LTTextBox]:
    for item in container:
        if isinstance(item, LTTextBox):
            yield item
        elif isinstance(item, LTFigure):
            yield from _boxes(item)


def _paragraphs(lines: list[LTTextLine], page: int) -> list[_Text]:
    """Lines go together until the type changes, a bullet starts, or a sentence ends well short of the margin."""
    found: list[_Text] = []
    right, has_ended = max((line.x1 for line in lines), default=0), True
    for line in lines:
        letters = [each for each in line if isinstance(each, LTChar) and each.get_text().strip()]
        fonts = {each.fontname.casefold() for each in letters}
        style: Any = "plain"
        for name, pattern in (("bold", "bold|black|cmbx|-medi"), ("code", "mono|courier|consol|cmtt|monl")):
            style = name if all(re.search(pattern, font) for font in fonts) else style
        size = Counter(round(each.size, 1) for each in letters).most_common(1)[0][0] if letters else 0
        text = _plain(line.get_text()).strip()
        if (
            has_ended
            or (style, size) != (found[-1].style, found[-1].size)
            or _BULLET.match(text)
            or _NUMBERED.match(text)
        ):
            found.append(_Text(text, page, style, size))
        else:
            found[-1] = replace(found[-1], text=f"{found[-1].text}\n{text}")
        has_ended = style != "code" and text.endswith((".", ":", "?", "!")) and line.x1 < right - 5 * size
    return found


def _plain(text: str) -> str:
    """With ligatures such as "ﬁ" as their letters, and without rows of dots."""
    text = _LEADER.sub(" …", text)
    return re.sub("[\ufb00-\ufb06]", lambda found: unicodedata.normalize("NFKC", found[0]), text)


def _without_running_heads(texts: list[_Text]) -> list[_Text]:
    def gist(text: _Text) -> str:
        return re.sub(r"\d+", "0", text.text)

    body = _body_size(texts)
    marginal = {
        text for text in texts if text.is_in_margin and len(text.text) < 120 and text.size < body * HEADING_SCALE
    }
    # Body text may reach into the margin, and differ from page to page only in its numbers.
    pages = Counter(text.text if text.text.endswith(".") else gist(text) for text in marginal)
    running = {
        text for text in marginal if max(pages[text.text], pages[gist(text)]) >= 3 or _PAGE_NUMBER.fullmatch(text.text)
    }
    return [text for text in texts if text not in running]


def _body_size(texts: list[_Text]) -> float:
    sizes: Counter[float] = Counter()
    for text in texts:
        sizes[text.size] += len(text.text) if text.style in ("plain", "bold") else 0
    return sizes.most_common(1)[0][0] if sizes else 0


def _rejoined(texts: list[_Text]) -> list[_Text]:
    """A paragraph goes on over the end of a page or a column, and a lone bullet or number belongs to what follows."""
    found: list[_Text] = []
    for text in texts:
        last = found[-1] if found else None
        is_alike = last is not None and (last.style, last.size) == (text.style, text.size) and text.style != "table"
        if last and (_BULLET.fullmatch(last.text + " ") or (is_alike and re.fullmatch(r"[\d.]+", last.text))):
            found[-1] = replace(text, text=f"{last.text} {text.text}")
        elif last and is_alike and (text.style == "code" or _goes_on(last.text, text.text)):
            found[-1] = replace(last, text=f"{last.text}\n{text.text}")
        else:
            found.append(text)
    return found


def _goes_on(text: str, following: str) -> bool:
    is_full_line = len(text.rpartition("\n")[2]) > 60 and not (_BULLET.match(following) or _NUMBERED.match(following))
    return text[-1] not in ".:?!" and (following[:1].islower() or is_full_line)


def _markdown(texts: list[_Text]) -> str:
    body = _body_size(texts)
    sizes = sorted({text.size for text in texts if text.size >= body * HEADING_SCALE}, reverse=True)
    # With more sizes than heading levels, the largest share level 1, since the nearest headings say most about a
    # passage.
    levels = {size: max(1, min(place + 1, 6 - (len(sizes) - 1 - place))) for place, size in enumerate(sizes)}
    compounds = {word.casefold() for text in texts for word in re.findall(r"\w+-\w+", text.text)}

    def whole_word(broken: re.Match[str]) -> str:
        """The hyphen stays where the document has it elsewhere too, or a capital follows."""
        hyphenated = f"{broken[1]}-{broken[2]}"
        is_compound = hyphenated.casefold() in compounds or broken[2].istitle()
        return hyphenated if is_compound else broken[1] + broken[2]

    parts = []
    for text in texts:
        mark, words = place_mark("page", text.page), " ".join(_BROKEN_WORD.sub(whole_word, text.text).split())
        if text.style == "table":
            parts.append(f"{mark}\n{text.text}")
        elif text.size in levels and len(words) <= LONGEST_HEADING:
            parts.append(f"{'#' * levels[text.size]} {mark}{words}")
        elif text.style == "code" and "```" not in text.text:
            parts.append(f"```{mark}\n{text.text}\n```")
        elif text.style == "bold" and len(words) <= 100 and not words.endswith((".", ":", "!", ",", ";")):
            parts.append(f"{mark}**{words}**")
        else:
            parts.append(mark + (_BULLET.sub("- ", words) if _BULLET.match(words) else paragraph(words)))
    return "\n\n".join(parts)
