from memories.models.memory import Kind, Link, Memory, SourceKind, Status, Visibility
from memories.models.places import Application, Run
from memories.models.receipts import Delivery, Receipt
from memories.models.replays import IdempotencyRecord, Tombstone

__all__ = [
    "Application",
    "Delivery",
    "IdempotencyRecord",
    "Kind",
    "Link",
    "Memory",
    "Receipt",
    "Run",
    "SourceKind",
    "Status",
    "Tombstone",
    "Visibility",
]
