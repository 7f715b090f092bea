"""What reading a file gives: the pieces that become its passages or turns."""

import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from tenants.problems import Invalid

Format = Literal[
    "text", "markdown", "html", "pdf", "code", "transcript", "rst", "docx", "xlsx", "pptx", "csv", "rtf", "notebook"
]
MOST_PASSAGES, MOST_TURNS = 20_000, 500_000
_BYTES_KEPT_IN_MEMORY = 4 * 1024 * 1024


@dataclass(frozen=True)
class Piece:
    text: str
    # Its line, page, slide, row, cell or turn, and its section. This becomes the memory's `metadata`.
    place: dict[str, Any] = field(default_factory=dict)
    # The document's title, then the headings above it.
    headings: tuple[str, ...] = ()
    said_at: datetime | None = None
    speaker: str = ""
    # Tells apart the conversations of one export.
    conversation: str = ""

    @property
    def position(self) -> str:
        """Such as "page 3"."""
        return next((f"{name} {value}" for name, value in self.place.items()), "passage")


class Pieces:
    """A sequence of pieces that can be iterated repeatedly. A large one is spooled to an anonymous temporary file."""

    def __init__(self, pieces: Iterable[Piece], most: int) -> None:
        self._file = tempfile.SpooledTemporaryFile(_BYTES_KEPT_IN_MEMORY)  # noqa: SIM115
        self._count = 0
        for piece in pieces:
            self._count += 1
            if self._count > most:
                raise unreadable(f"has more than {most:,} passages; mine it in parts")
            pickle.dump(piece, self._file)

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Piece]:
        position = 0
        for _ in range(self._count):
            self._file.seek(position)
            piece, position = pickle.load(self._file), self._file.tell()
            yield piece

    def __del__(self) -> None:
        self._file.close()


@dataclass
class Document:
    format: Format
    pieces: Pieces
    # The parts that could not be read, each with its place and the cause.
    unread: list[str] = field(default_factory=list)
    # Gives the passages that release 0.1 would have made of it.
    first_release_passages: Callable[[], Iterable[str]] = tuple


class Unsupported(Invalid):
    """A kind of file that is not read, as opposed to a damaged file of a kind that is."""


def unreadable(cause: str) -> Invalid:
    return Invalid.field("content", cause)


def unsupported(kind: str, advice: str = "") -> Invalid:
    return Unsupported.field("content", f"is {kind}, which cannot be mined" + (f"; {advice}" if advice else ""))
