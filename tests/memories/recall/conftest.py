import pytest

from memories.recall import candidates, scope
from tests.support import succeeded


@pytest.fixture(params=["small", "large"])
def any_size(request, monkeypatch):
    """Runs a test twice: scoring the whole scope, and through the index's candidates as a large scope would."""
    if request.param == "large":
        monkeypatch.setattr(scope, "SMALL_SCOPE", 0)
        monkeypatch.setattr(candidates, "_few_recallable", lambda scope: None)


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
