"""A later statement that only might share a best match's subject goes before it, where that may prevent harm."""

import gc
import weakref

import pytest

from memories.models import Link
from memories.recall.recall import recall
from memories.recall.request import Search

QUERY = "Which courier delivers our parcels?"


@pytest.fixture
def link(team):
    def link(later, type, earlier):
        with team.context():
            Link.objects.create(type=type, source_id=later, target_id=earlier)

    return link


@pytest.fixture
def notes(api):
    """The best match, and two later ones."""
    texts = ("The courier that delivers our parcels is Evri.", "DPD has our parcels.", "Parcels go out in paper bags.")
    ids = [api.remember(text, occurredAt=f"2025-0{month}-01T10:00:00Z") for month, text in enumerate(texts, 1)]
    assert api.found(QUERY) == ids
    return ids


def test_a_possible_successor_goes_before_an_unmarked_best_match(api, link, notes):
    best, second, third = notes
    link(third, Link.Type.FOLLOWS, best)
    assert api.found(QUERY) == [third, best, second]


def test_only_its_successor_goes_before_a_marked_one(api, link, notes):
    best, second, third = notes
    link(second, Link.Type.UPDATES, best)
    link(third, Link.Type.FOLLOWS, best)
    assert api.found(QUERY) == [second, best, third]


def test_a_statement_that_replaces_something_else_must_fit_the_query_better(api, link, notes):
    best = notes[0]
    weak = api.remember("Shipping is free now.", occurredAt="2025-05-01T10:00:00Z")
    link(weak, Link.Type.FOLLOWS, best)
    first, second, *_ = api.search(QUERY)["items"]
    assert first["id"] == weak and 0.25 < first["relevance"] / second["relevance"] < 0.4
    link(weak, Link.Type.UPDATES, api.remember("Shipping costs five pounds.", occurredAt="2025-01-01T10:00:00Z"))
    assert api.found(QUERY)[0] == best


def test_a_ranking_is_freed_without_a_garbage_collection(team, link, notes):
    link(notes[1], Link.Type.UPDATES, notes[0])
    gc.disable()
    try:
        ranking = weakref.ref(recall(team.actor(), Search(query=QUERY)).ranking)
        assert ranking() is None
    finally:
        gc.enable()
