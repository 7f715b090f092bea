"""The pages before the console: password, second factor, and accepting an invitation."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import auth
from django.contrib.auth.forms import AuthenticationForm, UserCreationForm
from django.contrib.auth.views import redirect_to_login
from django.core.validators import validate_ipv46_address
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.http.request import split_domain_port
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django_otp import login as note_second_factor
from django_otp.models import Device
from django_otp.plugins.otp_static.models import StaticDevice
from django_otp.plugins.otp_totp.models import TOTPDevice

from memoryhub.admin import oidc
from memoryhub.admin.viewer import memberships_of
from tenants.logins import record_for_login
from tenants.members import accept_invitation, find_invitation
from tenants.models import Tenant
from tenants.problems import Problem

PASSWORD_BACKEND = "django.contrib.auth.backends.ModelBackend"


class PasswordForm(AuthenticationForm):
    error_messages = AuthenticationForm.error_messages | {"invalid_login": "That username and password do not match."}

    def confirm_login_allowed(self, user: Any) -> None:
        """A login that has left every tenant may still sign in to accept an invitation."""
        super().confirm_login_allowed(user)
        if not (user.memberships.exists() or self.data.get("next", "").startswith("/admin/join/")):
            raise forms.ValidationError("This login belongs to no tenant. Ask an owner for an invitation.")


class CodeForm(forms.Form):
    code = forms.CharField(
        max_length=32,
        help_text="The six digits that your authenticator app shows, or one of your recovery codes.",
        widget=forms.TextInput({"autocomplete": "one-time-code", "autofocus": True}),
    )

    def __init__(self, request: HttpRequest, *, confirmed: bool = True, **options: Any) -> None:
        super().__init__(**options)
        self.apps, self.recovery = devices_of(request, confirmed=confirmed), recovery_devices_of(request)
        if not confirmed:
            self.fields["code"].help_text, self.recovery = "The six digits that the app shows.", self.recovery.none()

    def clean_code(self) -> Device:
        code = self.cleaned_data["code"].replace(" ", "").lower()
        # Locking the device's row keeps a code from working twice, and applies the delay after a wrong code to parallel
        # guesses too.
        with transaction.atomic():
            device = (self.apps if len(code) <= 6 else self.recovery).select_for_update().first()
            if device and device.verify_token(code):
                return device
        raise forms.ValidationError("That code is wrong or used. Wait a moment, then try the next one.")


def recovery_devices_of(request: HttpRequest) -> Any:
    return StaticDevice.objects.filter(user_id=request.user.pk)


def lacks_required_factor(request: HttpRequest, tenant: Tenant) -> bool:
    return tenant.requires_second_factor and not devices_of(request).exists()


def devices_of(request: HttpRequest, *, confirmed: bool = True) -> Any:
    return TOTPDevice.objects.filter(user_id=request.user.pk, confirmed=confirmed)


def needs_code(request: HttpRequest) -> bool:
    return not getattr(request.user, "otp_device", None) and devices_of(request).exists()


def next_address(request: HttpRequest) -> str:
    wanted = request.POST.get("next") or request.GET.get("next", "")
    is_ours = wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, allowed_hosts=None)
    return wanted if is_ours else "/admin/"


@never_cache
@sensitive_post_parameters()
def sign_in(request: HttpRequest) -> HttpResponse:
    data, target = request.POST if request.method == "POST" else None, next_address(request)
    form: forms.Form
    if request.user.is_authenticated and needs_code(request):
        form = CodeForm(request, data=data)
        if form.is_valid():
            request.session.cycle_key()
            note_second_factor(request, device := form.cleaned_data["code"])
            method = "recovery code" if isinstance(device, StaticDevice) else "authenticator"
            record_for_login(request.user.get_username(), "login.code_accepted", method=method)
            return redirect(target)
        if form.is_bound:
            record_for_login(request.user.get_username(), "login.code_refused")
        return _form_page(request, form, "Enter your code", "Verify", next=target)
    if memberships_of(request) and data is None:
        return redirect(target)
    form = PasswordForm(request, data=data)
    if form.is_valid():
        auth.login(request, form.get_user())
        return redirect_to_login(target) if needs_code(request) else redirect(target)
    return _form_page(request, form, "Sign in", "Sign in", next=target, has_oidc=oidc.is_on())


def sign_out(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        auth.logout(request)
    return redirect("admin:login")


def client_address(request: HttpRequest) -> str | None:
    """The client's IP address. Only the entries that our own proxies appended to X-Forwarded-For are trusted."""
    hops = request.headers.get("X-Forwarded-For", "").split(",")
    named = hops[-min(settings.PROXIES, len(hops))].strip() if settings.PROXIES else ""
    # Some proxies add the port.
    address = split_domain_port(named)[0].strip("[]") or named.partition("%")[0]
    try:
        validate_ipv46_address(address)
    except forms.ValidationError:
        return request.META.get("REMOTE_ADDR")
    return address


def locked_out(request: HttpRequest, *args: Any) -> HttpResponse:
    context = {"title": "Too many attempts", "notice": "Sign-in is paused for this login. Try again in 15 minutes."}
    return render(request, "admin/notice.html", context, status=429)


@never_cache
@sensitive_post_parameters()
def join(request: HttpRequest, token: str) -> HttpResponse:
    if request.user.is_authenticated and needs_code(request):
        return redirect_to_login(request.path)
    data, is_new = request.POST if request.method == "POST" else None, not request.user.is_authenticated
    form: Any = UserCreationForm(data) if is_new else forms.Form(data)
    try:
        tenant, invitation = find_invitation(token)
        if form.is_valid():
            with transaction.atomic():
                user: Any = form.save() if is_new else request.user
                accept_invitation(token, user)
            if is_new:
                auth.login(request, user, PASSWORD_BACKEND)
            request.session["place"] = str(tenant.id)
            return redirect("admin:index")
    except Problem as problem:
        context = {"title": "This invitation cannot be used", "notice": problem.detail}
        return render(request, "admin/notice.html", context, status=problem.status)
    if is_new:
        form.fields["username"].help_text = form.fields["password2"].help_text = ""
        form.fields["password1"].help_text = "At least 12 characters."
    lead = f"You are invited as {invitation.get_role_display().lower()}."
    return _form_page(request, form, f"Join {tenant}", "Join", lead=lead, may_have_login=is_new)


def _form_page(request: HttpRequest, form: forms.Form, title: str, button: str, **more: Any) -> HttpResponse:
    return render(request, "admin/login.html", {"form": form, "title": title, "button": button, **more})
