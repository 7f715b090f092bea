"""Checked by mypy, and never run."""

from typing import Literal, TypedDict, assert_type

from agentmemory import AgentMemory, AsyncAgentMemory
from agentmemory.generated.types import AddedConversation, Remembered


class UserMessage(TypedDict):
    role: Literal["user"]
    content: str


async def use(memory: AgentMemory, awaited: AsyncAgentMemory, history: list[UserMessage]) -> None:
    assert_type(memory.add("Tea at four", kind="decision"), Remembered)
    assert_type(memory.add(text="Tea at four"), Remembered)
    assert_type(memory.add(history, user_id="kim"), AddedConversation)
    assert_type(await awaited.add("Tea at four"), Remembered)
    assert_type(await awaited.add([{"role": "user", "content": "Hi"}]), AddedConversation)
    memory.search("And her?", messages=history, profile=True, exclude=[], min_relevance=0.3)
    memory.add(history, kind="decision")  # type: ignore[call-overload]
