"""Adding, correcting, re-scoping, quarantining and erasing memories. Each shows what it will touch first."""

from typing import Any, get_args

from django import forms
from django.http import HttpResponse

from erasure.models import Reach
from erasure.plan import make_plan
from erasure.quarantine import QuarantineWrites, ReleaseMemories, quarantine_in_console, release_memories
from erasure.requests import EraseInConsole, Forget, erase_in_console, forget
from erasure.targets import Target
from memories.index.traits import speaks_of_self
from memories.models import Memory, SourceKind, Visibility
from memories.visibility import RESTRICTED
from memories.writing.editing import UpdateMemory, update_memory
from memories.writing.remember import remember
from memories.writing.request import Remember, WritableKind
from memoryhub.console.fields import CascadeForm, StatementField, name_field
from memoryhub.console.impact import BLOCKED, impact_tree, reinstated_by
from memoryhub.console.lookups import is_id, memories_among, named_memories
from memoryhub.console.pages import Action, route
from tenants.context import tenant_context
from tenants.models import Scope
from tenants.problems import Conflict, Invalid, NotFound

WRITABLE = get_args(WritableKind)


class RememberForm(forms.Form):
    text = StatementField(help_text="One statement that makes sense on its own.")
    kind = forms.ChoiceField(
        choices=[(kind, kind.title()) for kind in ("fact", "decision", "preference", "pattern", "reference")]
    )
    user_id = name_field(label="Person", help_text="Optional: the userId of the person whom it is about.")


@route("memories/add/", "remember")
class AddMemory(Action):
    title, button, section, scope, form_class = "Add a memory", "Remember", "memories", Scope.WRITE, RememberForm
    lead = "Every agent of this workspace will be able to recall it."

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        request = Remember(**data | {"user_id": data["user_id"] or None}, source_kind=SourceKind.USER)
        written = remember(self.actor, request)
        return self.done(
            "Remembered, less what the guard took out." if written.redactions else "Remembered.", "memory", written.id
        )


class CorrectForm(forms.Form):
    text = StatementField(label="What is right")
    since = forms.ChoiceField(
        label="The old version",
        choices=[("always", "was never true"), ("now", "was true until now")],
        initial="always",
        widget=forms.RadioSelect,
    )


def _speaker_of(old: Memory, correction: str) -> str | None:
    """The operator puts someone's words right: "I" still means the person, or the agent, who said them."""
    is_agents_own = old.source_kind == SourceKind.AGENT and speaks_of_self(correction)
    return old.speaker or (old.agent.name if old.agent and is_agents_own else None)


@route("memories/<uuid:id>/correct/", "correct")
class Correct(Action):
    title, button, section, scope, form_class = (
        "Correct a memory",
        "Save correction",
        "memories",
        Scope.WRITE,
        CorrectForm,
    )
    lead = "Agents get the new version from now on. The old one stays in its history."

    def load(self) -> None:
        self.memory = self.one(named_memories(self.actor).select_related("workspace"))

    def initial(self) -> dict[str, Any]:
        return {} if self.viewer.masks(self.memory) else {"text": self.memory.text}

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        old = self.memory
        request = Remember(
            text=data["text"],
            kind=old.kind if old.kind in WRITABLE else "fact",
            supersedes=old.id,
            source_kind=old.source_kind,
            speaker=_speaker_of(old, data["text"]),
            valid_from=old.valid_from if data["since"] == "always" else None,
            valid_to=old.valid_to if data["since"] == "always" else None,
            expires_at=old.expires_at,
            topic=old.topic or None,
            tags=old.tags,
            metadata=old.metadata if old.kind in WRITABLE else {},
        )
        written = remember(self.actor.in_workspace(old.workspace), request)
        is_set_aside = written.state == "quarantined"
        return self.done(
            "The guard set the correction aside for review." if is_set_aside else "Corrected.", "memory", written.id
        )


class OnSelection(Action):
    """Acts on the memories that the address names, as `?id=…&id=…`."""

    section, template, scope = "memories", "console/selection.html", Scope.FORGET

    def load(self) -> None:
        ids: list[Any] = list(filter(is_id, self.request.GET.getlist("id")))
        if not ids:
            raise Invalid("Select at least one memory first.")
        self.memories = memories_among(self.actor, ids, len(ids))
        if not self.memories:
            raise NotFound("This tenant has no such memory. It may have been erased.")
        self.ids = [memory.id for memory in self.memories]
        self.title = f"{self.button} {len(self.ids)} {'memory' if len(self.ids) == 1 else 'memories'}"

    def finished(self, message: str) -> HttpResponse:
        return self.done(message, "memory", *self.ids) if len(self.ids) == 1 else self.done(message, "memories")


class RescopeForm(forms.Form):
    visibility = forms.ChoiceField(
        label="Who may recall it",
        widget=forms.RadioSelect,
        choices=[
            (Visibility.PRIVATE, "Private: its agent, when it names the person"),
            (Visibility.AGENT, "Agent: only the agent that wrote it"),
            (Visibility.USER, "User: any agent of the workspace, when it names the person"),
            (Visibility.WORKSPACE, "Workspace: any agent of the workspace"),
            (Visibility.TENANT, "Tenant: any agent, in every workspace"),
        ],
    )


@route("memories/rescope/", "rescope")
class Rescope(OnSelection):
    button, scope, form_class = "Re-scope", Scope.WRITE, RescopeForm
    lead = "It also reaches its twins, and the turns and summaries that repeat it. Widening again undoes that."

    def initial(self) -> dict[str, Any]:
        return {"visibility": self.memories[0].visibility}

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        if data["visibility"] not in RESTRICTED and any(map(self.viewer.masks, self.memories)):
            raise Conflict("Widening a private memory unmasks it. Reveal it first, with a reason.")
        with tenant_context(self.actor.tenant_id, lock=True):
            for memory_id in self.ids:
                update_memory(self.actor, UpdateMemory(id=memory_id, **data))
        return self.finished("The visibility is changed.")


@route("memories/quarantine/", "quarantine_memories")
class QuarantineMemories(OnSelection):
    button = "Quarantine"

    def context(self) -> dict[str, Any]:
        preview = quarantine_in_console(self.actor, QuarantineWrites(memory_ids=self.ids, dry_run=True))
        self.lead = (
            f"With twins and what was derived, this takes {preview.memories:,} out of recall. Turns and summaries that "
            "repeat it lose its words. It can be undone."
        )
        return reinstated_by(self.actor, preview)

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        quarantine_in_console(self.actor, QuarantineWrites(memory_ids=self.ids))
        return self.finished("Quarantined.")


@route("memories/release/", "release_memories")
class Release(OnSelection):
    button, section, lead = "Release", "quarantine", "Agents will be able to recall this."

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        release_memories(self.actor, ReleaseMemories(memory_ids=self.ids))
        return self.finished("Released.")


@route("memories/erase/", "erase_memories")
class EraseMemories(OnSelection):
    button, template, form_class, is_dangerous = "Erase", "console/erase.html", CascadeForm, True
    lead = "This cannot be undone. To fix a wrong memory, correct it instead."

    def context(self) -> dict[str, Any]:
        plan = make_plan(self.actor, Target(Reach.SELECTION, self.actor.workspace_id, ids=self.ids), cascade=False)
        return {"impact": impact_tree(self.actor, plan)}

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        if len(self.ids) == 1:
            erasure_id = forget(self.actor, Forget(id=self.ids[0], **data)).erasure_id
        else:
            erasure_id = erase_in_console(self.actor, EraseInConsole(reach="selection", memory_ids=self.ids, **data)).id
        if erasure_id is None:
            raise Conflict(BLOCKED)
        return self.done("The erasure is requested.", "erasure", erasure_id)
