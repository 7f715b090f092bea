"""What `up` does only the first time: it fetches the model, and makes an owner and a key."""

# ruff: noqa: E501

import secrets
from collections.abc import Callable

from django.contrib.auth.models import User
from django.db import transaction

from consolidation.distil.parser import fetch_parser, parser_folder
from memories.index.embedders import EmbedderError, LocalEmbedder
from memories.index.embedding import current_embedder
from tenants.jobs.kinds import JobError
from tenants.keys import IssueKey, issue_key
from tenants.models import Membership, Role
from tenants.provisioning import Named, ensure_agent, open_workspace

TENANT, WORKSPACE, AGENT, OWNER = "default", "main", "assistant", "owner"

READY = """
MemoryHub is ready. Ctrl-C stops it.

  Console   {url}/
  API docs  {url}/docs/
"""
FIRST_TIME = """  Login     {owner}
  Password  {password}
  API key   {key}
  Commands  take --tenant {tenant} --workspace {workspace}

The password and the key are shown only now. Remember something, then recall it:

  curl {url}/v1/memories -H 'Authorization: Bearer {key}' -H 'Content-Type: application/json' -d '{{"text": "Releases go out on Tuesdays"}}'
  curl {url}/v1/search -H 'Authorization: Bearer {key}' -H 'Content-Type: application/json' -d '{{"query": "When do releases go out?"}}'
"""


def fetch_model(say: Callable[[str], None]) -> None:
    """Download the embedding model now, and say so, rather than during the first request."""
    embedder = current_embedder()
    if not isinstance(embedder, LocalEmbedder) or embedder.is_on_disk():
        return
    say(f"Fetching the embedding model {embedder.spec.model} (once)")
    try:
        embedder.embed_query("This fetches the model.")
    except EmbedderError as error:
        say(f"{error}\nUntil it is available, memories are found by their words alone.")


def fetch_distiller(say: Callable[[str], None]) -> None:
    if not parser_folder().is_dir():
        say("Fetching the English parser (once)")
        try:
            fetch_parser()
        except JobError as error:
            say(f"{error}\nUntil then, turns are kept and recalled, but runs fail to consolidate.")


def welcome(url: str) -> str:
    if User.objects.exists():
        return READY.format(url=url)
    password = secrets.token_urlsafe(15)
    with transaction.atomic():
        actor = open_workspace(TENANT, WORKSPACE, create=True)
        owner = User.objects.create_user(OWNER, password=password)
        Membership.objects.create(tenant_id=actor.tenant_id, user=owner, role=Role.OWNER)
        agent = ensure_agent(actor, Named(name=AGENT))
        key = issue_key(actor, IssueKey(workspace_ids=[actor.workspace_id], agent_ids=[agent.id], label="First key"))
    return (READY + FIRST_TIME).format(
        url=url, owner=OWNER, password=password, key=key.api_key, tenant=TENANT, workspace=WORKSPACE
    )
