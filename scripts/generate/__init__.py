"""Writes the SDKs' methods and types, and the reference, from the operation catalogue: `python -m scripts.generate`."""

from pathlib import Path

from scripts.generate import dotnet, node, python, reference
from scripts.generate.model import read_catalogue

ROOT = Path(__file__).parents[2]


def generated_files() -> dict[Path, str]:
    api = read_catalogue()
    return {
        ROOT / name: text for target in (python, node, dotnet, reference) for name, text in target.files(api).items()
    }
