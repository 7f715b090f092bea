"""Lists answer `{"items", "nextCursor"}`; a cursor marks a place, so rows added meanwhile shift nothing."""

import base64
from collections.abc import Callable
from datetime import datetime
from typing import Generic, TypeVar
from uuid import UUID

from django.db.models import Model, Q, QuerySet
from pydantic import Field

from tenants.problems import Invalid
from tenants.schema import Input, Output, read_time

Item = TypeVar("Item")
Row = TypeVar("Row", bound=Model)


class Paged(Input):
    cursor: str | None = Field(None, max_length=256, description="The `nextCursor` of the previous page.")
    limit: int = Field(50, ge=1, le=500)


class Page(Output, Generic[Item]):
    items: list[Item]
    next_cursor: str | None


def encode_cursor(*parts: object) -> str:
    return base64.urlsafe_b64encode(" ".join(map(str, parts)).encode()).decode().rstrip("=")


def decode_cursor(cursor: str) -> list[str]:
    """Raises ValueError if the cursor is malformed. Callers turn that into `bad_cursor()`."""
    return base64.b64decode(cursor + "=" * (-len(cursor) % 4), altchars="-_", validate=True).decode().split(" ")


def bad_cursor() -> Invalid:
    return Invalid.field("cursor", "is not a cursor that this list gave")


def paginate(
    rows: QuerySet[Row],
    request: Paged,
    *,
    by: str,
    newest_first: bool = True,
    keep: Callable[[Row], bool] | None = None,
) -> tuple[list[Row], str | None]:
    """One page of `rows`, ordered by the time field `by`, and the cursor of the next.

    `keep` is for a condition that the database cannot decide. More rows are read until the page is full.
    """
    sign, beyond = ("-", "lt") if newest_first else ("", "gt")

    def after(at: datetime, last_id: UUID) -> Q:
        return Q(Q(**{f"{by}__{beyond}": at}) | Q(**{f"id__{beyond}": last_id}), **{f"{by}__{beyond}e": at})

    rest = after(*_read_place(request.cursor)) if request.cursor else Q()
    found: list[Row] = []
    while len(found) <= request.limit:
        batch = list(rows.filter(rest).order_by(sign + by, sign + "id")[: request.limit + 1])
        found += filter(keep, batch) if keep else batch
        if len(batch) <= request.limit:
            break
        rest = after(getattr(batch[-1], by), batch[-1].pk)
    page = found[: request.limit]
    return page, encode_cursor(getattr(page[-1], by).isoformat(), page[-1].pk) if len(found) > len(page) else None


def _read_place(cursor: str) -> tuple[datetime, UUID]:
    try:
        at, last_id = decode_cursor(cursor)
        return read_time(at), UUID(last_id)
    except ValueError:
        raise bad_cursor() from None
