import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from django.db import connections

from tenants.context import tenant_cursor
from tenants.problems import Unavailable


@contextmanager
def locked_elsewhere(team):
    locked, done = threading.Event(), threading.Event()

    def hold():
        with team.context(lock=True):
            locked.set()
            done.wait()
        connections.close_all()

    with ThreadPoolExecutor(1) as pool:
        pool.submit(hold)
        locked.wait()
        try:
            yield
        finally:
            done.set()


def test_a_write_gives_up_on_its_tenants_lock_while_recall_goes_on(team, api, settings):
    settings.LOCK_TIMEOUT = 1
    note = api.remember("The VPN port is 1194.")

    with locked_elsewhere(team):
        refused = api.post("/v1/memories", text="Invoices go out on the 3rd.")
        assert api.found("Which port does the VPN use?") == [note]

    assert (refused.status_code, refused.json()["code"], refused["Retry-After"]) == (503, "timeout", "5")
    assert "other changes" in refused.json()["detail"]
    assert api.listed() == [note]


def test_a_statement_that_runs_too_long_is_stopped(team, settings):
    settings.STATEMENT_TIMEOUT = 1
    with pytest.raises(Unavailable, match="more than 1 s"), team.context(), tenant_cursor() as cursor:
        cursor.execute("SELECT pg_sleep(30)")
