"""Looks up people, applications and runs by name, and creates them on first use."""

from collections.abc import Iterable
from typing import Any, TypeVar
from uuid import UUID

from memories.models import Application, Run
from tenants.databases import find_row
from tenants.models import Subject

Row = TypeVar("Row", Subject, Application, Run)


def subjects_named(user_ids: Iterable[str | None]) -> dict[str, Subject]:
    return _ensure(Subject, "user_id", user_ids)


def applications_named(workspace_id: UUID, names: Iterable[str | None]) -> dict[str, Application]:
    return _ensure(Application, "name", names, workspace_id=workspace_id)


def runs_named(workspace_id: UUID, names: Iterable[str | None]) -> dict[str, Run]:
    return _ensure(Run, "name", names, workspace_id=workspace_id)


def _ensure(model: type[Row], field: str, names: Iterable[str | None], **home: Any) -> dict[str, Row]:
    wanted = sorted({name for name in names if name})
    if not wanted:
        return {}
    if len(wanted) == 1 and (row := find_row(model, **{field: wanted[0]}, **home)):
        return {wanted[0]: row}
    rows = model.objects.filter(**{f"{field}__in": wanted}, **home)
    found = {getattr(row, field): row for row in rows}
    if len(found) == len(wanted):
        return found
    model.objects.bulk_create(
        [model(**{field: name}, **home) for name in wanted if name not in found], ignore_conflicts=True
    )
    return {getattr(row, field): row for row in rows.all()}
