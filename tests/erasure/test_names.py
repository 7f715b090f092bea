"""A name that matches no one is never a silent success, and one that was erased is found again without being kept."""

import json

import pytest
from django.core.management import call_command

from erasure.proof.signing import is_intact
from erasure.requests import Reject, approve_erasure, reject_erasure
from tenants.schema import ById
from tests.erasure.support import certificate, hold, member, request_erasure, say
from tests.support import succeeded
from tests.traces import traces_of


@pytest.mark.slow
@pytest.mark.parametrize(
    ("field", "stored", "typed"),
    [
        ("userId", "dora", "Dora"),
        ("userId", "bob.stone@example.com", "Bob.Stone@example.com"),
        ("userId", "bob.stone@example.com", " bob.stone@example.com "),
        ("userId", "bob.stone@example.com", "bob.stome@example.com"),
        ("userId", "bob.stone@example.com", "bob.stone"),
        ("userId", "José", "jose"),
        ("runId", "Run-17", "run-17"),
        ("application", "billing", "biling"),
        ("source", "Notes.md", "notes.md"),
    ],
)
def test_name_that_matches_nothing_is_answered_with_the_near_ones(api, officer, field, stored, typed):
    api.remember("Likes tea", **{field: stored})
    api.remember("Likes jazz", **{field: "unrelated"})
    for answer in (hold(officer, **{field: typed}), succeeded(officer.post("/v1/erasures", **{field: typed}))):
        (warning,) = answer["warnings"]
        assert warning.endswith(f'Did you mean "{stored}"?')
    assert hold(officer, **{field: stored})["warnings"] == []


def test_near_matches_are_only_those_that_the_caller_sees(team, api, officer):
    team.client(workspace="other").remember("Likes tea", userId="dora")
    api.remember("Likes jazz", userId="dora1", visibility="agent")
    say(api, "Hello", userId="dorah")
    assert hold(officer, userId="Dora")["warnings"][0].endswith('Did you mean "dorah"?')
    assert hold(officer, userId="dora")["warnings"][0].startswith("Nothing in this workspace")


def test_person_under_two_spellings_is_pointed_out(api, officer):
    for user_id in ("dora", "Dora"):
        api.remember("Likes tea", userId=user_id)
    assert '"dora"' in succeeded(officer.post("/v1/erasures", userId="Dora"))["warnings"][0]


def test_certificate_repeats_the_reference_and_says_if_nothing_matched(team, api, officer, tmp_path, capsys):
    api.remember("Likes tea", userId="bob")
    missed, plain = request_erasure(officer, userId="Bob", reference="DSR-7"), request_erasure(officer, userId="bob")
    team.run_jobs()
    assert "nothing was erased" in succeeded(officer.get(f"/v1/erasures/{missed}"))["warnings"][0]
    assert is_intact(certificate(officer, plain)) and not {"reference", "warnings"} & certificate(officer, plain).keys()
    (file := tmp_path / "certificate.json").write_text(json.dumps(certificate(officer, missed)))
    call_command("verify", file)
    printed = capsys.readouterr().out
    assert "Reference: DSR-7" in printed and "nothing was erased" in printed


@pytest.mark.slow
@pytest.mark.parametrize("is_purged_first", [True, False])
@pytest.mark.parametrize("closing", ["reject", "cancel"])
def test_second_request_for_an_erased_person_does_not_keep_their_id(
    team, api, officer, canary, closing, is_purged_first
):
    team.set_policy(erasure_needs_approval=True)
    api.remember("Likes tea", userId=canary)
    first, second = (request_erasure(officer, userId=canary) for _ in range(2))
    approve_erasure(member(team, 1), ById(id=first))
    if is_purged_first:
        team.run_jobs()
    reason = f"{canary} asked twice"
    if closing == "reject":
        reject_erasure(member(team, 1), Reject(id=second, reason=reason))
    else:
        succeeded(officer.post(f"/v1/erasures/{second}/cancel", reason=reason))
    team.run_jobs()
    assert traces_of(canary) == []
    assert len(succeeded(officer.get(f"/v1/people/{canary}/erasures"))["items"]) == 2


def test_finished_erasure_is_found_from_the_id_also_after_a_key_rotation(team, api, officer, canary, settings):
    api.remember("Likes tea", userId=canary)
    erasure = request_erasure(officer, userId=canary, reference="DSR-7")
    team.run_jobs()
    settings.HASHING_KEYS = ["a new key", *settings.HASHING_KEYS]
    (found,) = succeeded(officer.get(f"/v1/people/{canary}/erasures"))["items"]
    assert (found["id"], found["status"], found["reference"]) == (erasure, "complete", "DSR-7")
    assert succeeded(officer.get("/v1/people/bea/erasures"))["items"] == []
    assert api.get(f"/v1/people/{canary}/erasures").status_code == 403
    assert team.client(scopes=["govern"], user_id="bea").get(f"/v1/people/{canary}/erasures").status_code == 403
    assert (
        succeeded(team.client(scopes=["govern"], workspace="other").get(f"/v1/people/{canary}/erasures"))["items"] == []
    )
    assert traces_of(canary) == []
