"""A login's own password, second factor and current workspace."""

from base64 import b32encode
from typing import Any

import segno
from django import forms
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django_otp import login as note_second_factor
from django_otp.plugins.otp_static.models import StaticToken
from django_otp.plugins.otp_totp.models import TOTPDevice

from memoryhub.admin.signin import CodeForm, devices_of, recovery_devices_of
from memoryhub.admin.views import MemberView, OperationFormView, done, show_secret
from tenants import mail
from tenants.logins import record_for_login
from tenants.models import Membership

RECOVERY_CODES = 10


class AddressForm(forms.Form):
    email = forms.EmailField(
        label="Send notices to", required=False, help_text="Approvals that wait, and near deadlines."
    )


class Account(OperationFormView):
    title, template_name, form_class = "Your account", "admin/account.html", AddressForm

    def get_initial(self) -> dict[str, Any]:
        return {"email": self.viewer.membership.email or self.viewer.membership.user.email}

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        codes = StaticToken.objects.filter(device__in=recovery_devices_of(self.request)).count()
        return super().get_context_data(
            has_second_factor=devices_of(self.request).exists(), codes=codes, has_mail=mail.is_on(), **kwargs
        )

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        Membership.objects.filter(id=self.viewer.membership.id).update(**data)
        return done(self.request, "Saved.", reverse("admin:account"))


class LoginChange(OperationFormView):
    # It is recorded in every tenant of the login, each in a context of its own.
    is_atomic = False

    def record(self, type: str) -> None:
        record_for_login(self.request.user.get_username(), type)

    def new_recovery_codes(self, title: str) -> HttpResponse:
        codes = [StaticToken.random_token() for _ in range(RECOVERY_CODES)]
        with transaction.atomic():
            device = recovery_devices_of(self.request).get_or_create(user_id=self.request.user.pk, name="Recovery")[0]
            device.token_set.all().delete()
            StaticToken.objects.bulk_create(StaticToken(device=device, token=code) for code in codes)
        lead = "Each of these recovery codes signs you in once, without the app. Keep them apart from your phone."
        return show_secret(self.request, title, "\n".join(codes), lead=lead, back=reverse("admin:account"))


class ChangePassword(LoginChange):
    title, button = "Change your password", "Change password"
    lead = "Your other sessions are signed out."

    def get_form(self, form_class: Any = None) -> forms.Form:
        self.form = form = PasswordChangeForm(self.request.user, **self.get_form_kwargs())  # type: ignore[arg-type]
        form.fields["new_password1"].help_text, form.fields["new_password2"].help_text = "At least 12 characters.", ""
        return form

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        update_session_auth_hash(self.request, self.form.save())
        self.record("login.password_changed")
        return done(self.request, "Your password is changed.", reverse("admin:account"))


class SecondFactor(LoginChange):
    """Turns it on, or off; either way it takes a current code."""

    template_name = "admin/second_factor.html"

    def load(self) -> None:
        self.is_on = self.is_dangerous = devices_of(self.request).exists()
        self.button = "Turn off" if self.is_on else "Turn on"
        self.title = f"{self.button} the second factor"
        self.is_required = any(each.tenant.requires_second_factor for each in self.viewer.memberships)
        if self.is_required:
            self.lead = "An owner requires it" + (
                ", so you must then set up a new one." if self.is_on else " of every member."
            )

    def get_form(self, form_class: Any = None) -> forms.Form:
        return CodeForm(self.request, confirmed=self.is_on, **self.get_form_kwargs())

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        if not self.is_on:
            device = devices_of(self.request, confirmed=False).first() or TOTPDevice.objects.create(
                user_id=self.request.user.pk, name="Authenticator", confirmed=False
            )
            picture = segno.make(device.config_url).svg_data_uri(scale=4, light="#fff")
            kwargs |= {"picture": picture, "secret": b32encode(device.bin_key).decode()}
        return super().get_context_data(**kwargs)

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        self.record("second_factor.removed" if self.is_on else "second_factor.added")
        if self.is_on:
            devices_of(self.request).delete()
            recovery_devices_of(self.request).delete()
            return done(self.request, "The second factor is off.", reverse("admin:account"))
        device = data["code"]
        device.confirmed = True
        device.save()
        note_second_factor(self.request, device)
        return self.new_recovery_codes("The second factor is on")


class RecoveryCodes(LoginChange):
    title, button, lead = "Make new recovery codes", "Make new codes", "The ones that you have stop working."

    def get_form(self, form_class: Any = None) -> forms.Form:
        return CodeForm(self.request, **self.get_form_kwargs())

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        self.record("second_factor.codes_renewed")
        return self.new_recovery_codes("Your recovery codes")


class Switch(MemberView):
    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return redirect("admin:index")

    def post(self, request: HttpRequest) -> HttpResponse:
        request.session["place"] = request.POST.get("place", "")[:80].replace("\x00", "")
        return redirect("admin:index")
