"""Holds and erasures outlast a restore, also those of the first release."""

import json
from contextlib import contextmanager
from pathlib import Path

import httpx
import psycopg
import pytest
from django.core.management import call_command

from erasure.proof.signing import is_intact
from tenants.databases import admin_connection
from tenants.isolation import tenant_models
from tests.erasure.support import certificate, hold, release, request_erasure, status, stored_texts
from tests.installs import new_install
from tests.support import ALL_SCOPES, eventually, succeeded

pytestmark = pytest.mark.slow

FIRST_RELEASE = Path(__file__).parents[1] / "fixtures" / "governance-0.1.0"


@pytest.fixture
def undone_by_restore(team, settings, tmp_path):
    """The tenant's rows go back to how they were before the block, and the worker's ledger file is replayed."""
    settings.LEDGER_FILE = tmp_path / "ledger.jsonl"
    tables = [model._meta.db_table for model in tenant_models()]

    @contextmanager
    def block():
        with admin_connection() as admin:
            own = f"WHERE tenant_id = '{team.tenant_id}'"
            for table in tables:
                admin.execute(f"CREATE TEMP TABLE kept_{table} AS SELECT * FROM {table} {own}")
            yield
            team.run_jobs()
            with admin.transaction():
                for table in tables:
                    admin.execute(f"DELETE FROM {table} {own}; INSERT INTO {table} SELECT * FROM kept_{table}")
                    admin.execute(f"DROP TABLE kept_{table}")
        for _ in range(2):
            call_command("ledger", "replay", settings.LEDGER_FILE)
            team.run_jobs()

    return block


@pytest.mark.parametrize("name", ["userId", "runId", "application", "source"])
@pytest.mark.parametrize("is_in_backup", [True, False])
def test_hold_that_was_placed_after_the_backup_is_in_force(
    api, officer, undone_by_restore, settings, name, is_in_backup
):
    if is_in_backup:
        api.remember("Likes tea", **{name: "Quillfen"})
    with undone_by_restore():
        placed = hold(officer, **{name: "Quillfen"}, reason="Quillfen sues", reference="CASE-12")
    assert "Quillfen" not in settings.LEDGER_FILE.read_text()
    assert api.delete(f"/v1/memories/{api.remember('Likes jazz', **{name: 'Quillfen'})}").json()["status"] == "held"
    (restored,) = succeeded(officer.get("/v1/holds"))["items"]
    same = ("id", "target", "reference", "placedAt", "placedByKey")
    assert [restored[field] for field in same] == [placed[field] for field in same]


def test_held_erasure_is_held_again(team, api, officer, undone_by_restore):
    api.remember("Likes tea", userId="kim")
    with undone_by_restore():
        placed, erasure = hold(officer, userId="kim"), request_erasure(officer, userId="kim")
    assert (status(officer, erasure), api.listed(), stored_texts(team)) == ("held", [], "Likes tea")
    release(officer, placed)
    team.run_jobs()
    assert (status(officer, erasure), stored_texts(team)) == ("complete", "")


def test_erasure_that_was_cancelled_after_the_backup_does_not_run_on_release(api, officer, undone_by_restore):
    memory = api.remember("Likes tea", userId="kim")
    placed, erasure = hold(officer, userId="kim"), request_erasure(officer, userId="kim")
    with undone_by_restore():
        succeeded(officer.post(f"/v1/erasures/{erasure}/cancel"))
        release(officer, placed)
    assert (status(officer, erasure), api.listed()) == ("cancelled", [memory])
    assert succeeded(officer.get("/v1/holds"))["items"] == []


def test_hold_that_came_too_late_does_not_bring_erased_data_back(team, api, officer, undone_by_restore):
    api.remember("Likes tea", userId="kim")
    with undone_by_restore():
        erasure = request_erasure(officer, userId="kim", reference="DSR-7")
        team.run_jobs()
        placed = hold(officer, userId="kim")
    assert (certificate(officer, erasure)["reference"], stored_texts(team)) == ("DSR-7", "")
    assert [each["id"] for each in succeeded(officer.get("/v1/people/kim/erasures"))["items"]] == [erasure]
    assert [(each["id"], each["target"]) for each in succeeded(officer.get("/v1/holds"))["items"]] == [
        (placed["id"], "kim")
    ]


def test_holds_erasures_ledger_and_certificate_of_the_first_release_carry_over():
    with new_install() as install:
        backup, ledger, issued = (f"{FIRST_RELEASE}.{ending}" for ending in ("zip", "jsonl", "json"))
        assert "Replayed 1 erasures" in install.run("restore", backup, f"--ledger={ledger}").stdout
        install.up()
        options = ["--tenant=fixture", "--workspace=main", "--agent=ada", *(f"--scope={each}" for each in ALL_SCOPES)]
        install.key = install.run("key", "create", *options).stdout.split()[0]

        def texts(**filters):
            return [
                each["text"] for each in install.call("GET", str(httpx.URL("/v1/memories", params=filters)))["items"]
            ]

        erasures = install.call("GET", "/v1/erasures")["items"]
        for erasure in (each for each in erasures if each["status"] == "complete"):
            assert is_intact(install.call("GET", f"/v1/erasures/{erasure['id']}/certificate"))
        assert is_intact(json.loads(Path(issued).read_text()))
        assert "Signed by this install" in install.run("verify", issued).stdout
        assert [each["status"] for each in install.call("GET", "/v1/people/lena/erasures")["items"]] == ["complete"]
        assert texts(userId="lena") == texts(userId="carl") == []
        eventually(
            lambda: "Wombatville" not in install.call("POST", "/v1/search", query="ships", userId="bob")["context"]
        )

        holds = install.call("GET", "/v1/holds")["items"]
        assert sorted(each["target"] for each in holds) == ["carl", "kim", "lena"]
        with psycopg.connect(json.loads(install.run("info", "--json").stdout)["adminDatabaseUrl"]) as admin:
            assert admin.execute("SELECT FROM erasure_hold").rowcount == 3
            assert admin.execute("SELECT FROM erasure_erasure WHERE target_name LIKE 'dora%'").rowcount == 0

        (carls,) = install.call("GET", "/v1/people/carl/erasures")["items"]
        install.call("POST", f"/v1/erasures/{carls['id']}/cancel")
        assert texts(userId="carl", kinds="fact") == ["Carl moved to Oslo", "Carl likes tea"]
        install.call("DELETE", f"/v1/holds/{next(each['id'] for each in holds if each['target'] == 'kim')}")
        assert texts(userId="bob", kinds="fact") == ["Bob drives her home"]
