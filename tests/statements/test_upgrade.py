"""Data that the first release wrote opens whole, and obeys the same rule. Its session entries may have expired."""

from pathlib import Path

import httpx
import pytest

from tests.fixtures.conversations import ALLERGIES, WAYS
from tests.installs import new_install
from tests.support import ALL_SCOPES, eventually

pytestmark = pytest.mark.slow

BACKUP = Path(__file__).parents[1] / "fixtures" / "conversations-0.1.0.zip"


class Agent:
    def __init__(self, install, name):
        options = ["--tenant=fixture", "--workspace=main", f"--agent={name}", "--create"]
        key = install.run("key", "create", *options, *(f"--scope={scope}" for scope in ALL_SCOPES)).stdout.split()[0]
        self.http = httpx.Client(base_url=install.url, headers={"Authorization": f"Bearer {key}"}, timeout=60)

    def call(self, method, path, **body):
        return self.http.request(method, path, json=body or None).raise_for_status().json()

    def memories(self, person):
        return self.call("GET", f"/v1/memories?userId={person}")["items"]

    def one(self, person, kind, words=""):
        (memory,) = (each for each in self.memories(person) if each["kind"] == kind and words in each["text"])
        return memory

    def recalled(self, person):
        found = self.call("POST", "/v1/search", query="What is the customer allergic to?", userId=person, runId=person)
        summaries = [each["text"] for each in self.memories(person) if each["kind"] in ("episode", "profile")]
        return str([found, summaries, self.http.get(f"/v1/people/{person}/profile").text])

    def reads(self, person):
        return str([self.recalled(person), self.memories(person), self.call("GET", f"/v1/runs/{person}/entries")])

    def export(self):
        return self.http.get("/v1/export").raise_for_status().content


@pytest.fixture(scope="module")
def upgraded():
    """Ada, who wrote it all, and Bob, once the jobs that the migration owes are done."""
    with new_install() as install:
        install.run("restore", BACKUP)
        install.up()
        ada, bob = Agent(install, "ada"), Agent(install, "bob")
        # The last of those jobs removes it.
        eventually(lambda: ALLERGIES["deleted"].encode() not in ada.export(), seconds=60)
        yield ada, bob


@pytest.mark.parametrize("way", WAYS)
def test_run_that_was_left_alone_opens_whole(upgraded, way):
    _, bob = upgraded
    assert "Noted: I am allergic to walnuts." in bob.one(f"untouched-{way}", "episode")["text"]
    assert "walnuts" in bob.call("GET", f"/v1/people/untouched-{way}/profile")["text"]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("fate", ["narrowed", "deleted", "quarantined", "expired"])
def test_change_that_the_first_release_made_reaches_the_copies_and_leaves_the_rest(upgraded, way, fate):
    _, bob = upgraded
    assert ALLERGIES[fate] not in bob.reads(f"{fate}-{way}")
    assert "Booked a table for two" in bob.one(f"{fate}-{way}", "episode")["text"]


@pytest.mark.parametrize("way", WAYS)
def test_fact_that_the_first_release_corrected_is_recalled_in_no_copy(upgraded, way):
    recalled = upgraded[1].recalled(f"corrected-{way}")
    assert "pecans" in recalled and ALLERGIES["corrected"] not in recalled


@pytest.mark.parametrize("way", WAYS)
def test_fact_that_the_first_release_narrowed_can_be_widened(upgraded, way):
    (ada, bob), person = upgraded, f"narrowed-{way}"
    path = f"/v1/memories/{ada.one(person, 'preference')['id']}"
    ada.call("PATCH", path, visibility="workspace")
    assert "lupins" in bob.one(person, "episode")["text"]
    assert "lupins" in bob.call("GET", f"/v1/people/{person}/profile")["text"]
    ada.call("PATCH", path, visibility="private")
    assert "lupins" not in bob.reads(person)


def test_episode_that_was_narrowed_with_a_turn_can_be_widened_without_it(upgraded):
    (ada, bob), person = upgraded, "turn-narrowed-messages"
    ada.call("PATCH", f"/v1/memories/{ada.one(person, 'episode')['id']}", visibility="workspace")
    assert "Booked a table" in bob.reads(person) and "kumquats" not in bob.reads(person)
    ada.call("PATCH", f"/v1/memories/{ada.one(person, 'message', 'kumquats')['id']}", visibility="workspace")
    assert "kumquats" in bob.one(person, "preference")["text"]
    assert "kumquats" in bob.one(person, "episode")["text"]


def test_deleting_a_fact_of_the_first_release_erases_it_from_its_copies(upgraded):
    ada, _ = upgraded
    for way in WAYS:
        (fact,) = ada.call("GET", f"/v1/memories?userId=expired-{way}&kinds=preference&includeSuperseded=true")["items"]
        path = f"/v1/erasures/{ada.call('DELETE', '/v1/memories/' + fact['id'])['erasureId']}"
        eventually(lambda path=path: ada.call("GET", path)["status"] == "complete")
    assert ALLERGIES["expired"].encode() not in ada.export()


def test_workspace_of_the_first_release_keeps_no_turns_until_an_operator_chooses(upgraded):
    ada, _ = upgraded
    ada.call("POST", "/v1/runs/new/entries", text="I am allergic to rowan.", speaker="user", userId="new")
    ada.call("POST", "/v1/runs/new/consolidate")
    eventually(lambda: ada.call("GET", "/v1/runs/new")["status"] == "consolidated")
    kinds = {each["kind"] for each in ada.memories("new")}
    assert "episode" in kinds and "message" not in kinds
