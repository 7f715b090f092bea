import base64
import hmac
import json
import time
from types import SimpleNamespace

import pytest
from django.utils import timezone
from django.utils.http import http_date

from erasure.models import Webhook
from erasure.webhooks.addresses import is_allowed
from erasure.webhooks.delivery import enqueue_due_deliveries
from tests.support import QuietHandler, serving, succeeded


@pytest.fixture
def receiver():
    class Handler(QuietHandler):
        def do_POST(self):
            server.received.append((self.headers, self.read_body()))
            self.send_response(server.answer)
            self.send_header("Retry-After", server.retry_after)
            self.end_headers()

    with serving(Handler) as url:
        server = SimpleNamespace(received=[], answer=204, retry_after="", url=f"{url}/hook")
        yield server


def deliver(team):
    with team.context():
        Webhook.objects.update(retry_at=timezone.now())
        enqueue_due_deliveries()
    team.run_jobs()


def test_feed_is_delivered_signed_and_again_until_it_is_accepted(team, api, officer, receiver, settings):
    settings.WEBHOOK_NETWORKS = ["127.0.0.1"]
    secret = succeeded(officer.post("/v1/webhooks", url=receiver.url))["secret"]
    memory = api.remember("A shared note")
    api.remember("A private note", visibility="private")
    receiver.answer = 500
    deliver(team)
    assert succeeded(officer.get("/v1/webhooks"))["items"][0]["error"] == "The receiver answered 500."
    receiver.answer = 204
    later = api.remember("A note from while it was down")
    deliver(team)
    deliver(team)

    (first_headers, refused), (headers, body), (_, next_body) = receiver.received
    assert (headers["webhook-id"], body) == (first_headers["webhook-id"], refused)
    assert [change["memoryId"] for change in json.loads(next_body)["items"]] == [later]
    assert [change["memoryId"] for change in json.loads(body)["items"]] == [memory]
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    expected = hmac.digest(base64.b64decode(secret.removeprefix("whsec_")), signed, "sha256")
    assert headers["webhook-signature"] == f"v1,{base64.b64encode(expected).decode()}"


def test_receiver_can_ask_for_a_pause_or_an_end(team, api, officer, receiver, settings):
    settings.WEBHOOK_NETWORKS = ["127.0.0.1"]
    succeeded(officer.post("/v1/webhooks", url=receiver.url))
    api.remember("A shared note")
    receiver.answer = 429
    for asked, hours in (("7200", 2), (http_date(time.time() + 3 * 3600), 3), ("9" * 5000, 24), ("soon", 0)):
        receiver.retry_after = asked
        deliver(team)
        with team.context():
            assert round((Webhook.objects.get().retry_at - timezone.now()).total_seconds() / 3600) == hours
    receiver.answer, receiver.received = 410, []
    deliver(team)
    deliver(team)
    assert len(receiver.received) == 1
    assert succeeded(officer.get("/v1/webhooks"))["items"][0]["disabledAt"]


def test_private_address_is_refused_unless_settings_allow_it(officer, receiver):
    answer = officer.post("/v1/webhooks", url=receiver.url)
    assert (answer.status_code, list(answer.json()["errors"])) == (400, ["url"])


@pytest.mark.parametrize(
    "address", ["10.0.0.1", "192.168.1.1", "169.254.0.1", "::1", "::ffff:127.0.0.1", "64:ff9b::a00:1"]
)
def test_private_addresses_are_told_from_public_ones(address):
    assert not is_allowed(address)
