"""A chat message, as OpenAI's and Anthropic's APIs and the frameworks around them write it."""

from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from memories.recall.echoes import without_recalled_context
from tenants.schema import Input, Name, Time

LONGEST_MESSAGE = 100_000
# What those APIs add to a message. It holds no words of the conversation, so it is accepted and not kept.
API_FIELDS = frozenset(
    {"id", "type", "status", "tool_calls", "tool_call_id", "function_call", "refusal", "annotations", "audio"}
    | {"reasoning", "reasoning_content", "cache_control", "providerOptions", "toolCalls", "toolCallId"}
    | {"model", "usage", "stop_reason", "stop_sequence"}
)
TEXT_PARTS = ("text", "input_text", "output_text")


class Message(Input):
    dropped_fields = API_FIELDS

    role: Literal["user", "assistant", "system", "developer", "tool", "function"]
    content: Annotated[str, Field(max_length=LONGEST_MESSAGE)] | list[dict[str, Any]] | None = Field(
        None, description="Text, or a list of parts. Only the parts that are text are read."
    )
    name: Name | None = Field(None, description="Who spoke, where several people do.")
    at: Time | None = Field(None, description="When it was said; by default, now.")

    @model_validator(mode="wrap")
    @classmethod
    def _read(cls, data: Any, read: Any) -> Any:
        if not isinstance(data, dict):
            return read(data)
        if "content" not in data and not API_FIELDS.intersection(data):
            read(data)
            raise ValueError("needs `content`")
        if not isinstance(data.get("content"), str | list | None):
            raise ValueError("needs text or a list of parts as its `content`")
        message = read({name: value for name, value in data.items() if name not in API_FIELDS})
        if len(message.text) > LONGEST_MESSAGE:
            raise ValueError(f"may have at most {LONGEST_MESSAGE:,} characters of text")
        return message

    @property
    def text(self) -> str:
        """What a user or an assistant said, without any context that MemoryHub itself delivered. Otherwise empty."""
        if self.role not in ("user", "assistant"):
            return ""
        if not isinstance(self.content, list):
            return without_recalled_context(self.content or "")
        parts = [part.get("text") for part in self.content if part.get("type", "text") in TEXT_PARTS]
        if not all(isinstance(part, str) for part in parts):
            raise ValueError("has a text part whose `text` is missing or is not a string")
        return without_recalled_context("\n".join(map(str, parts)))
