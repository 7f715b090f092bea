"""Conventions that keep the code easy to search and to read."""

import ast
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[2]
APPS = ("tenants", "memories", "consolidation", "erasure", "memoryhub")
# Django looks these classes up by name.
DJANGO_NAMES = {"Command", "Migration"}
EXEMPT_PACKAGE = ROOT / "memories" / "recall"


def app_files(pattern):
    return sorted(path for app in APPS for path in (ROOT / app).rglob(pattern))


def test_no_two_classes_share_a_name():
    """A nested class, such as `Job.Status`, is always written with its owner's name, so it does not count."""
    files_by_name = defaultdict(list)
    for path in app_files("*.py"):
        for node in ast.parse(path.read_text()).body:
            if isinstance(node, ast.ClassDef) and node.name not in DJANGO_NAMES and path.parent != EXEMPT_PACKAGE:
                files_by_name[node.name].append(str(path.relative_to(ROOT)))

    assert files_by_name["Memory"] == ["memories/models/memory.py"]
    assert {name: files for name, files in files_by_name.items() if len(files) > 1} == {}
