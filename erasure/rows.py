"""Deletes rows together with every row that refers to them, so that a new table needs no code here."""

from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any

from django.db.models import ForeignKey, Model

from tenants.context import tenant_cursor
from tenants.isolation import tenant_models


def references_to(model: type[Model]) -> Iterator["ForeignKey[Any, Any]"]:
    for other in tenant_models():
        for field in other._meta.concrete_fields:
            if isinstance(field, ForeignKey) and field.related_model is model:
                yield field


def delete_referrers(
    model: type[Model], ids: Collection[Any], *, sparing: Collection[type[Model]] = ()
) -> Counter[str]:
    """Delete every row that refers to these, directly or not. Returns the counts by table."""
    counts: Counter[str] = Counter()
    for field in references_to(model):
        if ids and field.model not in sparing:
            attached = field.model._default_manager.filter(**{f"{field.name}__in": ids})
            counts += delete_cascading(field.model, list(attached.values_list("pk", flat=True)))
    return counts


def delete_cascading(model: type[Model], ids: Collection[Any]) -> Counter[str]:
    if not ids:
        return Counter()
    counts = delete_referrers(model, ids)
    return counts + Counter({str(model._meta.verbose_name_plural): delete_rows(model, ids)})


def delete_rows(model: type[Model], ids: Collection[Any]) -> int:
    # Django's own delete would first load every row.
    with tenant_cursor() as cursor:
        cursor.execute(f"DELETE FROM {model._meta.db_table} WHERE {model._meta.pk.column} = ANY(%s)", [list(ids)])
        return int(cursor.rowcount)
