"""Reads a tool's log of one call: `$ command` or `Edited path`, and on a second line how it went, such as `[worked]`."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from consolidation.distil.material import SourceText

EDITED = "Edited "
MOST_NAMED_FILES = 3

_LOGGED = re.compile(rf"((?:\$ |{EDITED}).+)\n\[(worked|(?:failed|started|did not)[^\]\n]*)\]")
_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|\d?>&\d|\d?> ?/dev/null""")
_LOOKS = re.compile(
    r"""\s*(?:ls|cat|head|tail|less|grep|rg|fd|tree|pwd|cd|which|wc|stat|file|diff|du|df|ps|echo|sort|uniq|cut|jq|true|sleep
    |find(?!.*\ -(?:delete|exec))|sed\ -n|git\ (?:status|diff|log|show|blame|grep|ls-files|rev-parse))(?:\s[^>]*)?""",
    re.VERBOSE,
)


class ToolCall(NamedTuple):
    text: str
    result: str

    @property
    def is_step(self) -> bool:
        """It worked, and did more than look around."""
        commands = re.split(r"&&|\|\|?|;", _QUOTED.sub("", self.text.removeprefix("$ ")))
        return self.result == "worked" and not all(map(_LOOKS.fullmatch, commands))


def logged_call(source: SourceText) -> ToolCall | None:
    found = _LOGGED.fullmatch(source.text) if source.by_tool else None
    return ToolCall(*found.groups()) if found else None


def turns_acted_on(sources: Sequence[SourceText]) -> set[str]:
    """The ids of the user's turns after which the agent logged a call, before the user spoke again."""
    acted_on, latest = set(), None
    for source in sources:
        if source.by_user:
            latest = source
        elif latest and logged_call(source):
            acted_on.add(latest.id)
    return acted_on


def with_edits_joined(steps: Sequence[str]) -> list[str]:
    """Files that were edited one after another make one step."""
    joined: list[str] = []
    for are_edits, group in groupby(steps, lambda step: step.startswith(EDITED)):
        if are_edits:
            files = [step.removeprefix(EDITED) for step in group]
            more = f" and {len(files) - MOST_NAMED_FILES} more" if len(files) > MOST_NAMED_FILES else ""
            joined.append(EDITED + ", ".join(files[:MOST_NAMED_FILES]) + more)
        else:
            joined += group
    return joined
