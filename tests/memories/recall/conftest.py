from functools import cache
from itertools import product

import pytest

from memories.index import indexing
from memories.models import Memory
from memories.recall import candidates, scope
from tests.support import succeeded

# Several times more than the index picks, and on no test's subject.
CROWD = [
    f"{shade} {fabric} {pattern} swatch."
    for shade, fabric, pattern in product(
        ("Mauve", "Ochre", "Teal", "Beige", "Crimson", "Indigo", "Khaki", "Lilac"),
        ("velvet", "tweed", "linen", "corduroy", "chiffon", "denim"),
        ("paisley", "gingham", "tartan", "herringbone", "pinstripe"),
    )
]


@cache
def prepared_crowd():
    return indexing.prepare([Memory(text=text) for text in CROWD])


@pytest.fixture(params=["small", "large"])
def any_size(request, monkeypatch):
    """Runs a test twice: scoring the whole scope, and through the index's candidates as a large scope would."""
    if request.param == "large":
        monkeypatch.setattr(scope, "SMALL_SCOPE", 0)


@pytest.fixture
def crowd(any_size, team, monkeypatch):
    """Fills a large scope, so that a memory is ranked only if the index picks it. No exact scan helps out."""
    if scope.SMALL_SCOPE:
        return
    monkeypatch.setattr(candidates, "FEWEST_CANDIDATES", 30)
    monkeypatch.setattr(candidates, "PROPOSED_FOR_EACH", 2)
    monkeypatch.setattr(candidates, "all_recallable", lambda *_: pytest.fail("The index found too few candidates."))
    with team.context():
        notes = Memory.objects.bulk_create(Memory(workspace_id=team.system.workspace_id, text=text) for text in CROWD)
        indexing.store(notes, prepared_crowd())


@pytest.fixture
def store(api):
    def batch(items, client=api, **shared):
        items = [({"text": item} if isinstance(item, str) else item) | shared for item in items]
        return [item["id"] for item in succeeded(client.post("/v1/memories/batch", items=items))["items"]]

    return batch


@pytest.fixture
def office(store):
    """A few unrelated notes, so that ranking first means something."""
    return store(
        [
            "The printer on the second floor jams on thick paper.",
            "Invoices go out on the third of each month.",
            "We deploy from the main branch after the tests pass.",
            "Dana prefers tea to coffee.",
            "The staging database is rebuilt every night.",
            "Parking permits are renewed at reception.",
        ]
    )
