"""Who may enter this tenant's console, and invitations to it."""

from typing import Any

from django import forms
from django.conf import settings
from django.http import HttpResponse
from django.urls import reverse
from django.utils import timezone
from django_otp.plugins.otp_totp.models import TOTPDevice

from memoryhub.console.pages import Action, Page, route
from tenants import members
from tenants.models import Invitation, Role, Scope
from tenants.schema import ById

ROLES = {
    Role.OWNER: "Everything, with members and privacy settings",
    Role.OPERATOR: "Curates memories, and manages agents, keys and policies",
    Role.PRIVACY_OFFICER: "Exports, holds and erases, and reviews erasures",
    Role.AUDITOR: "Reads, without private text, and changes nothing",
}


@route("members/", "members")
class Members(Page):
    title, section, template = "Members", "members", "console/members.html"
    lead = "A role holds in every workspace of this tenant."

    def context(self) -> dict[str, Any]:
        found = self.viewer.tenant.memberships.select_related("user").order_by("created_at")
        devices = TOTPDevice.objects.filter(confirmed=True, user__memberships__tenant=self.viewer.tenant)
        return {
            "members": found,
            "protected": set(devices.values_list("user_id", flat=True)),
            "invitations": Invitation.objects.filter(expires_at__gt=timezone.now()).order_by("expires_at"),
            "roles": ROLES,
        }


class RoleForm(forms.Form):
    role = forms.ChoiceField(
        choices=[(role, f"{role.label}: {text.lower()}") for role, text in ROLES.items()], widget=forms.RadioSelect
    )


class InviteForm(RoleForm):
    label = forms.CharField(label="Whom it is for", max_length=256)
    field_order = ["label", "role"]


class MemberAction(Action):
    section, scope = "members", Scope.OWN


@route("members/invite/", "invite")
class Invite(MemberAction):
    title, button, form_class = "Invite a member", "Make the link", InviteForm
    lead = f"You get a link to pass on. It works once, within {members.INVITATION_DAYS} days."

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        link = settings.PUBLIC_URL + reverse(
            "admin:join", args=[members.invite(self.actor, members.Invite(**data)).token]
        )
        self.title, self.lead = "The invitation", "Whoever opens this link can join, so send it privately."
        return self.show("console/secret.html", lambda: {"secret": link, "back": "members"})


@route("members/invitations/<uuid:id>/withdraw/", "withdraw_invitation")
class Withdraw(MemberAction):
    title, button, is_dangerous = "Withdraw this invitation", "Withdraw", True

    def load(self) -> None:
        self.invitation = self.one(Invitation.objects.all())
        self.lead = f"The link for {self.invitation.label} stops working."

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        members.withdraw_invitation(self.actor, ById(id=self.invitation.id))
        return self.done("The invitation is withdrawn.", "members")


@route("members/<int:id>/role/", "change_role")
class ChangeRole(MemberAction):
    form_class = RoleForm

    def load(self) -> None:
        self.member = self.one(self.viewer.tenant.memberships.select_related("user"))
        self.title = f"Change the role of {self.member.user}"

    def initial(self) -> dict[str, Any]:
        return {"role": self.member.role}

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        members.set_role(self.actor, members.SetRole(login_id=self.member.user_id, **data))
        return self.done("The role is changed.", "members")


@route("members/<int:id>/remove/", "remove_member")
class Remove(MemberAction):
    button, is_dangerous = "Remove", True
    lead = "They lose this tenant at once. Keys that they issued keep working until you revoke them."

    def load(self) -> None:
        self.member = self.one(self.viewer.tenant.memberships.select_related("user"))
        self.title = f"Remove {self.member.user}"

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        members.remove_member(self.actor, members.OfMember(login_id=self.member.user_id))
        return self.done("The member is removed.", "members")
