import pytest

from tests.statements.support import WAYS, Scene


@pytest.fixture
def scene(team, request):
    """Session entries that become turns, which leave the most copies. `in_every_way` tries the other ways too."""
    return Scene(team, getattr(request, "param", WAYS[0]))


@pytest.fixture
def chat(team):
    return Scene(team)
