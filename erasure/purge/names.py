"""Removes the names that callers chose (`userId`, `runId`, `application`) once nothing is stored under them."""

import re
from collections import Counter
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from erasure.claims import Claimed
from erasure.models import Erasure, Hold, PrivacyRequest, Reach
from erasure.names import STORED_IN, name_digests
from erasure.rows import delete_cascading
from erasure.targets import COLUMNS, EVERYTHING, as_word
from memories.models import Application, Check, Memory, Receipt, Run
from memories.sessions.store import entries_with
from tenants.models import Credential, Reason, Subject

Unused = dict[type[Run | Application | Subject], list[UUID]]


def purge_names(claimed: Claimed) -> Counter[str]:
    Hold.objects.filter(released_at__isnull=False, target_id__any=claimed.memory_ids).update(reason="")
    if not claimed.is_bulk:
        return Counter()
    erasure = claimed.erasure
    counts = Counter({"keys": _retire_keys(claimed)})
    if erasure.reach == Reach.PERSON:
        Receipt.objects.filter(claimed.target.home(), subject__in=claimed.target.row_ids).update(subject=None)
    unused = unused_names(claimed)
    _clear_closed_records(claimed, unused)
    Receipt.objects.filter(run__any=unused[Run]).update(run=None)
    for model, ids in unused.items():
        counts += delete_cascading(model, ids)
    _clear_privacy_requests(claimed)
    return counts


def _clear_privacy_requests(claimed: Claimed) -> None:
    """The register keeps that a request was made and answered, and loses whose it was and the reasons for its exports."""
    target, requests = claimed.target, PrivacyRequest.objects.all()
    if target.reach == Reach.TENANT:
        requests.update(names=[], notes="")
    elif target.reach == Reach.PERSON and target.name and not Subject.objects.filter(user_id=target.name).exists():
        requests.filter(notes__iregex=as_word(re.escape(target.name))).update(notes="")
        # A request that was closed without its person still has the keyed hash of their id.
        theirs = Q(names__contains=[target.name]) | Q(digests__overlap=name_digests(Reach.PERSON, target.name))
        Reason.objects.filter(target_id__in=requests.filter(theirs).values("id")).delete()
        requests.filter(names__contains=[target.name]).update(names=[], notes="")
    listing = list(requests.exclude(user_ids=[]))
    listed = {user_id for request in listing for user_id in request.user_ids}
    gone = listed - set(Subject.objects.filter(user_id__in=listed).values_list("user_id", flat=True))
    for request in listing:
        if gone.intersection(request.user_ids):
            left = [user_id for user_id in request.user_ids if user_id not in gone]
            requests.filter(id=request.id).update(user_ids=left, names=[], notes="")
            Reason.objects.filter(target_id=request.id).delete()


def _clear_closed_records(claimed: Claimed, unused: Unused) -> None:
    """Released holds, and requests that were not carried out, keep their times and references, and lose the rest."""
    target = claimed.target
    same_name = Q(id__isnull=False) if target.reach in EVERYTHING else Q(reach=target.reach, target_name=target.name)
    has_no_memories = ~Exists(Memory.objects.filter(source=OuterRef("target_name")).exclude(source=""))
    gone = target.home() & (same_name | Q(has_no_memories, reach=Reach.SOURCE))
    for reach in COLUMNS:
        model, column = STORED_IN[reach]
        names = model.objects.filter(id__any=unused[model]).values(column)  # type: ignore[index]
        gone |= Q(reach=reach, target_name__in=names) & (Q() if reach == Reach.PERSON else target.home())
    holds = Hold.objects.filter(released_at__isnull=False)
    requests = Erasure.objects.filter(status__in=[Erasure.Status.REJECTED, Erasure.Status.CANCELLED])
    for records, note in ((holds, "reason"), (requests, "rejection")):
        records.filter(gone).update(target_name="", **{note: ""})
        if target.reach == Reach.PERSON and target.name:
            records.filter(target.home(), **{f"{note}__iregex": as_word(re.escape(target.name))}).update(**{note: ""})


def unused_names(claimed: Claimed) -> Unused:
    """The runs, applications and people that the erasure named or emptied, and that nothing uses any more."""
    erasure, target = claimed.erasure, claimed.target

    def unused(rows: QuerySet[Run] | QuerySet[Application] | QuerySet[Subject], noted: str, column: str) -> list[UUID]:
        if erasure.reach not in EVERYTHING:
            rows = rows.filter(id__any=[*erasure.progress.get(noted, []), *target.row_ids])
        without_memories = rows.filter(~Exists(Memory.objects.filter(**{column: OuterRef("id")})))
        empty = set(without_memories.values_list("id", flat=True))
        return list(empty - {getattr(entry, column) for entry in entries_with(erasure.tenant_id, column, empty)})

    unneeded = [~Exists(model.objects.filter(subject=OuterRef("id"))) for model in (Receipt, Credential, Check)]
    return {
        Run: unused(Run.objects.filter(target.home()), "runs", "run_id"),
        Application: unused(Application.objects.filter(target.home()), "applications", "application_id"),
        Subject: unused(Subject.objects.filter(*unneeded), "people", "subject_id"),
    }


def bound_keys(claimed: Claimed) -> QuerySet[Credential]:
    """Keys that are bound to an erased person, and open nothing that the erasure did not reach."""
    target = claimed.target
    if target.reach not in (Reach.PERSON, *EVERYTHING):
        return Credential.objects.none()
    whose = Q(subject__in=target.row_ids) if target.reach == Reach.PERSON else Q(subject__isnull=False)
    where = Q(workspace_ids__contained_by=[target.workspace_id]) if target.workspace_id else Q()
    return Credential.objects.filter(whose, where, created_at__lte=claimed.erasure.hidden_at)


def _retire_keys(claimed: Claimed) -> int:
    return bound_keys(claimed).update(subject=None, label="", revoked_at=Coalesce("revoked_at", timezone.now()))
