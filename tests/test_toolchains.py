"""Outside CI, the tests install no program unasked."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from tests import toolchains

NO_DOWNLOAD = SimpleNamespace(chromium=SimpleNamespace(executable_path=""))
NEEDS = {
    "node": toolchains.node_environment,
    "dotnet": toolchains.dotnet_environment,
    "chromium": lambda: toolchains.chromium_path(NO_DOWNLOAD),
}


@pytest.fixture
def installed(monkeypatch, settings, tmp_path):
    """What would have been installed on a machine that has none of the programs."""
    calls = []
    settings.CACHE_DIR = tmp_path
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CI", raising=False)
    monkeypatch.delenv("INSTALL_TEST_TOOLS", raising=False)
    monkeypatch.setattr(toolchains, "run", lambda *command, **_: calls.append(command))
    monkeypatch.setattr(toolchains, "conda_environment", lambda name, specs: calls.append(specs) or Path(name))
    return calls


@pytest.mark.parametrize("program", NEEDS)
def test_a_missing_program_skips_the_test_and_says_how_to_opt_in(installed, program):
    with pytest.raises(pytest.skip.Exception, match="INSTALL_TEST_TOOLS=1"):
        NEEDS[program]()
    assert installed == []


@pytest.mark.parametrize("program", NEEDS)
@pytest.mark.parametrize(("name", "value"), [("CI", "true"), ("INSTALL_TEST_TOOLS", "1")])
def test_a_missing_program_is_installed_in_ci_or_when_asked(installed, monkeypatch, program, name, value):
    monkeypatch.setenv(name, value)
    monkeypatch.setattr(pytest, "skip", pytest.fail)
    NEEDS[program]()
    assert installed
