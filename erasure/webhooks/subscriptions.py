import base64
import secrets
from uuid import UUID

from django.db.models import Max, QuerySet
from pydantic import Field

from erasure.models import Webhook
from erasure.webhooks.addresses import RefusedAddress, checked_address
from tenants import audit
from tenants.actor import Actor
from tenants.context import tenant_context
from tenants.models import Event, Scope
from tenants.operation import operation
from tenants.paging import Page, Paged, paginate
from tenants.problems import Invalid, NotFound
from tenants.schema import ById, Done, Input, Output, Source, Time


class CreateWebhook(Input):
    url: Source


class WebhookView(Output):
    id: UUID
    url: str
    failures: int = Field(description="Failed attempts since the last delivery.")
    error: str
    delivered_at: Time | None
    disabled_at: Time | None = Field(description="When the receiver answered 410 Gone. Nothing more is sent.")
    created_at: Time


class CreatedWebhook(WebhookView):
    secret: str = Field(description="Signs each delivery. Shown only here.")


@operation("POST /v1/webhooks", scope=Scope.GOVERN, statuses=(201,), atomic=False, free=True)
def create_webhook(actor: Actor, request: CreateWebhook) -> CreatedWebhook:
    """Have the change feed pushed to a URL from now on, signed, in order, and retried until it is accepted."""
    actor.require_unbound()
    try:
        checked_address(request.url)
    except RefusedAddress as refusal:
        raise Invalid.field("url", str(refusal)) from None
    with tenant_context(actor.tenant_id, lock=True):
        webhook = Webhook.objects.create(
            workspace_id=actor.workspace_id,
            url=request.url,
            secret="whsec_" + base64.b64encode(secrets.token_bytes(32)).decode(),
            agent_id=actor.agent_id,
            credential_id=actor.credential_id,
            position=Event.objects.aggregate(last=Max("position"))["last"] or 0,
        )
        audit.record(actor, "webhook.created", webhook.id)
    return CreatedWebhook.from_row(webhook)


@operation("GET /v1/webhooks", scope=Scope.GOVERN, free=True)
def list_webhooks(actor: Actor, request: Paged) -> Page[WebhookView]:
    """The caller's webhooks, and how their deliveries are going."""
    page, cursor = paginate(_own(actor), request, by="created_at")
    return Page[WebhookView](items=[WebhookView.from_row(webhook) for webhook in page], next_cursor=cursor)


@operation("DELETE /v1/webhooks/{id}", scope=Scope.GOVERN, destructive=True, free=True)
def delete_webhook(actor: Actor, request: ById) -> Done:
    """Stop pushing changes to a URL."""
    if not _own(actor).filter(id=request.id).delete()[0]:
        raise NotFound("No webhook has this id.")
    audit.record(actor, "webhook.deleted", request.id)
    return Done()


def _own(actor: Actor) -> QuerySet[Webhook]:
    actor.require_unbound()
    webhooks = Webhook.objects.filter(workspace_id=actor.workspace_id)
    return webhooks if actor.is_member_or_service else webhooks.filter(agent_id=actor.agent_id)
