import re
import sqlite3
from dataclasses import replace
from pathlib import Path

import pytest

from erasure.export.writing import export_workspace
from tenants.actor import ROLE_SCOPES
from tenants.models import Role
from tests.fixtures.workspace import QUESTIONS, fill
from tests.installs import new_install
from tests.support import ALL_SCOPES, succeeded

FIXTURES = Path(__file__).parents[2] / "fixtures"
NAMED = {
    "agent_id": "agents.name",
    "subject_id": "people.user_id",
    "application_id": "applications.name",
    "run_id": "runs.name",
}


def opened(content):
    database = sqlite3.connect(":memory:")
    database.deserialize(content)
    database.row_factory = sqlite3.Row
    return database


def holdings(content, *, with_ids):
    """Names in place of their ids, and each memory's id or else its place."""
    database = opened(content)
    ids = {row["id"]: place for place, row in enumerate(database.execute("SELECT id FROM memories")) if not with_ids}
    for table, column in (each.split(".") for each in NAMED.values()):
        ids |= dict(map(tuple, database.execute(f"SELECT id, {column} FROM {table}")))
    local = {"workspace_id", "credential_id"} | (set() if with_ids else {"id", "receipt_id", "entry_id"})

    def plain(row):
        shown = str({name: value for name, value in dict(row).items() if name not in local})
        return re.sub(r"[0-9a-f-]{36}", lambda found: str(ids.get(found[0], found[0] if with_ids else "")), shown)

    tables = (
        "memories",
        "links",
        "credits",
        "reputations",
        "outcomes",
        "deliveries",
        "entry_sources",
        "session_entries",
    )
    return {table: sorted(map(plain, database.execute(f"SELECT * FROM {table}"))) for table in tables}


def recalled(api):
    return [
        (found["context"], [item["trust"] for item in found["items"]])
        for question in QUESTIONS
        if (found := api.search(**question))
    ]


@pytest.mark.slow
def test_export_imported_beside_its_origin_is_the_same_and_recalls_the_same(team, api, new_team):
    fill(team)
    export = api.export()
    other = new_team().client("ada", scopes=ALL_SCOPES)
    rehearsed, report = succeeded(other.upload(export, dryRun=True)), succeeded(other.upload(export))
    assert (report["rejected"], report["imported"]) == ([], rehearsed["imported"])
    for importer in (other, api):
        assert succeeded(importer.upload(export))["imported"] == 0
        assert holdings(importer.export(), with_ids=False) == holdings(export, with_ids=False)
    assert all(holdings(export, with_ids=False).values())
    assert recalled(other) == recalled(api)


@pytest.mark.slow
def test_export_imported_into_an_empty_install_keeps_its_ids(team, api, tmp_path):
    fill(team)
    # Otherwise the new install's worker would read the notes, and record what it found, between the two exports.
    team.run_periodic_tasks()
    team.run_jobs()
    (tmp_path / "first").write_bytes(api.export())
    with new_install() as install:
        install.up()
        install.run("import", tmp_path / "first", "--tenant=t", "--workspace=w", "--create")
        install.run("export", tmp_path / "second", "--tenant=t", "--workspace=w")
    first, second = (holdings((tmp_path / name).read_bytes(), with_ids=True) for name in ("first", "second"))
    assert second == first


@pytest.mark.parametrize("fixture", sorted(FIXTURES.glob("export-*.sqlite")), ids=lambda path: path.name)
def test_export_of_each_released_version_still_imports(api, fixture):
    assert succeeded(api.upload(fixture.read_bytes()))["rejected"] == []
    assert "Tallinn" in api.search("where is Quillfen based")["context"]
    assert succeeded(api.get("/v1/skills/release"))["version"] == 2


@pytest.mark.slow
def test_old_export_brings_nothing_erased_back(team, api):
    fill(team)
    export = api.export()
    succeeded(api.post("/v1/erasures", userId="kim", cascade=True))
    team.run_jobs()
    report = succeeded(api.upload(export))
    assert (report["imported"], {each["code"] for each in report["rejected"]}) == (0, {"erased"})
    # A signature in base64 may have these three letters.
    assert re.findall(rb"(?s).{60}kim.{60}", re.sub(rb"\"[A-Za-z0-9+/]{43,}=+\"", b"", api.export())) == []


@pytest.mark.slow
def test_export_has_no_credential_and_an_auditors_has_nothing_restricted(team, api):
    fill(team)
    auditor = replace(team.system, member_id=1, scopes=ROLE_SCOPES[Role.AUDITOR])
    with export_workspace(auditor) as file:
        partial = file.read()
    assert (b"scratch" in api.export(), b"scratch" in partial, b"Tallinn" in partial) == (True, False, True)
    assert b"vegetarian" not in partial
    assert api.key[-24:].encode() not in api.export()


def test_edited_or_newer_export_is_refused_clearly(team, api, new_team):
    fill(team)
    other, database = new_team().client("ada", scopes=ALL_SCOPES), opened(api.export())
    database.executescript(
        "UPDATE memories SET visibility = 'all' WHERE kind = 'diary'; UPDATE export SET version = 99"
    )
    assert "version 99" in other.upload(database.serialize()).json()["detail"]
    database.executescript("UPDATE export SET version = 1")
    (rejected,) = succeeded(other.upload(database.serialize()))["rejected"]
    assert "visibility" in rejected["reason"]
