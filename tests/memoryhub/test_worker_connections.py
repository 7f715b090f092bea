"""What a worker does with its database connection between tasks."""

from celery import signals
from celery.fixups.django import DjangoWorkerFixup
from django.db import connection

from memoryhub.celery import app
from tenants.tasks import sweep
from tests.support import in_parallel


def backend_of_a_task(fixup):
    fixup.on_task_prerun(sweep)
    signals.task_prerun.send(sweep)
    with connection.cursor() as cursor:
        (backend,) = cursor.execute("SELECT pg_backend_pid()").fetchone()
    fixup.on_task_postrun(sweep)
    signals.task_postrun.send(sweep)
    return backend


def test_tasks_share_a_connection_and_one_that_broke_meanwhile_is_replaced(servers):
    def end(backend):
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_terminate_backend(%s, 10000)", [backend])

    fixup = DjangoWorkerFixup(app)
    first = backend_of_a_task(fixup)
    assert backend_of_a_task(fixup) == first
    in_parallel(lambda _: end(first), 1)
    assert backend_of_a_task(fixup) != first
