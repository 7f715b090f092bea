import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from consolidation.models import Source
from memories.models import Upload
from tests.console.support import listed, page
from tests.consolidation.mining.support import NOTES, mine, sources, texts
from tests.support import ALL_SCOPES, succeeded


def upload(owner, files, address=None, **fields):
    chosen = [SimpleUploadedFile(name, text.encode()) for name, text in files.items()]
    return owner.post(address or page(Source, view="add"), {"file": chosen, **fields}).url


def test_several_files_are_followed_until_each_has_its_own_result(team, api, owner):
    address = upload(owner, {"notes.md": NOTES, "agent.af": "{}", "empty.txt": "", "more.txt": "Bring a mug."})
    assert "data-live" in owner.get(address).text
    team.run_jobs()
    shown = owner.get(address).text
    assert all(words in shown for words in ("3 added", "a Letta agent file", "This file is empty"))
    assert ("data-live" in shown, sources(api)) == (False, {"more.txt": 1, "notes.md": 3})


@pytest.mark.slow
def test_source_is_previewed_replaced_removed_and_uploaded_again(team, api, owner):
    address = upload(owner, {"notes.md": NOTES}, dry_run="on", application="shop", user_id="kim")
    team.run_jobs()
    assert ("Lunch is at noon." in owner.get(address).text, texts(api)) == (True, [])
    owner.post(address.replace("change/", "store/"))
    team.run_jobs()
    assert 'class="field-size">3<' in owner.get(page(Source)).text
    assert "Lantern uses Redis." in owner.get(page(Source, listed(owner, Source)[0])).text
    upload(owner, {"new.csv": "Meal,Hour,Room\nLunch,13,B"}, page(Source, listed(owner, Source)[0], "replace"))
    team.run_jobs()
    assert (sources(api), texts(api, userId="kim")) == ({"notes.md": 1}, ["Meal: Lunch; Hour: 13; Room: B"])
    owner.post(page(Source, listed(owner, Source)[0], "remove"))
    team.run_jobs()
    assert listed(owner, Source) == []
    upload(owner, {"notes.md": NOTES}, application="shop", user_id="kim")
    team.run_jobs()
    assert sources(api) == {"notes.md": 3}


def test_unrelated_file_of_the_same_name_waits_for_a_choice(team, api, owner):
    mine(api, NOTES, "README.md")
    store = upload(owner, {"README.md": "Build it with cargo."}).replace("change/", "store/")
    team.run_jobs()
    assert ("little in common" in owner.get(store).text, owner.post(store).status_code) == (True, 400)
    owner.post(store, {"on_conflict": "keep_both"})
    team.run_jobs()
    assert sources(api) == {"README.md": 3, "README (2).md": 1}


@pytest.mark.slow
def test_erased_source_is_not_reported_as_stored(team, api, owner):
    mine(api, NOTES)
    succeeded(team.client("officer", scopes=ALL_SCOPES).post("/v1/erasures", source="notes.md"))
    address = upload(owner, {"notes.md": NOTES})
    team.run_jobs()
    shown = owner.get(address).text
    assert ('class="badge bad">Left out' in shown, "erased before" in shown) == (True, True)
    upload(owner, {"notes.md": NOTES}, restore_erased="on")
    team.run_jobs()
    assert sources(api) == {"notes.md": 3}


def test_restricted_upload_is_not_shown(team, api, owner):
    succeeded(api.post("/v1/uploads", source="diary.md", text=NOTES, visibility="private", dryRun=True))
    assert listed(owner, Upload) == []
