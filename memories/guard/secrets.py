"""Finds keys, tokens and passwords: detect-secrets' vendor rules, and a few for what it lacks."""

import re
from collections.abc import Iterator
from functools import cache

from memories.guard.screening import Match, Processor

# Its other detectors look for settings in source files, and take too much prose and sample code for secrets.
VENDOR_DETECTORS = {
    "AWSKeyDetector",
    "AzureStorageKeyDetector",
    "DiscordBotTokenDetector",
    "GitHubTokenDetector",
    "GitLabTokenDetector",
    "MailchimpDetector",
    "PypiTokenDetector",
    "SendGridDetector",
    "SlackDetector",
    "SquareOAuthDetector",
    "StripeDetector",
    "TelegramBotTokenDetector",
    "TwilioKeyDetector",
}
TOKENS = {
    "API key": r"sk-[\w-]{20,}(?<![a-z-]{16})|AIza[\w-]{35}|(?:hf|npm|whsec|[rs]k_test)_[A-Za-z0-9]{24,}",
    "GitHub Token": r"github_pat_\w{22,}",
    "MemoryHub key": r"mh_[0-9a-f]{32}_[0-9a-f]{48}",
    "JSON Web Token": r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}",
}
LONG_WORD = re.compile(r"[A-Za-z0-9_+/=.:-]{20}")
PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:[\s\S]{0,8000}?-----END [A-Z0-9 ]{0,40}-----|(?:(?:\s|\\n)+[A-Za-z0-9+/=]{16,})+)"
)
# Each names the words that must be there, which spares most texts the pattern, and finds the value in group 1.
LABELLED = [
    ("Password in a URL", ("://",), re.compile(r"://[^\s:/@]{0,100}:([^\s/@]{3,200})@")),
    ("Bearer token", ("bearer",), re.compile(r"\bbearer +([\w.~+/-]{20,}=*)", re.I)),
    (
        "Password",
        ("passw", "passphrase", "pwd"),
        re.compile(
            r"""(?:passw(?:or)?d|passphrase|pwd)["']?(?: {0,3}[:=] {0,3}| is:? )["'`]?([^\s"'`,;]{6,200})""", re.I
        ),
    ),
    (
        "API key",
        ("key", "secret", "token"),
        re.compile(
            r"""(?:(?:api|access|secret|private)[ _-]?key|secret|token)["']?(?: {0,3}[:=] {0,3}| is:? )["'`]?([\w+/=-]{20,})""",
            re.I,
        ),
    ),
]
PLACEHOLDER = re.compile(r"your|example|sample|dummy|change_?me|redacted|xxx|\*\*\*|^[$<{%]|[(\[]", re.I)
# Sample code is full of these words, but people also make their real passwords of them.
STOCK_WORD = re.compile(r"pass|secret", re.I)
STATED = re.compile(r" is:? ", re.I)


@cache
def _token_rules() -> list[tuple[str, re.Pattern[str]]]:
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    rules = [(name, re.compile(pattern, re.ASCII)) for name, pattern in TOKENS.items()]
    for name, detector in get_mapping_from_secret_type_to_class().items():  # type: ignore[var-annotated]
        if detector.__name__ in VENDOR_DETECTORS:
            rules += [(name, pattern) for pattern in detector.denylist]
    # A token starts where a word starts, and takes the rest of that word with it.
    return [
        (name, re.compile(rf"(?<![A-Za-z0-9_-])(?:{rule.pattern})[A-Za-z0-9_-]*", rule.flags)) for name, rule in rules
    ]


def find_secrets(text: str) -> Iterator[Match]:
    if "PRIVATE KEY" in text:
        yield from (Match("Private key", *found.span()) for found in PRIVATE_KEY.finditer(text))
    if LONG_WORD.search(text):
        for name, pattern in _token_rules():
            yield from (Match(name, *found.span()) for found in pattern.finditer(text))
    lowered = text.lower()
    for name, cues, pattern in LABELLED:
        if any(cue in lowered for cue in cues):
            for found in pattern.finditer(text):
                value = found[1].rstrip(".")
                is_stated = STATED.search(found[0])
                is_placeholder = PLACEHOLDER.search(value) or (STOCK_WORD.search(value) and not is_stated)
                if not is_placeholder and (name == "Password in a URL" or _looks_chosen(value)):
                    yield Match(name, found.start(1), found.start(1) + len(value))


def _looks_chosen(value: str) -> bool:
    """Words and variable names follow these labels too; secrets mix letters with digits."""
    return any(map(str.isdigit, value)) and any(map(str.isalpha, value))


processor = Processor("secrets", find_secrets)
