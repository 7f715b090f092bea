import json
from typing import Any, get_args

from django.core.management import CommandError, CommandParser
from django.db import transaction

from memoryhub.management.base import ProductCommand, add_workspace_arguments, named_workspace
from memoryhub.oauth.clients import machine_client
from tenants.context import tenant_context
from tenants.keys import DEFAULT_SCOPES, IssuedKey, IssueKey, KeyScope, issue_key, revoke_key
from tenants.models import Agent, Credential
from tenants.provisioning import Named, ensure_agent
from tenants.schema import ById, parse


class Command(ProductCommand):
    help = "Issue, list and revoke API keys."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        create, listing, revoke = (actions.add_parser(name) for name in ("create", "list", "revoke"))
        for action in (create, listing, revoke):
            add_workspace_arguments(action)
        create.add_argument("--agent", action="append", required=True, help="repeat for more; the first is the default")
        create.add_argument("--user", help="bind the key to this person's userId")
        create.add_argument("--scope", action="append", choices=get_args(KeyScope), help="default: read, write, forget")
        create.add_argument("--rate", type=int, help="requests a minute")
        create.add_argument("--label", default="")
        create.add_argument("--expires", help="an RFC 3339 time or a date")
        create.add_argument(
            "--create", action="store_true", help="make the tenant, workspace and agents that are missing"
        )
        create.add_argument("--oauth", action="store_true", help="issue OAuth client credentials, not a key")
        create.add_argument("--json", action="store_true")
        revoke.add_argument("id", help="as `key list` shows it")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        if action == "create":
            with transaction.atomic():
                issued = self._create(options)
                secret = machine_client(issued, options["label"]) if options["oauth"] else {"apiKey": issued.api_key}
            shown = secret | issued.model_dump(mode="json", include={"tenant_id", "workspace_id"})
            plain = "\n".join([*secret.values(), "Keep it now: it is not shown again."])
            self.say(json.dumps(shown) if options["json"] else plain)
            return
        actor = named_workspace(options)
        if action == "revoke":
            revoke_key(actor, parse(ById, {"id": options["id"]}))
            self.say("Revoked.")
            return
        with tenant_context(actor.tenant_id):
            for key in Credential.objects.filter(workspace_ids__contains=[actor.workspace_id]).order_by("created_at"):
                self.say(f"{key.id}  {key.state:8} {','.join(key.scopes):32} {key}")

    def _create(self, options: dict[str, Any]) -> IssuedKey:
        actor = named_workspace(options, create=options["create"])
        with tenant_context(actor.tenant_id):
            for name in options["agent"]:
                if not (options["create"] or Agent.objects.filter(name=name).exists()):
                    raise CommandError(f"There is no agent {name!r}. Pass --create to make it.")
            request = {
                "workspaceIds": [str(actor.workspace_id)],
                "agentIds": [str(ensure_agent(actor, parse(Named, {"name": name})).id) for name in options["agent"]],
                "scopes": options["scope"] or DEFAULT_SCOPES,
                "label": options["label"],
                "rate": options["rate"],
                "userId": options["user"],
                "expiresAt": options["expires"],
            }
            return issue_key(actor, parse(IssueKey, request))
