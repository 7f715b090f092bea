"""The audit trail, on screen and as CSV."""

import csv
import io
import json
from typing import Any

from django.contrib import admin
from django.contrib.auth.models import User
from django.db.models import Q
from django.http import HttpRequest, HttpResponse

from erasure.tracking import erasures_of_person
from memoryhub.admin import display
from memoryhub.admin.base import TenantAdmin
from memoryhub.admin.fields import AGENTS, PEOPLE
from memoryhub.admin.filters import choice_filter, moment_filter, people_meant, row_filter, text_filter
from memoryhub.admin.viewer import current_viewer
from memoryhub.admin.views import MemberView, download
from tenants import audit
from tenants.models import Agent, Credential, Event, Reason
from tenants.problems import Invalid
from tenants.schema import write_time

MOST_EXPORTED = 50_000
TOPICS = {
    "memory": "Memories",
    "text": "Reveals",
    "erasure": "Erasures",
    "person": "Exports of people",
    "request": "Privacy requests",
    "login": "Sign-ins",
    "second_factor": "Second factors",
    "hold": "Legal holds",
    "quarantine": "Quarantines",
    "conflict": "Conflicts",
    "outcome": "Outcomes",
    "feedback": "Feedback",
    "check": "Checks",
    "run": "Runs",
    "job": "Jobs",
    "key": "Keys",
    "member": "Members",
    "invitation": "Invitations",
    "audit": "Exports and archives of this trail",
    "policy": "Settings",
    "tenant": "Plans and suspension",
    "workspace": "Workspaces, imports and exports",
}


def _by_member(name: str) -> Q:
    return Q(actor_member_id__in=list(User.objects.filter(username__iexact=name).values_list("id", flat=True)))


def _by_agent(name: str) -> Q:
    """Also accepts an agent's id, which is what links made by release 0.1.0 contain."""
    return Q(actor_agent_id__in=Agent.objects.filter(Q(name__iexact=name) | Q(id__iexact=name)).values("id"))


def _with_key(text: str) -> Q:
    return Q(actor_credential_id__in=Credential.objects.filter(Q(label__icontains=text) | Q(ending=text)).values("id"))


def _about_person(text: str) -> Q:
    """Someone who has been erased is found through the keyed hash of their exact userId."""
    erased = erasures_of_person(current_viewer().actor, text).values_list("id", "target_ids")
    ids = [*people_meant(text), *(each for erasure_id, people in erased for each in (erasure_id, *people))]
    return Q(subject_id__any=ids) | Q(target_id__any=ids)


def spreadsheet_safe(value: object) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    text = "" if value is None else str(value)
    is_formula = text.startswith(("\t", "\r", "\n")) or text.lstrip().startswith(tuple("=+-@＝＋－＠"))
    return f"'{text}" if is_formula else text


def add_names(events: list[Any]) -> None:
    """Gives each event its `reason`, and the rows behind its ids: `target`, `key` and `person`."""
    reasons = dict(Reason.objects.filter(event_id__any=[event.id for event in events]).values_list("event_id", "text"))
    rows = display.rows_by_id(
        {each for event in events for each in (event.target_id, event.actor_credential_id, event.subject_id) if each}
    )
    for event in events:
        event.reason = reasons.get(event.id)
        event.target, event.key, event.person = map(
            rows.get, (event.target_id, event.actor_credential_id, event.subject_id)
        )
        if "login" in event.details:
            event.details["login"] = current_viewer().username(event.details["login"])


class AuditFile(MemberView):
    """The audit trail as CSV, under the same filters as the list."""

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        listed = admin.site.get_model_admin(Event).get_changelist_instance(request)
        if listed.result_count > MOST_EXPORTED:
            raise Invalid(f"An export takes at most {MOST_EXPORTED:,} events. Choose a shorter period.")
        events: list[Any] = list(listed.queryset)
        add_names(events)
        viewer, file = self.viewer, io.StringIO()
        workspaces = {workspace.id: workspace.name for workspace in viewer.workspaces}
        # Quoting every cell keeps a semicolon from starting a new one, where that is the separator.
        writer = csv.writer(file, quoting=csv.QUOTE_ALL)
        writer.writerow(
            [
                "at",
                "type",
                "member",
                "agent",
                "key",
                "workspace",
                "target",
                "reason",
                "details",
                "key_name",
                "target_name",
                "person",
            ]
        )
        for event in events:
            member = event.actor_member_id and viewer.username(event.actor_member_id)
            who = [
                member,
                viewer.agents.get(event.actor_agent_id),
                event.actor_credential_id,
                workspaces.get(event.workspace_id),
            ]
            what = [event.target_id, event.reason, json.dumps(event.details, ensure_ascii=False)]
            writer.writerow(
                map(
                    spreadsheet_safe,
                    [write_time(event.at), event.type, *who, *what, event.key, event.target, event.person],
                )
            )
        audit.record(self.actor, "audit.exported", events=len(events))
        return download(file.getvalue().encode("utf-8-sig"), "audit.csv", "text/csv; charset=utf-8")


@admin.register(Event)
class EventAdmin(TenantAdmin):
    title, lead = "Audit", "Who did what in this tenant. The service can neither change nor remove an event."
    list_display = ["event", "by", "about", "particulars", "when"]
    list_filter = [
        choice_filter(
            "about", "about", {name: (label, Q(type__startswith=f"{name}.")) for name, label in TOPICS.items()}
        ),
        text_filter("member", "member", _by_member),
        text_filter("agent", "agent", _by_agent, AGENTS),
        text_filter("key", "key", _with_key),
        text_filter("person", "person", _about_person, PEOPLE),
        moment_filter("since", "from", lambda moment: Q(at__gte=moment)),
        moment_filter("until", "until", lambda moment: Q(at__lt=moment)),
        row_filter("target", "about", None, lambda target_id: Q(target_id=target_id)),
    ]
    date_hierarchy, ordering = "at", ["-position"]
    readonly_fields = ["when", "by", "about", "particulars", "id"]
    views = [("export.csv", AuditFile, "export")]

    def load_page(self, rows: list[Any]) -> None:
        add_names(rows)

    def label(self, row: Event) -> str:
        return display.words(row.type)

    @admin.display(ordering="type")
    def event(self, row: Event) -> str:
        return self.label(row)

    def by(self, row: Any) -> str:
        name = display.name(current_viewer().name_of(row.actor_member_id, row.actor_agent_id))
        return display.with_note(name, row.key and display.joined(["with", display.link(row.key)]))

    def about(self, row: Any) -> str:
        return display.with_note(display.link(row.target), row.person and display.link(row.person))

    @admin.display(description="Details")
    def particulars(self, row: Any) -> str:
        return display.with_note(
            display.name(f"“{row.reason}”", 300) if row.reason else "", display.plainly(row.details)
        )

    @admin.display(ordering="position")
    def when(self, row: Event) -> str:
        return display.when(row.at)
