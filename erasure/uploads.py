"""An erasure also takes the files that wait to be stored under the name that it erases, with their jobs' results."""

from django.db.models import Q

from erasure.models import Erasure, Reach
from erasure.rows import delete_cascading
from erasure.targets import BY_ID, EVERYTHING, Target
from memories.models import Upload

COLUMNS: dict[str, str] = {Reach.PERSON: "user_id", Reach.APPLICATION: "application", Reach.SOURCE: "source"}


def uploads_of(target: Target) -> Q:
    if target.reach not in EVERYTHING and not (target.reach in COLUMNS and target.name):
        return Q(id__in=[])
    named = Q(**{COLUMNS[target.reach]: target.name}) if target.reach in COLUMNS else Q(id__isnull=False)
    return named & _before(target)


def _taken_by(erasure: Erasure) -> Q:
    """A file to import can be about many people, and goes whole with any of them."""
    target = Target.of_erasure(erasure)
    if target.reach in BY_ID or target.reach in EVERYTHING:
        return uploads_of(target)
    may_name_it = Q(names__isnull=True) | Q(names__contains=[target.name])
    return uploads_of(target) | (may_name_it & _before(target))


def _before(target: Target) -> Q:
    return target.home() & (Q(created_at__lte=target.until) if target.until else Q())


def withhold_uploads(erasure: Erasure) -> None:
    """Hide the erasure's uploads and stop their jobs. Under a legal hold they stay hidden, and are not deleted."""
    Upload.objects.filter(_taken_by(erasure)).update(erasure_id=erasure.id)


def release_uploads(erasure: Erasure) -> None:
    """Bring back the uploads of a cancelled erasure, unless another erasure covers them too.

    A poller restarts their jobs.
    """
    if Upload.objects.filter(erasure_id=erasure.id).update(erasure_id=None):
        for other in Erasure.objects.filter(status__in=[Erasure.Status.HELD, *Erasure.RUNNING]).exclude(id=erasure.id):
            withhold_uploads(other)


def purge_uploads(erasure: Erasure) -> dict[str, int]:
    own = _taken_by(erasure) | Q(erasure_id=erasure.id)
    ids = list(Upload.objects.filter(own).values_list("id", flat=True))
    return {"uploads": delete_cascading(Upload, ids)["uploads"]} if ids else {}
