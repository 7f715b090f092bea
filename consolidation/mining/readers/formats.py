"""Detects a file's format from its first bytes and its name, and explains why an unsupported one is refused."""

import re
import zipfile
from pathlib import PurePosixPath
from typing import IO
from urllib.parse import unquote, urlsplit

from consolidation.mining.pieces import Format, unreadable, unsupported

SUFFIXES: dict[str, Format] = {
    **dict.fromkeys(("", ".txt", ".text", ".adoc", ".log"), "text"),
    **dict.fromkeys((".md", ".markdown", ".mdx"), "markdown"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys((".rst", ".rest"), "rst"),
    **dict.fromkeys((".csv", ".tsv"), "csv"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "transcript"),
    ".ipynb": "notebook",
}
OFFICE_FOLDERS: dict[str, Format] = {"word": "docx", "xl": "xlsx", "ppt": "pptx"}
NAMES: dict[Format, str] = {
    "pdf": "PDF",
    "docx": "Word file",
    "xlsx": "Excel file",
    "pptx": "PowerPoint file",
    "notebook": "notebook",
    "transcript": "chat export",
    "rst": "reStructuredText file",
    "html": "web page",
    "rtf": "RTF file",
}
_SAVE_AS = "save it as .docx, .xlsx, .pptx or PDF"
# By suffixes: what such a file is, and what to do about it.
REFUSED = {
    ".doc .xls .ppt .xlsb": ("an Office file of an older kind", _SAVE_AS),
    ".odt .ods .odp .fodt .fods .fodp": ("an OpenDocument file", _SAVE_AS),
    ".pages .numbers": ("a Pages or Numbers file", _SAVE_AS),
    ".epub .mobi": ("an e-book", "convert it to PDF or HTML"),
    ".eml .mbox .msg .mht .mhtml": ("an email or a web archive", "save it as text, HTML or PDF"),
    ".tex .ps .eps": ("LaTeX or PostScript", "mine the PDF that is made from it"),
    ".af": ("a Letta agent file", ""),
    ".png .jpg .jpeg .gif .webp .bmp .tif .tiff .heic .ico .svg": ("an image", "a scan needs OCR first"),
    ".mp3 .m4a .wav .ogg .mp4 .mov .webm": ("a recording", "mine its transcript"),
    ".gz .tgz .tar .bz2 .xz .7z .rar": ("an archive", "unpack it, and mine its files"),
    ".xml .enex .opml .drawio": ("XML", "give the format `code` to store it as it is"),
    ".sqlite .sqlite3 .db": ("a database", "`memoryhub import` reads other products' memories"),
}
CHAT_EXPORT = re.compile(r"(?:^|/)conversations(?:-\d+)?\.json$")
_HTML = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)?<(?:!doctype html|html)", re.IGNORECASE | re.DOTALL)
_HTML_FRAGMENT = re.compile(r"\s*<(?:head|body|main|article|section|div|p|h[1-6]|table|ul|ol)[\s>]", re.IGNORECASE)
_JSON = re.compile(r'\s*(?:\{\s*"|\[\s*\{\s*")')
_COPY = re.compile(r"^Copy of |(?: ?\(\d{1,2}\)| - Copy| copy(?: \d+)?)+$", re.IGNORECASE)


def file_name(source: str) -> PurePosixPath:
    path = unquote(urlsplit(source).path) if re.match(r"https?://[^\[\]]*$", source) else source
    return PurePosixPath(PurePosixPath(path.replace("\\", "/")).name)


def original_name(source: str) -> str:
    """The name that a browser or a file manager made this one from: "handbook (1).md" gives "handbook.md"."""
    folder, slash, name = source.rpartition("/")
    stem, dot, suffix = name.rpartition(".") if "." in name else (name, "", "")
    return folder + slash + (_COPY.sub("", stem) or stem) + dot + suffix


def binary_format(file: IO[bytes], source: str) -> Format | None:
    """None if it may be text."""
    file.seek(0)
    head, suffix = file.read(1_024), file_name(source).suffix.lower()
    if re.match(rb"(?:\xef\xbb\xbf)?\s*%PDF-", head):
        return "pdf"
    if head.startswith(b"PK\x03\x04"):
        return _zipped_format(file, source)
    if head.startswith(b"\xd0\xcf\x11\xe0") and suffix in (".docx", ".xlsx", ".pptx"):
        raise unreadable("is protected by a password, or is an Office file of an older kind; save a plain copy")
    if b"\0" in head and not head.startswith((b"\xff\xfe", b"\xfe\xff")) and suffix not in SUFFIXES.keys() - {""}:
        refuse_by_name(source)
        raise unsupported(f"a binary {suffix} file" if suffix else "a binary file")
    if suffix in (".pdf", ".docx", ".xlsx", ".pptx") and head.strip() and not head.isascii():
        raise unreadable(f"is damaged: it does not start as a {suffix} file does")
    return None


def text_format(head: str, source: str) -> Format:
    suffix = file_name(source).suffix.lower()
    is_unnamed = suffix in ("", ".txt") or "://" in source
    if _HTML.match(head) or (is_unnamed and _HTML_FRAGMENT.match(head)):
        return "html"
    if head.lstrip().startswith("{\\rtf"):
        return "rtf"
    refuse_by_name(source)
    if head.lstrip().startswith("<?xml") and suffix not in SUFFIXES.keys() - {"", ".txt"}:
        raise unsupported("XML", "give the format `code` to store it as it is")
    if _JSON.match(head) and suffix not in (".ipynb", ".md", ".markdown"):
        return "transcript"
    # A program may send the text that it took from such a file, under the file's name.
    is_prose = "://" in source or suffix in (".pdf", ".docx", ".xlsx", ".pptx", ".rtf") or not suffix[1:].isalnum()
    return SUFFIXES.get(suffix, "text" if is_prose or suffix[1:].isdecimal() else "code")


def refuse_by_name(source: str) -> None:
    suffix = file_name(source).suffix.lower()
    for suffixes, (kind, advice) in REFUSED.items():
        if suffix in suffixes.split():
            raise unsupported(f"{kind} ({suffix})", advice)


def _zipped_format(file: IO[bytes], source: str) -> Format:
    try:
        with zipfile.ZipFile(file) as archive:
            names = archive.namelist()
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError):
        raise unreadable("is a ZIP or Office file that is damaged or cut short") from None
    if any(map(CHAT_EXPORT.search, names)):
        return "transcript"
    for folder, format in OFFICE_FOLDERS.items():
        if "[Content_Types].xml" in names and any(re.fullmatch(rf"{folder}/\w+\.xml", name) for name in names):
            return format
    refuse_by_name(source)
    raise unsupported("a ZIP archive that is no ChatGPT or claude.ai export", "unpack it, and mine its files")
