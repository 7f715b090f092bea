"""Reads a file of any kind into pieces. It reads all of it before anything is stored."""

import io
import json
import re
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import IO

import ijson

from consolidation.mining import first_release
from consolidation.mining.pieces import (
    MOST_PASSAGES,
    MOST_TURNS,
    Document,
    Format,
    Piece,
    Pieces,
    unreadable,
    unsupported,
)
from consolidation.mining.readers import formats, transcripts
from consolidation.mining.readers.notebooks import from_notebook
from consolidation.mining.readers.tables import from_csv
from consolidation.mining.splitting.blocks import ParsedMarkdown
from consolidation.mining.splitting.code import definitions
from consolidation.mining.splitting.passages import passages
from memories.decoding import as_text, encoding_of
from tenants.problems import Problem
from tenants.schema import UNSTORABLE

MEGABYTE = 1024 * 1024
# A chat export is read a conversation at a time. Any other file is read whole.
MOST_BYTES, MOST_WHOLE_BYTES = 512 * MEGABYTE, 64 * MEGABYTE
MOST_CODE_BYTES = 4 * MEGABYTE

# Called with the number of pages read, and the total.
Progress = Callable[[int, int], None]


def read_file(
    file: IO[bytes], source: str, format: Format | None = None, progress: Progress = lambda done, total: None
) -> Document:
    _check_size(file.seek(0, io.SEEK_END), MOST_BYTES)
    if not file.tell() and formats.file_name(source).suffix.lower() in (".pdf", ".docx", ".xlsx", ".pptx", ".zip"):
        raise unreadable("is empty, as a failed download or export leaves it")
    binary = formats.binary_format(file, source)
    if binary or format in ("pdf", "docx", "xlsx", "pptx"):
        reading = _DocumentReader(source, binary or format or "pdf")
        document = reading.document(reading.binary(file, progress))
        return (
            replace(document, first_release_passages=lambda: first_release.pdf_texts(file))
            if binary == "pdf"
            else document
        )
    with as_text(file, encoding_of(file)) as text:
        return _read_text(text, source, format)


def read_text(text: str, source: str, format: Format | None = None) -> Document:
    if format in ("pdf", "docx", "xlsx", "pptx"):
        raise unreadable(f"is needed for a {formats.NAMES[format]}, in place of `text`")
    return _read_text(io.StringIO(text.lstrip("\ufeff"), newline=None), source, format)


def _read_text(text: IO[str], source: str, given: Format | None) -> Document:
    head = text.read(100_000)
    text.seek(0)
    if not head.strip() and len(head) < 100_000:
        return Document(given or "text", Pieces([], 0))
    format = given or formats.text_format(head, source)
    if not given and format in ("text", "markdown", "code") and transcripts.is_dialogue(head):
        format = "transcript"
    reading = _DocumentReader(source, format)
    is_json = head.lstrip().startswith(("{", "[")) or re.search(r'^\{"', head[:1_000], re.MULTILINE)
    if format == "transcript" and not (is_json or given or transcripts.is_dialogue(head)):
        raise unreadable("is damaged JSON: it does not start with [ or {")
    return reading.document(reading.json(text) if format == "transcript" and is_json else reading.text(text))


def _check_size(size: int, most: int) -> None:
    if size > most:
        raise unreadable(f"takes more than {most // MEGABYTE} MB; mine it in parts")


@dataclass
class _DocumentReader:
    """Converts one file to pieces. Converters are imported only when needed, to keep every process's start quick."""

    source: str
    format: Format
    unread: list[str] = field(default_factory=list)
    # The whole content, if the file is text.
    whole: str = ""

    def document(self, found: Iterator[Piece]) -> Document:
        try:
            pieces = Pieces(found, MOST_TURNS if self.format == "transcript" else MOST_PASSAGES)
        except (Problem, UnicodeError):
            raise
        # A damaged file fails in these libraries with errors of many types.
        except Exception as error:
            cause = "damaged or password-protected" if self.format == "pdf" else "damaged"
            raise unreadable(
                f"is a {cause} {formats.NAMES.get(self.format, 'file')} ({type(error).__name__})"
            ) from None
        if not pieces and self.format == "transcript" and self.unread:
            raise unreadable(f"is a chat of which nothing could be read; {self.unread[0]}")
        if not pieces and self.format == "transcript":
            raise unsupported("JSON that is no chat or notebook", "give the format `code` to store it as it is")
        if not pieces:
            raise unsupported("a file with no text in it")
        return Document(self.format, pieces, self.unread, lambda: first_release.texts(self.whole, self.format))

    def binary(self, file: IO[bytes], progress: Progress) -> Iterator[Piece]:
        if self.format == "pdf":
            from consolidation.mining.readers.pdf import from_pdf

            _check_size(file.seek(0, io.SEEK_END), MOST_WHOLE_BYTES)
            yield from self._passages(from_pdf(file, self.unread, progress))
            return
        with zipfile.ZipFile(file) as archive:
            if self.format == "transcript":
                yield from self._zipped_chats(archive)
                return
            _check_size(sum(each.file_size for each in archive.infolist()), MOST_BYTES)
        from consolidation.mining.readers import office, workbooks

        _check_size(workbooks.unpacked_size(file), MOST_WHOLE_BYTES)
        _check_size(file.seek(0, io.SEEK_END), MOST_WHOLE_BYTES)
        file.seek(0)
        # These libraries take a file's `name` for its path, and a temporary file's is a number.
        file = io.BytesIO(file.read())
        if self.format == "xlsx":
            yield from self._passages(office.from_xlsx(file, self.unread), title=self._file_title)
        else:
            yield from self._passages(office.from_docx(file) if self.format == "docx" else office.from_pptx(file))

    def text(self, file: IO[str]) -> Iterator[Piece]:
        from consolidation.mining.readers.html import from_html, from_page

        _check_size(len(text := file.read(MOST_WHOLE_BYTES + 1)), MOST_WHOLE_BYTES)
        if UNSTORABLE.search(text):
            raise unreadable("is not text, or has bytes that are not in its encoding")
        self.whole = text
        match self.format:
            case "transcript":
                yield from transcripts.from_lines(text)
            case "code":
                _check_size(len(text), MOST_CODE_BYTES)
                yield from definitions(text, formats.file_name(formats.original_name(self.source)).name)
            case "markdown":
                # Text that was copied from a web page can have a no-break space after a heading's or a list's mark.
                markdown = re.sub(r"(?m)^( *(?:#+|[-*]|\d+\.))\u00a0", r"\1 ", text)
                yield from passages(ParsedMarkdown(markdown, from_html), file_title=self._file_title)
            case "notebook":
                markdown = UNSTORABLE.sub("", from_notebook(json.loads(text)))
                yield from passages(ParsedMarkdown(markdown, from_html), file_title=self._file_title)
            case "html":
                yield from self._passages(*from_page(text))
            case "rst":
                from consolidation.mining.readers.rst import from_rst

                yield from self._passages(from_rst(text))
            case "rtf":
                from consolidation.mining.readers.rtf import from_rtf

                yield from self._passages(from_rtf(text))
            case "csv":
                yield from self._passages(from_csv(text))
            case _:
                # Plain text has the paragraphs, lists and underlined headings that Markdown took from it.
                yield from self._passages(re.sub(r"(?m)^=+(?= \w)", lambda signs: "#" * len(signs[0]), text))

    def json(self, text: IO[str]) -> Iterator[Piece]:
        opening = text.read(100_000).lstrip()
        text.seek(0)
        if opening.startswith("["):
            yield from transcripts.from_records(_items(text), self.unread)
            return
        if not self.source.endswith((".jsonl", ".ndjson")) and not re.match(r"\{.*}\s*\n\s*\{", opening):
            _check_size(len(whole := text.read(MOST_WHOLE_BYTES + 1)), MOST_WHOLE_BYTES)
            try:
                found = json.loads(whole)
            except json.JSONDecodeError as error:
                if not re.search(r'^\{"', whole[1:], re.MULTILINE):
                    raise unreadable(f"is JSON that is damaged or cut short on line {error.lineno}") from None
            else:
                text.seek(0)
                if "nbformat" in found:
                    self.format = "notebook"
                yield from self.text(text) if "nbformat" in found else transcripts.from_object(found, self.unread)
                return
        text.seek(0)
        yield from transcripts.from_json_lines(text, self.unread)

    def _zipped_chats(self, archive: zipfile.ZipFile) -> Iterator[Piece]:
        members = [each for each in archive.infolist() if formats.CHAT_EXPORT.search(each.filename)]
        _check_size(sum(each.file_size for each in members), MOST_BYTES)
        for member in sorted(members, key=lambda each: each.filename):
            with archive.open(member) as file, as_text(file, "utf-8-sig") as text:
                yield from transcripts.from_records(_items(text), self.unread)

    def _passages(self, markdown: str, title: str = "") -> Iterator[Piece]:
        return passages(ParsedMarkdown(UNSTORABLE.sub("", markdown)), title=title, file_title=self._file_title)

    @property
    def _file_title(self) -> str:
        name = formats.file_name(formats.original_name(self.source))
        # "Notes v1.2" has no suffix.
        return name.stem if re.fullmatch(r"\.[A-Za-z]\w*", name.suffix) else name.name


def _items(text: IO[str]) -> Iterator[object]:
    """The items of a JSON array, one at a time. The parser takes only UTF-8."""
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="surrogateescape") as utf8:
        shutil.copyfileobj(text, utf8)
        utf8.seek(0)
        try:
            yield from ijson.items(utf8.buffer, "item", use_float=True)
        except (ijson.JSONError, UnicodeDecodeError):
            raise unreadable("is JSON that is damaged or cut short") from None
