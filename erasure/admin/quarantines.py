"""Memories that are kept out of recall, and the quarantines that set them aside."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpResponse

from erasure.admin.memory_actions import EraseMemoriesAction, ReleaseMemoriesAction
from erasure.models import Quarantine
from erasure.quarantine import QuarantineWrites, quarantine_in_console
from memories.models import Memory, QuarantinedMemory, Status
from memoryhub.admin import display
from memoryhub.admin.actions import BulkAction
from memoryhub.admin.base import TenantAdmin
from memoryhub.admin.fields import RUNS, Moment, agent_field, name_field
from memoryhub.admin.filters import choice_filter, person_filter, row_filter, workspace_filter
from memoryhub.admin.memory_lists import MemoryListAdmin, named_memories, sample_of
from memoryhub.admin.views import OperationFormView, done_with_warnings
from memoryhub.admin.wording import explain
from tenants.actor import Actor
from tenants.models import Credential, Scope
from tenants.problems import Invalid, Problem

STATE = choice_filter(
    "state",
    "state",
    {"undone": ("Undone", Q(released_at__isnull=False)), "all": ("All", Q())},
    default=("In force", Q(released_at=None)),
)


class ReleaseQuarantinedAction(ReleaseMemoriesAction):
    in_rows = True


class EraseQuarantinedAction(EraseMemoriesAction):
    in_rows = True


@admin.register(QuarantinedMemory)
class QuarantinedMemoryAdmin(MemoryListAdmin):
    title, lead = "Quarantine", "No agent can recall these. Release what is sound, and erase the rest."
    empty_text = "Nothing is set aside. Writes that the guard stops will wait here."
    list_display = ["statement", "why", "recorded_at"]
    list_filter = [
        person_filter(),
        "agent",
        row_filter("quarantine", "quarantine", Quarantine, lambda step_id: Q(quarantine_id=step_id)),
        workspace_filter(),
    ]
    date_hierarchy, statement_length, opens_as_memory = "recorded_at", 300, True
    row_actions = [ReleaseQuarantinedAction, EraseQuarantinedAction]

    def visible_rows(self, actor: Actor) -> QuerySet[Memory]:
        return named_memories(actor).filter(status=Status.QUARANTINED)

    def why(self, row: Memory) -> str:
        if row.quarantine_id:
            return display.badge("set aside on request")
        return display.joined(map(display.badge, row.details.get("guard", [])))


class Writer(forms.Form):
    agent = agent_field("–")
    key = forms.ModelChoiceField(
        Credential.objects.order_by("-created_at"), empty_label="–", label="or key", required=False
    )
    run = name_field("runId", label="or run", suggest=RUNS)
    since = Moment(label="From")
    until = Moment()


class QuarantineWriter(OperationFormView):
    title, button, scope = "Quarantine a writer", "Quarantine", Scope.FORGET
    template_name = "admin/erasure/quarantine/writer.html"
    lead = "Takes all that an agent, key or run wrote out of recall, with what was derived. It can be undone."

    def load(self) -> None:
        self.writer = Writer(self.request.GET)

    def _request(self, *, dry_run: bool) -> QuarantineWrites:
        if (
            not self.writer.is_valid()
            or sum(bool(self.writer.cleaned_data[name]) for name in ("agent", "key", "run")) != 1
        ):
            raise Invalid("Choose one agent, key or run.")
        agent, key, run, since, until = self.writer.cleaned_data.values()
        return QuarantineWrites(
            agent=agent and agent.name, key_id=key and key.id, run_id=run, since=since, until=until, dry_run=dry_run
        )

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        try:
            preview = quarantine_in_console(self.actor, self._request(dry_run=True))
        except Problem as problem:
            return super().get_context_data(hint=explain(problem), **kwargs)
        return super().get_context_data(preview=preview, reinstated=sample_of(self.actor, preview.reinstated), **kwargs)

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        answer = quarantine_in_console(self.actor, self._request(dry_run=False))
        counts = display.counted(answer.memories, "memory"), display.counted(answer.session_entries, "session entry")
        message, address = "Quarantined {} and {}.".format(*counts), display.admin_url(Quarantine, workspaces="all")
        return done_with_warnings(self.request, message, address, answer.warnings)


class UndoQuarantineAction(BulkAction):
    name, change, label, symbol, in_rows = "undo", "undo_quarantine", "Undo", "undo", True
    scope, possible, message = Scope.FORGET, Q(released_at=None), "Undid {}."
    lead = "Its memories return to recall, and replace again what they had replaced."


@admin.register(Quarantine)
class QuarantineAdmin(TenantAdmin):
    title, lead, empty_text = (
        "Quarantine",
        "Each is one step, which can be undone as a whole.",
        "No quarantine is in force.",
    )
    list_display = ["what", "memories", "created_at", "released_at"]
    list_filter = [STATE, workspace_filter()]
    date_hierarchy, ordering = "created_at", ["-created_at"]
    readonly_fields = ["what", "memories", "since", "until", "workspace", "created_at", "released_at", "id"]
    row_actions = [UndoQuarantineAction]
    views = [("add/", QuarantineWriter, "add")]
    add_scope, add_title = Scope.FORGET, QuarantineWriter.title

    def load_page(self, rows: list[Any]) -> None:
        writer_ids = {row: row.credential_id or row.agent_id or row.run_id for row in rows}
        writers = display.rows_by_id(list(filter(None, writer_ids.values())))
        for row, writer_id in writer_ids.items():
            row.writer = writers.get(writer_id)

    def summary(self, row: Any) -> str:
        return display.with_note(self.what(row), display.counted(row.total, "memory"), display.when(row.created_at))

    def what(self, row: Any) -> str:
        if not row.writer:
            return "Chosen memories"
        return display.joined([f"Written by the {row.writer._meta.verbose_name}", display.name(row.writer)])

    @admin.display(ordering="total")
    def memories(self, row: Quarantine) -> str:
        address = display.admin_url(QuarantinedMemory, quarantine=row.id, workspaces="all")
        return display.number(row.total) if row.released_at else display.anchor(address, display.number(row.total))
