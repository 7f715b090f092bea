import sys
import uuid

import httpx
import pytest

from memories.models import Receipt
from scripts.generate import generated_files
from tests.clients.surfaces import (
    DRIVERS,
    SDK,
    SURFACES,
    built_for_node,
    dotnet,
    in_process,
    mcp_http,
    node,
    python,
    python_async,
    rest,
)
from tests.support import Api, QuietHandler, eventually, serving
from tests.toolchains import run

TEXT = "Đơn hàng ở Huế: deploys need the VPN 🚀"
SDKS = [python, python_async, node, dotnet]
HISTORY = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": TEXT, "name": "Kim", "at": "2025-03-01T09:00:00+02:00"},
    {"role": "assistant", "content": None, "tool_calls": [{"id": "call_1", "type": "function"}]},
    {"role": "tool", "tool_call_id": "call_1", "content": "The tunnel is up"},
    {"role": "assistant", "content": [{"type": "tool_use", "id": "1"}, {"type": "text", "text": "Noted."}]},
]


@pytest.mark.parametrize("surface", SURFACES, ids=lambda surface: surface.__name__)
def test_one_scenario_behaves_the_same_on_every_surface(service, team, surface):
    with surface(service, team.key("ada")) as ada, surface(service, team.key("bob")) as bob:
        base = ada("remember", text=TEXT, userId="kim", runId="a/b c", sourceKind="user", tags=["a,b"])["id"]
        dependent = ada("remember", text="So the runner has a tunnel", dependsOn=[base], userId="kim", tags=["a,b"])[
            "id"
        ]
        assert [item["id"] for item in ada("list_memories", tags=["a,b"], userId="kim")["items"]] == [dependent, base]

        found = bob("search", query="what do deploys need", userId="kim", runId="a/b c")
        assert (found["items"][0]["id"], found["items"][0]["text"]) == (base, TEXT)
        assert TEXT in found["context"]
        learned = bob("outcome", runId="a/b c", receiptId=found["receiptId"], buildSuccess=True)
        assert base in [change["id"] for change in learned["credited"]]

        for owner, other in ((ada, bob), (bob, ada)):
            private = owner("remember", text="My scratch branch is tmp-7", visibility="private")["id"]
            assert private not in [item["id"] for item in other("search", query="scratch branch")["items"]]
            assert other("forget", id=private)["code"] == "not_found"
        assert ada("remember", text=" ")["code"] == "invalid_input"

        blocked = ada("forget", id=base)
        assert (blocked["status"], blocked["dependents"]) == ("blocked", [dependent])
        deleted = ada("forget", id=base, cascade=True)
        assert deleted["status"] == "deleted"
        eventually(lambda: ada("get_erasure", id=deleted["erasureId"])["status"] == "complete")
        assert not {base, dependent} & {item["id"] for item in ada("list_memories", userId="kim")["items"]}


@pytest.mark.parametrize("surface", SURFACES, ids=lambda surface: surface.__name__)
def test_a_conversation_is_handed_over_and_recalled_on_every_surface(service, team, api, surface):
    with surface(service, api.key) as call:
        first = call("add_conversation", messages=HISTORY, userId="kim")
        assert (first["added"], first["skipped"]) == (2, 3)
        said, reply = (api.get(f"/v1/memories/{each}").json() for each in first["ids"])
        assert (said["text"], said["speaker"], said["occurredAt"]) == (TEXT, "Kim", "2025-03-01T07:00:00Z")
        assert (reply["text"], reply["speaker"]) == ("Noted.", "assistant")

        longer = [*HISTORY, {"role": "user", "content": "My laptop runs Debian"}]
        again = call("add_conversation", messages=longer, userId="kim", runId=first["runId"])
        assert (again["added"], again["ids"][:2]) == (1, first["ids"])
        assert call("add_conversation", messages=[{"role": "narrator", "content": "Hi"}])["code"] == "invalid_input"

        options = {"profile": True, "exclude": [reply["id"]], "minRelevance": 0.05}
        found = call("search", query="what do deploys need", userId="kim", messages=HISTORY[2:], **options)
        assert "deploys need the VPN" in found["context"]
    with team.context():
        asked = Receipt.objects.get(id=found["receiptId"]).request
    assert {name: asked[name] for name in options} == options


@pytest.mark.parametrize("surface", SDKS, ids=lambda surface: surface.__name__)
def test_every_sdk_takes_whole_responses_and_sends_only_what_was_said(service, api, surface):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "A" * 17 * 2**20}}
    messages = [
        {"role": "user", "content": [{"type": "input_text", "text": "What is this?"}, image]},
        {"type": "reasoning", "id": "rs_1", "summary": []},
        {"type": "function_call", "call_id": "call_1", "name": "look", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "call_1", "output": "\x00"},
        {"role": "assistant", "tool_calls": [{"id": "call_2"}]},
        {"role": "assistant", "content": [{"type": "text", "text": "A cat."}], "model": "m", "stop_reason": "end_turn"},
    ]
    with surface(service, api.key) as call:
        ids = call("add_conversation", messages=messages)["ids"]
    assert [api.get(f"/v1/memories/{each}").json()["text"] for each in ids] == ["What is this?", "A cat."]


@pytest.mark.parametrize("surface", [rest, mcp_http, in_process, *SDKS], ids=lambda surface: surface.__name__)
def test_a_customer_is_provisioned_on_every_surface(service, platform_key, surface):
    with surface(service, platform_key) as platform:
        tenant = platform("create_tenant", name=uuid.uuid4().hex)
        assert platform("list_people")["code"] == "missing_scope"
        with surface(service, tenant["apiKey"]) as manager:
            manager("create_workspace", name="support", policy={"retentionDays": {"message": 30}})
            policy = manager("update_workspace", workspace="support", policy={"keepTurns": False})["policy"]
            assert (policy["retentionDays"], policy["keepTurns"]) == ({"message": 30}, False)
            assert manager("create_agent", name="helpdesk")["name"] == "helpdesk"
            key = manager("create_key", workspaces=["default", "support"], agents=["helpdesk"], userId="kim")
            kim = Api((key := manager("rotate_key", id=key["id"]))["apiKey"])
            kim.remember(TEXT, runId="first")
            assert [person["userId"] for person in manager("list_people")["items"]] == ["kim"]
            assert [run["runId"] for run in manager("list_runs")["items"]] == ["first"]
            check = manager(
                "create_check", query="what do deploys need", userId="kim", expect=["the VPN"], forbid=["Huế"]
            )
            result = manager("run_check", id=check["id"])
            assert (result["passed"], result["missing"], result["forbidden"]) == (False, [], ["Huế"])
            (listed,) = manager("list_keys", userId="kim", state="active")["items"]
            assert (listed["id"], listed["workspaces"]) == (key["id"], ["default", "support"])
            assert manager("revoke_key", id=key["id"])["revoked"] == 1
            assert kim.get("/v1/status").json()["code"] == "key_revoked"
            assert platform("update_tenant", id=tenant["id"], suspended=True)["suspended"]
            assert manager("list_people")["code"] == "tenant_suspended"


def losing_first_answers(service, answers):
    """A proxy that passes every request on, and turns every other answer into a 502."""

    class Proxy(QuietHandler):
        def do_POST(self):
            sent = {name: self.headers[name] for name in ("Authorization", "X-Workspace-Id") if name in self.headers}
            answers.append(httpx.post(service + self.path, content=self.read_body(), headers=sent, timeout=60))
            self.send_response(502 if len(answers) % 2 else answers[-1].status_code)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(answers[-1].content)))
            self.end_headers()
            self.wfile.write(answers[-1].content)

    return serving(Proxy)


@pytest.mark.parametrize("surface", SDKS, ids=lambda surface: surface.__name__)
def test_a_retry_after_a_lost_answer_makes_no_second_tenant_or_key(service, platform_key, surface):
    with losing_first_answers(service, answers := []) as proxy:
        with surface(proxy, platform_key) as platform:
            tenant = platform("create_tenant", name=uuid.uuid4().hex)
        workspace = Api(tenant["apiKey"]).post("/v1/workspaces", name="Huế").json()
        with surface(proxy, tenant["apiKey"], "Huế") as manager:
            key = manager("create_key")
    assert [answer.status_code for answer in answers] == [201, 200, 201, 200]
    assert (tenant, key) == (answers[0].json(), answers[2].json())
    assert Api(key["apiKey"]).get("/v1/status").json()["workspaceId"] == workspace["id"]


@pytest.mark.parametrize("surface", SDKS, ids=lambda surface: surface.__name__)
def test_a_retry_after_a_lost_answer_stores_no_turn_twice(service, api, surface):
    with losing_first_answers(service, answers := []) as proxy, surface(proxy, api.key) as call:
        added = call("add_conversation", messages=HISTORY, userId="kim")
    assert [answer.status_code for answer in answers] == [201, 200]
    assert (added["runId"], added["ids"]) == (answers[0].json()["runId"], answers[0].json()["ids"])
    assert sorted(api.listed(kinds="message")) == sorted(added["ids"])


@pytest.mark.slow
def test_add_has_the_right_type_in_typescript_for_a_text_and_for_messages():
    environment = built_for_node()
    options = ["--noEmit", "--strict", "--module", "nodenext", "--target", "es2022", "typed.mts"]
    compiler = SDK / "node/node_modules/typescript/bin/tsc"
    assert run("node", compiler, *options, cwd=DRIVERS / "node", env=environment) == ""


@pytest.mark.slow
def test_add_has_the_right_type_in_python_for_a_text_and_for_messages(tmp_path):
    options = ["--config-file=", "--warn-unused-ignores", "--follow-imports=silent", f"--cache-dir={tmp_path}"]
    assert "Success" in run(sys.executable, "-m", "mypy", *options, DRIVERS / "typed.py", cwd=SDK / "python")


@pytest.mark.parametrize("surface", SDKS, ids=lambda surface: surface.__name__)
def test_every_sdk_imports_and_exports(service, team, surface, tmp_path):
    table, export = tmp_path / "notes.csv", tmp_path / "export.sqlite"
    table.write_text(f"text,occurredAt\n{TEXT},01/02/2025", encoding="utf-8")
    with surface(service, team.key("ada", scopes=["govern"])) as call:
        assert call("import_file", path=str(table))["code"] == "ambiguous_date"
        assert call("import_file", path=str(table), dateOrder="dmy")["imported"] == 1
        call("export_workspace", path=str(export))
        assert call("import_file", path=str(export), dryRun=True)["unchanged"] == 1


def test_every_client_and_the_reference_have_every_operation():
    stale = [path.name for path, text in generated_files().items() if path.read_text(encoding="utf-8") != text]
    assert not stale, "run `python -m scripts.generate`"
