from dataclasses import replace
from datetime import timedelta

import pytest
from django.db import ProgrammingError
from django.utils import timezone

from erasure.requests import EraseInConsole, Reject, approve_erasure, erase_in_console, reject_erasure
from memories.models import Memory, Receipt
from memories.sessions.store import ENTRY_KEYS
from tenants.models import Event
from tenants.problems import Forbidden
from tenants.redis import redis_client, tenant_key
from tenants.schema import ById
from tests.erasure.support import status
from tests.support import succeeded


def test_bulk_erasure_waits_for_a_second_person(team, api, officer):
    team.set_policy(erasure_needs_approval=True)
    memory = api.remember("Kim likes tea", userId="kim")
    asker, second = (replace(team.system, member_id=member_id) for member_id in (1, 2))
    rejected = succeeded(officer.post("/v1/erasures", userId="kim"))
    assert (rejected["status"], api.listed()) == ("awaiting_review", [memory])
    reject_erasure(second, Reject(id=rejected["id"], reason="Not verified"))
    assert succeeded(officer.get(f"/v1/erasures/{rejected['id']}"))["rejection"] == "Not verified"

    asked = erase_in_console(asker, EraseInConsole(reach="person", user_id="kim")).id
    with pytest.raises(Forbidden):
        approve_erasure(asker, ById(id=asked))
    approve_erasure(second, ById(id=asked))
    team.run_jobs()
    assert succeeded(officer.get(f"/v1/erasures/{asked}/certificate"))["approvedBySecondPerson"]
    assert api.listed() == []


def test_hold_keeps_data_out_of_recall_until_it_is_released(team, api, officer):
    memory = api.remember("Kim likes tea", userId="kim")
    entry = succeeded(api.post("/v1/runs/r/entries", text="Kim said hello", userId="kim"))["id"]
    hold = succeeded(officer.post("/v1/holds", userId="kim", reason="Case 12"))["id"]
    answer = api.delete(f"/v1/memories/{memory}")
    assert (answer.status_code, answer.json()["status"]) == (409, "held")
    erasure = succeeded(officer.post("/v1/erasures", userId="kim"))["id"]
    team.run_jobs()
    assert (status(officer, erasure), api.found("tea hello", userId="kim", runId="r")) == ("held", [])
    assert redis_client().ttl(tenant_key(team.tenant_id, ENTRY_KEYS, entry)) == -1
    with team.context():
        assert Memory.objects.get(id=memory).text == "Kim likes tea"

    succeeded(officer.delete(f"/v1/holds/{hold}"))
    team.run_jobs()
    assert {status(officer, erasure), status(officer, answer.json()["erasureId"])} == {"complete"}
    assert not redis_client().exists(tenant_key(team.tenant_id, ENTRY_KEYS, entry))


def test_retention_erases_by_kind_and_age_except_what_is_held(team, api, officer):
    team.set_policy(retention_days={"message": 30}, receipt_retention_days=30)
    api.remember("An old message", kind="message")
    kept = {api.remember("An old fact"), api.remember("A held message", kind="message", userId="kim")}
    succeeded(officer.post("/v1/holds", userId="kim", reason="Case 12"))
    receipt = api.search("old")["receiptId"]
    with team.context():
        Memory.objects.update(recorded_at=timezone.now() - timedelta(days=31))
        Receipt.objects.update(created_at=timezone.now() - timedelta(days=31))
    kept.add(api.remember("A new message", kind="message"))
    team.run_periodic_tasks()
    team.run_jobs()
    assert set(api.listed()) == kept
    assert api.get(f"/v1/receipts/{receipt}").status_code == 404


@pytest.mark.parametrize("change", [lambda events: events.update(type="x"), lambda events: events.delete()])
def test_application_role_cannot_alter_the_audit_trail(team, change):
    with pytest.raises(ProgrammingError, match="permission denied"), team.context():
        change(Event.objects.all())
