"""How workers share themselves out, with a queue of wake-ups standing in for the broker."""

from collections import deque
from contextlib import suppress

import pytest

from tenants import tasks
from tenants.jobs import kinds
from tenants.jobs.kinds import JOB_KINDS, JobKind, Queue
from tenants.models import Workspace


@pytest.fixture
def broker(monkeypatch):
    messages = deque()
    monkeypatch.setattr(kinds.current_app, "send_task", lambda name, args, queue: messages.append(args))
    return messages


def test_tenants_take_turns_and_none_sees_anothers_rows(new_team, broker, monkeypatch):
    seen = []

    def look(job):
        with tasks.tenant_context(job.tenant_id):
            seen.append((job.tenant_id, set(Workspace.objects.values_list("tenant_id", flat=True))))
            if job.key == "3":
                raise ValueError("One task fails midway.")

    kind = JobKind("look", Queue.CONSOLIDATION, look, 1, None)
    monkeypatch.setitem(JOB_KINDS, "look", kind)
    busy, quiet = new_team(), new_team()
    for team, jobs in ((busy, 100), (quiet, 5)):
        with team.context():
            for number in range(jobs):
                kind.enqueue(number)
    with suppress(IndexError):
        while True:
            tasks.work(*broker.popleft())

    assert len(seen) == 105
    assert all(visible == {tenant_id} for tenant_id, visible in seen)
    assert [tenant_id for tenant_id, _ in seen[:10]] == [busy.tenant_id, quiet.tenant_id] * 5
