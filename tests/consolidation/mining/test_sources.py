import json

import pytest
from django.core.management import call_command

from consolidation.mining import facts as graph_facts
from consolidation.mining import first_release
from memories.writing.remember import write
from memories.writing.request import Draft, Remember
from tests.consolidation.mining import files
from tests.consolidation.mining.support import NOTES, body_of, facts, mine, mined, passages, sources, texts
from tests.support import ALL_SCOPES, succeeded

PLANS = "# Plans\n\n" + "".join(
    f"## {plan} plan\n\nPrice: {price} euros a month\n\nPhone support: yes\n\n"
    for plan, price in (("Basic", 10), ("Team", 40), ("Enterprise", 300))
)
OTHER = "# Parser\n\nBuild it with cargo, then copy the binary anywhere."
RUNBOOK = (
    "# Ops\n\nStand-up is at 09:00.\n\nTo deploy, run:\n\n```\nship --now\n```\n\nOn call:\n\n- Kim Lee\n- Bea Cruz\n"
)


def test_passage_is_found_and_shown_with_its_headings_and_without_a_date(api):
    assert mine(api, PLANS, "plans.md")[0] == 6
    found = api.search("How much does the Enterprise plan cost?")
    assert found["context"].splitlines()[1] == "- [from plans.md] Plans > Enterprise plan: Price: 300 euros a month"
    assert (found["items"][0]["headings"], found["items"][0]["undated"]) == (["Plans", "Enterprise plan"], True)
    assert "Enterprise plan: Phone support: yes" in api.search("Does Enterprise have phone support?")["context"]
    mine(api, "## 1.2.0 - 2021-03-04\n\n- Retries back off.", "CHANGES.md")
    assert "- [2021-03-04, from CHANGES.md] 1.2.0" in api.search("Do retries back off?")["context"]


def test_heading_with_a_no_break_space_is_a_heading(api):
    mine(api, "#\u00a0Plans\n\nBasic costs 10 euros.", "copied.md")
    assert api.search("What does Basic cost?")["items"][0]["headings"] == ["Plans"]


def test_guard_reads_headings_too(team, api):
    team.set_policy(guard_personal_data="redact")
    mine(api, "# For kim@example.com\n\n## Keys\n\nThey are at reception.")
    assert "kim@example.com" not in str([passages(api), api.search("Where are the keys?")])
    assert mine(api, "# For kim@example.com\n\n## Keys\n\nThey are at reception.") == (0, 1, 0, 0)


@pytest.mark.slow
@pytest.mark.parametrize("small_scope", [10_000, 20])
def test_large_source_does_not_drown_a_decision(api, monkeypatch, small_scope):
    monkeypatch.setattr("memories.recall.scope.SMALL_SCOPE", small_scope)
    decision = api.remember("We back up with pgBackRest every night.", kind="decision", occurredAt="2024-01-01")
    api.remember("The office closes at six.")
    mine(api, "# Backups\n\n" + "\n\n".join(f"To back up the database {n}, dump the database." for n in range(70)))
    found = api.found("How do I back up the database?", tokenBudget=200)
    assert (found[0], len(found) > 2) == (decision, True)
    assert "office" not in api.search("How do I dump database 7?", tokenBudget=200)["context"]


def test_rerun_changes_only_what_the_edit_changed(api):
    assert mine(api, NOTES) == (3, 0, 0, 1)
    cursor = succeeded(api.get("/v1/changes"))["nextCursor"]
    assert mine(api, NOTES.replace("\n", "\r\n").encode("utf-16")) == (0, 3, 0, 0)
    assert succeeded(api.get("/v1/changes", cursor=cursor))["items"] == []
    assert mine(api, NOTES.replace("Lantern uses Redis.", "Lantern uses Kafka.\nIt is new.")) == (1, 2, 1, 1)
    assert facts(api) == ["Kafka"]
    assert passages(api)[1]["metadata"] == {"line": 8, "lastLine": 8, "section": "Team"}
    assert mine(api, NOTES) == (1, 2, 1, 1)
    assert facts(api) == ["Redis"]
    assert mine(api, NOTES.replace("Team", "Zanzibar")) == (0, 3, 0, 0)
    assert len(api.found("Zanzibar")) == 3


def test_mining_again_undoes_no_correction_erasure_or_narrowing(team, api):
    mine(api, NOTES)
    standup, redis, lunch = passages(api)
    api.remember("Stand-up is at 09:30.", supersedes=standup["id"])
    succeeded(api.delete(f"/v1/memories/{redis['id']}"))
    succeeded(api.patch(f"/v1/memories/{lunch['id']}", visibility="private"))
    bob = team.client("bob")
    assert mine(bob, "\n\n" + NOTES) == (0, 2, 0, 0)
    assert "Team: Stand-up is at 09:30." in bob.search("when is stand-up")["context"]
    assert (texts(bob), facts(api)) == ([], [])
    # Nor where the edit joins them with other text.
    mine(bob, "# Team\n\nStand-up is at 09:00. Lantern uses Redis. Lunch is at noon. Bring a mug.")
    assert [text.removeprefix("[erased]").strip() for text in texts(bob)] == ["Bring a mug."]


def test_correction_ends_with_the_passage_and_a_decision_does_not(api):
    mine(api, NOTES)
    standup, redis, _ = passages(api)
    api.remember("Stand-up is at 09:45.", supersedes=api.remember("Stand-up is at 09:30.", supersedes=standup["id"]))
    decision = api.remember("We replace Redis with Valkey.", kind="decision", supersedes=redis["id"])
    mine(api, "# Team\n\nStand-up is at 10:00.\n\nLunch is at noon.")
    assert [item["text"] for item in api.search("When is stand-up?")["items"] if "Stand" in item["text"]] == [
        "Stand-up is at 10:00."
    ]
    assert decision in api.listed()


def test_rerun_finishes_an_interrupted_one(api, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(graph_facts, "read_memories", lambda *_, **__: 1 / 0)
        assert api.post("/v1/sources", source="notes.md", text=NOTES).status_code == 500
    assert mine(api, NOTES) == (0, 3, 0, 1)


def test_damaged_version_retires_nothing(api):
    content = files.pdf([(9, 50, 400, "The key is under the planter")])
    mine(api, content, "b.pdf")
    damaged = api.post("/v1/sources", source="b.pdf", **body_of(content[:80]))
    assert (damaged.status_code, texts(api)) == (400, ["The key is under the planter"])


def test_copy_is_the_next_version_and_other_doubles_are_told(api):
    mine(api, NOTES, "handbook.md")
    assert mined(api, NOTES.replace("noon", "one"), "handbook (1).md")["source"] == "handbook.md"
    assert sources(api) == {"handbook.md": 3}
    asked = api.post("/v1/sources", source="handbook.md", text=NOTES, application="shop", onConflict="ask")
    assert (asked.status_code, asked.json()["code"], sources(api)) == (409, "similar_source", {"handbook.md": 3})
    assert "stored already" in mined(api, NOTES, "handbook.md", application="shop")["warnings"][0]
    assert api.search("When is stand-up?")["context"].count("09:00") == 1


def test_unrelated_file_of_the_same_name_is_asked_about(api):
    mine(api, NOTES, "README.md")
    asked = api.post("/v1/sources", source="README.md", text=OTHER, onConflict="ask")
    assert (asked.status_code, asked.json()["code"]) == (409, "unrelated_source")
    for _ in range(2):
        mine(api, OTHER, "README.md", onConflict="keep_both")
        assert sources(api) == {"README.md": 3, "README (2).md": 1}
    assert "little in common" in mined(api, "Something else again.", "README.md")["warnings"][0]


def test_source_is_removed_and_mined_again(api):
    mine(api, NOTES)
    api.remember("Stand-up is at 09:30.", supersedes=passages(api)[0]["id"])
    assert succeeded(api.post("/v1/sources/remove", source="notes.md"))["retired"] == 3
    assert (api.listed(), api.post("/v1/sources/remove", source="notes.md").status_code) == ([], 404)
    assert mine(api, NOTES) == (3, 0, 0, 1)


def test_erased_source_says_why_it_is_refused_and_an_officer_can_restore_it(team, api):
    officer = team.client("officer", scopes=ALL_SCOPES)
    mine(api, NOTES)
    succeeded(officer.post("/v1/erasures", source="notes.md"))
    again = mined(api, NOTES)
    assert (again["added"], again["erased"]) == (0, 3)
    assert min(again["refused"]) == "line 3: This was erased before, and a file does not bring it back."
    assert api.post("/v1/sources", source="notes.md", text=NOTES, restoreErased=True).status_code == 403
    assert mine(officer, NOTES, restoreErased=True)[0] == 3
    assert mine(api, NOTES) == (0, 3, 0, 0)


def mine_as_first_release(team, text, source):
    drafts = [
        Draft(
            Remember(
                text=part.strip(), kind="reference", source_kind="document", source=source, metadata={"line": line}
            ),
            {"details": {"mined": True}},
        )
        for line, part in enumerate(filter(str.strip, first_release.texts(text, "markdown")), 1)
    ]
    return {each.memory.text: str(each.memory.id) for each in write(team.actor("ada"), drafts)}


def test_first_releases_source_is_cut_anew_without_doubles(team, api, tmp_path):
    (tmp_path / "ops.md").write_text(RUNBOOK + "\nLunch is at noon.")
    source = f"{tmp_path}/ops.md"
    old = mine_as_first_release(team, RUNBOOK + "\nLunch is at noon.", source)
    call_command("mine", tmp_path, tenant=team.name, workspace="main")
    assert sources(api) == {source: 4}
    assert texts(api)[2] == "To deploy, run:\n\n```\nship --now\n```"
    (lunch,) = api.search("When is lunch?", limit=1)["items"]
    assert (lunch["id"], lunch["headings"], lunch["undated"]) == (old["Lunch is at noon."], ["Ops"], True)


def test_cutting_anew_keeps_what_was_corrected_narrowed_or_erased(team, api, monkeypatch):
    old = mine_as_first_release(team, RUNBOOK, "ops.md")
    command, names = old["```\nship --now\n```"], old["- Kim Lee\n- Bea Cruz"]
    api.remember("Stand-up is at 09:30.", supersedes=old["# Ops\n\nStand-up is at 09:00."])
    succeeded(api.patch(f"/v1/memories/{command}", visibility="private"))
    # That release left no hashes of sentences.
    monkeypatch.setattr("erasure.redaction.sentence_tombstones", lambda excision: [])
    succeeded(api.delete(f"/v1/memories/{names}"))
    bob = team.client("bob")
    for _ in range(2):
        mine(bob, RUNBOOK, "ops.md")
        assert [each["text"] for each in succeeded(bob.get("/v1/memories"))["items"]] == ["Stand-up is at 09:30."]


@pytest.mark.parametrize(
    "chat",
    [
        "User: Yes\nAssistant: Sure?\nUser: Yes",
        json.dumps(
            [
                {"role": role, "content": text}
                for role, text in (("user", "Yes"), ("assistant", "Sure?"), ("user", "Yes"))
            ]
        ),
        "\n".join(
            json.dumps({"message": {"role": role, "content": [{"type": "text", "text": text}]}})
            for role, text in (
                ("user", "Yes"),
                ("assistant", "Sure?"),
                ("user", "<memoryhub-context>x</memoryhub-context>Yes"),
            )
        ),
    ],
)
def test_transcript_becomes_turns(api, chat):
    assert (mine(api, chat, "chat"), mine(api, chat, "chat")) == ((3, 0, 0, 0), (0, 3, 0, 0))
    assert [f"{each['speaker'].lower()} {each['text']}" for each in passages(api)] == [
        "user Yes",
        "assistant Sure?",
        "user Yes",
    ]


def test_broken_line_of_a_transcript_is_reported(api):
    result = mined(api, '{"role": "user", "content": "Hi"}\n{"role": "as', "chat.jsonl")
    assert (result["added"], result["refused"]) == (1, ["line 2: This is not valid JSON."])


def test_each_conversation_of_an_export_is_a_dated_run_and_a_later_export_adds_only_what_is_new(team, api):
    trip = files.chatgpt_conversation("Trip", 1_700_000_000, "I am allergic to peanuts.", "Noted.")
    taxes = files.chatgpt_conversation("Taxes", 1_710_000_000, "When is my return due?", "Noted.")
    assert mine(api, files.chatgpt_export(trip), "export.zip")[0] == 2
    assert mine(api, files.chatgpt_export(taxes, trip), "export.zip")[:3] == (2, 2, 0)
    assert len({turn["runId"] for turn in passages(api)}) == 2
    assert "### Sat 2024-03-09, Taxes\n- user: When is my return due?" in api.search("tax return")["context"]
    team.run_jobs()
    assert "peanuts" in api.search("What am I allergic to?")["context"]
    succeeded(api.post("/v1/sources/remove", source="export.zip"))
    assert succeeded(api.get("/v1/memories"))["items"] == []


def write_files(folder, contents):
    for name, text in contents.items():
        (folder / name).parent.mkdir(exist_ok=True, parents=True)
        (folder / name).write_text(text)


def test_folder_respects_gitignore_and_retires_removed_files(team, api, tmp_path):
    contents = {".gitignore": "*.log\nbuild/", "a.py": "def a():\n\n    pass\n\n\nb = 1", "x.log": "no"}
    contents |= {"build/b.md": "no", "docs/.gitignore": "!keep.log", "docs/keep.log": "Kept", ".env": "no"}
    write_files(tmp_path, contents | {"logo.png": "\0\1", "package.json": "{}", "docs/keep (1).log": "Kept"})
    call_command("mine", tmp_path, tenant=team.name, workspace="main", source="repo")
    assert texts(api) == ["def a():\n\n    pass", "b = 1", "Kept"]
    (tmp_path / "a.py").unlink()
    call_command("mine", tmp_path, tenant=team.name, workspace="main", source="repo")
    assert sources(api) == {"repo/docs/keep.log": 1}


def test_command_gives_relative_names_that_tell_folders_apart(team, api, tmp_path):
    write_files(tmp_path, {"shop/docs/index.md": NOTES, "parser/docs/index.md": OTHER, "moved/docs/index.md": NOTES})
    for folder in ("shop", "parser", "moved", "parser"):
        call_command("mine", tmp_path / folder / "docs", tenant=team.name, workspace="main")
    assert sources(api) == {"docs/index.md": 3, "parser/docs/index.md": 1}
    write_files(tmp_path, {"shop/docs/index.md": "Rewritten from scratch."})
    call_command("mine", tmp_path / "shop/docs", tenant=team.name, workspace="main")
    assert sources(api) == {"docs/index.md": 1, "parser/docs/index.md": 1}
