from datetime import timedelta

import pytest
from django.core.management import call_command
from django.utils import timezone

from tenants.models import Tenant
from tests.support import ALL_SCOPES, Api, in_parallel, succeeded


def put_on_plan(team, *limits, name="plan", trial=()):
    call_command("plan", "set", f"{name}-{team.name}", *limits)
    call_command("plan", "assign", f"{name}-{team.name}", f"--tenant={team.name}", *trial)


def quota(api):
    return succeeded(api.get("/v1/status"))["quota"]


def test_operations_are_counted_and_unlimited_by_default(api):
    succeeded(api.post("/v1/memories/batch", items=[{"text": "One"}, {"text": "Two"}]))
    api.search("one")
    assert api.post("/v1/memories", text="Refused", visibility="user").status_code == 400
    assert (quota(api)["used"], quota(api)["remaining"]) == (3, None)


def test_quota_is_exact_under_concurrency(team, api):
    put_on_plan(team, "--operations=13")
    answers = in_parallel(lambda _: Api(api.key).get("/v1/memories"), 30)
    assert sorted(answer.status_code for answer in answers) == [200] * 13 + [429] * 17
    assert all(int(answer["Retry-After"]) > 0 for answer in answers if answer.status_code == 429)
    assert (quota(api)["used"], quota(api)["remaining"]) == (13, 0)


def test_erasure_and_export_are_never_refused_for_quota(team):
    api = team.client(scopes=ALL_SCOPES)
    memory = api.remember("Kim likes tea", userId="kim")
    put_on_plan(team, "--operations=0")
    assert api.post("/v1/search", query="tea").json()["code"] == "quota_exceeded"
    succeeded(api.get("/v1/people/kim/export"))
    succeeded(api.delete(f"/v1/memories/{memory}"))
    succeeded(api.post("/v1/erasures", userId="kim"))


def test_trial_ends_on_the_tenants_own_plan(team, api):
    put_on_plan(team, "--operations=50000")
    put_on_plan(team, "--operations=900000", name="trial", trial=["--trial-days=14"])
    assert quota(api)["limit"] == 900_000
    Tenant.objects.filter(id=team.tenant_id).update(trial_ends_at=timezone.now() - timedelta(seconds=1))
    assert (quota(api)["limit"], quota(api)["trialEndsAt"]) == (50_000, None)


@pytest.mark.parametrize("set_by", ["key", "plan"])
def test_rate_is_limited_for_each_key(team, monkeypatch, set_by):
    monkeypatch.setattr("tenants.plans.minute_and_second", lambda: (1, 15))
    if set_by == "plan":
        put_on_plan(team, "--key-rate=2")
    first, second = (team.client(rate=2 if set_by == "key" else None) for _ in range(2))
    assert [api.get("/v1/status").status_code for api in (first, first, first, second)] == [200, 200, 429, 200]
    assert first.get("/v1/status")["Retry-After"] == "45"
