"""The register of privacy requests: logging one, linking its person's ids and names, and answering it."""

from datetime import date, timedelta
from typing import Annotated, Any, Literal

from django.db.models import QuerySet
from django.utils import timezone
from pydantic import Field

from erasure.mentions import open_request, unreviewed_mentions
from erasure.models import Erasure, Hold, PrivacyRequest, Reach
from erasure.names import name_digest
from erasure.requests import EraseInConsole, erase_in_console
from tenants import audit
from tenants.actor import Actor
from tenants.models import Membership, Scope, Subject
from tenants.operation import operation
from tenants.problems import Invalid, StateConflict
from tenants.provisioning import Created
from tenants.schema import ById, Done, Input, Name, write_time

Names = Annotated[list[Name], Field(max_length=50)]
Notes = Annotated[str, Field(max_length=20_000)]
NOT_CARRIED_OUT = (Erasure.Status.REJECTED, Erasure.Status.CANCELLED)


class LogRequest(Input):
    kind: PrivacyRequest.Kind
    person: Name = Field(description="A userId, or the name under which they wrote.")
    received_on: date
    due_on: date | None = None
    reference: Name | None = None
    owner_id: int | None = None
    notes: Notes = ""


class ChangeRequest(ById):
    user_ids: Names
    names: Names
    due_on: date
    owner_id: int | None
    notes: Notes


class CarryOutErasure(ById):
    cascade: bool = False


class CloseRequest(ById):
    status: Literal["answered", "refused", "withdrawn"]
    sent: list[Literal["certificate", "letter"]] = []
    forget_person: bool = Field(False, description="Remove their ids, names and the notes from the register.")


@operation(scope=Scope.GOVERN)
def log_request(actor: Actor, request: LogRequest) -> Created:
    """Enter a request. It starts with the ids and names that earlier ones have joined to this person."""
    if not date(2000, 1, 1) <= request.received_on <= timezone.localdate():
        raise Invalid.field("receivedOn", "must be a day from the year 2000 until today")
    if PrivacyRequest.objects.filter(reference=request.reference or "").exists():
        raise Invalid.field("reference", "is taken by another request")
    logged = PrivacyRequest(**request.model_dump(exclude={"person", "due_on", "reference"}))
    logged.reference = request.reference or _next_reference(request.received_on.year)
    logged.due_on = request.due_on or request.received_on + timedelta(actor.policy.erasure_due_days)
    earlier = list(PrivacyRequest.objects.filter(user_ids__contains=[request.person]))
    user_ids, names = ([name for each in earlier for name in getattr(each, field)] for field in ("user_ids", "names"))
    (user_ids if Subject.objects.filter(user_id=request.person).exists() else names).insert(0, request.person)
    _save(actor, logged, user_ids, names, "request.logged")
    return Created(id=logged.id)


@operation(scope=Scope.GOVERN)
def change_request(actor: Actor, request: ChangeRequest) -> Done:
    """Join ids and names to a request's person, or change its deadline, owner or notes."""
    changed = open_request(request.id)
    known = set(Subject.objects.filter(user_id__in=request.user_ids).values_list("user_id", flat=True))
    if known != set(request.user_ids):
        raise Invalid.field("userIds", "names a userId under which nothing is stored. Choose one that is suggested")
    changed.due_on, changed.owner_id, changed.notes = request.due_on, request.owner_id, request.notes
    _save(actor, changed, request.user_ids, request.names, "request.changed")
    return Done()


@operation(scope=Scope.GOVERN, destructive=True)
def carry_out_erasure(actor: Actor, request: CarryOutErasure) -> Done:
    """Ask for the erasure of each of the person's userIds, under the request's reference."""
    asked = open_request(request.id)
    require_reviewed(actor, asked)
    if not (user_ids := ids_to_erase(asked)):
        raise StateConflict("No userId is left to erase. Join one to this request first.")
    for user_id in user_ids:
        wanted = EraseInConsole(reach="person", user_id=user_id, cascade=request.cascade, reference=asked.reference)
        if (erasure_id := erase_in_console(actor, wanted).id) is None:
            raise StateConflict("Other memories depend on theirs, so nothing was erased. Choose to erase those too.")
        asked.erasure_ids.append(erasure_id)
    asked.save(update_fields=["erasure_ids"])
    return Done()


@operation(scope=Scope.GOVERN)
def close_request(actor: Actor, request: CloseRequest) -> Done:
    """A request counts as answered only once its erasures are certified, or its data was exported."""
    closed = open_request(request.id)
    erasures = _erasures_of(closed)
    if erasures.exclude(status=Erasure.Status.COMPLETE).exists():
        raise StateConflict("Its erasure is not complete. Wait for the certificate, or cancel the erasure.")
    if "certificate" in request.sent and not erasures.exists():
        raise Invalid.field("sent", "names a certificate, and this request has none")
    if request.status == "answered" and closed.user_ids:
        if closed.kind == PrivacyRequest.Kind.ERASURE:
            raise StateConflict("Data is still stored about this person. Erase it, or close the request as refused.")
        if closed.kind == PrivacyRequest.Kind.ACCESS and not closed.sent:
            raise StateConflict("Their data has not been exported. Export it, or close the request as refused.")
    for what in request.sent:
        note_sent(actor, closed, what)
    if request.forget_person or (request.status, closed.kind) == ("answered", PrivacyRequest.Kind.ERASURE):
        closed.user_ids, closed.names, closed.notes = [], [], ""
    closed.status, closed.closed_at = request.status, timezone.now()
    closed.save()
    audit.record(actor, "request.closed", closed.id, status=request.status)
    return Done()


def _erasures_of(request: PrivacyRequest) -> QuerySet[Erasure]:
    """Those that are under way or complete."""
    return Erasure.objects.filter(id__in=request.erasure_ids).exclude(status__in=NOT_CARRIED_OUT)


def require_reviewed(actor: Actor, request: PrivacyRequest) -> None:
    if unreviewed_mentions(actor, request).exists():
        raise StateConflict("Other memories mention this person. Review those first.")


def holds_on_person(request: PrivacyRequest) -> QuerySet[Hold]:
    return Hold.objects.filter(reach=Reach.PERSON, target_name__in=request.user_ids, released_at=None)


def ids_outside_holds(request: PrivacyRequest) -> list[str]:
    """The userIds that a hold on another of the person's userIds might be taken to protect, and does not."""
    held = set(holds_on_person(request).values_list("target_name", flat=True))
    return [user_id for user_id in request.user_ids if user_id not in held] if held else []


def ids_to_erase(request: PrivacyRequest) -> list[str]:
    begun = set(_erasures_of(request).values_list("target_name", flat=True))
    return [user_id for user_id in request.user_ids if user_id not in begun]


def note_sent(actor: Actor, request: PrivacyRequest, what: str, **counts: Any) -> None:
    request.sent.append({"what": what, "at": write_time(timezone.now()), "member": actor.member_id, **counts})
    request.save(update_fields=["sent"])


def _save(actor: Actor, request: PrivacyRequest, user_ids: list[str], names: list[str], event: str) -> None:
    if request.due_on < request.received_on:
        raise Invalid.field("dueOn", "must not be before the day on which the request was received")
    if request.owner_id and not Membership.objects.filter(tenant_id=actor.tenant_id, user_id=request.owner_id).exists():
        raise Invalid.field("ownerId", "is no member")
    # Drop the hash of an id that was unlinked by hand. Only an erased id keeps its hash once its name is gone.
    parted = {name_digest(Reach.PERSON, user_id) for user_id in request.user_ids}
    request.user_ids, request.names = list(dict.fromkeys(user_ids)), list(dict.fromkeys(names))
    request.digests = sorted(set(request.digests) - parted | {name_digest(Reach.PERSON, each) for each in user_ids})
    request.save()
    subject_id = Subject.objects.filter(user_id__in=user_ids).values_list("id", flat=True).first()
    audit.record(actor, event, request.id, subject_id=subject_id, kind=request.kind)


def _next_reference(year: int) -> str:
    prefix = f"PR-{year}-"
    taken = set(PrivacyRequest.objects.filter(reference__startswith=prefix).values_list("reference", flat=True))
    return next(reference for number in range(1, len(taken) + 2) if (reference := f"{prefix}{number:04}") not in taken)
