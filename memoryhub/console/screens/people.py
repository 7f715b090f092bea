"""All that is held about someone, across the tenant's workspaces."""

from contextlib import suppress
from typing import Any

from django import forms
from django.db.models import Count, Max
from django.http import HttpResponse

from erasure.access import ExportPerson, export_person
from erasure.models import Erasure, Hold, Reach
from erasure.plan import make_plan
from erasure.requests import EraseInConsole, erase_in_console
from erasure.targets import Target
from memories.models import Kind, Status
from memories.sessions.store import tenant_entries
from memories.visibility import RESTRICTED, visible_memories
from memoryhub.console.attention import OPEN_ERASURES
from memoryhub.console.fields import CascadeForm, name_field, reason_field
from memoryhub.console.impact import BLOCKED, impact_tree
from memoryhub.console.lookups import named_memories
from memoryhub.console.pages import Action, Page, download, route
from memoryhub.console.screens.reveal import Reveal, reveal_text
from tenants.models import Credential, Scope, Subject
from tenants.problems import Conflict, Unavailable

SHOWN = 10


class PeopleFilters(forms.Form):
    q = name_field("Part of a userId", label="Search")


@route("people/", "people")
class People(Page):
    title, section, template, filter_class = "People", "people", "console/people.html", PeopleFilters
    lead = "Those whom memories are about, in every workspace of this tenant."

    def context(self) -> dict[str, Any]:
        page = self.paged(Subject.objects.filter(user_id__icontains=self.wanted.get("q", "")), "created_at")
        held = visible_memories(self.actor).filter(subject__in=page["rows"]).values("subject_id")
        counts = held.annotate(count=Count("id"), latest=Max("recorded_at"))
        holds = Hold.objects.filter(reach=Reach.PERSON, released_at=None).values_list("target_name", flat=True)
        return page | {"counts": {row["subject_id"]: row for row in counts}, "held": set(holds)}


class AboutPerson(Page):
    section = "people"

    def load(self) -> None:
        self.person = self.one(Subject.objects.all())


@route("people/<uuid:id>/", "person")
class PersonPage(AboutPerson):
    title, template = "Person", "console/person.html"

    def context(self) -> dict[str, Any]:
        person, entries = self.person, None
        memories = named_memories(self.actor).filter(subject=person)
        receipts = person.receipts.select_related("agent", "subject").prefetch_related("outcomes")
        with suppress(Unavailable):
            entries = len(tenant_entries(self.actor.tenant_id, subject_id=person.id))
        named = {"reach": Reach.PERSON, "target_name": person.user_id}
        return self.paged(memories, "recorded_at") | {
            "person": person,
            "profiles": memories.filter(kind=Kind.PROFILE, superseded_from=None, status=Status.ACTIVE).select_related(
                "workspace"
            ),
            "kinds": memories.values_list("kind").annotate(count=Count("id")).order_by("-count"),
            "is_masked": any(map(self.viewer.masks, memories.filter(visibility__in=RESTRICTED)[:SHOWN])),
            "entries": entries,
            "receipts": receipts.order_by("-created_at")[:SHOWN],
            "recalls": receipts.count(),
            "keys": Credential.objects.filter(subject=person).count(),
            "holds": Hold.objects.filter(released_at=None, **named).select_related("workspace"),
            "erasures": Erasure.objects.filter(status__in=[*OPEN_ERASURES, Erasure.Status.PENDING], **named),
        }


class ExportForm(forms.Form):
    format = forms.ChoiceField(
        choices=[("html", "A page that the person can read"), ("json", "JSON, for another system")],
        initial="html",
        widget=forms.RadioSelect,
    )
    reason = reason_field("The export holds private text too, so the audit trail keeps why you made it.")


@route("people/<uuid:id>/export/", "export_person")
class Export(AboutPerson, Action):
    title, button, scope, form_class = "Export a person's data", "Download", Scope.GOVERN, ExportForm

    def context(self) -> dict[str, Any]:
        self.lead = f"All that this tenant holds about {self.person.user_id}, for a subject-access request."
        return {}

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        reveal_text(self.actor, Reveal(id=self.person.id, reason=data["reason"]))
        export = export_person(self.actor, ExportPerson(user_id=self.person.user_id, page=data["format"] == "html"))
        name = f"person-{str(self.person.id)[:8]}.{data['format']}"
        if export.html:
            return download(export.html, name, "text/html; charset=utf-8")
        return download(export.model_dump_json(indent=2, exclude={"html"}), name, "application/json")


@route("people/<uuid:id>/erase/", "erase_person")
class ErasePerson(AboutPerson, Action):
    title, button, scope, form_class = "Erase a person", "Request erasure", Scope.GOVERN, CascadeForm
    template, is_dangerous = "console/erase.html", True

    def context(self) -> dict[str, Any]:
        self.lead = f"This erases {self.person.user_id} from every workspace, and cannot be undone."
        return {
            "impact": impact_tree(
                self.actor, make_plan(self.actor, Target(Reach.PERSON, None, self.person.user_id), cascade=False)
            )
        }

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        answer = erase_in_console(self.actor, EraseInConsole(reach="person", user_id=self.person.user_id, **data))
        if answer.id is None:
            raise Conflict(BLOCKED)
        return self.done("The erasure is requested.", "erasure", answer.id)
