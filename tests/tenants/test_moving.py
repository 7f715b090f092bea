import pytest
from django.core.management import CommandError, call_command

from tenants import moving
from tenants.databases import admin_connection
from tenants.models import Tenant
from tenants.roles import databases_in_use
from tests.console.support import crawl, memory_page, signed_in
from tests.support import ALL_SCOPES, Api, in_parallel, succeeded
from tests.traces import traces_of

pytestmark = pytest.mark.slow

DATABASE = "dedicated"


def move(team, to):
    call_command("move-tenant", f"--tenant={team.name}", f"--to={to}")


def memories_in(alias, team):
    with admin_connection(alias) as admin:
        return admin.execute("SELECT FROM memories_memory WHERE tenant_id = %s", [team.tenant_id]).rowcount


def test_tenant_behaves_the_same_in_its_own_database_and_back(team, new_team):
    api, neighbour = team.client(scopes=ALL_SCOPES), new_team().client()
    first = api.remember("Invoices go out on the 3rd", idempotencyKey="k")
    cursor = succeeded(api.get("/v1/changes"))["nextCursor"]
    move(team, DATABASE)
    assert (memories_in("default", team), memories_in(DATABASE, team), databases_in_use()) == (
        0,
        1,
        [DATABASE, "default"],
    )

    assert api.remember("Invoices go out on the 3rd", idempotencyKey="k") == first
    assert api.found("when do invoices go out") == [first]
    second = api.remember("Backups run on Fridays")
    assert [change["memoryId"] for change in succeeded(api.get("/v1/changes", cursor=cursor))["items"]] == [second]
    succeeded(api.post("/v1/runs/r/entries", text="We decided to hire Quillmoven.", userId="kim", speaker="user"))
    succeeded(api.post("/v1/runs/r/consolidate"))
    team.run_jobs()
    assert "memories_memory" in traces_of("Quillmoven")
    succeeded(api.post("/v1/erasures", userId="kim"))
    team.run_jobs()
    assert traces_of("Quillmoven") == []

    kept = neighbour.remember("The neighbour's rows take the next ids")
    move(team, "shared")
    assert (api.listed(), api.found("backups")[0], neighbour.listed()) == ([second, first], second, [kept])
    assert memories_in(DATABASE, team) == 0


def test_no_write_is_lost_while_a_tenant_moves(team, api):
    def move_or_write(index):
        if index == 0:
            return move(team, DATABASE)
        written, client = [], Api(api.key)
        while len(written) < 3 or Tenant.objects.filter(id=team.tenant_id).exclude(database=DATABASE).exists():
            answer = client.post("/v1/memories", text=f"Note {index} {len(written) % 100}", kind="fact")
            assert answer.status_code in (200, 201, 503)
            written += [answer.json()["id"]] if answer.status_code < 300 else []
        return written

    _, *written = in_parallel(move_or_write, 3)
    assert set(api.listed()) == {memory for own in written for memory in own}


def test_source_stays_when_the_copy_differs(team, api, monkeypatch):
    memory = api.remember("A note")
    read_rows = moving.read_rows
    monkeypatch.setattr(
        moving, "read_rows", lambda *given: (row.replace(b"A note", b"A nose") for row in read_rows(*given))
    )
    with pytest.raises(CommandError, match="differs from its source"):
        move(team, DATABASE)
    assert (api.listed(), memories_in("default", team), memories_in(DATABASE, team)) == ([memory], 1, 0)


def test_the_console_follows_a_tenant_to_its_own_database(team):
    api, owner = team.client(), signed_in(team.tenant_id)
    memory = api.remember("Invoices go out on the 3rd", userId="kim", runId="r")
    move(team, DATABASE)
    try:
        assert {answer.status_code for answer in crawl(owner.get, each=1).values()} == {200, 302}
        owner.post(memory_page(memory, "correct"), {"text": "Invoices go out on the 5th", "since": "now"})
        assert "on the 5th" in api.search("invoices", userId="kim")["context"]
    finally:
        move(team, "default")
