"""`GET /v1/updates`, and undoing one."""

import uuid

import pytest

from memories.models import Link, Memory
from memories.statements.changes import supersede
from memories.statements.cuts import Cause
from memories.statements.withholding import recut
from tests.statements.support import Scene
from tests.support import succeeded


@pytest.fixture
def scene(team):
    return Scene(team)


def update(scene, earlier_id, effect, **fields):
    """As consolidation records it. Gives the later statement's id."""
    later_id = scene.ada.remember("That has cleared up.", userId="kim", **fields)
    with scene.team.context(lock=True):
        earlier, later = (Memory.objects.get(id=each) for each in (earlier_id, later_id))
        if effect == "superseded":
            supersede(scene.team.system, earlier, later, method="classifier")
        else:
            Link.objects.create(type=Link.Type.UPDATES, source=later, target=earlier, method="classifier")
            recut(scene.team.system, [earlier], Cause.OUTDATED)
    return later_id


def updates(api, **filters):
    return succeeded(api.get("/v1/updates", **filters))["items"]


@pytest.mark.slow
@pytest.mark.parametrize("effect", ["marked", "superseded"])
def test_update_is_listed_with_its_method_and_undoing_it_reaches_the_summaries(scene, effect):
    word, fact = scene.book()
    later = update(scene, fact, effect)
    (listed,) = updates(scene.bob, userId="kim")
    assert (listed["effect"], listed["method"]) == (effect, "classifier")
    assert (listed["earlier"]["id"], listed["later"]["id"]) == (fact, later)
    assert not scene.places(word) & {"episode", "profile"}
    succeeded(scene.bob.post(f"/v1/updates/{listed['id']}/undo"))
    assert not updates(scene.bob)
    assert scene.places(word) >= {"search", "episode", "profile"}
    assert scene.bob.post(f"/v1/updates/{listed['id']}/undo").status_code == 404


def test_what_a_caller_superseded_is_no_update(scene):
    scene.ada.remember("I have no allergies.", supersedes=scene.book()[1])
    assert not updates(scene.ada)


@pytest.mark.slow
@pytest.mark.parametrize("change", ["narrow", "quarantine", "erase"])
def test_mark_goes_when_others_lose_the_later_statement(scene, change):
    word, fact = scene.book()
    later = update(scene, fact, "marked")
    if change == "narrow":
        scene.change(later, visibility="private")
    else:
        getattr(scene, change)(later)
    assert not updates(scene.bob)
    assert scene.places(word) >= {"episode", "profile"}


def test_undone_update_stays_undone_after_a_quarantine_of_the_later_statement(scene):
    _, fact = scene.book()
    later = update(scene, fact, "superseded")
    scene.release(scene.quarantine(later))
    (listed,) = updates(scene.ada)
    succeeded(scene.ada.post(f"/v1/updates/{listed['id']}/undo"))
    scene.release(scene.quarantine(later))
    assert fact in scene.bob.listed()


def test_only_those_who_see_both_sides_and_may_write_can_undo(team, scene):
    update(scene, scene.book()[1], "marked")
    path = f"/v1/updates/{updates(scene.ada)[0]['id']}/undo"
    of_bea, elsewhere = team.client("bob", user_id="bea"), team.client("bob", workspace="other")
    assert not updates(of_bea) + updates(elsewhere) + updates(scene.ada, userId="bea")
    assert [api.post(path).status_code for api in (of_bea, elsewhere, team.client("bob", scopes=["read"]))] == [
        404,
        404,
        403,
    ]
    assert scene.ada.post(f"/v1/updates/{uuid.uuid4()}/undo").status_code == 404
