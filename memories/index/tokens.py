"""Counts tokens without a tokeniser, since the reader's model is unknown. The count errs on the high side."""

import re

# Each match is one token. Words break at five letters, or sooner where they are unpronounceable, as hashes are.
_TOKEN = re.compile(
    r"[b-df-hj-np-tv-xz]{2}(?=[b-df-hj-np-tv-xz]{2})|[A-Z]?[a-z]{1,5}|[A-Z]{1,2}|[0-9]{1,2}| (?=[0-9])| {2,4}|[^ ]"
)
_THREE_BYTES = re.compile("[\u0800-\uffff]")
_FOUR_BYTES = re.compile("[\U00010000-\U0010ffff]")


def count_tokens(text: str) -> int:
    tokens = len(_TOKEN.findall(text))
    if text.isascii():
        return tokens
    return tokens + len(_THREE_BYTES.findall(text)) + 3 * len(_FOUR_BYTES.findall(text))


def longest_prefix(text: str, tokens: int) -> int:
    """How many of the text's first characters fit in `tokens`."""
    spent = 0
    for match in _TOKEN.finditer(text):
        spent += 1 if match[0].isascii() else count_tokens(match[0])
        if spent > tokens:
            return match.start()
    return len(text)
