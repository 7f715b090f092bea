import pytest

from tests.consolidation.support import Runs


@pytest.fixture
def runs(team, api):
    return Runs(team, api)
