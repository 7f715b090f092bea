"""Short names for what `recall` delivered. An id costs as many tokens as a memory does, so its text shows none.

A receipt may be named by the first eight digits of its id, and one of its items as `RECEIPT#RANK`.
"""

import re
from typing import Any
from uuid import UUID

from memories.learning.receipts import visible_receipts
from memories.models import Delivery
from tenants.actor import Actor
from tenants.context import tenant_context
from tenants.problems import Invalid, NotFound

SHORT_DIGITS = 8
# The arguments that take a receipt, a memory or a list of memories.
FIELDS = ("receiptId", "id", "memoryId", "memoryIds", "supersedes", "dependsOn", "usedIds", "exclude", "keepId")
MOST_REFERENCES = 1_000

_SHORT = rf"[0-9a-f]{{{SHORT_DIGITS}}}"
_RECEIPT = re.compile(rf"{_SHORT}(?:(?:-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}})?")
_ITEM = re.compile(rf"(?P<receipt>{_RECEIPT.pattern})? ?#(?P<rank>[0-9]{{1,4}})")


def ranks_of(actor: Actor, receipt_id: UUID) -> dict[UUID, int]:
    with tenant_context(actor.tenant_id):
        return dict(Delivery.objects.filter(receipt_id=receipt_id, rank__gt=0).values_list("memory_id", "rank"))


def expand_references(actor: Actor, arguments: dict[str, Any], *, receipt_field: str) -> dict[str, Any]:
    """The arguments with whole ids. Beside a receipt's id, `#RANK` alone names an item of that receipt."""
    given = arguments.get(receipt_field)
    own_receipt = given if isinstance(given, str) and _RECEIPT.fullmatch(given) else None

    def expand(field: str, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        if field == receipt_field:
            return str(_receipt_id(actor, field, value)) if re.fullmatch(_SHORT, value) else value
        item = _ITEM.fullmatch(value)
        if item and (receipt := item["receipt"] or own_receipt):
            return str(_item_id(actor, field, receipt, int(item["rank"])))
        if item or re.fullmatch(rf"[0-9]{{1,4}}|{_SHORT}", value):
            raise Invalid.field(field, "must be an id, or a recall's receipt with an item's number, as in 3fa85f64#2")
        return value

    expanded = dict(arguments)
    for field in filter(arguments.__contains__, FIELDS):
        value = arguments[field]
        is_list = isinstance(value, list) and len(value) <= MOST_REFERENCES
        expanded[field] = [expand(field, each) for each in value] if is_list else expand(field, value)
    return expanded


def _receipt_id(actor: Actor, field: str, name: str) -> UUID:
    digits = name.replace("-", "")
    bounds = (UUID(digits.ljust(32, "0")), UUID(digits.ljust(32, "f")))
    with tenant_context(actor.tenant_id):
        # If two of an agent's receipts ever start alike, the one in its prompt is the later.
        receipts = visible_receipts(actor).filter(id__range=bounds).order_by("-created_at")
        if receipt_id := receipts.values_list("id", flat=True).first():
            return receipt_id
    raise NotFound(f"{field}: no receipt has this id.", errors={field: ["no receipt has this id"]})


def _item_id(actor: Actor, field: str, receipt: str, rank: int) -> UUID:
    for memory_id, its_rank in ranks_of(actor, _receipt_id(actor, field, receipt)).items():
        if its_rank == rank:
            return memory_id
    raise Invalid.field(field, f"this receipt has no item #{rank}")
