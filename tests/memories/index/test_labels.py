"""A filter finds in a large scope, through the labels' postings, just what it finds in the table."""

from importlib import import_module

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memories.models import Term
from memories.recall import scope
from tenants.context import tenant_cursor
from tests.support import succeeded

QUERY = "Which crate is in the yard?"
VALUES = [1, 1.0, 10, 1e21, 0.1, -0.0, 0, "1", "", 'é"\\', True, False, None, [1], {"n": 1}]
WIDE = {f"field{number}": number for number in range(40)}

values, tags = st.sampled_from(VALUES), st.lists(st.sampled_from(["red", "Red", "a b", 'q"']), unique=True)
filters = st.fixed_dictionaries(
    {},
    optional={
        "tags": tags,
        "topic": st.sampled_from(["yard", "dock"]),
        "kinds": st.lists(st.sampled_from(["fact", "decision"]), min_size=1),
        "metadata": st.fixed_dictionaries(
            {
                "n": values
                | st.fixed_dictionaries({"$in": st.lists(values, max_size=3)})
                | st.builds(lambda value: {"$ne": value}, values)
            }
        ),
    },
)


@pytest.mark.slow
def test_postings_keep_what_the_filter_keeps(api, monkeypatch):
    items = [
        {
            "text": f"Crate {number} is in the yard",
            "kind": ("fact", "decision")[number % 2],
            "topic": ("yard", "dock", None)[number % 3],
            "tags": (["red"], ["Red", "a b"], ['q"', "red"], [])[number % 4],
            "metadata": {"n": value} | (WIDE if number % 7 == 0 else {}),
        }
        for number, value in enumerate(VALUES * 2)
    ]
    succeeded(api.post("/v1/memories/batch", items=items))

    def found(most_passages, wanted):
        monkeypatch.setattr(scope, "SMALL_SCOPE", most_passages)
        return set(api.found(QUERY, limit=50, nearest=True, **wanted))

    @settings(max_examples=60)
    @given(filters)
    def check(wanted):
        assert found(len(items) - 1, wanted) == found(len(items), wanted)

    check()
    assert len(found(len(items) - 1, {"metadata": {"n": 1}})) == 4


def test_postings_follow_an_edit_and_go_with_an_erasure(team, api, monkeypatch):
    monkeypatch.setattr(scope, "SMALL_SCOPE", 0)
    crate = api.remember("A crate is in the yard", tags=["red"], metadata={"n": 1})

    succeeded(api.patch(f"/v1/memories/{crate}", tags=["blue"], metadata={"n": 2}))
    assert api.found(QUERY, tags=["blue"], metadata={"n": 2}) == [crate]
    assert api.found(QUERY, tags=["red"]) == []

    succeeded(api.delete(f"/v1/memories/{crate}"))
    team.run_jobs()
    with team.context():
        assert not Term.objects.exists()


def test_the_upgrade_labels_what_was_stored_before_it(team, api, monkeypatch):
    monkeypatch.setattr(scope, "SMALL_SCOPE", 0)
    crate = api.remember("A crate is in the yard", tags=["red"], topic="yard")
    with team.context():
        Term.objects.filter(weight=0).delete()
    assert api.found(QUERY, tags=["red"]) == []

    with team.context(), tenant_cursor() as cursor:
        cursor.execute(import_module("memories.migrations.0013_labels").LABEL_STORED_MEMORIES)

    assert api.found(QUERY, tags=["red"], topic="yard", kinds=["fact"]) == [crate]
