"""Form fields that several screens share."""

from collections.abc import Iterable
from typing import Any

from django import forms

from tenants.models import Agent


class Moment(forms.DateTimeField):
    """In the viewer's time zone."""

    def __init__(self, **options: Any) -> None:
        widget = forms.DateTimeInput({"type": "datetime-local"}, format="%Y-%m-%dT%H:%M")
        super().__init__(widget=widget, required=False, **options)

    def validate(self, value: Any) -> None:
        if value and not 1000 <= value.year <= 9998:
            raise forms.ValidationError("Enter a year from 1000 to 9998.")


class StatementField(forms.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=100_000, widget=forms.Textarea({"rows": 5, "dir": "auto"}), **options)

    def to_python(self, value: Any) -> str:
        # Browsers send every line break as CR LF.
        return (super().to_python(value) or "").replace("\r\n", "\n")


def any_of(choices: Iterable[tuple[Any, Any]], **options: Any) -> forms.ChoiceField:
    return forms.ChoiceField(choices=[("", "Any"), *choices], required=False, **options)


def agent_field(empty_label: str = "Any", **options: Any) -> "forms.ModelChoiceField[Agent]":
    return forms.ModelChoiceField(Agent.objects.order_by("name"), empty_label=empty_label, required=False, **options)


def name_field(placeholder: str = "", **options: Any) -> forms.CharField:
    return forms.CharField(
        max_length=256, required=False, widget=forms.TextInput({"placeholder": placeholder}), **options
    )


def reason_field(help_text: str) -> forms.CharField:
    return forms.CharField(max_length=2_000, widget=forms.Textarea({"rows": 3}), help_text=help_text)


class CascadeForm(forms.Form):
    cascade = forms.BooleanField(required=False, label="Also erase the memories that depend on it")
