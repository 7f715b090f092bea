"""The modules that register something when they are imported. Every process imports them all as Django starts.

Operations are listed in `memoryhub/catalogue.py`, and each app's screens in its `admin/__init__.py`. A test fails
if a module is missing from its list.
"""

from importlib import import_module

# These use `@job`, `@periodic_task`, `@poller` or `@deadlines`, from `tenants.jobs.kinds`, or `@shared_task`.
BACKGROUND_WORK = [
    "tenants.tasks",
    "memories.checks.running",
    "memories.index.vectors",
    "memories.learning.lifecycle",
    "memories.statements.withholding",
    "memories.uploads",
    "consolidation.graph.filling",
    "consolidation.jobs",
    "consolidation.mining.uploads",
    "erasure.edits",
    "erasure.holds",
    "erasure.imports.background",
    "erasure.notices",
    "erasure.proof.ledger",
    "erasure.purge.job",
    "erasure.reconciling",
    "erasure.retention",
    "erasure.webhooks.delivery",
    "memoryhub.bulk",
]

# These use `@receiver`. A signal is how an app calls one above it, which it may not import.
SIGNAL_RECEIVERS = [
    "tenants.logins",
    "consolidation.jobs",
    "erasure.arrivals",
    "erasure.edits",
    "erasure.late_entries",
    "memoryhub.oauth.grants",
]


def register_all() -> None:
    for module in (*BACKGROUND_WORK, *SIGNAL_RECEIVERS):
        import_module(module)
