"""The form for a workspace's settings. A change that would erase data shows how much, and must be confirmed."""

import hashlib
from typing import Any, get_args

from django import forms
from django.db.models import Count
from django.utils.text import get_text_list

from erasure.retention import past_retention
from memories.models import Kind
from memories.visibility import visible_memories
from memoryhub.admin.display import counted
from memoryhub.admin.fields import OperationForm
from memoryhub.admin.viewer import current_viewer
from tenants.models import Scope
from tenants.policy import Policy
from tenants.provisioning import PRIVACY_SETTINGS

RETENTION = "retention_days"
GUARD_ACTIONS = {
    "allow": "Store it",
    "redact": "Cut it out",
    "quarantine": "Set it aside for review",
    "refuse": "Refuse the write",
}
GROUPS = {
    "Learning": ["keep_turns", "idle_minutes", "stale_after_days", "skill_after_successes", "block_characters"],
    "The guard": ["guard_secrets", "guard_personal_data", "guard_instructions"],
    "Erasures and receipts": [
        "erasure_needs_approval",
        "erasure_due_days",
        "query_retention_days",
        "receipt_retention_days",
    ],
}
FIELDSETS: Any = [
    *((title, {"fields": names, "classes": ["halves"]}) for title, names in GROUPS.items()),
    (
        "Days to keep memories",
        {
            "fields": [f"keep_{kind}" for kind in Kind],
            "classes": ["quarters"],
            "description": "Older ones are erased for good, with what was derived from them. Only an owner sets this.",
        },
    ),
]


def _policy_field(name: str) -> forms.Field:
    declared = Policy.model_fields[name]
    options: dict[str, Any] = {"label": declared.title, "help_text": declared.description}
    if isinstance(declared.default, bool):
        return forms.BooleanField(required=False, **options)
    if isinstance(declared.default, str):
        return forms.ChoiceField(
            choices=[(each, GUARD_ACTIONS[each]) for each in get_args(declared.annotation)], **options
        )
    least, most = declared.metadata
    return forms.IntegerField(min_value=least.ge, max_value=most.le, required=declared.default is not None, **options)


def _retention_field(kind: Kind) -> forms.Field:
    widget = forms.NumberInput({"placeholder": "For ever"})
    return forms.IntegerField(label=kind.label, min_value=1, max_value=36_500, required=False, widget=widget)


# One field for each setting, so that a new one needs only its line in `Policy` and its place in `GROUPS`.
PolicyFields: Any = type(
    "PolicyFields",
    (OperationForm,),
    {name: _policy_field(name) for name in Policy.model_fields if name != RETENTION}
    | {f"keep_{kind}": _retention_field(kind) for kind in Kind},
)


class PolicyForm(PolicyFields):
    # A hash of the settings that need confirming. The page posts it back as `confirmed`.
    to_confirm = ""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        viewer, policy = current_viewer(), self.instance.policy
        self.initial = dict(policy) | {f"keep_{kind}": days for kind, days in policy.retention_days.items()}
        stored = dict(
            visible_memories(viewer.actor).filter(workspace=self.instance).values_list("kind").annotate(Count("pk"))
        )
        for kind in Kind:
            self.fields[f"keep_{kind}"].help_text = f"{stored.get(kind, 0):,} stored"
        for name, field in self.fields.items():
            field.disabled = not viewer.may(Scope.OWN) and (name in PRIVACY_SETTINGS or name not in Policy.model_fields)

    def settings(self) -> dict[str, Any]:
        retention = {kind.value: days for kind in Kind if (days := self.cleaned_data[f"keep_{kind}"])}
        return {name: self.cleaned_data[name] for name in Policy.model_fields if name != RETENTION} | {
            RETENTION: retention
        }

    def clean(self) -> None:
        if self.errors or not (losses := self._losses()):
            return
        self.to_confirm = hashlib.sha256(repr(self.settings()).encode()).hexdigest()
        if self.data.get("confirmed") != self.to_confirm:
            told = get_text_list(losses, "and")
            raise forms.ValidationError(
                f"Nothing is saved yet. Within a minute of saving, these settings erase {told}, for good."
            )

    def _losses(self) -> list[Any]:
        if not any(name.startswith("keep_") or name.endswith(RETENTION) for name in self.changed_data):
            return []
        before, after = (
            past_retention(self.instance, policy) for policy in (self.instance.policy, Policy(**self.settings()))
        )
        return [counted(count, noun) for noun, count in after.items() if count > before[noun]]
