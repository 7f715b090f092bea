"""`memoryhub archive-events`."""

import gzip
import hashlib
import io
import json
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from erasure import archiving
from erasure.models import Webhook
from erasure.reconciling import excise_deleted_facts
from memoryhub.install import event_archive
from tenants.databases import admin_connection
from tenants.models import Event
from tests.console.support import signed_in
from tests.erasure.support import hold, release, request_erasure, say
from tests.support import ALL_SCOPES, in_parallel, succeeded


@pytest.fixture
def officer(team):
    return team.client("officer", scopes=ALL_SCOPES)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "events.jsonl.gz"


def archive(team, file, before=None):
    arguments = [f"--before={(before or timezone.now()).isoformat()}", f"--to={file}", f"--tenant={team.name}"]
    call_command("archive-events", *arguments, stdout=(output := io.StringIO()))
    return output.getvalue()


def archived(file):
    return [json.loads(line) for line in gzip.decompress(file.read_bytes()).splitlines()[1:]]


def events(team, **filters):
    with team.context():
        return {str(event.id): event for event in Event.objects.filter(**filters).order_by("position")}


def write_and_forget(team, api, text="Kim likes tea", **fields):
    memory = api.remember(text, **fields)
    succeeded(api.delete(f"/v1/memories/{memory}"))
    team.run_jobs()
    return memory


def age(team, days):
    """As if all that the tenant has done so far had happened that long ago."""
    with admin_connection() as admin:
        admin.execute(
            "UPDATE tenants_event SET at = at - %s, position = position - %s WHERE tenant_id = %s",
            [timedelta(days=days), days * 86_400 * 10**6, team.tenant_id],
        )


@pytest.mark.slow
def test_old_events_move_to_the_file_and_the_trail_says_so(team, api, new_team, file, monkeypatch):
    monkeypatch.setattr(archiving, "BATCH", 1)
    monkeypatch.setattr(event_archive, "BATCH", 1)
    neighbour = new_team()
    write_and_forget(neighbour, neighbour.client())
    kept, gone, cut = api.remember("Lee likes coffee"), write_and_forget(team, api), timezone.now()
    write_and_forget(team, api, "Kim likes cocoa")
    before, neighbours = events(team), events(neighbour)

    assert "holds 2 events. Removed 2" in archive(team, file, cut)
    lines, after = archived(file), events(team)
    assert [(line["type"], line["target_id"]) for line in lines] == [("memory.created", gone), ("memory.deleted", gone)]
    assert set(lines[0]) == {field.attname for field in Event._meta.fields}
    assert before.keys() - after.keys() == {line["id"] for line in lines}
    (note,) = (after[each] for each in after.keys() - before.keys())
    digest = hashlib.sha256(file.read_bytes()).hexdigest()
    assert (note.type, note.details["events"], note.details["sha256"]) == ("audit.archived", 2, digest)
    assert (events(neighbour).keys(), api.listed()) == (neighbours.keys(), [kept])
    assert digest[:12] in signed_in(team.tenant_id).get("/admin/tenants/event/?about=audit").text


def test_without_a_tenant_it_archives_every_one(new_team, file):
    teams = [new_team(), new_team()]
    for team in teams:
        write_and_forget(team, team.client())
        age(team, 9_000)
    cut = (timezone.now() - timedelta(days=8_000)).date()
    call_command("archive-events", f"--before={cut}", f"--to={file}", stdout=io.StringIO())
    assert {line["tenant_id"] for line in archived(file)} == {str(team.tenant_id) for team in teams}
    assert [events(team, type__startswith="memory.") for team in teams] == [{}, {}]


def test_the_file_names_no_one_and_governance_stays(team, api, officer, file):
    api.remember("Kimberly keeps bees", userId="kimberly", runId="apiary", tags=["apiary"])
    say(api, "Kimberly said hello", run="apiary", userId="kimberly")
    succeeded(api.post("/v1/runs/apiary/consolidate"))
    erasure_id = request_erasure(officer, userId="kimberly")
    team.run_jobs()
    age(team, 100)
    archive(team, file)
    assert {"entry.created", "memory.deleted", "run.consolidation_requested"} <= {
        line["type"] for line in archived(file)
    }
    assert not any(word in gzip.decompress(file.read_bytes()).lower() for word in (b"kimberly", b"apiary", b"bees"))
    assert {"key.issued", "erasure.requested", "erasure.completed"} <= {event.type for event in events(team).values()}
    succeeded(officer.get(f"/v1/erasures/{erasure_id}/certificate"))


def test_a_recent_entry_that_was_erased_is_not_brought_back_by_a_replay(team, api, file):
    entry = say(api, "Kim said hello", idempotencyKey="one")
    succeeded(api.delete(f"/v1/memories/{entry}"))
    team.run_jobs()
    age(team, 80)
    archive(team, file)
    assert api.post("/v1/runs/r/entries", text="Kim said hello", idempotencyKey="one").json()["code"] == "erased"


@pytest.mark.slow
@pytest.mark.parametrize(("target", "elsewhere"), [({"runId": "r"}, 2), ({"userId": "lee"}, 0)])
def test_a_hold_keeps_events_until_it_is_released(team, api, officer, tmp_path, target, elsewhere):
    write_and_forget(team, api)
    write_and_forget(team, team.client(workspace="other"))
    placed = hold(officer, **target)
    assert f"Removed {elsewhere} " in archive(team, tmp_path / "held")
    release(officer, placed)
    assert f"Removed {4 - elsewhere} " in archive(team, tmp_path / "released")


def test_a_hold_that_comes_during_the_removal_undoes_it(team, api, officer, file, monkeypatch):
    write_and_forget(team, api)
    lock = archiving.lock_tenant
    monkeypatch.setattr(
        archiving, "lock_tenant", lambda: (in_parallel(lambda _: hold(officer, userId="lee"), 1), lock())
    )
    with pytest.raises(CommandError, match="legal hold"):
        archive(team, file)
    assert (len(events(team, type__startswith="memory.")), events(team, type="audit.archived")) == (2, {})


def test_changes_stay_until_webhooks_and_the_upgrade_are_done_with_them(team, api, tmp_path):
    write_and_forget(team, api)
    created, deleted = events(team, type__startswith="memory.").values()
    with team.context():
        Webhook.objects.create(workspace_id=team.system.workspace_id, position=created.position - 1)
    assert "Removed 0 " in archive(team, tmp_path / "undelivered")
    with team.context():
        Webhook.objects.update(position=deleted.position)
        excise_deleted_facts.enqueue(team.system.workspace_id)
    archive(team, tmp_path / "upgrading")
    assert [line["type"] for line in archived(tmp_path / "upgrading")] == ["memory.created"]
    team.run_jobs()
    archive(team, tmp_path / "done")
    assert [line["type"] for line in archived(tmp_path / "done")] == ["memory.deleted"]


@pytest.mark.parametrize("crashing", [(event_archive, "archivable_events"), (archiving, "lock_tenant")])
def test_after_a_crash_nothing_is_lost_and_the_same_command_finishes(team, api, file, monkeypatch, crashing):
    write_and_forget(team, api)
    before, cut = events(team).keys(), timezone.now()
    with monkeypatch.context() as patched, pytest.raises(ZeroDivisionError):
        patched.setattr(*crashing, lambda *_: 1 / 0)
        archive(team, file, cut)
    assert events(team).keys() == before
    assert "Removed 2 " in archive(team, file, cut)
    content = file.read_bytes()
    assert "holds 2 events. Removed 0 " in archive(team, file, cut)
    assert (file.read_bytes(), len(events(team, type="audit.archived"))) == (content, 1)


def test_a_file_that_is_damaged_or_of_another_run_is_left_alone(team, api, file):
    write_and_forget(team, api)
    before, cut = events(team).keys(), timezone.now()
    event_archive.write_archive(file, event_archive.header_of(cut, team.name), [team.tenant_id], cut)
    whole = file.read_bytes()
    for content, date in ((whole, timezone.now()), (whole[:-4], cut), (b"Notes", cut), (b"", cut)):
        file.write_bytes(content)
        with pytest.raises(CommandError, match="Choose another name"):
            archive(team, file, date)
        assert (file.read_bytes(), events(team).keys()) == (content, before)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--before=soon"], "RFC 3339"),
        (["--before=9000-01-01"], "future"),
        (["--before=2020-01-01", "--tenant=nobody"], "no tenant"),
        (["--before=2020-01-01", "--to=/missing/folder/events.gz"], "Cannot write"),
    ],
)
def test_bad_arguments_are_named(servers, file, arguments, message):
    with pytest.raises(CommandError, match=message):
        call_command("archive-events", f"--to={file}", *arguments)
    assert not file.exists()


def test_only_a_reader_that_missed_an_archived_change_is_told_to_start_again(team, api, file):
    def read(cursor=None, **query):
        return api.get("/v1/changes", **query, **({"cursor": cursor} if cursor else {}))

    kept = [api.remember("Lee likes coffee"), api.remember("Lee has a bicycle")]
    behind = succeeded(read())["nextCursor"]
    write_and_forget(team, api)
    caught_up = succeeded(read())["nextCursor"]
    archive(team, file)
    later = api.remember("Lee moved to Oslo")

    assert (read(behind).status_code, read(behind).json()["code"]) == (409, "cursor_expired")
    assert [change["memoryId"] for change in succeeded(read(caught_up))["items"]] == [later]
    cursor = None
    for memory in (*kept, later):
        page = succeeded(read(cursor, limit=1))
        assert [change["memoryId"] for change in page["items"]] == [memory]
        cursor = page["nextCursor"]


def test_a_reader_for_whom_nothing_changes_keeps_its_cursor(team, api, file):
    api.remember("Lee likes coffee")
    write_and_forget(team, team.client(workspace="other"))
    age(team, 10)
    cursor = succeeded(api.get("/v1/changes"))["nextCursor"]
    assert "Removed 2 " in archive(team, file)
    assert succeeded(api.get("/v1/changes", cursor=cursor))["items"] == []
