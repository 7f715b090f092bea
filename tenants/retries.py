"""Makes it safe to send "make a key" or "make a tenant" again, although no secret is ever stored.

The new row's id is derived from the `idempotencyKey`, and the key's secret from that id, the request and the caller's
own key. So a retry finds the row, and works out the same secret.
"""

from datetime import timedelta
from uuid import UUID, uuid4

from django.utils.crypto import salted_hmac

from tenants.actor import Actor
from tenants.hashing import keyed_hashes
from tenants.problems import StateConflict
from tenants.schema import Input

# After this, a retry no longer shows the secret.
RETRY_WINDOW = timedelta(hours=1)


def ids_for(actor: Actor, kind: str, idempotency_key: str | None) -> list[UUID]:
    """The ids that this idempotency key maps to, one for each hashing key. Call it in a tenant context.

    A new row takes the first. An earlier request may have used any of them.
    """
    if idempotency_key is None:
        return [uuid4()]
    return [UUID(digest, version=4) for digest in keyed_hashes(kind, actor.credential_id, idempotency_key)]


def secret_for(actor: Actor, row_id: UUID, request: Input) -> str | None:
    """None where the caller holds no key: the secret is then drawn at random."""
    if not actor.key_proof:
        return None
    message = f"{actor.key_proof} {row_id} {request.model_dump_json()}"
    return salted_hmac("issued key", message, algorithm="sha256").hexdigest()[:48]


def not_a_retry(message: str) -> StateConflict:
    message += "; send a new idempotencyKey, or none"
    return StateConflict(
        f"idempotencyKey: {message}", code="idempotency_conflict", errors={"idempotencyKey": [message]}
    )
