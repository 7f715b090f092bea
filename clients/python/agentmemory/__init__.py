"""The Python SDK of MemoryHub."""

from agentmemory.client import AgentMemoryClient, AsyncAgentMemoryClient
from agentmemory.errors import (
    AgentMemoryError,
    AuthenticationError,
    ConflictError,
    ForbiddenError,
    InvalidInputError,
    NotFoundError,
    RateLimitError,
    UnavailableError,
)
from agentmemory.generated.awaitable import AsyncAgentMemory
from agentmemory.generated.blocking import AgentMemory
from agentmemory.messages import Message

__all__ = [
    "AgentMemory",
    "AgentMemoryClient",
    "AgentMemoryError",
    "AsyncAgentMemory",
    "AsyncAgentMemoryClient",
    "AuthenticationError",
    "ConflictError",
    "ForbiddenError",
    "InvalidInputError",
    "Message",
    "NotFoundError",
    "RateLimitError",
    "UnavailableError",
]
