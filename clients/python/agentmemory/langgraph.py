"""A LangGraph `BaseStore`. Each item is one memory whose text is the value's JSON, so putting it again supersedes."""

import asyncio
import hashlib
import json
import operator
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from langgraph.store.base import (
    BaseStore,
    GetOp,
    Item,
    ListNamespacesOp,
    MatchCondition,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
)

from agentmemory.client import BlockingClient
from agentmemory.errors import ConflictError
from agentmemory.generated.types import MemoryView

COMPARISONS = {
    "$eq": operator.eq,
    "$ne": operator.ne,
    "$gt": operator.gt,
    "$gte": operator.ge,
    "$lt": operator.lt,
    "$lte": operator.le,
}


class MemoryHubStore(BaseStore):
    def __init__(self, client: BlockingClient, *, application: str | None = None, user_id: str | None = None) -> None:
        """With `user_id`, all items are about that person, and go when that person is erased."""
        self._client = client
        self._where: dict[str, Any] = {"application": application, "user_id": user_id}

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        handlers: dict[type, Any] = {
            GetOp: self._get,
            PutOp: self._put,
            SearchOp: self._search,
            ListNamespacesOp: self._namespaces,
        }
        return [handlers[type(op)](op) for op in ops]

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, list(ops))

    def _get(self, op: GetOp) -> Item | None:
        memory = self._find(op.namespace, op.key)
        return _item(memory) if memory else None

    def _put(self, op: PutOp) -> None:
        current = self._find(op.namespace, op.key)
        if op.value is None:
            if current and (answer := self._client.forget(current.id)).status != "deleted":
                raise ConflictError(
                    {"status": 409, "code": answer.status, "detail": f"This item's erasure is {answer.status}."}
                )
            return
        metadata = {"namespace": list(op.namespace), "key": op.key, "indexed": op.index is not False}
        self._client.remember(
            json.dumps(op.value, ensure_ascii=False),
            key=self._name(op.namespace, op.key),
            tags=[self._name(op.namespace[:depth]) for depth in range(len(op.namespace) + 1)],
            metadata=metadata | ({"createdAt": _created_at(current)} if current else {}),
            **self._where,
        )

    def _search(self, op: SearchOp) -> list[SearchItem]:
        tags = [self._name(op.namespace_prefix)]
        found = self._ranked(op.query, tags) if op.query else map(_item, self._list(tags=tags))
        return list(
            islice((item for item in found if _matches(item.value, op.filter or {})), op.offset, op.offset + op.limit)
        )

    def _ranked(self, query: str, tags: list[str]) -> Iterator[SearchItem]:
        found = self._client.search(
            query, tags=tags, metadata={"indexed": True}, limit=200, token_budget=1_000_000, **self._where
        )
        for hit in found.items:
            # A hit may be only a passage, and stands for the memories that say the same.
            for memory_id in (hit.id, *hit.duplicates):
                yield _item(self._client.get_memory(memory_id), hit.score)

    def _namespaces(self, op: ListNamespacesOp) -> list[tuple[str, ...]]:
        stored = {tuple(memory.metadata["namespace"]) for memory in self._list(tags=[self._name(())])}
        matching = {
            each[: op.max_depth] for each in stored if all(_meets(each, rule) for rule in op.match_conditions or ())
        }
        return sorted(matching)[op.offset : op.offset + op.limit]

    def _find(self, namespace: tuple[str, ...], key: str) -> MemoryView | None:
        return next(self._list(key=self._name(namespace, key)), None)

    def _list(self, **filters: Any) -> Iterator[MemoryView]:
        return self._client.paginate(self._client.list_memories, limit=200, **filters, **self._where)

    def _name(self, *parts: object) -> str:
        """Namespaces and keys can be longer than a tag or a key may be."""
        return "langgraph:" + hashlib.sha256(json.dumps([self._where, *parts]).encode()).hexdigest()[:32]


def _created_at(memory: MemoryView) -> str:
    return str(memory.metadata.get("createdAt", memory.recorded_at))


def _item(memory: MemoryView, score: float | None = None) -> SearchItem:
    times: list[Any] = [time.replace("Z", "+00:00") for time in (_created_at(memory), memory.recorded_at)]
    return SearchItem(
        tuple(memory.metadata["namespace"]), memory.metadata["key"], json.loads(memory.text), times[0], times[1], score
    )


def _matches(value: Any, wanted: Any) -> bool:
    if not isinstance(wanted, dict):
        return bool(value == wanted)
    try:
        return all(
            COMPARISONS[name](value, operand)
            if name in COMPARISONS
            else isinstance(value, dict) and _matches(value.get(name), operand)
            for name, operand in wanted.items()
        )
    except TypeError:
        return False


def _meets(namespace: tuple[str, ...], rule: MatchCondition) -> bool:
    part = namespace[: len(rule.path)] if rule.match_type == "prefix" else namespace[len(namespace) - len(rule.path) :]
    return len(part) == len(rule.path) and all(
        wanted in ("*", found) for wanted, found in zip(rule.path, part, strict=True)
    )
