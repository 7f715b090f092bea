"""docs/limits.md gives the limits that the code has."""

import re
from datetime import timedelta
from pathlib import Path
from pkgutil import resolve_name

from django.conf import settings

from memoryhub.serving import lanes
from tenants.policy import Policy

PAGE = Path(__file__).parents[2] / "docs" / "limits.md"
UNITS = {"KB": 2**10, "MB": 2**20, "GB": 2**30, "minutes": 60, "hour": 3_600, "hours": 3_600, "days": 86_400}
# Rows that no single constant of ours sets.
WITHOUT_CONSTANT = {
    "Address, with its query",
    "Years of a time",
    "A request's wait for its tenant's lock, and one statement's time",
    "A key's requests a minute, and a tenant's operations a month",
}


def constant(name):
    value = resolve_name(name)
    return value.total_seconds() if isinstance(value, timedelta) else value


def limits_in_code():
    """In bytes, seconds or items."""
    named = {
        "Items in any list of a body": "memoryhub.api.parsers:MOST_ITEMS",
        "Nesting of a body": "tenants.schema:DEEPEST_INPUT",
        "Size of `metadata`": "tenants.schema:METADATA_BYTES",
        "Nesting of `metadata`": "tenants.schema:METADATA_DEPTH",
        "Faults named in one answer": "tenants.schema:MOST_ERRORS",
        "Silence while sending a body": "memoryhub.serving.bodies:LONGEST_SILENCE_SECONDS",
        "Time to send a body": "memoryhub.serving.bodies:LONGEST_BODY_SECONDS",
        "Retry of a key's or a tenant's creation": "tenants.retries:RETRY_WINDOW",
        "New turns in one conversation call": "consolidation.conversations:MOST_NEW_TURNS",
        "Text of one message": "memories.messages:LONGEST_MESSAGE",
        "Checks in a workspace": "memories.checks.operations:MOST_CHECKS",
        "Life of an entry": "memories.sessions.store:LIFETIME",
        "Entries of a run that a search covers": "memories.recall.session_cache:LATEST_ENTRIES",
        "Terms of a query that are matched as words": "memories.recall.query:MOST_TERMS",
        "Blocks that a search considers": "memories.recall.blocks:MOST_BLOCKS",
        "Lines of a profile": "memories.profiles:MOST_LINES",
        "Memories that the graph's navigation reads": "memories.graph.navigation:MOST_MEMORIES",
        "Ids in one list of an MCP call that may be shortened": "memoryhub.mcp.references:MOST_REFERENCES",
        "Chat export, or a zip file unpacked": "consolidation.mining.documents:MOST_BYTES",
        "Document": "consolidation.mining.documents:MOST_WHOLE_BYTES",
        "Source code file": "consolidation.mining.documents:MOST_CODE_BYTES",
        "Passages of a document, or rows of its table": "consolidation.mining.pieces:MOST_PASSAGES",
        "Lines of a document": "consolidation.mining.splitting.blocks:MOST_LINES",
        "Cells of a sheet": "consolidation.mining.readers.office:MOST_CELLS",
        "Turns of a chat export": "consolidation.mining.pieces:MOST_TURNS",
        "Turns sent to `/v1/sources`": "consolidation.mining.sources:MOST_WHILE_WAITING",
        "Output of a notebook's cell": "consolidation.mining.readers.notebooks:LONGEST_OUTPUT",
        "Refusals and redactions that a mining report lists": "consolidation.mining.storing:MOST_REPORTED",
        "Life of a finished upload's record": "memories.uploads:KEPT_FOR",
        "File": "erasure.imports.shapes:MOST_BYTES",
        "Workbook, unpacked": "erasure.imports.tables:MOST_WORKBOOK_BYTES",
        "Line of a text file": "erasure.imports.texts:LONGEST_LINE",
        "Columns": "erasure.imports.columns:MOST_COLUMNS",
        "Rows searched for the header": "erasure.imports.tables:MOST_TITLE_ROWS",
        "Rejections and redactions that an import's report lists": "erasure.imports.shapes:MOST_LISTED",
        "Mentions listed for an erasure or a person's export": "erasure.people:MOST_MENTIONS",
        "Deliveries listed by `exposure`": "erasure.exposure:MOST_DELIVERIES",
        "Age of an edit that a quarantine can undo": "erasure.edits:KEPT_FOR",
        "Changes in a webhook's batch": "erasure.webhooks.delivery:BATCH",
        "Time for a webhook to answer": "erasure.webhooks.delivery:TIMEOUT_SECONDS",
        "Pause between a webhook's retries": "erasure.webhooks.delivery:LONGEST_BACK_OFF",
        "Certificate given to `memoryhub verify`": "memoryhub.management.commands.verify:LARGEST_CERTIFICATE",
        "Rows ticked": "memoryhub.admin.actions:MOST_TICKED",
        "Rows of **Select all**": "memoryhub.admin.actions:MOST_ROWS",
        "Search text": "memoryhub.admin.changelist:LONGEST_SEARCH",
        "Memories that a search finds in one workspace": "memories.admin.memories:MOST_MATCHES",
        "Memories revealed at once": "memoryhub.admin.reveal:MOST_REVEALED",
        "Events in one CSV file": "tenants.admin.events:MOST_EXPORTED",
        "Clock difference with a sign-on provider": "memoryhub.admin.oidc:LEEWAY_SECONDS",
        "OAuth clients registered in an hour": "memoryhub.oauth.clients:REGISTRATIONS_AN_HOUR",
        "Dimensions of an embedding": "memories.index.embedders:MOST_DIMENSIONS",
        "Pause between a job's attempts": "tenants.jobs.runner:LONGEST_BACK_OFF",
        "Life of a finished job's record": "tenants.tasks:KEEP_FINISHED_JOBS",
        "Log file under `up`": "memoryhub.install.embedded.supervisor:LARGEST_LOG",
    }
    return {what: constant(name) for what, name in named.items()} | {
        "Body": settings.DATA_UPLOAD_MAX_MEMORY_SIZE,
        "Requests of one tenant waiting in a lane": lanes.WAITING_FOR_EACH_SLOT * lanes.WORKING_BY_DEFAULT,
        "Block": Policy().block_characters,
        "Archive, unpacked": 2 * constant("erasure.imports.shapes:MOST_BYTES"),
        "Life of a reveal": 60 * constant("memoryhub.admin.viewer:REVEAL_MINUTES"),
        "Wrong passwords for one name from one address": settings.AXES_FAILURE_LIMIT,
        "Lock-out after those": 3_600 * settings.AXES_COOLOFF_TIME,
        "Life of a console session": settings.SESSION_COOKIE_AGE,
        "Life of an invitation": 86_400 * constant("tenants.members:INVITATION_DAYS"),
        "Life of an OAuth access token": settings.OAUTH2_PROVIDER["ACCESS_TOKEN_EXPIRE_SECONDS"],
        "Life of an OAuth refresh token": settings.OAUTH2_PROVIDER["REFRESH_TOKEN_EXPIRE_SECONDS"],
        "Wait for Redis to answer": settings.REDIS_TIMEOUTS["socket_timeout"],
        "Wait for a mail server": settings.EMAIL_TIMEOUT,
        "Wait for a sign-on provider": settings.OIDC_TIMEOUT,
    }


def test_the_table_of_limits_agrees_with_the_code():
    _, *rows = re.findall(r"^\|[^|]*\| ([^|]+) \| ([^|]+) \|", PAGE.read_text(), re.MULTILINE)
    stated = {what: limit.partition(" ") for what, limit in rows if what not in WITHOUT_CONSTANT}
    amounts = {what: int(number.replace(",", "")) * UNITS.get(unit, 1) for what, (number, _, unit) in stated.items()}
    assert amounts == limits_in_code()
