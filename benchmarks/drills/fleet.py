"""10,000 idle tenants beside a real worker and beat: python -m benchmarks.drills.fleet [--tenants N] [--minutes M]

They all start overdue, as after an upgrade. Once that backlog is gone, their visits are spread over the hours of rest, as
they come to be. It then reports the CPU of all processes, and then how late retention is in 20 tenants that nothing else touches.
"""

import argparse
import time
from datetime import timedelta

import psutil
from django.db import connection
from django.utils import timezone

from benchmarks.service import servers
from erasure.models import Erasure
from memories.models import Memory
from memoryhub.install.embedded import programs
from tenants.context import tenant_context
from tenants.databases import admin_connection
from tenants.jobs.periodic import LONGEST_IDLE_INTERVAL
from tenants.models import Schedule, Tenant, Workspace

AGEING = 20
# Periodic tasks start once a minute, and the last memory comes of age near the end of the window.
GRACE_SECONDS = 60
DAY = timedelta(days=1)
# Workers would have read it when it was written.
OLD_NOTE = {"text": "Old", "is_graphed": True, "details": {"importance": 0.5}}
ADD_WORKSPACES = """
    INSERT INTO tenants_workspace (id, tenant_id, name, settings, created_at)
    SELECT gen_random_uuid(), id, 'main', '{"retention_days": {"fact": 1}}', now() FROM tenants_tenant
"""
# Each also has a daily job.
SPREAD = "UPDATE tenants_schedule SET chores_at = now() + random() * %s, sweep_at = now() + random() * %s"


def cpu_seconds() -> float:
    """Of this process's children, which are the servers, the worker and beat."""
    return sum(sum(each.cpu_times()[:4]) for each in psutil.Process().children(recursive=True))


def cores_during(window: timedelta) -> float:
    before = cpu_seconds()
    time.sleep(window.total_seconds())
    return (cpu_seconds() - before) / window.total_seconds()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tenants", type=int, default=10_000)
    parser.add_argument("--minutes", type=float, default=3)
    options = parser.parse_args()
    with servers() as supervisor:
        tenants = Tenant.objects.bulk_create(Tenant(name=f"idle-{number}") for number in range(options.tenants))
        with admin_connection() as admin:
            admin.execute(ADD_WORKSPACES)
        began = timezone.now()
        for program in (programs.worker(), programs.beat()):
            supervisor.start(program)
        while Schedule.objects.filter(
            chores_at__gt=began + LONGEST_IDLE_INTERVAL / 3, sweep_at__gt=timezone.now()
        ).count() < len(tenants):
            time.sleep(2)
        print(
            f"The first visit of {len(tenants):,} tenants took {(timezone.now() - began).total_seconds():.0f} s",
            flush=True,
        )

        with connection.cursor() as cursor:
            cursor.execute(SPREAD, [LONGEST_IDLE_INTERVAL * 0.75, LONGEST_IDLE_INTERVAL])
        window, due = timedelta(minutes=options.minutes), {}
        print(f"Idle: {cores_during(window):.3f} cores", flush=True)
        for place, tenant in enumerate(tenants[:AGEING]):
            due[tenant.id] = timezone.now() + timedelta(seconds=70) + (window - timedelta(seconds=90)) * place / AGEING
            with tenant_context(tenant.id):
                Memory.objects.create(workspace=Workspace.objects.get(), recorded_at=due[tenant.id] - DAY, **OLD_NOTE)
        Schedule.objects.filter(tenant__in=due).update(chores_at=timezone.now())
        print(f"While {AGEING} tenants erase a memory: {cores_during(window):.3f} cores")
        time.sleep(GRACE_SECONDS)
        late = []
        for tenant_id, due_at in due.items():
            with tenant_context(tenant_id):
                late += [(each.requested_at - due_at).total_seconds() for each in Erasure.objects.all()]
        print(f"Retention reached {len(late)} of {AGEING}, at most {max(late, default=0):.0f} s after its time")


if __name__ == "__main__":
    main()
