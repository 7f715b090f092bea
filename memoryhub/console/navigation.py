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
    "Memory": [
        Entry("memories", "Memories", "neurology"),
        Entry("inspector", "Recall inspector", "troubleshoot"),
        Entry("receipts", "Receipts", "receipt_long"),
        Entry("runs", "Runs", "forum"),
        Entry("people", "People", "group"),
    ],
    "Knowledge": [
        Entry("blocks", "Blocks", "push_pin"),
        Entry("skills", "Skills", "school"),
        Entry("diaries", "Diaries", "menu_book"),
        Entry("graph", "Graph", "hub"),
        Entry("sources", "Sources", "description"),
    ],
    "Review": [
        Entry("erasures", "Erasures", "ink_eraser"),
        Entry("holds", "Legal holds", "gavel"),
        Entry("conflicts", "Conflicts", "compare_arrows"),
        Entry("quarantine", "Quarantine", "shield"),
    ],
    "Operate": [
        Entry("jobs", "Jobs", "manufacturing"),
        Entry("transfer", "Import and export", "swap_vert"),
        Entry("audit", "Audit", "history"),
    ],
    "Access": [
        Entry("agents", "Agents", "smart_toy"),
        Entry("keys", "Keys", "key"),
        Entry("members", "Members", "badge"),
        Entry("settings", "Settings", "settings"),
    ],
}
# Screens that are reached from others.
UNLISTED = ["account", "changes", "memory", "reveal", "updates"]


def modules() -> list[str]:
    return [entry.name for entries in SECTIONS.values() for entry in entries] + UNLISTED
