"""The plugin in the real Claude Code, whose model is a script."""

import json
import os
import re
import shlex
import subprocess
from collections import Counter
from datetime import datetime

import pytest
from agentmemory.claude.hooks import EVENTS, HOOK

from tests.clients.claude_double import OFFLINE, bash, installed_claude, say, scripted_model, session, use
from tests.clients.surfaces import AGENTMEMORY, SDK
from tests.consolidation.mining.test_reading import pieces
from tests.support import eventually, succeeded

pytestmark = pytest.mark.slow

PLUGIN = SDK / "claude-code"


@pytest.fixture
def environment(environment):
    """On a busy machine, a hook would give up on its recall."""
    return environment | {"AGENTMEMORY_HOOK_SECONDS": "25"}


@pytest.fixture
def claude(tmp_path, environment):
    """Runs one of its commands. It and `agentmemory` are on the user's path."""
    (tmp_path / "claude").symlink_to(installed_claude())
    (tmp_path / "agentmemory").write_text(f'#!/bin/sh\nexec {shlex.join(AGENTMEMORY)} "$@"\n')
    (tmp_path / "agentmemory").chmod(0o755)

    def run(*arguments):
        options = {"env": environment | OFFLINE, "cwd": tmp_path, "capture_output": True, "timeout": 60}
        subprocess.run(["claude", *arguments], check=True, **options)

    return run


@pytest.fixture
def model():
    with scripted_model() as scripted:
        yield scripted


def entries(api, run_id):
    listed = succeeded(api.get(f"/v1/runs/{run_id}/entries"))["items"]
    return [
        (each["speaker"], each["text"])
        for each in sorted(listed, key=lambda each: datetime.fromisoformat(each["occurredAt"]))
    ]


def injected(model):
    """What the model's latest request holds from memory, line by line."""
    contexts = re.findall(r"<memoryhub-context>\nFrom memory(.*?)</memoryhub-context>", model.last_seen, re.DOTALL)
    return [line for context in contexts for line in context.splitlines() if line.startswith(("- ", "  > "))]


def test_one_session_teaches_the_next_and_other_projects_are_left_alone(
    service, api, claude, command, model, project, environment, tmp_path
):
    claude("plugin", "marketplace", "add", PLUGIN)
    claude("plugin", "install", "memoryhub@memoryhub")
    command("init", f"--url={service}", f"--key={api.key}")
    api.remember("Releases need a signed tag")
    api.search("warm up")
    (project / "test.sh").write_text("test -f VERSION && echo '3 passed' || { echo '1 failed'; exit 1; }")
    task = "Please cut release 1.4.2 of the shop."

    with session(["claude"], model, project, environment) as first:
        first.send(
            task,
            [say("Let me run the tests first."), bash("ls"), bash("sh test.sh | tail -1")],
            [use("Write", file_path=str(project / "VERSION"), content="1.4.2")],
            [bash("cp VERSION /no/such/folder/")],
            [bash('mkdir dist; cp VERSION dist/ && echo "I cut it. It is done." > dist/notes')],
            [use("Agent", description="Test", prompt="We decided to test.", run_in_background=False)],
            [bash("sh test.sh")],
            [say("I prefer green tests.")],
            [say("The release is ready.")],
        )
        os.mkfifo(project / "go")
        wait = "cat go"
        background = bash(wait, description="We decided to drop Postgres", run_in_background=True)
        first.send("Does a release need a signed tag?", [background], [say("It does.")])
        (project / "go").write_text("")
        first.await_turn()
        assert [line.partition("] ")[2] for line in injected(model)] == ["Releases need a signed tag"]

        first.send("/compact", [say("<summary>A release was cut.</summary>")])
        eventually(lambda: succeeded(api.get(f"/v1/runs/{first.id}"))["procedureIds"])
        first.send("Remind me, which tag does a release need?", [say("It does.")])
        after_compaction = Counter(line for line in injected(model) if line.startswith("- "))
        assert "signed tag" in str(after_compaction) and max(after_compaction.values()) == 1
        assert not re.search(r"Remind me|\$ ls", str(after_compaction))

        first_id = first.id
        first.send("/clear")
        first.send("Please cut release 1.5.0 of the shop.")
        assert [line for line in injected(model) if re.match(r"  > \d\.", line)] == [
            "  > 1. Edited VERSION",
            '  > 2. $ mkdir dist; cp VERSION dist/ && echo "I cut it. It is done." > dist/notes',
            "  > 3. $ sh test.sh",
        ]
        assert len(set(re.findall(r"mcp__\w+__recall", json.dumps(model.requests[-1])))) == 1

    kept = entries(api, first_id)
    assert kept == [
        ("user", task),
        ("assistant", "Let me run the tests first."),
        ("tool", "$ ls\n[worked]"),
        ("tool", "$ sh test.sh | tail -1\n[failed, going by its output]"),
        ("tool", "Edited VERSION\n[worked]"),
        ("tool", "$ cp VERSION /no/such/folder/\n[failed with exit code 1]"),
        ("tool", '$ mkdir dist; cp VERSION dist/ && echo "I cut it. It is done." > dist/notes\n[worked]'),
        ("tool", "$ sh test.sh\n[worked]"),
        ("assistant", "The release is ready."),
        ("user", "Does a release need a signed tag?"),
        ("tool", f"$ {wait}\n[started in the background]"),
        ("assistant", "It does."),
        ("tool", f"$ {wait}\n[worked]"),
        ("assistant", "Done."),
        ("user", "Remind me, which tag does a release need?"),
        ("assistant", "It does."),
    ]
    (transcript,) = tmp_path.glob(f".claude/projects/*/{first_id}.jsonl")
    mined = [(piece.speaker, piece.text) for piece in pieces("session.jsonl", transcript.read_bytes())]
    assert mined == [entry for entry in kept if entry[0] != "tool"]

    (tmp_path / "diary").mkdir()
    with_a_key = environment | {"AGENTMEMORY_BASE_URL": service, "AGENTMEMORY_API_KEY": api.key}
    with session(["claude", f"--add-dir={project}"], model, tmp_path / "diary", with_a_key) as other:
        other.send("Releases make me nervous.", [bash(f"cd {project}")])
    assert (injected(model), api.get(f"/v1/runs/{other.id}").status_code) == ([], 404)
    assert not re.search(r"mcp__\w+__recall", json.dumps(model.requests[-1]))


def test_load_opens_claude_with_the_hooks_and_a_fork_repeats_no_turn(
    service, api, claude, command, model, project, environment
):
    command("init", f"--url={service}", f"--key={api.key}")
    with session(["agentmemory", "load", "--"], model, project, environment) as first:
        first.send("We deploy on Tuesdays.")
    with session(
        ["agentmemory", "load", "--", "--resume", first.id, "--fork-session"], model, project, environment
    ) as fork:
        fork.send("And never on Fridays.")
    eventually(lambda: len(entries(api, fork.id)) >= 2)
    assert entries(api, first.id) == [("user", "We deploy on Tuesdays."), ("assistant", "Done.")]
    assert entries(api, fork.id) == [("user", "And never on Fridays."), ("assistant", "Done.")]
    assert json.loads((PLUGIN / "hooks/hooks.json").read_text())["hooks"] == {
        name: [{"hooks": [HOOK]}] for name in EVENTS
    }
