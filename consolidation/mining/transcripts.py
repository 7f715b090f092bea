"""Reads a chat: JSON or JSON Lines of messages, as chat APIs and Claude Code write them, or `Speaker: words` lines."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from consolidation.mining.documents import Piece
from memories.recall.echoes import without_recalled_context
from tenants.schema import UNSTORABLE, read_time

LONGEST_TURN = 100_000
_TURN = re.compile(r"^([^\W\d][\w .-]{0,39}): ", re.MULTILINE)
_ROLE_FIRST = re.compile(r"\s*(?:user|human|assistant|customer): ", re.IGNORECASE)
_ASIDES = ("isMeta", "isSidechain", "isCompactSummary")


def turns(text: str, unread: list[str], *, is_known: bool) -> list[Piece]:
    """Empty if it is no transcript. Unless it is known to be one, plain text must open with a role such as `User:`.

    Lines of JSON that cannot be read are named in `unread`.
    """
    if text.lstrip().startswith(("{", "[")) or (is_known and re.search(r'^\{"', text[:1_000], re.MULTILINE)):
        return [piece for place, record in _records(text, unread) for piece in _message(place, record)]
    if not (is_known or _ROLE_FIRST.match(text)):
        return []
    before, *parts = _TURN.split(text)
    pieces, line = list(_pieces(before, {"line": 1}, "")), 1 + before.count("\n")
    for speaker, words in zip(parts[::2], parts[1::2], strict=True):
        pieces += _pieces(words, {"line": line}, speaker)
        line += words.count("\n")
    return pieces


def _records(text: str, unread: list[str]) -> Iterator[tuple[dict[str, int], Any]]:
    try:
        whole = json.loads(text)
    except (ValueError, RecursionError):
        for number, line in enumerate(text.split("\n"), 1):
            try:
                yield {"line": number}, json.loads(line.strip() or "null")
            except (ValueError, RecursionError):
                unread.append(f"line {number}: This is not valid JSON.")
        return
    messages = whole.get("messages", whole.get("chat_messages", [whole])) if isinstance(whole, dict) else whole
    for number, message in enumerate(messages if isinstance(messages, list) else (), 1):
        yield {"turn": number}, message


def _message(place: dict[str, int], record: Any) -> Iterator[Piece]:
    if not isinstance(record, dict) or any(map(record.get, _ASIDES)):
        return
    message = record["message"] if isinstance(record.get("message"), dict) else record
    speaker = message.get("role") or message.get("speaker") or message.get("sender")
    words = message.get("content") or message.get("text")
    if isinstance(words, list):
        words = "\n".join(
            part["text"] for part in words if isinstance(part, dict) and isinstance(part.get("text"), str)
        )
    if isinstance(speaker, str) and isinstance(words, str) and speaker != "system":
        yield from _pieces(words, place, speaker, record.get("timestamp") or record.get("created_at"))


def _pieces(words: str, place: dict[str, int], speaker: str, stamp: object = None) -> Iterator[Piece]:
    said_at = None
    with suppress(ValueError):
        said_at = read_time(stamp)
    words = without_recalled_context(UNSTORABLE.sub("", words))
    for start in range(0, len(words), LONGEST_TURN):
        if part := words[start : start + LONGEST_TURN].strip():
            yield Piece(part, place, UNSTORABLE.sub("", speaker).strip()[:256], said_at)
