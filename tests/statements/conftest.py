import pytest

from tests.statements.support import WAYS, Scene


@pytest.fixture(params=WAYS)
def scene(team, request):
    """The same test for each way in which a conversation comes in."""
    return Scene(team, request.param)


@pytest.fixture
def chat(team):
    return Scene(team)
