"""The audit trail, on screen and as CSV."""

import csv
import io
import json
from collections.abc import Callable, Iterable
from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from erasure.models import Erasure, Hold
from memories.models import Receipt, Run
from memoryhub.console.fields import Moment, agent_field, any_of, name_field
from memoryhub.console.lookups import memories_among, usernames
from memoryhub.console.pages import PAGE_SIZE, Page, download, route
from tenants import audit
from tenants.context import tenant_context
from tenants.models import Agent, Credential, Event, Reason, Subject, Workspace
from tenants.problems import Invalid
from tenants.schema import write_time

MOST_EXPORTED = 50_000
TOPICS = {
    "memory": "Memories",
    "text": "Reveals",
    "erasure": "Erasures",
    "person": "Exports of people",
    "hold": "Legal holds",
    "quarantine": "Quarantines",
    "conflict": "Conflicts",
    "outcome": "Outcomes",
    "feedback": "Feedback",
    "run": "Runs",
    "key": "Keys",
    "member": "Members",
    "invitation": "Invitations",
    "policy": "Policies",
}
# What an event may be about, besides a memory: its page, if it has one, and how to name it.
TARGETS: dict[Any, tuple[str, Callable[[Any], str]]] = {
    Erasure: ("erasure", lambda erasure: f"{erasure.get_reach_display()} {erasure.target_name or 'erasure'}"),
    Receipt: ("receipt", lambda receipt: (receipt.request or {}).get("query", str(receipt))),
    Run: ("run", lambda run: run.name),
    Subject: ("person", lambda person: person.user_id),
    Hold: ("", lambda hold: hold.target_name or str(hold)),
    **dict.fromkeys((Credential, Agent, Workspace), ("", str)),
}


class AuditFilters(forms.Form):
    about = any_of(TOPICS.items())
    member = name_field("Username")
    agent = agent_field()
    since = Moment(label="From")
    until = Moment()


def spreadsheet_safe(value: object) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    text = "" if value is None else str(value)
    return (
        f"'{text}" if text.startswith(("\t", "\r", "\n")) or text.lstrip().startswith(tuple("=+-@＝＋－＠")) else text
    )


def described(events: list[Event]) -> Iterable[dict[str, Any]]:
    logins = usernames(each for event in events for each in (event.actor_member_id, event.details.get("login")))
    agents = dict(Agent.objects.filter(id__in={event.actor_agent_id for event in events}).values_list("id", "name"))
    reasons = dict(Reason.objects.filter(event_id__any=[event.id for event in events]).values_list("event_id", "text"))
    for event in events:
        login = {"login": logins.get(event.details["login"])} if "login" in event.details else {}
        yield {
            "event": event,
            "member": logins.get(event.actor_member_id),
            "agent": event.actor_agent_id and agents.get(event.actor_agent_id),
            "reason": reasons.get(event.id),
            "details": event.details | login,
        }


class Trail(Page):
    section, filter_class = "audit", AuditFilters

    def events(self) -> QuerySet[Event]:
        wanted = self.wanted
        conditions = {
            "type__startswith": wanted.get("about") and f"{wanted['about']}.",
            "actor_agent_id": wanted.get("agent") and wanted["agent"].id,
            "at__gte": wanted.get("since"),
            "at__lt": wanted.get("until"),
        }
        events = Event.objects.filter(Q(**{lookup: value for lookup, value in conditions.items() if value}))
        if wanted.get("member"):
            logins = User.objects.filter(username=wanted["member"])
            events = events.filter(actor_member_id__in=list(logins.values_list("id", flat=True)))
        return events.order_by("-position")


@route("audit/", "audit")
class Audit(Trail):
    title, template = "Audit", "console/audit.html"
    lead = "Who did what in this tenant. The service can neither change nor remove an event."

    def context(self) -> dict[str, Any]:
        cursor = self.request.GET.get("cursor", "")
        earlier = Q(position__lt=int(cursor)) if cursor.isdecimal() and len(cursor) < 19 else Q()
        events = list(self.events().filter(earlier)[: PAGE_SIZE + 1])
        shown, ids = events[:PAGE_SIZE], {event.target_id for event in events if event.target_id}
        targets = {
            target.id: (name(target), page and reverse(f"admin:{page}", args=[target.id]))
            for model, (page, name) in TARGETS.items()
            for target in model.objects.filter(id__any=ids)
        }
        return {
            "rows": list(described(shown)),
            "targets": targets,
            "memories": {memory.id: memory for memory in memories_among(self.actor, ids)},
            "cursor": shown[-1].position if events[PAGE_SIZE:] else None,
        }


@route("audit/export.csv", "audit_file")
class AuditFile(Trail):
    def get(self, request: HttpRequest) -> HttpResponse:
        file = io.StringIO()
        # Quoting every cell keeps a semicolon from starting a new one, where that is the separator.
        writer = csv.writer(file, quoting=csv.QUOTE_ALL)
        writer.writerow(["at", "type", "member", "agent", "key", "workspace", "target", "reason", "details"])
        workspaces = {workspace.id: workspace.name for workspace in self.viewer.workspaces}
        with tenant_context(self.actor.tenant_id):
            if self.events()[MOST_EXPORTED:].exists():
                raise Invalid(f"An export takes at most {MOST_EXPORTED:,} events. Choose a shorter period.")
            events = list(self.events())
            for row in described(events):
                event = row["event"]
                who = [row["member"], row["agent"], event.actor_credential_id, workspaces.get(event.workspace_id)]
                what = [event.target_id, row["reason"], json.dumps(row["details"], ensure_ascii=False)]
                writer.writerow(map(spreadsheet_safe, [write_time(event.at), event.type, *who, *what]))
            audit.record(self.actor, "audit.exported", events=len(events))
        return download(file.getvalue().encode("utf-8-sig"), "audit.csv", "text/csv; charset=utf-8")
