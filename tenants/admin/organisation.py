"""Who is responsible for the tenant's data, and what it asks of its members."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from memoryhub.admin import display
from memoryhub.admin.base import TenantAdmin
from memoryhub.admin.fields import OperationForm
from memoryhub.admin.signin import devices_of
from memoryhub.admin.views import done
from tenants.actor import Actor
from tenants.models import Scope, Tenant
from tenants.organisation import Organisation, change_organisation
from tenants.problems import Invalid


class OrganisationForm(OperationForm):
    legal_name = forms.CharField(max_length=256, required=False, help_text="As people know you.")
    contact = forms.CharField(max_length=500, required=False, help_text="Where people ask about their data.")
    purpose = forms.CharField(
        max_length=2_000,
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text="Why you keep memories about people.",
    )
    requires_second_factor = forms.BooleanField(
        required=False,
        label="Every member needs a second factor",
        help_text="One who has none must set it up to go on.",
    )


@admin.register(Tenant)
class TenantSettingsAdmin(TenantAdmin):
    title, lead = (
        "Organisation",
        "Access exports and certificates say who you are, how to reach you, and why you keep data.",
    )
    list_display = ["organisation", "contact", "second_factor"]
    readonly_fields = ["organisation", "second_factor", "created_at"]
    change_scope, form = Scope.OWN, OrganisationForm

    def visible_rows(self, actor: Actor) -> QuerySet[Tenant]:
        """The directory is read before a tenant is known, so the database does not narrow it."""
        return Tenant.objects.filter(id=actor.tenant_id)

    def organisation(self, row: Tenant) -> str:
        suspension = row.is_suspended and "Suspended by whoever runs this service: its keys are refused."
        return display.with_note(display.name(row.legal_name or row.name, 100), suspension, row.purpose)

    def second_factor(self, row: Tenant) -> str:
        return "Required" if row.requires_second_factor else "Optional"

    def update(self, request: HttpRequest, actor: Actor, row: Tenant, form: Any) -> HttpResponse:
        if form.cleaned_data["requires_second_factor"] and not devices_of(request).exists():
            raise Invalid.field("requiresSecondFactor", "Turn on your own first, under your name in the sidebar")
        change_organisation(actor, Organisation(**form.cleaned_data))
        return done(request, "Saved.", display.admin_url(Tenant))
