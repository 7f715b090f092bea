"""Recognises a context that recall delivered, when an agent passes it back as part of a transcript."""

import re

_CONTINUED = r"(?:\n  > .*)*"
# What `context.py` writes: the blocks, a dated note, or a day's heading with its turns.
_RECALLED = re.compile(
    rf"""
    ^\#\#\ Standing\ notes(?:\n-\ \[.*?\]\ .*{_CONTINUED})+ |
    ^(?:\#\#\ [\w ]+\n)?
    (?: -\ \[\d{{4}}-\d\d-\d\d,\ .*?\]\ .*{_CONTINUED}
      | \#\#\#\ \w{{3}}\ \d{{4}}-\d\d-\d\d.*(?:\n-\ .*{_CONTINUED})+ )
    """,
    re.MULTILINE | re.VERBOSE,
)


# What hosts and plugins wrap around the text that they add to a turn.
_INJECTED = re.compile(r"<(memoryhub-context|system-reminder)>.*?(?:</\1>|\Z)", re.DOTALL)


def without_recalled_context(text: str) -> str:
    return _RECALLED.sub("", _INJECTED.sub("", text))
