"""Following an erasure to its certificate."""

from uuid import UUID

from django.db.models import Q, QuerySet

from erasure.models import Erasure, Reach
from erasure.names import name_digests
from erasure.proof.certificate import warnings_of
from erasure.proof.signing import public_keys
from erasure.shapes import Certificate, ErasureView
from memories.visibility import visible_memories
from tenants.actor import ANY_SCOPE, Actor
from tenants.models import Scope
from tenants.operation import operation
from tenants.paging import Page, Paged, paginate
from tenants.problems import NotFound, StateConflict
from tenants.schema import ById, Name, Nothing, Output


class SigningKeys(Output):
    public_keys: list[str]


class ListPersonErasures(Paged):
    user_id: Name


def visible_erasures(actor: Actor) -> QuerySet[Erasure]:
    """An agent sees its own erasures. A key with `govern` sees all that reach its workspace."""
    if actor.is_member_or_service:
        return Erasure.objects.all()
    erasures = Erasure.objects.filter(Q(workspace_id=actor.workspace_id) | Q(all_workspaces=True))
    if actor.subject_id:
        return erasures.filter(credential_id=actor.credential_id)
    return erasures if Scope.GOVERN in actor.scopes else erasures.filter(agent_id=actor.agent_id)


@operation("GET /v1/erasures/{id}", scope=ANY_SCOPE, free=True)
def get_erasure(actor: Actor, request: ById) -> ErasureView:
    """How far an erasure has come. It reads `complete` only after an independent scan has found nothing left."""
    return view_of(actor, access_erasure(actor, request.id))


@operation("GET /v1/erasures", scope=ANY_SCOPE, free=True)
def list_erasures(actor: Actor, request: Paged) -> Page[ErasureView]:
    """Erasures, newest first."""
    page, cursor = paginate(visible_erasures(actor), request, by="requested_at")
    return Page[ErasureView](items=[view_of(actor, erasure) for erasure in page], next_cursor=cursor)


def erasures_of_person(actor: Actor, user_id: str) -> QuerySet[Erasure]:
    """In any status. A finished one is found by its keyed hash, under any of the install's hashing keys."""
    named = Q(target_digest__in=name_digests(Reach.PERSON, user_id)) | Q(target_name=user_id)
    return visible_erasures(actor).filter(named, reach=Reach.PERSON)


@operation("GET /v1/people/{userId}/erasures", scope=Scope.GOVERN, free=True)
def list_person_erasures(actor: Actor, request: ListPersonErasures) -> Page[ErasureView]:
    """A person's erasures, newest first, also once their `userId` is stored nowhere. It must be given exactly."""
    actor.person(request.user_id)
    page, cursor = paginate(erasures_of_person(actor, request.user_id), request, by="requested_at")
    return Page[ErasureView](items=[view_of(actor, erasure) for erasure in page], next_cursor=cursor)


@operation("GET /v1/erasures/{id}/certificate", scope=ANY_SCOPE, free=True)
def get_certificate(actor: Actor, request: ById) -> Certificate:
    """The signed certificate of a complete erasure. `memoryhub verify FILE` checks it offline."""
    erasure = access_erasure(actor, request.id)
    if erasure.certificate is None:
        raise StateConflict(
            f"This erasure is {erasure.status}; it has a certificate once it is complete.", code="not_complete"
        )
    return Certificate.model_validate(erasure.certificate)


@operation("GET /v1/signing-keys", scope=ANY_SCOPE, free=True)
def get_signing_keys(actor: Actor, request: Nothing) -> SigningKeys:
    """The Ed25519 public keys of this install's certificates, the current one first."""
    return SigningKeys(public_keys=public_keys())


def access_erasure(actor: Actor, erasure_id: UUID) -> Erasure:
    if erasure := visible_erasures(actor).filter(id=erasure_id).first():
        return erasure
    raise NotFound("No erasure has this id.")


def view_of(actor: Actor, erasure: Erasure) -> ErasureView:
    mentions = visible_memories(actor).filter(id__in=erasure.mention_ids).values_list("id", flat=True)
    return ErasureView.from_row(
        erasure,
        reference=erasure.reference or None,
        rejection=erasure.rejection or None,
        mentions=list(mentions),
        warnings=warnings_of(erasure),
    )
