"""Owes each existing workspace the job that brings the copies of its changed facts in line."""

from django.db import migrations

# Migrations run as the admin role, which sees every tenant's rows, and outside any tenant's context.
ENQUEUE = """
    INSERT INTO tenants_job
        (id, tenant_id, kind, key, queue, payload, status, attempts, due_at, error, trace, created_at)
    SELECT gen_random_uuid(), tenant_id, 'reconcile_copies', id::text, 'maintenance', '{}', 'queued', 0, now(), '', '{}', now()
    FROM tenants_workspace
    ON CONFLICT DO NOTHING
"""


class Migration(migrations.Migration):
    dependencies = [
        ("consolidation", "0002_statements"),
        ("erasure", "0001_initial"),
        ("memories", "0007_statements"),
    ]

    operations = [
        # Fails, rather than skip every workspace, under a role that row-level security confines.
        migrations.RunSQL(["SET LOCAL row_security = off", ENQUEUE], migrations.RunSQL.noop),
    ]
