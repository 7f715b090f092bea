"""Saved questions: whether each still gets the right context, and what has changed if it does not."""

from contextlib import suppress
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from erasure.checks import UpdateCheck, update_check
from memories.admin import check_results
from memories.admin.quality import Quality
from memories.admin.replay import omission_of
from memories.checks import running
from memories.checks.operations import IN_STATE, CreateCheck, run_check, save_check, visible_checks
from memories.checks.phrases import shown
from memories.checks.receipts import check_receipt, repeatable_search
from memories.learning.receipts import visible_receipts
from memories.models import Check, Receipt
from memoryhub.admin import display
from memoryhub.admin.actions import BulkAction, InstantAction, RowAction
from memoryhub.admin.base import TenantAdmin
from memoryhub.admin.fields import PEOPLE, LinesField, OperationForm, agent_field, name_field
from memoryhub.admin.filters import choice_filter, person_filter, workspace_filter
from memoryhub.admin.memory_lists import items_by_id
from memoryhub.admin.viewer import current_viewer, viewer_of
from memoryhub.admin.views import done
from tenants.actor import Actor
from tenants.models import Scope
from tenants.problems import StateConflict
from tenants.schema import ById

STATE = choice_filter("state", "state", {state: (state.capitalize(), rule) for state, rule in IN_STATE.items()})


class PhrasesForm(forms.Form):
    expect = LinesField(
        label="Its context must hold", help_text="One phrase to a line. Case and spacing do not matter."
    )
    forbid = LinesField(label="And must not hold", help_text="The keys of the check's agent can read both lists.")


class CheckForm(OperationForm):
    query = forms.CharField(label="Question", max_length=20_000, widget=forms.Textarea({"rows": 2, "dir": "auto"}))
    agent = agent_field("Any agent", label="Asked by")
    user_id = name_field(label="Person", suggest=PEOPLE, help_text="Optional: the userId that it asks about.")
    expect, forbid = PhrasesForm.base_fields.values()


class MakeCheckAction(InstantAction):
    """An action on a receipt."""

    name, label, symbol, scope = "check", "Make a check", "fact_check", Scope.CURATE
    title = button = label

    @classmethod
    def applies_to(cls, row: Receipt) -> bool:
        return bool(row.request)

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        try:
            check = check_receipt(self.actor, ById(id=self.row.id))
        except StateConflict as refusal:
            if refusal.code != "nothing_to_quote":
                raise
            if self.viewer.masks(self.row):
                raise StateConflict(
                    "This recall has nothing to quote. Reveal its query, to say what it should find."
                ) from None
            return redirect(display.admin_url(Check, "add", receipt=self.row.id))
        message = "This recall has that check already." if check.is_repeat else "This recall is now checked every day."
        return done(self.request, message, display.admin_url(Check(pk=check.id)))


class RunCheckAction(InstantAction):
    name, label, symbol, scope, is_primary = "run", "Run now", "play_arrow", Scope.CURATE, True
    title, button = "Run this check", label

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        has_passed = run_check(self.actor, ById(id=self.row.id)).passed
        message, level = ("It passes.", messages.SUCCESS) if has_passed else ("It fails.", messages.WARNING)
        return done(self.request, message, display.admin_url(self.row), level)


class EditCheckAction(RowAction):
    name, label, symbol, scope, form_class = "edit", "Edit", "edit", Scope.CURATE, PhrasesForm
    title, lead = "Edit this check", "If what it expects is no longer true, say here what is."

    @classmethod
    def applies_to(cls, row: Check) -> bool:
        check_results.load_results([row])
        return not check_results.masks_phrases(row)

    def refusal(self) -> str:
        return "Its words are private. Reveal them first."

    def get_initial(self) -> dict[str, Any]:
        phrases = self.row.phrases.all()
        return {
            name: [" ".join(shown(each).split()) for each in phrases if each.is_forbidden == is_forbidden]
            for name, is_forbidden in (("expect", False), ("forbid", True))
        }

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        update_check(self.actor, UpdateCheck(id=self.row.id, **data))
        return self.finish("The check is saved.")


class DeleteChecksAction(BulkAction):
    name, change, label, symbol = "remove", "delete_checks", "Delete", "delete"
    scope, is_dangerous = Scope.CURATE, True
    lead, message = "Its question, its phrases and its results go for good.", "Deleted {}."


@admin.register(Check)
class CheckAdmin(TenantAdmin):
    lead = "Saved questions. Workers ask them every day, and after a change of model."
    empty_text = "No check yet. Open a receipt, and choose “Make a check”."
    masked_fields = ("request",)
    list_display = ["question", "result", "asked_by", "subject", "checked_at"]
    list_filter = [STATE, person_filter(), "agent", workspace_filter()]
    date_hierarchy, ordering = "created_at", ["failing_since", "-created_at"]
    search_fields, search_help_text = ["request__query"], "Words of the question, or an id"
    readonly_fields = ["asked_by", "subject", "arguments", "checked_at", "passed_at", "next_run", "created_at", "id"]
    row_actions = [RunCheckAction, EditCheckAction, DeleteChecksAction]
    site_views = [("quality/", Quality, "quality")]
    add_scope, add_form, add_title = Scope.CURATE, CheckForm, "Add a check"
    add_lead = "It is asked in this workspace. A run leaves no receipt, and credits no memory."

    def visible_rows(self, actor: Actor) -> QuerySet[Check]:
        return visible_checks(actor)

    def masked_rows(self) -> Q:
        return current_viewer().masked_checks()

    def load_page(self, rows: list[Any]) -> None:
        check_results.load_results(rows)

    def label(self, row: Check, length: int = 60) -> str:
        is_masked = current_viewer().masks(row)
        return display.masked("Question about a person") if is_masked else display.name(row.request["query"], length)

    def question(self, row: Check) -> str:
        return self.label(row, 140)

    @admin.display(ordering="failing_since")
    def result(self, row: Check) -> str:
        since = row.failing_since and display.joined(["since", display.when(row.failing_since)])
        return display.with_note(display.badge(row.state), since)

    def asked_by(self, row: Check) -> str:
        return display.name(current_viewer().agents.get(row.agent_id, "Any agent"))

    @admin.display(description="Arguments")
    def arguments(self, row: Check) -> str:
        others = {name: value for name, value in row.request.items() if name not in ("query", "userId", "askedAt")}
        if not others:
            return display.NOTHING
        return display.masked("Private") if current_viewer().masks(row) else display.name(display.plainly(others), 300)

    def next_run(self, row: Check) -> str:
        return display.when(row.due_at)

    def details(self, request: HttpRequest, row: Any) -> dict[str, Any]:
        actor = viewer_of(request).actor.in_workspace(row.workspace)
        is_failing = bool(row.failing_since)
        today = running.ask(row) if is_failing else None
        stored = items_by_id(actor, [*row.delivered_ids, *row.passed_ids])
        compares = is_failing and row.passed_at
        phrases = []
        for phrase in row.phrases.all():
            source, has_failed = check_results.source_of(row, phrase), phrase.is_met is False
            why = omission_of(today, actor, source.id) if today and source and has_failed else {}
            phrases.append(
                {
                    "phrase": phrase,
                    "words": check_results.words_of(row, phrase, 500),
                    "cause": has_failed and check_results.cause(row, phrase),
                    **why,
                }
            )
        dropped = [each for each in row.passed_ids if compares and each not in row.delivered_ids]
        is_hidden = check_results.masks_phrases(row)
        return {
            "is_live": not row.checked_at,
            "is_masked": current_viewer().masks(row),
            "hidden_check": row if is_hidden else None,
            "revealable": [*stored.values()],
            "phrases": phrases,
            "circumstances": check_results.circumstances(row),
            "delivered": [
                {"stored": stored.get(each), "is_new": compares and each not in row.passed_ids}
                for each in row.delivered_ids
            ],
            "dropped": [
                {"stored": stored.get(each), **(omission_of(today, actor, each) if today and each in stored else {})}
                for each in dropped
            ],
        }

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        if not (receipt := self._receipt(request)):
            return {}
        return {"query": (receipt.request or {})["query"], "agent": receipt.agent_id, "user_id": receipt.subject}

    def create(self, request: HttpRequest, actor: Actor, data: dict[str, Any]) -> HttpResponse:
        search = repeatable_search(receipt) if (receipt := self._receipt(request)) else {}
        given = {name: data[name] for name in ("query", "expect", "forbid")} | {"userId": data["user_id"]}
        check = save_check(
            actor.in_workspace(receipt.workspace) if receipt else actor,
            data["agent"] and data["agent"].id,
            CreateCheck.model_validate(search | given),
        )
        return done(request, "This question is now checked every day.", display.admin_url(Check(pk=check.id)))

    def _receipt(self, request: HttpRequest) -> Receipt | None:
        """The receipt that fills in the form. The address carries its id, because a query must not appear in a URL."""
        viewer = viewer_of(request)
        with suppress(ValidationError):
            receipt = visible_receipts(viewer.actor).filter(id=request.GET.get("receipt", "")).first()
            return receipt if receipt and receipt.request and not viewer.masks(receipt) else None
        return None
