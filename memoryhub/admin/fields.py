"""Form fields that several screens share."""

from typing import Any

from django import forms
from django.urls import reverse_lazy

from tenants.models import Agent

# The foreign keys through which the admin's autocomplete view offers names.
PEOPLE, AGENTS, RUNS = "memories.memory.subject", "memories.memory.agent", "memories.memory.run"


def suggestions_at(foreign_key: str) -> str:
    query = dict(zip(("app_label", "model_name", "field_name"), foreign_key.split("."), strict=True))
    return reverse_lazy("admin:autocomplete", query=query)  # type: ignore[return-value]


class Moment(forms.DateTimeField):
    """In the viewer's time zone, to the minute."""

    def __init__(self, **options: Any) -> None:
        widget = forms.DateTimeInput({"type": "datetime-local"}, format="%Y-%m-%dT%H:%M")
        super().__init__(widget=widget, required=False, **options)

    def validate(self, value: Any) -> None:
        if value and not 1000 <= value.year <= 9998:
            raise forms.ValidationError("Enter a year from 1000 to 9998.")

    def has_changed(self, initial: Any, data: Any) -> bool:
        return super().has_changed(initial and initial.replace(second=0, microsecond=0), data)


class StatementField(forms.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=100_000, widget=forms.Textarea({"rows": 5, "dir": "auto"}), **options)

    def to_python(self, value: Any) -> str:
        # Browsers send every line break as CR LF.
        return (super().to_python(value) or "").replace("\r\n", "\n")


class LinesField(forms.CharField):
    """A list, one item to a line, since an item may hold a comma."""

    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, widget=forms.Textarea({"rows": 2}), **options)

    def prepare_value(self, value: Any) -> str:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()]


def day_field(**options: Any) -> forms.DateField:
    return forms.DateField(widget=forms.DateInput({"type": "date"}, format="%Y-%m-%d"), **options)


def agent_field(empty_label: str, **options: Any) -> "forms.ModelChoiceField[Agent]":
    return forms.ModelChoiceField(Agent.objects.order_by("name"), empty_label=empty_label, required=False, **options)


def name_field(placeholder: str = "", *, suggest: str = "", required: bool = False, **options: Any) -> forms.CharField:
    """An optional name, which cleans to None when empty.

    `suggest` offers known names while typing, and still accepts a new one.
    """
    attributes = {"placeholder": placeholder} | ({"data-suggest": suggestions_at(suggest)} if suggest else {})
    widget = forms.TextInput(attributes)
    return forms.CharField(max_length=256, required=required, empty_value=None, widget=widget, **options)


def reason_field(help_text: str) -> forms.CharField:
    return forms.CharField(max_length=2_000, widget=forms.Textarea({"rows": 3}), help_text=help_text)


class OperationForm(forms.ModelForm):
    """An admin's add or change form. An operation checks and stores its values, so the row is left untouched."""

    def _post_clean(self) -> None:
        pass


class CascadeForm(forms.Form):
    cascade = forms.BooleanField(required=False, label="Also erase the memories that depend on it")
