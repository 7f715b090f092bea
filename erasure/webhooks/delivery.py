"""Sends the change feed, signed as the Standard Webhooks specification describes."""

import base64
import hmac
import ssl
import time
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import httpx
from django.db.models import Exists, Max, OuterRef, QuerySet
from django.utils import timezone
from django.utils.http import parse_http_date_safe

from erasure.models import Webhook
from erasure.webhooks.addresses import RefusedAddress, checked_address
from memories.reading.feed import Change, Changes, changes_after
from tenants.actor import system_actor
from tenants.context import tenant_context
from tenants.jobs.kinds import Queue, deadlines, job, poller
from tenants.models import Credential, Event, Job
from tenants.paging import encode_cursor

BATCH = 200
TIMEOUT_SECONDS = 10
LONGEST_BACK_OFF = timedelta(hours=1)
LONGEST_RETRY_AFTER = timedelta(days=1)


@dataclass(frozen=True)
class Failure:
    error: str
    # What the receiver asked for.
    retry_after: timedelta = timedelta()
    is_gone: bool = False


@poller
def enqueue_due_deliveries() -> None:
    news = Event.objects.filter(position__gt=OuterRef("position")).exclude(visibility="")
    for webhook_id in _due().filter(Exists(news)).values_list("id", flat=True):
        deliver_webhook.enqueue(webhook_id)


@deadlines
def next_retries(since: datetime) -> list[datetime]:
    return list(Webhook.objects.filter(retry_at__gt=since, disabled_at=None).values_list("retry_at", flat=True))


@job("deliver_webhook", Queue.MAINTENANCE)
def deliver_webhook(job: Job) -> None:
    """Deliver one batch. The position moves only when it is accepted, so nothing is skipped however long that takes."""
    with tenant_context(job.tenant_id):
        this = Webhook.objects.filter(id=job.key)
        webhook = _due().filter(id=job.key).select_related("workspace").first()
        if webhook is None:
            return
        events, position = _next_batch(webhook)
        # Fix where the batch ends. Receivers recognise a retry by its id, which would change if the batch grew.
        this.update(batch_end=position)
    failure = _send(webhook, events) if events else None
    with tenant_context(job.tenant_id):
        if failure:
            back_off = min(timedelta(seconds=5 * 2 ** min(webhook.failures, 20)), LONGEST_BACK_OFF)
            this.update(
                failures=webhook.failures + 1,
                error=failure.error,
                retry_at=timezone.now() + max(back_off, failure.retry_after),
                disabled_at=timezone.now() if failure.is_gone else None,
            )
            return
        this.update(
            position=position,
            batch_end=None,
            failures=0,
            error="",
            delivered_at=timezone.now() if events else webhook.delivered_at,
        )
        if len(events) == BATCH or webhook.batch_end:
            deliver_webhook.enqueue(webhook.id)


def _due() -> QuerySet[Webhook]:
    return Webhook.objects.filter(retry_at__lte=timezone.now(), disabled_at=None)


def _next_batch(webhook: Webhook) -> tuple[list[Event], int]:
    """The events to send, and the position to go on from."""
    latest = webhook.batch_end or Event.objects.aggregate(last=Max("position"))["last"]
    if webhook.credential_id and Credential.objects.get(id=webhook.credential_id).state != "active":
        return [], latest
    changes = changes_after(replace(system_actor(webhook.workspace), agent_id=webhook.agent_id), webhook.position)
    if webhook.agent_id is None:
        changes = changes.filter(workspace_id=webhook.workspace_id)
    events = list(changes.filter(position__lte=latest)[:BATCH])
    return events, events[-1].position if len(events) == BATCH else latest


def _send(webhook: Webhook, events: list[Event]) -> Failure | None:
    changes = Changes(
        items=[Change.of(event) for event in events], next_cursor=encode_cursor("feed", events[-1].position)
    )
    body = changes.model_dump_json().encode()
    message_id, now = f"{events[0].id.hex}-{len(events)}", str(int(time.time()))
    key = base64.b64decode(webhook.secret.removeprefix("whsec_"))
    signature = base64.b64encode(hmac.digest(key, f"{message_id}.{now}.".encode() + body, "sha256")).decode()
    url = httpx.URL(webhook.url)
    headers = {
        "Host": url.netloc.decode(),
        "Content-Type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": now,
        "webhook-signature": f"v1,{signature}",
    }
    try:
        pinned = url.copy_with(host=checked_address(webhook.url))
        extensions = {"sni_hostname": url.raw_host.decode()}
        with (
            httpx.Client(timeout=TIMEOUT_SECONDS, trust_env=False, verify=ssl.create_default_context()) as client,
            client.stream("POST", pinned, content=body, headers=headers, extensions=extensions) as response,
        ):
            return None if response.is_success else _refusal(response)
    except RefusedAddress as refusal:
        return Failure(f"The URL {refusal}.")
    except httpx.HTTPError as error:
        return Failure(f"The receiver could not be reached ({type(error).__name__}).")


def _refusal(response: httpx.Response) -> Failure:
    if response.status_code == httpx.codes.GONE:
        return Failure(
            "The receiver answered 410, so nothing more is sent. Add the webhook again to resume.", is_gone=True
        )
    asked = response.headers.get("Retry-After", "")
    seconds = float(asked) if asked.isdecimal() else (parse_http_date_safe(asked) or 0) - time.time()
    wait = timedelta(seconds=min(seconds, LONGEST_RETRY_AFTER.total_seconds()))
    return Failure(f"The receiver answered {response.status_code}.", wait)
