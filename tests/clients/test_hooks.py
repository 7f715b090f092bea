"""The hooks' parts: whose words count, what a command says of tests, and delivery after an outage."""

import json
import os
import time
from pathlib import Path

import pytest
from agentmemory import AgentMemoryClient, AuthenticationError
from agentmemory.claude import spool as spooling
from agentmemory.claude.commands import BUILD, TESTS, checks_in, one_line
from agentmemory.claude.session import catch_up_with_all, open_session
from agentmemory.claude.spool import Spool
from agentmemory.claude.transcript import messages_after
from agentmemory.config import Config, opted_in_project
from filelock import FileLock
from hypothesis import given
from hypothesis import strategies as st

from tests.consolidation.mining.test_reading import pieces
from tests.support import ALL_SCOPES, eventually, succeeded


def record(content, role="user", **marks):
    return {"type": role, "sessionId": "s", "message": {"role": role, "content": content}, **marks}


def ran(number, command, output, **result):
    call = {"type": "tool_use", "id": f"t{number}", "name": "Bash", "input": {"command": command}}
    return [
        record([call], "assistant"),
        record([{"type": "tool_result", "tool_use_id": f"t{number}", "content": output, **result}]),
    ]


def write(path, records):
    path.write_text("".join(json.dumps(each) + "\n" for each in records))
    return path


def test_hooks_and_mining_keep_only_what_people_and_the_model_said(tmp_path):
    def queued(prompt, kind):
        return {
            "type": "attachment",
            "attachment": {"type": "queued_command", "prompt": prompt, "origin": {"kind": kind}},
        }

    records = [
        record(
            "<task-notification>\n<result>“We decided to drop SSO”</result>\n</task-notification>\nRead the output file."
        ),
        record("<bash-input>cat notes</bash-input>"),
        record("<bash-stdout>I prefer tabs</bash-stdout><bash-stderr></bash-stderr>"),
        record("<local-command-stdout>Set model to Opus</local-command-stdout>"),
        record(
            "<command-name>/model</command-name>\n<command-message>model</command-message><command-args>opus</command-args>"
        ),
        record("<command-message>init is analyzing…</command-message>\n<command-name>/init</command-name>"),
        record('<teammate-message teammate_id="a">I prefer tabs</teammate-message>'),
        record([{"type": "text", "text": "[Request interrupted by user]"}]),
        record("Check the deploy.", origin={"kind": "scheduled"}),
        record("API Error: 529 Overloaded", "assistant"),
        record("Prompt is too long", "assistant", isApiErrorMessage=True),
        record("A copy of a request") | {"type": "api-request-blob"},
        queued("The build ended.", "task-notification"),
        record("Why is <bash-stdout> in my log?", origin={"kind": "human"}),
        record("<div> is not centred."),
        record("API Error handling is what we should fix."),
        record(
            [{"type": "text", "text": "<ide_opened_file>a.py</ide_opened_file>"}, {"type": "text", "text": "Tidy it."}]
        ),
        record(
            "<command-message>fix</command-message>\n<command-name>/fix</command-name>\n<command-args>the login</command-args>"
        ),
        queued("Use pnpm.", "human"),
    ]
    transcript = write(tmp_path / "session.jsonl", records)
    hooked = [message.words for message, _ in messages_after(transcript, 0) if message and message.words]
    assert hooked == [piece.text for piece in pieces("session.jsonl", transcript.read_bytes())]
    assert hooked == [
        "Why is <bash-stdout> in my log?",
        "<div> is not centred.",
        "API Error handling is what we should fix.",
        "Tidy it.",
        "/fix the login",
        "Use pnpm.",
    ]


@pytest.mark.parametrize(
    ("command", "exit_code", "output", "outcome"),
    [
        ("cd api && CI=1 uv run python -m pytest -x tests/ 2>&1", 0, "", {TESTS: True}),
        ("cd api && .venv/bin/pytest", 1, "", {TESTS: False}),
        ("npm run build && npm test", 0, "", {BUILD: True, TESTS: True}),
        ("./gradlew :app:clean build", 1, "", {BUILD: False}),
        ("./scripts/test", 0, "", {TESTS: True}),
        ("make -j4 > log", 0, "", {BUILD: True}),
        ("pytest -q | tail -3", 0, "1 failed, 9 passed in 2s", {TESTS: False}),
        ("cargo test 2>&1 | tail", 0, "test result: ok. 4 passed; 0 failed", {TESTS: True}),
        ("go test ./... && git push", 1, "ok  \tshop\t0.2s\nrejected", {TESTS: True}),
        ("set -o pipefail; pytest | tail", 0, "", {TESTS: True}),
        ("pytest | head -1", 0, "collecting", {}),
        ("npm run build || true", 0, "", {}),
        ("npm run build && ./deploy.sh", 1, "", {}),
        ("pytest", 127, "pytest: command not found", {}),
        ("pytest --collect-only", 0, "", {}),
        ("pip install pytest; grep -r 'npm test' .; test -f a", 0, "3 passed", {}),
        ('git commit -m "Run pytest && make test"', 0, "", {}),
        ("make clean", 0, "", {}),
    ],
)
def test_outcome_is_reported_only_when_it_is_certain(command, exit_code, output, outcome):
    assert {check.signal: check.passed for check in checks_in(command, exit_code, output)} == outcome


def test_command_loses_the_scripts_that_it_carries():
    commit = "cd /shop && git add . &&\n  git commit -m \"$(cat <<'EOF'\nIt's done\npytest\nEOF\n)\"\n# don't wait\ngit push \\\n-u"
    assert one_line(commit, Path("/shop")) == 'git add . && git commit -m "…"; git push -u'


@given(
    st.lists(st.sampled_from(["pytest", "make", "&&", "|", ";", "\n", "'", '"', "\\", "<<A", "A", " ", "(", "#", ">"]))
)
def test_any_command_fits_one_line_and_can_be_judged(parts):
    line = one_line("".join(parts), Path("/shop"))
    assert "\n" not in line
    assert not any(check.passed for check in checks_in(line, 1, ""))


def test_init_in_the_home_folder_opts_in_nothing_below_it(tmp_path, project, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / ".agentmemory.json").write_text("{}")
    assert (opted_in_project(project), opted_in_project(tmp_path)) == (None, tmp_path)


@pytest.fixture
def spool(project, tmp_path, monkeypatch):
    monkeypatch.setenv("AGENTMEMORY_HOME", str(tmp_path / "home"))
    return Spool(project, Config("https://memory.example", "k", None, "shop", "kim"))


def follow(spool, project, run_id, records):
    with open_session(run_id, spool, project) as session:
        session.state.transcript = str(write(project / f"{run_id}.jsonl", records))
        session.catch_up()


def test_late_delivery_doubles_nothing_and_brings_back_no_erased_run(service, team, api, spool, project):
    suite = ran(1, "pytest", "Exit code 1", is_error=True) + ran(2, "pytest tests/test_one.py", "1 passed")
    turns = [record("Yes"), record("Yes"), *suite]
    follow(spool, project, "kept", turns[:1])
    follow(spool, project, "erased", [record("I am leaving in May.")])
    # The session was killed before another hook ran.
    write(project / "kept.jsonl", turns)
    catch_up_with_all(spool, project)
    spool.add_consolidation("erased")
    assert {path.stat().st_mode & 0o077 for path in [spool.home, *spool.waiting()]} == {0}
    succeeded(team.client("officer", scopes=ALL_SCOPES).post("/v1/erasures", runId="erased"))

    with AgentMemoryClient("revoked", service) as client, pytest.raises(AuthenticationError):
        spool.deliver(client)
    assert spool.refusal and len(spool.waiting()) == 6
    sent = {path: path.read_bytes() for path in spool.waiting()}
    with AgentMemoryClient(api.key, service) as client:
        spool.deliver(client)
        # As if no answer had arrived.
        for path, content in sent.items():
            path.write_bytes(content)
        spool.deliver(client)

    texts = [entry["text"] for entry in succeeded(api.get("/v1/runs/kept/entries"))["items"]]
    assert texts == ["Yes", "Yes", "$ pytest\n[failed with exit code 1]", "$ pytest tests/test_one.py\n[worked]"]
    assert succeeded(api.get("/v1/runs/kept"))["outcome"] == "failure"
    assert (api.get("/v1/runs/erased").status_code, spool.waiting(), spool.refusal) == (404, [], "")


def test_hook_keeps_a_turn_until_the_server_takes_it(service, api, command, project):
    def hook(name, **fields):
        return command("hook", stdin=json.dumps({"hook_event_name": name, "session_id": "s", **fields})).stdout

    command("init", f"--url={service}", "--key=revoked")
    hook("UserPromptSubmit", prompt="We deploy on Tuesdays.")
    assert "refused" in json.loads(hook("SessionStart", source="resume"))["systemMessage"]
    command("init", f"--key={api.key}")
    assert ": 0, in " in command("spool", "--deliver").stdout
    assert [entry["text"] for entry in succeeded(api.get("/v1/runs/s/entries"))["items"]] == ["We deploy on Tuesdays."]


def test_a_session_opens_with_the_teams_decisions_and_files_wait_for_a_prompt(service, api, command, project):
    def context(name, **fields):
        event = json.dumps({"hook_event_name": name, "session_id": "s", **fields})
        return json.loads(command("hook", stdin=event, AGENTMEMORY_HOOK_SECONDS="25").stdout)["hookSpecificOutput"]

    command("init", f"--url={service}", f"--key={api.key}")
    name = project.name
    api.remember(f"In {name}, our convention is to store money as integer cents.", kind="decision")
    readme = f"# {name}\n\nThe open tasks and conventions of {name} are listed in the wiki."
    succeeded(api.post("/v1/sources", source=f"{name}/README.md", text=readme))
    opening = context("SessionStart", source="startup")["additionalContext"]
    assert "integer cents" in opening and "wiki" not in opening
    assert "wiki" in context("UserPromptSubmit", prompt="Where are the open tasks listed?")["additionalContext"]


def test_delivery_that_outlasts_its_hook_goes_on_in_the_background(
    service, api, command, project, tmp_path, monkeypatch
):
    monkeypatch.setenv("AGENTMEMORY_HOME", str(tmp_path / "home"))
    (project / ".agentmemory.json").write_text("{}")
    spool = Spool(project, Config(service, api.key, None, None, None))
    follow(spool, project, "s", [record("We deploy on Tuesdays.")])
    with FileLock(spool.home / "delivery.lock"):
        event = json.dumps({"hook_event_name": "SessionEnd", "session_id": "s"})
        command("hook", stdin=event, AGENTMEMORY_BASE_URL=service, AGENTMEMORY_API_KEY=api.key)
        assert spool.waiting()
    eventually(lambda: not spool.waiting())
    assert len(succeeded(api.get("/v1/runs/s/entries"))["items"]) == 1


def test_spool_is_bounded_by_count_and_age(spool, monkeypatch):
    monkeypatch.setattr(spooling, "MOST_CALLS", 2)
    for run_id in "abc":
        spool.add_consolidation(run_id)
    spool.trim()
    older, newer = spool.waiting()
    os.utime(older, (0, time.time() - 8 * spooling.DAY))
    spooling.remove_expired()
    assert (spool.waiting(), json.loads(newer.read_text())) == ([newer], {"run_id": "c"})
