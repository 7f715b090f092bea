"""Classifies everything that is stored. A test fails on a field, table or Redis key family that is missing here.

Before you add content or an identifier, make sure that a purge step removes it and that exports carry it. The verifying
scan looks wherever this file says. A row with a foreign key to a memory is removed and looked for without further code.
What a process keeps in its own memory is in `memories.index.cache`, which drops it when the index's rows are removed.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from erasure.rows import references_to
from memories.models import Memory


@dataclass(frozen=True)
class Fields:
    """Column names, separated by spaces. `id` and `tenant_id` are always neutral."""

    # Users' text, and what is computed from it.
    content: str = ""
    # Names that callers chose, which may identify a person.
    identifiers: str = ""
    # Ids, times, counts, keyed hashes, and the names that operators gave to their own things.
    neutral: str = ""
    # For a table whose rows belong directly to a person, run or workspace, and not through a memory: the column with
    # the time of writing, the table's name on a certificate, and the JSON column that may name the row's owner.
    written: str = ""
    place: str = ""
    request: str = ""
    # For a table of names: the SQL condition, on the row `own`, under which the name is still in use and may stay.
    needed: str = ""
    # A column that lists userIds, each of which may stay only while its person does.
    people: str = ""
    # A column that lists the names under which the row has content. While it is null, the row may have any.
    contains: str = ""

    def names(self) -> list[str]:
        return f"{self.content} {self.identifiers} {self.neutral}".split()


class NameColumn(NamedTuple):
    """Where a name is stored, the column that points there, and the field of a request that gives it."""

    label: str
    column: str
    field: str


def _used_by(column: str, *tables: str) -> str:
    return " OR ".join(f"EXISTS (SELECT FROM {table} WHERE {column} = own.id)" for table in tables)


# By an erasure's reach.
NAMED_BY = {
    "person": NameColumn("tenants.Subject", "subject_id", "userId"),
    "run": NameColumn("memories.Run", "run_id", "runId"),
    "application": NameColumn("memories.Application", "application_id", "application"),
}

TABLES = {
    "tenants.Tenant": Fields(
        neutral="name database previous_database plan_id trial_plan_id trial_ends_at created_at "
        "legal_name contact purpose requires_second_factor is_suspended"
    ),
    "tenants.PlatformKey": Fields(neutral="label digest ending created_at expires_at revoked_at last_used_at"),
    "tenants.Schedule": Fields(neutral="sweep_at chores_at active_until has_failed_jobs"),
    "tenants.Plan": Fields(neutral="name monthly_operations key_rate"),
    "tenants.Usage": Fields(neutral="month operations"),
    "tenants.Membership": Fields(neutral="user_id role email created_at"),
    "tenants.Invitation": Fields(neutral="label role email digest member_id expires_at"),
    "tenants.Workspace": Fields(neutral="name settings created_at"),
    "tenants.Agent": Fields(neutral="name created_at"),
    "tenants.Subject": Fields(
        identifiers="user_id",
        neutral="created_at",
        needed=_used_by("subject_id", "memories_memory", "memories_receipt", "memories_check", "tenants_credential"),
    ),
    "tenants.Credential": Fields(
        identifiers="label",
        neutral="digest ending workspace_ids agent_ids subject_id scopes rate created_at expires_at revoked_at "
        "last_used_at is_tenant_wide issuer_id",
    ),
    "tenants.Event": Fields(
        neutral="position type at actor_agent_id actor_credential_id actor_member_id target_id details workspace_id "
        "agent_id subject_id visibility"
    ),
    "tenants.Reason": Fields(content="text", neutral="event_id target_id"),
    "tenants.Job": Fields(
        neutral="kind key queue payload status attempts due_at done total error trace created_at finished_at"
    ),
    "memories.Application": Fields(
        identifiers="name", neutral="workspace_id created_at", needed=_used_by("application_id", "memories_memory")
    ),
    "memories.Run": Fields(
        identifiers="name",
        neutral="workspace_id created_at last_active_at",
        needed=_used_by("run_id", "memories_memory"),
    ),
    "memories.Memory": Fields(
        content="text full_text topic tags metadata details",
        identifiers="speaker key source",
        neutral="workspace_id agent_id subject_id application_id run_id visibility status kind occurred_at utc_offset "
        "valid_from valid_to expires_at recorded_at superseded_from stale_at flagged_at trust support source_kind "
        "method model credential_id member_id erasure_id quarantine_id import_id fingerprint cuts is_graphed",
        written="recorded_at",
        place="memories",
    ),
    "memories.Link": Fields(neutral="type source_id target_id created_at effective_at revoked_at method"),
    "memories.EmbeddingModel": Fields(neutral="number spec dimensions revision"),
    "memories.Passage": Fields(
        content="likeness traits terms entities periods sketch vector",
        neutral="memory_id workspace_id subject_id conversation turn day start end memory_length model lot terms_version",
    ),
    "memories.Term": Fields(content="hash weight", neutral="passage_id workspace_id subject_id"),
    "memories.Mention": Fields(content="key name type", neutral="memory_id workspace_id subject_id"),
    "memories.Triple": Fields(
        content="subject predicate object subject_key object_key subject_type object_type is_denial valid_from valid_to",
        neutral="memory_id has_start is_given is_whole",
    ),
    "memories.Receipt": Fields(
        content="request task",
        neutral="workspace_id agent_id credential_id subject_id run_id created_at is_person_unknown is_empty tokens "
        "milliseconds",
        written="created_at",
        place="kept queries",
        request="request",
    ),
    "memories.Check": Fields(
        content="request",
        neutral="workspace_id agent_id subject_id is_bound erasure_id created_at due_at planned_for checked_at "
        "failing_since is_degraded delivered_ids model_names passed_at passed_ids passed_model_names",
        written="created_at",
        place="checks",
        request="request",
    ),
    "memories.CheckPhrase": Fields(
        content="text", neutral="owner_id is_forbidden is_from_console digest length memory_ids is_met"
    ),
    "memories.Delivery": Fields(neutral="receipt_id memory_id rank score start end duplicates"),
    "memories.Outcome": Fields(neutral="receipt_id run_id agent_id signal succeeded reported_at"),
    "memories.Credit": Fields(neutral="memory_id receipt_id run_id agent_id signal verdict amount trust created_at"),
    "memories.Reputation": Fields(neutral="memory_id tallies"),
    "memories.IdempotencyRecord": Fields(neutral="digest fingerprint memory_id"),
    "memories.Tombstone": Fields(neutral="digest erasure_id created_at"),
    "memories.Upload": Fields(
        content="options result error",
        identifiers="source user_id application names",
        neutral="workspace_id purpose status size subject_id visibility erasure_id agent_id credential_id member_id "
        "scopes unit done total created_at finished_at",
        written="created_at",
        place="uploads",
        request="options",
        contains="names",
    ),
    "memories.UploadChunk": Fields(content="content", neutral="upload_id number"),
    "consolidation.Consolidation": Fields(
        neutral="run_id requested_at done_through read_ids told_ids is_observed practised_episode_id fact_ids fallbacks "
        "turn_ids turn_digests"
    ),
    "consolidation.EntrySource": Fields(
        neutral="memory_id entry_id run_id agent_id credential_id application_id recorded_at"
    ),
    "consolidation.Bookmark": Fields(neutral="workspace_id checked_through"),
    "erasure.Erasure": Fields(
        content="rejection",
        identifiers="target_name",
        neutral="workspace_id reach all_workspaces target_ids cascade status agent_id credential_id member_id "
        "idempotency_digest reviewer_id requested_at due_at hidden_at completed_at total counts progress recipient_ids "
        "mention_ids certificate target_digest reference scopes bound_subject_id withheld_at irreversible_at",
        needed="status NOT IN ('rejected', 'cancelled', 'complete')",
    ),
    "memoryhub.Consent": Fields(neutral="client_id user_id credential_id token_family"),
    "erasure.Claim": Fields(neutral="erasure_id item_id is_entry was_quarantined"),
    "erasure.Hold": Fields(
        content="reason",
        identifiers="target_name",
        neutral="workspace_id reach target_id member_id placed_at released_at target_digest reference credential_id "
        "releasing_member_id releasing_credential_id",
        needed="released_at IS NULL",
    ),
    "erasure.Import": Fields(
        neutral="workspace_id format imported unchanged skipped entry_ids undoing_id agent_id member_id created_at "
        "finished_at"
    ),
    "erasure.PrivacyRequest": Fields(
        content="notes",
        identifiers="user_ids names",
        neutral="kind reference received_on due_on owner_id status digests decisions erasure_ids sent created_at closed_at",
        people="user_ids",
    ),
    "erasure.Quarantine": Fields(
        neutral="workspace_id credential_id agent_id run_id since until total entry_ids created_at released_at"
    ),
    "erasure.Edit": Fields(content="before after", neutral="memory_id credential_id agent_id field at quarantine_id"),
    "erasure.Webhook": Fields(
        neutral="workspace_id url secret agent_id credential_id position failures error retry_at delivered_at created_at "
        "batch_end disabled_at"
    ),
}

# Libraries' tables. They hold members' logins and sessions, and nothing that an agent sent.
LIBRARY_APPS = {"admin", "auth", "contenttypes", "sessions", "axes", "otp_totp", "otp_static", "oauth2_provider"}

# For each family of Redis keys, whether it holds content.
REDIS_FAMILIES = {
    "session-entry": True,
    "session-run": False,
    "session-pinned": False,
    "session-index": False,
    "session-version": False,
    "waking": False,
    "rate": False,
}


def columns_pointing_at_memories() -> Iterator[tuple[str, str, str]]:
    """Each store, table and column in which the id of an erased memory or entry must no longer appear."""
    yield "memories", "memories_memory", "id"
    yield "reasons", "tenants_reason", "target_id"
    yield "entry sources", "consolidation_entrysource", "entry_id"
    for field in references_to(Memory):
        yield str(field.model._meta.verbose_name_plural), field.model._meta.db_table, str(field.column)
