import pytest
from django.core.management import call_command

from memories.models import Memory
from tests.support import ALL_SCOPES, in_parallel, succeeded


@pytest.fixture
def curator(team):
    return team.client("cleo", scopes=ALL_SCOPES)


def test_block_is_versioned_limited_and_in_every_context(team, api, curator):
    assert api.put("/v1/blocks/style", text="Tabs").status_code == 403
    assert succeeded(curator.put("/v1/blocks/style", text="Tabs", baseVersion=0))["version"] == 1
    assert succeeded(curator.put("/v1/blocks/style", text="Spaces", baseVersion=1))["version"] == 2
    stale = curator.put("/v1/blocks/style", text="Both", baseVersion=1)
    assert (stale.status_code, stale.json()["currentVersion"]) == (409, 2)
    assert [block["text"] for block in api.search("anything")["blocks"]] == ["Spaces"]
    assert succeeded(api.get("/v1/blocks/style", version=1))["text"] == "Tabs"
    assert curator.post("/v1/memories", kind="block", text="x" * 10_001).status_code == 400


def test_of_parallel_edits_from_one_version_one_wins(team, curator):
    succeeded(curator.put("/v1/blocks/style", text="Tabs"))
    clients = [team.client("cleo", scopes=ALL_SCOPES) for _ in range(4)]
    answers = in_parallel(lambda i: clients[i].put("/v1/blocks/style", text=f"Edit {i}", baseVersion=1), 4)
    assert sorted(answer.status_code for answer in answers) == [200, 409, 409, 409]


def test_skill_is_pinned_compared_and_rolled_back(api, curator):
    succeeded(curator.put("/v1/skills/release", text="Tag\nPush", description="Ship it"))
    succeeded(curator.put("/v1/skills/release", text="Tag\nAnnounce"))
    assert succeeded(api.get("/v1/skills/release", version=1))["text"] == "Tag\nPush"
    assert succeeded(api.get("/v1/skills/release/diff"))["diff"].endswith("-Push\n+Announce")
    back = succeeded(curator.post("/v1/skills/release/rollback", version=1))
    assert (back["version"], back["text"], back["description"]) == (3, "Tag\nPush", "Ship it")
    assert [each["version"] for each in succeeded(api.get("/v1/skills/release/versions"))["items"]] == [3, 2, 1]


def test_skill_folders_are_read_and_written(team, api, tmp_path):
    content = (
        "---\nname: review\ndescription: 'Café: review'\nallowed-tools:\n- Read\n---\n\n# Steps\n\n---\nRead it.\n"
    )
    (tmp_path / "in/review").mkdir(parents=True)
    (tmp_path / "in/review/SKILL.md").write_text(content, encoding="utf-16", newline="\r\n")
    for action, folder in (("import", "in"), ("export", "out"), ("import", "out")):
        call_command("skills", action, tmp_path / folder, tenant=team.name, workspace="main")
    assert (tmp_path / "out/review/SKILL.md").read_text(encoding="utf-8") == content
    assert succeeded(api.get("/v1/skills/review"))["version"] == 1


def test_a_proposals_name_keeps_the_parts_of_a_path_apart(team, api):
    api.remember("Procedure for: Import feeds/winter.zip.\n1. Do")
    with team.context():
        Memory.objects.update(kind="procedure", support=3)
    assert [each["name"] for each in succeeded(api.get("/v1/skill-proposals"))["items"]] == ["import-feeds-winter-zip"]


def test_procedure_that_keeps_succeeding_is_proposed_and_its_skill_is_erased_with_it(team, api, curator):
    tried, proven, personal = (
        api.remember(f"Task: Rotate keys {n}\n1. Do", userId=(n == 2 and "kim") or None) for n in range(3)
    )
    with team.context():
        Memory.objects.update(kind="procedure", support=3)
        Memory.objects.filter(id=tried).update(support=2)
    assert [each["id"] for each in succeeded(api.get("/v1/skill-proposals"))["items"]] == [proven]
    assert curator.post(f"/v1/skill-proposals/{personal}/approve").status_code == 404
    assert succeeded(curator.post(f"/v1/skill-proposals/{proven}/approve"))["name"] == "rotate-keys-1"
    assert succeeded(api.get("/v1/skill-proposals"))["items"] == []
    succeeded(curator.delete(f"/v1/memories/{proven}"))
    assert api.get("/v1/skills/rotate-keys-1").status_code == 404


def test_diary_is_per_agent_in_order_and_append_only(team, api):
    ids = [succeeded(api.post("/v1/diary", text=text))["id"] for text in ("Began", "Again", "Again")]
    bob = team.client("bob")
    succeeded(bob.post("/v1/diary", text="Mine"))
    assert [each["id"] for each in succeeded(api.get("/v1/diary"))["items"]] == ids
    assert [each["id"] for each in succeeded(bob.get("/v1/diary", of="ada", newestFirst=True))["items"]] == ids[::-1]
    assert api.post("/v1/memories", text="Never began", supersedes=ids[0]).status_code == 400
