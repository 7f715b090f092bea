import json
from pathlib import Path

import pytest

from memoryhub.install.backups.restoring import restore
from tenants.problems import Invalid
from tests.installs import new_install
from tests.support import ALL_SCOPES, eventually


@pytest.mark.slow
def test_restore_brings_everything_back_except_what_was_erased_since(tmp_path):
    backup, certificate = tmp_path / "backup.zip", tmp_path / "certificate.json"
    with new_install() as old, new_install() as new:
        old.up()
        scopes = (f"--scope={scope}" for scope in ALL_SCOPES)
        old.key = old.run(
            "key", "create", "--tenant=default", "--workspace=main", "--agent=assistant", *scopes
        ).stdout.split()[0]
        old.run("move-tenant", "--tenant=default", "--to=own")
        note = {"text": "Invoices go out on the 3rd", "kind": "message", "idempotencyKey": "k"}
        kept = old.call("POST", "/v1/memories", **note)["id"]
        doomed = old.call("POST", "/v1/memories", text="Vendor Quillfen is based in Tartu")["id"]
        old.call("POST", "/v1/runs/r/entries", text="A step")
        old.run("backup", backup)
        assert "already running" in old.run("restore", backup, check=False).stderr
        hold = old.call("POST", "/v1/holds", userId="kim", reason="A dispute")["id"]
        erasure = old.call("DELETE", f"/v1/memories/{doomed}")["erasureId"]
        eventually(lambda: old.call("GET", f"/v1/erasures/{erasure}")["status"] == "complete")
        certificate.write_text(json.dumps(old.call("GET", f"/v1/erasures/{erasure}/certificate")))
        cursor = old.call("GET", "/v1/changes")["nextCursor"]
        old.stop()
        assert "--replace" in old.run("restore", backup, check=False).stderr

        assert "Replayed 1 erasures" in new.run("restore", backup, f"--ledger={old.data}/erasure-ledger.jsonl").stdout
        for keys in ("signing", "hashing"):
            new.run("rotate-keys", keys)
        assert "Password" not in new.up()
        new.key = old.key
        assert [item["id"] for item in new.call("POST", "/v1/search", query="invoices, Quillfen")["items"]] == [kept]
        assert new.call("GET", f"/v1/erasures/{erasure}")["status"] == "complete"
        assert [each["id"] for each in new.call("GET", "/v1/holds")["items"]] == [hold]
        assert len(new.call("GET", "/v1/runs/r/entries")["items"]) == 1
        assert new.call("POST", "/v1/memories", **note)["id"] == kept
        assert "Signed by this install" in new.run("verify", certificate).stdout
        added = new.call("POST", "/v1/memories", text="After the restore")["id"]
        assert [change["memoryId"] for change in new.call("GET", f"/v1/changes?cursor={cursor}")["items"]] == [
            doomed,
            added,
        ]


@pytest.mark.parametrize(
    "backup", sorted(Path(__file__).parents[1].glob("fixtures/backup-*.zip")), ids=lambda path: path.name
)
@pytest.mark.slow
def test_database_of_each_release_still_opens_whole(backup):
    with new_install() as install:
        install.run("restore", backup)
        install.up()
        install.key = install.run(
            "key", "create", "--tenant=fixture", "--workspace=main", "--agent=ada"
        ).stdout.split()[0]
        asked = {"query": "where is Quillfen based"}
        assert "Tallinn 🚀" in install.call("POST", "/v1/search", **asked)["context"]
        assert "Tartu" in install.call("POST", "/v1/search", **asked, validAt="2024-06-01")["context"]
        assert install.call("POST", "/v1/search", query="my scratch branch")["items"][0]["text"].endswith("tmp-7")
        assert install.call("GET", "/v1/runs/trip")["episodeId"]
        assert install.call("GET", "/v1/skills/release")["version"] == 2
        assert install.call("GET", "/v1/graph/tunnels")["items"]

        def objects(entity):
            return sorted(
                fact["object"] for fact in install.call("GET", f"/v1/graph/timeline?entity={entity}")["items"]
            )

        assert objects("Lantern") == ["MongoDB", "Redis"]
        eventually(lambda: "Tallinn" in objects("Quillfen"))


@pytest.mark.parametrize("content", [b"", b"PK\x03\x04 and then nothing", b"{}"])
def test_file_that_is_no_backup_is_refused_before_anything_changes(api, tmp_path, content):
    (file := tmp_path / "backup.zip").write_bytes(content)
    with pytest.raises(Invalid, match="not a MemoryHub backup"):
        restore(file, ledgers=[], replace=True, say=print)
    assert api.get("/v1/status").status_code == 200
