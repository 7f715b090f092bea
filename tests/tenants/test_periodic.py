"""Periodic work, driven by hand. Only the tenants of each test are due."""

from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from memories.models import Memory, Receipt, Run
from memoryhub.install import doctor
from tenants import activity, tasks
from tenants.jobs import periodic
from tenants.jobs.health import queue_health
from tenants.models import Job, Schedule
from tests.console.support import page, signed_in

HOUR = timedelta(hours=1)


@pytest.fixture(autouse=True)
def only_ours(servers, monkeypatch):
    monkeypatch.setattr(activity, "NOTE_EVERY_SECONDS", 0)
    monkeypatch.setattr(periodic, "TIME_SLICE_SECONDS", 600)
    periodic.add_missing_schedules()
    later = timezone.now() + HOUR
    Schedule.objects.update(sweep_at=later, chores_at=later)
    yield
    Schedule.objects.all().delete()


def schedule(team):
    return Schedule.objects.filter(tenant_id=team.tenant_id)


def waits(team):
    """Until its sweep, and its periodic tasks."""
    return [moment - timezone.now() for moment in schedule(team).values_list("sweep_at", "chores_at").get()]


def fall_idle(team):
    """Visits it as the workers would, until it rests."""
    periodic.add_missing_schedules()
    for _ in range(5):
        schedule(team).update(active_until=None, sweep_at=timezone.now(), chores_at=timezone.now())
        tasks.start_periodic_tasks()
        tasks.sweep()
        if min(waits(team)) > activity.PERIODIC_TASKS_EVERY:
            return
        with activity.as_upkeep():
            team.run_jobs()
    raise AssertionError(f"It never rested: {waits(team)}")


def test_an_idle_tenant_rests_for_hours_and_a_write_brings_both_visits_forward(team, api):
    fall_idle(team)
    assert min(waits(team)) > 2 * HOUR
    api.search("anything")
    assert min(waits(team)) > 2 * HOUR
    api.remember("Tea at four")
    sweep, periodic_tasks = waits(team)
    assert (sweep <= timedelta(), periodic_tasks <= activity.PERIODIC_TASKS_EVERY) == (True, True)
    tasks.sweep()
    assert timedelta() < waits(team)[0] <= activity.SWEEP_EVERY


@pytest.mark.parametrize("ageing", ["memory", "query", "run"])
def test_an_idle_tenant_is_visited_when_something_comes_of_age(team, api, ageing):
    team.set_policy(retention_days={"fact": 3}, query_retention_days=2, idle_minutes=600)
    api.remember("Tea at four", runId="r")
    api.search("tea")
    rows, column, age = {
        "memory": (Memory.objects, "recorded_at", timedelta(days=3)),
        "query": (Receipt.objects, "created_at", timedelta(days=2)),
        "run": (Run.objects, "last_active_at", timedelta(minutes=600)),
    }[ageing]
    with team.context():
        rows.update(**{column: F(column) - age + HOUR})
    fall_idle(team)
    assert HOUR - timedelta(minutes=5) < waits(team)[1] <= HOUR


def test_what_a_hold_keeps_past_its_age_does_not_keep_a_tenant_awake(team):
    api = team.client("ada", scopes=["read", "write", "govern"])
    team.set_policy(retention_days={"fact": 1})
    api.remember("Tea at four", userId="kim")
    api.post("/v1/holds", userId="kim", reason="A dispute")
    with team.context():
        Memory.objects.update(recorded_at=timezone.now() - timedelta(days=9))
    fall_idle(team)
    assert (min(waits(team)) > HOUR / 4, len(api.listed(kinds="fact"))) == (True, 1)


def test_a_delayed_job_is_followed_until_it_ends_and_a_failed_one_is_still_counted(team):
    fall_idle(team)
    with team.context():
        Job.objects.filter(finished_at=None).update(due_at=timezone.now() + HOUR)
    fall_idle(team)
    assert HOUR - timedelta(minutes=5) < waits(team)[0] <= HOUR
    team.end_leases()
    schedule(team).update(sweep_at=timezone.now())
    tasks.sweep()
    assert max(waits(team)) <= activity.PERIODIC_TASKS_EVERY
    before = queue_health()["maintenance"].failed
    with team.context():
        Job.objects.update(status=Job.Status.FAILED, finished_at=timezone.now())
    fall_idle(team)
    assert queue_health()["maintenance"].failed == before + 1


def test_short_turns_reach_every_tenant_oldest_first_whoever_fails(new_team, monkeypatch):
    teams, visited = [new_team() for _ in range(4)], []

    def task(tenant_id):
        visited.append(tenant_id)
        assert tenant_id != teams[3].tenant_id

    monkeypatch.setattr(periodic, "PERIODIC_TASKS", [task])
    monkeypatch.setattr(periodic, "TIME_SLICE_SECONDS", 0)
    periodic.add_missing_schedules()
    for minutes, team in enumerate(teams):
        schedule(team).update(chores_at=timezone.now() - timedelta(minutes=minutes))
    while periodic.visit_due("chores_at", periodic.run_and_reschedule):
        pass
    assert visited == [team.tenant_id for team in reversed(teams)]
    assert [waits(team)[1] > HOUR for team in teams] == [True, True, True, False]


def test_doctor_the_metrics_and_the_console_say_when_it_is_behind(team, client):
    periodic.add_missing_schedules()
    owner = signed_in(team.tenant_id)
    schedule(team).update(chores_at=timezone.now() - HOUR)
    assert "is 60 minutes behind" in owner.get(page(Job)).text
    assert "memoryhub_periodic_lag_seconds 36" in client.get("/metrics").text
    assert "Periodic work, such as retention, is 3,6" in " ".join(doctor.CHECKS["queue lag"]())
