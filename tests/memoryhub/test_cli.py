import re
import tomllib
from pathlib import Path

import pytest

from memoryhub.cli import main


@pytest.mark.parametrize("arguments", [[], ["--help"], ["help"]])
def test_help_explains_the_products_commands_and_leaves_out_djangos(arguments, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["memoryhub", *arguments])
    main()
    explained = set(re.findall(r"(?m)^  ([\w-]+) +\w", capsys.readouterr().out))
    assert {"up", "backup", "setup-database"} <= explained
    assert not {"flush", "runserver", "createsuperuser"} & explained


def test_the_version_is_the_wheels_and_not_djangos(monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["memoryhub", "--version"])
    main()
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert capsys.readouterr().out == f"{project['version']}\n"
