"""Plain wording for the documents that people are handed: the readable export and the printed certificate."""

from collections import defaultdict
from typing import Any

from django.conf import settings
from django.template.defaultfilters import pluralize
from django.utils.text import get_text_list

from erasure.models import Erasure, Reach
from memories.models import Kind
from memories.sessions.store import LIFETIME
from tenants.context import current_tenant_id
from tenants.models import Tenant, Workspace

# What a lay reader would call each kind of memory; any other is a note.
KINDS: dict[str, str] = {
    Kind.MESSAGE: "conversation messages",
    Kind.PREFERENCE: "preferences",
    Kind.EPISODE: "summaries",
    Kind.PROFILE: "summaries",
    Kind.OBSERVATION: "summaries",
    Kind.PROCEDURE: "summaries",
}
STATES = {
    "superseded": "A later note has replaced this.",
    "expired": "This no longer applies.",
    "quarantined": "This is set aside, and not used.",
    "withheld": "This is not used, and is kept only for legal reasons.",
}
OUTDATED = "Our assistants are told that a later note seems to replace this."
ERASED_WHAT: dict[str, str] = {
    Reach.PERSON: "the data that it held about you",
    Reach.RUN: "one conversation",
    Reach.SOURCE: "one document",
    Reach.APPLICATION: "the data of one of its services",
    Reach.WORKSPACE: "all data of one of its teams",
    Reach.TENANT: "all data",
    Reach.RETENTION: "data that had reached the end of its retention period",
    Reach.IMPORT: "the data that it had taken in from one file",
}
REMOVED = {
    "memories": ("stored note or message", "stored notes and messages"),
    "sessionEntries": ("recent message", "recent messages"),
    "keptQueries": ("question that an assistant had looked up", "questions that assistants had looked up"),
    "uploads": ("uploaded file", "uploaded files"),
}
# The signed certificate's limits, by how each starts. One that is not listed is printed as it stands.
LIMITS = {
    "Data under the person": "What we hold under another account of yours. Each account gets its own certificate.",
    "Backups": "Backup copies made earlier. If one is ever restored, the erasure is carried out on it again.",
    "PostgreSQL's": "Technical logs and unused storage, which are overwritten in time.",
    "Freed disk": "Technical logs and unused storage, which are overwritten in time.",
    "Redis's": "Technical logs and unused storage, which are overwritten in time.",
    "Context that": "What an assistant had already been told, and copies that had already been handed out.",
    "Other memories that": "Records of other people or matters that mention you, unless we erased those separately.",
    "Search queries": "Some questions that we must keep for a legal matter.",
    "Memories and session": "Data that was collected after the erasure had begun.",
    "The name itself": "The name in another request to erase it, until that request is decided.",
}


def organisation() -> dict[str, Any]:
    """For erasure/organisation.html. Call it in the tenant context."""
    tenant = Tenant.objects.get(id=current_tenant_id())
    named = {"name": tenant.legal_name or tenant.name, "contact": tenant.contact, "purpose": tenant.purpose}
    return named | {"retention": _retention()}


def _retention() -> list[str]:
    """Where workspaces or kinds differ, the longest period is the true one."""
    policies = [workspace.policy for workspace in Workspace.objects.all()]
    periods: dict[str, list[int | None]] = defaultdict(list)
    for kind in Kind:
        periods[KINDS.get(kind, "notes")] += [policy.retention_days.get(kind) for policy in policies]
    lines = [f"{name.capitalize()}: {_period(days)}." for name, days in periods.items()]
    return [
        *lines,
        f"Questions that an assistant looked up: {_period([policy.query_retention_days for policy in policies])}.",
        f"Records that a look-up happened: {_period([policy.receipt_retention_days for policy in policies])}.",
        f"The working copy of a conversation: {LIFETIME.total_seconds() / 3600:.0f} hours.",
    ]


def _period(days: list[int | None]) -> str:
    longest = max(filter(None, days), default=0)
    if None in days:
        return "until they are erased" + (
            f", or in some cases after {longest:,} day{pluralize(longest)}" if longest else ""
        )
    return f"up to {longest:,} day{pluralize(longest)}" if longest else "not kept"


def uses_outside_models() -> bool:
    return bool(settings.CHAT_URL or settings.EMBEDDING["url"] or settings.RERANK_URL)


def certificate_paper(erasure: Erasure) -> dict[str, Any]:
    """The context for the printed certificate. It is built from the signed one, so that the two cannot differ."""
    signed = erasure.certificate or {}
    counts = signed["counts"]
    removed: list[Any] = [
        f"{counts[name]:,} {nouns[counts[name] != 1]}" for name, nouns in REMOVED.items() if counts.get(name)
    ]
    limits = (
        next((plain for start, plain in LIMITS.items() if each.startswith(start)), each)
        for each in signed["notCovered"]
    )
    return {
        "organisation": organisation(),
        "what": ERASED_WHAT.get(erasure.reach, "the chosen data"),
        "took_nothing": not any(counts.values()),
        "removed": get_text_list(removed, "and"),
        "recipients": [agent["name"] for agent in signed["recipients"]],
        "limits": list(dict.fromkeys(limits)),
    }
