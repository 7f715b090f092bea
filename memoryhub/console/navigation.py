"""The sidebar. To add a screen, write screens/NAME.py with a page routed as NAME, and add its line here."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Entry:
    name: str
    label: str
    # A Material Symbols name.
    icon: str


SECTIONS: dict[str, list[Entry]] = {
    "": [Entry("index", "Overview", "space_dashboard")],
    "Memory": [],
    "Review": [],
    "Operate": [],
    "Access": [],
}
# Screens that are reached from others.
UNLISTED = ["account", "reveal"]


def modules() -> list[str]:
    return [entry.name for entries in SECTIONS.values() for entry in entries] + UNLISTED
