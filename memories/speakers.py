"""The speakers that name a role in a conversation, and not a person."""

from memories.models import SourceKind

ASSISTANT_SPEAKERS = frozenset({"assistant", "agent", "ai", "bot", "support", "model"})
TOOL_SPEAKERS = frozenset({"tool", "function", "shell", "terminal", "ci"})
USER_SPEAKERS = frozenset({"user", "customer", "human", "client"})
ROLES = ASSISTANT_SPEAKERS | TOOL_SPEAKERS | USER_SPEAKERS


def is_assistant(speaker: str) -> bool:
    return speaker.casefold() in ASSISTANT_SPEAKERS


def source_kind_of(speaker: str) -> SourceKind:
    """A speaker with a name of their own is a person."""
    if speaker.casefold() in TOOL_SPEAKERS:
        return SourceKind.TOOL
    return SourceKind.AGENT if not speaker or is_assistant(speaker) else SourceKind.USER
