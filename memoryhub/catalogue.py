"""Every operation that has a route. REST, the OpenAPI document, MCP and the reference are generated from it."""

from importlib import import_module
from typing import Any

from tenants.operation import Operation

MODULES = [
    "memories.writing.remember",
    "memories.writing.editing",
    "memories.recall.search",
    "memories.reading.inventory",
    "memories.reading.provenance",
    "memories.reading.feed",
    "memories.reading.status",
    "memories.reading.people",
    "memories.sessions.operations",
    "memories.learning.outcomes",
    "memories.learning.receipts",
    "memories.knowledge.blocks",
    "memories.knowledge.skills",
    "memories.knowledge.proposals",
    "memories.knowledge.diary",
    "memories.graph.facts",
    "memories.graph.navigation",
    "memories.graph.tunnels",
    "consolidation.mining.sources",
    "consolidation.mining.uploads",
    "consolidation.conversations",
    "consolidation.runs",
    "consolidation.conflicts",
    "consolidation.updates",
    "memories.profiles",
    "erasure.requests",
    "erasure.tracking",
    "erasure.cancelling",
    "erasure.imports.history",
    "erasure.access",
    "erasure.holds",
    "erasure.exposure",
    "erasure.quarantine",
    "erasure.webhooks.subscriptions",
    "memories.checks.operations",
    "memories.checks.receipts",
    "erasure.checks",
    "tenants.platform",
    "memories.workspaces",
    "tenants.provisioning",
    "tenants.issuing",
    "tenants.keys",
]

OPERATIONS: dict[str, Operation[Any, Any]] = {
    found.name: found
    for module in MODULES
    for found in vars(import_module(module)).values()
    if isinstance(found, Operation) and found.path
}
