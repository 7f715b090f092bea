"""Turns the bytes of people's files into text."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from charset_normalizer import from_bytes

from tenants.problems import Invalid

SAMPLE_BYTES = 1024 * 1024
# What Windows saves in the West. A short text fits many code pages equally well, and then this is the likely one.
USUAL_CODE_PAGE = "cp1252"


def encoding_of(file: IO[bytes]) -> str:
    """Judged by the first part of the file that is not plain ASCII."""
    file.seek(0)
    sample = file.read(SAMPLE_BYTES)
    for mark, encoding in (
        (codecs.BOM_UTF32_LE, "utf-32"),
        (codecs.BOM_UTF16_LE, "utf-16"),
        (codecs.BOM_UTF16_BE, "utf-16"),
    ):
        if sample.startswith(mark):
            return encoding
    while sample.isascii() and b"\0" not in sample and (more := file.read(SAMPLE_BYTES)):
        sample = more
    as_utf8 = codecs.getincrementaldecoder("utf-8")("replace").decode(sample)
    faults = as_utf8.count("\ufffd") - sample.count("\ufffd".encode())
    beyond_ascii = len(as_utf8) - len(as_utf8.encode("ascii", "ignore"))
    # A few damaged bytes in UTF-8 spoil only their own records.
    if faults * 2 <= beyond_ascii and sample.count(0) * 8 <= len(sample):
        return "utf-8-sig"
    matches = from_bytes(sample, preemptive_behaviour=False)
    if (best := matches.best()) is None:
        raise Invalid.field("file", "is not text, or its encoding cannot be told; save it as UTF-8")
    fits_as_well = any(
        USUAL_CODE_PAGE in match.could_be_from_charset and match.chaos <= best.chaos for match in matches
    )
    return USUAL_CODE_PAGE if fits_as_well else best.encoding


@contextmanager
def as_text(file: IO[bytes], encoding: str) -> Iterator[IO[str]]:
    """From the start, with any line ending read as a newline. A byte that does not decode becomes a lone surrogate."""
    file.seek(0)
    text = io.TextIOWrapper(file, encoding, errors="surrogateescape")
    try:
        yield text
    except UnicodeError:
        raise Invalid.field("file", f"is cut short or damaged: it stops being {encoding} text") from None
    finally:
        if not file.closed:
            text.detach()


def decode(content: bytes) -> str:
    file = io.BytesIO(content)
    with as_text(file, encoding_of(file)) as text:
        return text.read()
