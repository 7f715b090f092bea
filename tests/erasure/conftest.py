import uuid

import pytest

from tests.support import ALL_SCOPES


@pytest.fixture
def officer(team):
    return team.client("officer", scopes=ALL_SCOPES)


@pytest.fixture
def canary():
    """A word that occurs nowhere else."""
    return "Zq" + "".join(chr(ord("a") + int(digit, 16)) for digit in uuid.uuid4().hex[:12])
