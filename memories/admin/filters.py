"""The filters of the list of memories that are no plain field."""

from functools import partial

from django.db.models import Q
from django.utils import timezone

from erasure.models import Import
from memories.models import Run, Status
from memories.timeline import in_force
from memoryhub.admin.filters import choice_filter, moment_filter, row_filter

STATES = ["active", "stale", "superseded", "expired", "quarantined", "withheld"]


def in_state(state: str) -> Q:
    """`Memory.state`, as a condition."""
    if state in (Status.QUARANTINED, Status.WITHHELD):
        return Q(status=state)
    ended = Q(expires_at__lte=timezone.now()) | Q(valid_to__lte=timezone.now())
    rest = {
        "superseded": Q(superseded_from__isnull=False),
        "expired": Q(superseded_from=None) & ended,
        "stale": Q(superseded_from=None, stale_at__isnull=False) & ~ended,
        "active": Q(superseded_from=None, stale_at=None) & ~ended,
    }
    return Q(status=Status.ACTIVE) & rest[state]


# This filter narrows nothing itself. The search reads its value.
MATCH_BY = choice_filter("by", "match by", {"words": ("Exact words", Q())}, default=("Meaning", Q()))
STATE = choice_filter("state", "state", {state: (state.title(), partial(in_state, state)) for state in STATES})
TRUST = choice_filter(
    "trust",
    "trust",
    {
        "low": ("Low", Q(trust__lt=0.4)),
        "neutral": ("Neutral", Q(trust__range=(0.4, 0.6))),
        "high": ("High", Q(trust__gt=0.6)),
    },
)
AS_OF = moment_filter("as_of", "as known on", lambda moment: in_force(as_of=moment))
OF_IMPORT = row_filter("imported", "import", Import, lambda import_id: Q(import_id=import_id))
OF_RUN = row_filter("run", "run", Run, lambda run_id: Q(run_id=run_id))
