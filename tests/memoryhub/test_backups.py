import json

from tests.installs import new_install
from tests.support import eventually


def test_restore_brings_everything_back_except_what_was_erased_since(tmp_path):
    backup, certificate = tmp_path / "backup.zip", tmp_path / "certificate.json"
    with new_install() as old, new_install() as new:
        old.up()
        old.run("move-tenant", "--tenant=default", "--to=own")
        note = {"text": "Invoices go out on the 3rd", "kind": "message", "idempotencyKey": "k"}
        kept = old.call("POST", "/v1/memories", **note)["id"]
        doomed = old.call("POST", "/v1/memories", text="Vendor Quillfen is based in Tartu")["id"]
        old.call("POST", "/v1/runs/r/entries", text="A step")
        old.run("backup", backup)
        assert "already running" in old.run("restore", backup, check=False).stderr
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
        assert len(new.call("GET", "/v1/runs/r/entries")["items"]) == 1
        assert new.call("POST", "/v1/memories", **note)["id"] == kept
        assert "Signed by this install" in new.run("verify", certificate).stdout
        added = new.call("POST", "/v1/memories", text="After the restore")["id"]
        assert [change["memoryId"] for change in new.call("GET", f"/v1/changes?cursor={cursor}")["items"]] == [
            doomed,
            added,
        ]
