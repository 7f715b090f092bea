"""What an export holds. Its columns come from the registry, so a new field is exported without a change here."""

from dataclasses import dataclass
from typing import Any

from django.apps import apps
from django.db.models import Field, Model

from erasure.registry import TABLES

FORMAT = "memoryhub-export"
# Raise it when a table or column is renamed, removed or changes its meaning, and teach the importer the old form.
VERSION = 1


@dataclass(frozen=True)
class ExportedTable:
    name: str
    label: str
    # The lookup from a row to its workspace's id; empty where rows belong to the whole tenant.
    home: str = "workspace_id"
    omitted: tuple[str, ...] = ()

    @property
    def model(self) -> Any:
        return apps.get_model(self.label)

    @property
    def fields(self) -> dict[str, Field]:
        """The exported columns. A serial id is left out, since it means nothing outside this install."""
        model: type[Model] = self.model
        own_id = ["id"] if model._meta.pk.get_internal_type() == "UUIDField" else []
        by_column = {field.attname: field for field in model._meta.concrete_fields}
        return {name: by_column[name] for name in own_id + TABLES[self.label].names() if name not in self.omitted}


# A table is exported before the tables that it points at. So a row that is written during the export never refers to a
# run, person or agent that the file lacks.
EXPORTED = {
    table.name: table
    for table in (
        ExportedTable("workspace", "tenants.Workspace", "id"),
        ExportedTable("memories", "memories.Memory", omitted=("fingerprint", "is_graphed", "import_id")),
        ExportedTable("links", "memories.Link", "target__workspace_id"),
        ExportedTable("edits", "erasure.Edit", "memory__workspace_id"),
        ExportedTable("credits", "memories.Credit", "memory__workspace_id"),
        ExportedTable("reputations", "memories.Reputation", "memory__workspace_id"),
        ExportedTable("deliveries", "memories.Delivery", "receipt__workspace_id"),
        ExportedTable("outcomes", "memories.Outcome", ""),
        ExportedTable("receipts", "memories.Receipt"),
        ExportedTable("check_phrases", "memories.CheckPhrase", "owner__workspace_id", omitted=("digest", "length")),
        ExportedTable("checks", "memories.Check", omitted=("planned_for",)),
        ExportedTable("entry_sources", "consolidation.EntrySource", "memory__workspace_id"),
        ExportedTable("consolidations", "consolidation.Consolidation", "run__workspace_id"),
        ExportedTable("upload_chunks", "memories.UploadChunk", "upload__workspace_id"),
        ExportedTable("uploads", "memories.Upload"),
        ExportedTable("holds", "erasure.Hold", omitted=("target_digest",)),
        ExportedTable("quarantines", "erasure.Quarantine"),
        ExportedTable("erasures", "erasure.Erasure", omitted=("idempotency_digest", "target_digest", "progress")),
        ExportedTable("reasons", "tenants.Reason", ""),
        ExportedTable("events", "tenants.Event"),
        ExportedTable("runs", "memories.Run"),
        ExportedTable("applications", "memories.Application"),
        ExportedTable("people", "tenants.Subject", ""),
        ExportedTable("agents", "tenants.Agent", ""),
    )
}

# The tables with content or identifiers that an export leaves out, and why.
LEFT_OUT = {
    "tenants.Credential": "Credentials never leave.",
    "erasure.PrivacyRequest": "It belongs to the tenant, not to a workspace. A person's own export has theirs.",
    "memories.Passage": "The index is rebuilt from the text.",
    "memories.Term": "The index is rebuilt from the text.",
    "memories.Triple": "The graph is rebuilt from the memories.",
    "memories.Mention": "The index is rebuilt from the text.",
}

ENTRY_COLUMNS = (
    *("id", "run_id", "agent_id", "subject_id", "application_id", "visibility", "status", "kind", "speaker", "text"),
    *("occurred_at", "recorded_at", "full_text", "cuts"),
)
