import pytest

from scripts.generate import generated_files
from tests.clients.surfaces import SURFACES, dotnet, node, python, python_async
from tests.support import eventually

TEXT = "Đơn hàng ở Huế: deploys need the VPN 🚀"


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


@pytest.mark.parametrize("surface", [python, python_async, node, dotnet], ids=lambda surface: surface.__name__)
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
