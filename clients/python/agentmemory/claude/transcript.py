"""Reads what the user and the assistant last said from a Claude Code transcript."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

OPEN, CLOSE = "<memoryhub-context>", "</memoryhub-context>"
INJECTED = re.compile(rf"{OPEN}.*?(?:{CLOSE}|\Z)|<system-reminder>.*?(?:</system-reminder>|\Z)", re.DOTALL)
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
TAIL_BYTES = 8 * 1024 * 1024


def without_injected(text: str) -> str:
    return UNSTORABLE.sub("", INJECTED.sub("", text)).strip()


def last_turn(path: str | None) -> tuple[str, str]:
    prompt = reply = ""
    for role, text in _messages(Path(path)) if path and Path(path).is_file() else ():
        prompt, reply = (text, "") if role == "user" else (prompt, text)
    return prompt, reply


def _messages(path: Path) -> Iterator[tuple[str, str]]:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - TAIL_BYTES))
        for line in file:
            try:
                record = json.loads(line)
                content = record["message"]["content"]
                parts = (
                    [content]
                    if isinstance(content, str)
                    else [part["text"] for part in content if part["type"] == "text"]
                )
            except (ValueError, KeyError, TypeError):
                # Other kinds of record, and lines that are only partly written.
                continue
            is_aside = any(record.get(mark) for mark in ("isMeta", "isSidechain", "isCompactSummary"))
            if (
                record.get("type") in ("user", "assistant")
                and not is_aside
                and (text := without_injected("\n".join(parts)))
            ):
                yield record["type"], text
