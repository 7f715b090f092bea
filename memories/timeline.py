"""The two time axes: what was true (`validAt`), and what was known (`asOf`). Intervals exclude their end."""

from datetime import datetime

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from memories.models import Link


def in_force(
    *,
    as_of: datetime | None = None,
    valid_at: datetime | None = None,
    include_superseded: bool = False,
    has_started: Q | None = None,
) -> Q:
    """Memories that recall may use. Without `valid_at`, one that only starts later is still recalled."""
    known_at = as_of or timezone.now()
    true_at = valid_at or known_at
    rule = _open_at("expires_at", known_at) & _open_at("valid_to", true_at)
    if as_of:
        rule &= Q(recorded_at__lte=as_of)
    if valid_at:
        rule &= has_started or Q(valid_from__lte=valid_at)
    return rule if include_superseded else rule & not_superseded(as_of=as_of, true_at=true_at)


def not_superseded(*, as_of: datetime | None, true_at: datetime) -> Q:
    if as_of is None:
        return _open_at("superseded_from", true_at)
    revisions = Link.objects.filter(
        _open_at("revoked_at", as_of),
        target=OuterRef("pk"),
        type=Link.Type.REVISES,
        created_at__lte=as_of,
        effective_at__lte=true_at,
    )
    return Q(~Exists(revisions))


def latest_unexpired() -> Q:
    """The latest version of something that has not expired, even if it is no longer true."""
    return Q(superseded_from=None) & _open_at("expires_at", timezone.now())


def _open_at(end: str, moment: datetime) -> Q:
    return Q(**{end: None}) | Q(**{f"{end}__gt": moment})
