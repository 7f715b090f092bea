"""A login's own password, second factor and current workspace."""

from base64 import b32encode
from typing import Any

import segno
from django import forms
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django_otp import login as note_second_factor
from django_otp.plugins.otp_totp.models import TOTPDevice

from memoryhub.console.pages import Action, Page, route
from memoryhub.console.signin import CodeForm, devices_of
from tenants import audit
from tenants.context import tenant_context


@route("account/", "account")
class Account(Page):
    title, template = "Your account", "console/account.html"

    def context(self) -> dict[str, Any]:
        return {"has_second_factor": devices_of(self.request).exists()}


@route("account/password/", "password_change")
class ChangePassword(Action):
    title, button = "Change your password", "Change password"
    lead = "Your other sessions are signed out."

    def make_form(self, **options: Any) -> forms.Form:
        form = PasswordChangeForm(self.viewer.membership.user, **options)
        form.fields["new_password1"].help_text, form.fields["new_password2"].help_text = "At least 12 characters.", ""
        return form

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        user = self.viewer.membership.user
        user.set_password(data["new_password1"])
        user.save(update_fields=["password"])
        self.request.user = user
        update_session_auth_hash(self.request, user)
        return self.done("Your password is changed.", "account")


@route("account/second-factor/", "second_factor")
class SecondFactor(Action):
    """Turns it on, or off; either way it takes a current code."""

    template = "console/second_factor.html"

    def load(self) -> None:
        self.is_on = self.is_dangerous = devices_of(self.request).exists()
        self.button = "Turn off" if self.is_on else "Turn on"
        self.title = f"{self.button} the second factor"

    def make_form(self, **options: Any) -> forms.Form:
        return CodeForm(devices_of(self.request, confirmed=self.is_on), **options)

    def context(self) -> dict[str, Any]:
        if self.is_on:
            return {}
        device = devices_of(self.request, confirmed=False).first() or TOTPDevice.objects.create(
            user_id=self.request.user.pk, name="Authenticator", confirmed=False
        )
        picture = segno.make(device.config_url).svg_data_uri(scale=4, light="#fff")
        return {"picture": picture, "secret": b32encode(device.bin_key).decode()}

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        device = data["code"]
        if self.is_on:
            device.delete()
        else:
            device.confirmed = True
            device.save()
            note_second_factor(self.request, device)
        with tenant_context(self.actor.tenant_id):
            audit.record(self.actor, "second_factor.removed" if self.is_on else "second_factor.added")
        return self.done(f"The second factor is {'off' if self.is_on else 'on'}.", "account")


@route("switch/", "switch")
class Switch(Page):
    def get(self, request: HttpRequest) -> HttpResponse:
        return redirect("admin:index")

    def post(self, request: HttpRequest) -> HttpResponse:
        request.session["place"] = request.POST.get("place", "")[:80]
        return redirect("admin:index")
