"""Reads a filter as labels, which the index can look up. The database gives memories theirs: see `0013_labels.py`."""

from typing import Any

from memories.filters import Filters

Label = tuple[str, Any]

# A memory with very many fields has this label in place of theirs, so any filter on metadata may match it.
_UNINDEXED_METADATA = ("metadata", "unindexed")


def demands_of(filters: Filters) -> list[list[Label]]:
    """Each list names labels of which a memory must have one. Ranges, `$ne` and nested values make no demand."""
    demands: list[list[Label]] = [[("tag", tag)] for tag in filters.tags or ()]
    if filters.topic:
        demands.append([("topic", filters.topic)])
    if filters.kinds:
        demands.append([("kind", kind.value) for kind in dict.fromkeys(filters.kinds)])
    for field, test in (filters.metadata or {}).items():
        values = _allowed_values(test)
        if values is not None and not any(isinstance(value, dict | list) for value in values):
            demands.append([*((f"metadata.{field}", value) for value in values), _UNINDEXED_METADATA])
    return demands


def _allowed_values(test: Any) -> list[Any] | None:
    if not isinstance(test, dict):
        return [test]
    return [test["$eq"]] if "$eq" in test else test.get("$in")
