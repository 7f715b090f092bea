"""Raising and deciding a conflict, and undoing a decision or an automatic replacement."""

from typing import Any

from django import forms
from django.http import HttpResponse

from consolidation.conflicts import RaiseConflict, ResolveConflict, raise_conflict, reopen_conflict, resolve_conflict
from consolidation.models import Conflict
from memories.models import Memory
from memories.visibility import AGENT_BOUND, Audience, narrowest
from memoryhub.admin import display
from memoryhub.admin.actions import BulkAction, RowAction
from memoryhub.admin.fields import StatementField
from memoryhub.admin.memory_lists import sample_of
from memoryhub.admin.views import OperationFormView, done
from tenants import problems
from tenants.models import Scope
from tenants.schema import ById


class Pair(forms.Form):
    first = forms.UUIDField(label="One memory's id", help_text="Its page shows it, under Details.")
    second = forms.UUIDField(label="The other's id")


class RaiseConflictView(OperationFormView):
    """The address may name the memories, as `?id=…&id=…`."""

    title, button, scope, form_class = "Raise a conflict", "Raise conflict", Scope.WRITE, Pair
    template_name = "admin/action.html"
    lead = "Name two facts that cannot both be true, here or by ticking them under Memories."

    def get_initial(self) -> dict[str, Any]:
        return dict(zip(Pair.base_fields, self.request.GET.getlist("id"), strict=False))

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        named = Pair(self.get_initial())
        named.full_clean()
        return super().get_context_data(selected=sample_of(self.actor, list(named.cleaned_data.values())), **kwargs)

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        raise_conflict(self.actor, RaiseConflict(memory_ids=[data["first"], data["second"]]))
        message = "The conflict is raised. Agents get both sides, marked as disputed."
        return done(self.request, message, display.admin_url(Conflict))


class Decision(forms.Form):
    # A side's id or `both`, from the button that was pressed. Without it, the text merges them.
    keep = forms.CharField(required=False)
    text = StatementField(label="The statement that replaces both", required=False)
    is_understood = forms.BooleanField(required=False, label="Go ahead, although other agents lose this fact")


def loss_by_keeping(kept: Memory, other: Memory) -> str:
    """A warning if keeping this side takes the fact away from agents who could recall the other. Otherwise empty."""
    if (
        Audience.of(other).sees(Audience.of(kept))
        and narrowest([kept.visibility, other.visibility]) == other.visibility
    ):
        return ""
    who = f"Only the agent {kept.agent} sees this." if kept.visibility in AGENT_BOUND else "Fewer recalls get this."
    return f"{who} Keeping it, or merging, takes the other side from the rest, and gives them nothing in its place."


class ResolveConflictAction(RowAction):
    name, label, symbol, is_primary, in_rows = "resolve", "Decide", "compare_arrows", True, True
    title, scope, form_class = "Decide a conflict", Scope.WRITE, Decision
    lead = "History keeps what you replace, and the decision can be undone under Resolved."
    template_name = "admin/consolidation/conflict/resolve.html"

    def load(self) -> None:
        super().load()
        earlier, later = self.row.target, self.row.source
        self.losses = {earlier: loss_by_keeping(earlier, later), later: loss_by_keeping(later, earlier)}

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(sides=list(self.losses), has_loss=any(self.losses.values()), **kwargs)

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        kept = [side for side in self.losses if data["keep"] in (str(side.id), "")]
        if any(self.losses[side] for side in kept) and not data["is_understood"]:
            raise problems.StateConflict(
                "This takes the fact from other agents. Tick the box below if that is what you want."
            )
        if data["keep"] == "both":
            request = ResolveConflict(id=self.row.id, resolution="keep_both")
        elif len(kept) == 1:
            request = ResolveConflict(id=self.row.id, resolution="keep_one", keep_id=kept[0].id)
        elif kept and data["text"]:
            request = ResolveConflict(id=self.row.id, resolution="merge", text=data["text"])
        else:
            raise problems.Invalid.field("text", "Write the statement that replaces both, or keep a side")
        resolve_conflict(self.actor.in_workspace(self.row.source.workspace), request)
        return self.finish("The conflict is resolved.")


class ReopenConflictAction(RowAction):
    name, label, symbol, in_rows = "undo", "Undo", "undo", True
    title, button, scope = "Undo this decision", "Undo", Scope.WRITE
    lead = "Agents get both sides again, marked as disputed. A statement that merged them is retired."

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        reopen_conflict(self.actor.in_workspace(self.row.source.workspace), ById(id=self.row.id))
        return done(self.request, "The conflict is open again.", display.admin_url(Conflict))


class UndoReplacementAction(BulkAction):
    name, change, label, symbol, scope, in_rows = "undo", "undo_replacement", "Undo", "undo", Scope.WRITE, True
    lead = "Both statements are then current, and the pair is not judged again."
    message = "Undid {}."
