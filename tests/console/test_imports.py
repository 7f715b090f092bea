import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from erasure.models import Import
from memories.models import Memory
from tenants.models import Role
from tests.console.support import listed, page, signed_in
from tests.support import succeeded

NOTES = "Note;Holder's e-mail;Date\nŻółty ser;łukasz;01/02/2025\nCake;kim;March\n".encode("cp1250")


def choose(member, address, step, **changes):
    """Sends the form as it is shown, but for the changes."""
    shown = {field.name: field.value() or "" for field in member.get(address).context_data["form"]}
    return member.post(address, shown | changes | {"step": step}, follow=True)


@pytest.mark.slow
def test_an_import_is_previewed_mended_checked_stored_and_undone(team, api, owner):
    review = owner.post("/admin/transfer/import/", {"file": SimpleUploadedFile("notes.csv", NOTES)}).url
    assert "would reach every customer. Choose what each column is." in choose(owner, review, "import").text
    assert "Choose the order of dates." in choose(owner, review, "preview", column_1="userId").text
    shown = choose(owner, review, "import", encoding="cp1250", date_order="dmy", timezone="Europe/Warsaw").text
    assert all(part in shown for part in ("Look again", "Żółty ser", "1 February 2025, 00:00 CET", "not a whole date"))
    assert signed_in(team.tenant_id, Role.OPERATOR).get(review).status_code == 409

    record = choose(owner, review, "check").redirect_chain[-1][0]
    team.run_jobs()
    assert ("Would be imported: 1" in owner.get(record).text, api.listed()) == (True, [])
    choose(owner, review, "import")
    team.run_jobs()
    (memory,) = succeeded(api.get("/v1/memories"))["items"]
    assert (memory["text"], memory["userId"], memory["occurredAt"]) == ("Żółty ser", "łukasz", "2025-01-31T23:00:00Z")
    assert "1 imported, 1 rejected" in owner.get(record).text
    assert "March" not in signed_in(team.tenant_id, Role.AUDITOR).get(record).text

    (import_id,) = listed(owner, Import)
    assert listed(owner, Memory, imported=import_id) == [memory["id"]]
    assert "Żółty ser" in owner.get(page(Import, import_id, "undo")).text
    signed_in(team.tenant_id, Role.OPERATOR).post(page(Import, import_id, "undo"))
    team.run_jobs()
    assert (api.listed(), "Undone" in owner.get(record).text) == ([], True)


def test_a_file_that_is_no_table_is_refused_in_words_and_discarded(team, owner):
    for content in (bytes(range(256)) * 9, b"PK\x03\x04 cut short", b"\xd0\xcf\x11\xe0 old"):
        answer = owner.post("/admin/transfer/import/", {"file": SimpleUploadedFile("a.xls", content)}, follow=True)
        assert ("The file is" in answer.text, 'value="import"' in answer.text) == (True, False)
        owner.post(page(Import, listed(owner, Import)[0], "discard"))
    assert listed(owner, Import) == []
