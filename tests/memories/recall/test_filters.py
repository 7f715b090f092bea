from uuid import UUID

import pytest
from django.utils import timezone

from memories.models import Receipt
from memories.recall.omissions import why_left_out
from memories.recall.recall import recall
from memories.recall.request import Search
from tests.embedding_double import embedding_double, use_endpoint

FAIR = [f"Someone moved the {thing} backup." for thing in ("mail", "wiki", "photo", "ledger", "chat")]


@pytest.mark.slow
def test_filters_that_keep_one_memory_in_a_thousand_still_find_them_all(team, new_team, api, store, settings):
    eve, stranger = team.client("eve"), new_team().client("ada")
    with embedding_double(dimensions=32) as double:
        use_endpoint(settings, double)
        wanted = store(FAIR, tags=["rare"], topic="rare", metadata={"rare": 1}, kind="decision", application="rare")
        elsewhere, then = store(FAIR, client=stranger), timezone.now().isoformat()
        for start in range(0, 5_000, 500):
            near = [f"The database backup schedule {number}" for number in range(start, start + 500)]
            store(near, client=eve, visibility="agent", application="common")
        cases = [(api, {}), (eve, {"asOf": then}), (eve, {"tags": ["rare"]}), (eve, {"topic": "rare"})]
        cases += [(eve, {"metadata": {"rare": 1}}), (eve, {"kinds": ["decision"]}), (eve, {"application": "rare"})]
        for client, filters in cases:
            assert sorted(client.found("database backup schedule", **filters)) == sorted(wanted), filters
        assert sorted(stranger.found("database backup schedule")) == sorted(elsewhere)
        assert len(eve.found("database backup schedule", limit=200, tokenBudget=100_000)) == 200


@pytest.mark.parametrize(
    ("code", "written", "asked"),
    [
        (None, {}, {}),
        ("hidden", {"userId": "kim"}, {}),
        ("not_in_force", {}, {"as_of": "2001-01-01"}),
        ("filtered", {}, {"topic": "other"}),
        ("other_application", {"application": "shop"}, {"application": "blog"}),
        ("nothing_relevant", {}, {"query": "How do volcanoes form?"}),
        ("budget", {}, {"token_budget": 1}),
        ("limit", {}, {"query": "When do invoices go out?", "limit": 1}),
    ],
)
def test_an_inspection_says_why_a_memory_was_left_out_and_leaves_no_receipt(team, api, office, code, written, asked):
    memory_id = UUID(api.remember("The VPN port is 1194.", **written))
    found = recall(team.actor("ada"), Search(**{"query": "VPN port"} | asked))
    with team.context():
        omission = why_left_out(found, memory_id)
        assert not Receipt.objects.exists()
    assert (omission and omission.code) == code
