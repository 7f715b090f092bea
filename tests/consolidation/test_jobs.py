from itertools import count

import pytest
from django.utils import timezone

from consolidation import jobs, pipeline, sources
from memories.models import Kind, Memory
from tenants.jobs.retry import retry_job
from tenants.models import Job
from tenants.schema import ById
from tests.consolidation.support import ROTATIONS
from tests.support import in_parallel

pytestmark = pytest.mark.slow

LINES = [*ROTATIONS["first"], "user: Never rotate certificates on a Friday."]
EACH_ONCE = [
    (Kind.EPISODE, 1),
    *[(Kind.MESSAGE, 1)] * len(LINES),
    (Kind.PREFERENCE, 1),
    (Kind.PROCEDURE, 1),
    (Kind.PROFILE, 1),
]


@pytest.fixture
def owed(runs, team):
    runs.say("r", *LINES, userId="kim")
    runs.report("r", deploySuccess=True)
    runs.request("r")
    with team.context():
        return Job.objects.get(kind=jobs.consolidation.name)


def made(team):
    with team.context():
        return sorted(Memory.objects.values_list("kind", "support"))


def make_due(team):
    with team.context():
        Job.objects.update(due_at=timezone.now())


def test_several_workers_on_one_run_make_everything_once(owed, team):
    in_parallel(lambda _: jobs.consolidation.run(owed), 3)
    assert made(team) == EACH_ONCE


@pytest.mark.parametrize("writes", range(3))
def test_a_crash_after_any_write_leaves_nothing_half_made(owed, team, monkeypatch, writes):
    store, calls = sources.store_derived, count()

    def store_then_crash(*arguments):
        store(*arguments)
        if next(calls) == writes:
            raise KeyboardInterrupt

    monkeypatch.setattr(sources, "store_derived", store_then_crash)
    with pytest.raises(KeyboardInterrupt):
        team.run_jobs()
    make_due(team)
    team.run_jobs()
    assert made(team) == EACH_ONCE


@pytest.mark.parametrize("retried_from", ["console", "api"])
def test_a_failing_job_backs_off_shows_its_error_and_can_be_retried(owed, runs, team, monkeypatch, retried_from):
    monkeypatch.setattr(pipeline, "distil", lambda *_: 1 / 0)
    waits = []
    for _ in range(jobs.consolidation.max_attempts):
        make_due(team)
        team.run_jobs(may_fail=True)
        with team.context():
            waits.append(Job.objects.get(id=owed.id).due_at - timezone.now())
    assert waits[0] < waits[1] < waits[2]
    state = runs.state("r")
    assert state["status"] == "failed" and "ZeroDivisionError" in state["error"]
    monkeypatch.undo()
    if retried_from == "console":
        retry_job(team.system, ById(id=owed.id))
    else:
        runs.request("r")
    team.run_jobs()
    assert runs.state("r")["status"] == "consolidated" and made(team) == EACH_ONCE
