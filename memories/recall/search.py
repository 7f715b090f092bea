"""The `search` operation: a recall, and its receipt."""

import json
import time
import uuid
from uuid import UUID

from django.utils import timezone

from memories.index.sql import array, fetch
from memories.places import runs_named
from memories.queries import recall as queries
from memories.recall.experience import task_of
from memories.recall.recall import Recall, recalling
from memories.recall.request import BlockName, Recalled, Search
from tenants.actor import Actor
from tenants.models import Scope
from tenants.operation import operation
from tenants.tracing import note_text


@operation("POST /v1/search", scope=Scope.READ, atomic=False)
def search(actor: Actor, request: Search) -> Recalled:
    """Recall what is known that bears on a question or task, as a context ready for a prompt.

    Pass `userId` to include what is known about that person. The context is empty when nothing is relevant. Keep the
    `receiptId`, to report later how it went.
    """
    began = time.perf_counter()
    with recalling(actor, request) as found:
        receipt_id = _write_receipt(actor, found, milliseconds=(time.perf_counter() - began) * 1000)
    items = found.context.items
    if not request.explain:
        for item in items:
            item.explain = None
    context = found.context.text()
    note_text("query", request.query)
    note_text("context", context)
    return Recalled(
        receipt_id=receipt_id,
        context=context,
        tokens=found.context.tokens,
        blocks=found.context.blocks,
        blocks_left_out=[BlockName(id=block.id, key=block.key) for block in found.context.blocks_left_out],
        items=items,
        warnings=found.warnings,
        explain=found.explanation() if request.explain else None,
    )


def _write_receipt(actor: Actor, found: Recall, *, milliseconds: float) -> UUID:
    request, items, receipt_id = found.request, found.context.items, uuid.uuid4()
    delivered = [(block.id, 0.0, None, None, "{}") for block in found.context.blocks]
    columns = zip(
        *delivered,
        *((item.id, item.score, item.start, item.end, array(item.duplicates)) for item in items),
        strict=True,
    )
    run = runs_named(actor.workspace_id, [request.run_id]).get(request.run_id or "")
    sent = request.model_dump(mode="json", by_alias=True, exclude_unset=True, exclude={"messages"})
    # Asking about someone who is unknown, or has been erased, must not be what puts them on record.
    is_person_unknown = bool(request.user_id) and not found.scope.subject_id
    is_kept = actor.policy.query_retention_days and not is_person_unknown
    fetch(
        queries.INSERT_RECEIPT,
        {
            "id": receipt_id,
            "workspace": actor.workspace_id,
            "agent": actor.agent_id,
            "credential": actor.credential_id,
            "subject": found.scope.subject_id,
            "run": run and run.id,
            "now": timezone.now(),
            "request": json.dumps(sent) if is_kept else None,
            "task": task_of(found.query),
            "is_person_unknown": is_person_unknown,
            "is_empty": found.is_empty,
            "tokens": found.context.tokens,
            "milliseconds": milliseconds,
            **{name: array(next(columns, ())) for name in ("ids", "scores", "starts", "ends")},
            "duplicates": list(next(columns, ())),
        },
        prepare=True,
    )
    return receipt_id
