"""Who may enter this tenant's console, and invitations to it."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django_otp.plugins.otp_totp.models import TOTPDevice

from memoryhub.admin import display
from memoryhub.admin.actions import RowAction
from memoryhub.admin.base import TenantAdmin
from memoryhub.admin.fields import OperationForm, name_field
from memoryhub.admin.viewer import current_viewer
from memoryhub.admin.views import done, show_secret
from tenants import mail, members
from tenants.actor import Actor
from tenants.jobs.kinds import JobError
from tenants.models import Invitation, Membership, Role, Scope
from tenants.permissions import PERMISSIONS
from tenants.schema import ById


class RoleForm(OperationForm):
    role = forms.ChoiceField(
        choices=Role.choices, widget=forms.RadioSelect, help_text="Members shows what each may do."
    )


class InviteForm(OperationForm):
    label = name_field(label="Whom it is for", required=True)
    role = RoleForm.base_fields["role"]
    email = forms.EmailField(required=False, help_text="Optional: where the link, and later notices, are mailed.")


class RemoveMemberAction(RowAction):
    name, label, symbol, in_rows, is_dangerous = "remove", "Remove", "person_remove", True, True
    title, button, scope = "Remove this member", "Remove", Scope.OWN
    lead = (
        "They lose this tenant at once, and their invitations and OAuth grants end. "
        "Keys that they issued keep working until you revoke them."
    )

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        members.remove_member(self.actor, members.OfMember(login_id=self.row.user_id))
        return self.finish("The member is removed.")


@admin.register(Membership)
class MembershipAdmin(TenantAdmin):
    lead = "A role holds in every workspace of this tenant."
    list_display = ["member", "role", "second_factor", "last_signed_in"]
    list_filter, ordering = ["role"], ["created_at"]
    search_fields, search_help_text = ["user__username", "user__email"], "A username or an email address"
    readonly_fields = ["may", "second_factor", "last_signed_in", "created_at"]
    row_actions = [RemoveMemberAction]
    change_scope, form, change_title = Scope.OWN, RoleForm, "Change the role"

    def visible_rows(self, actor: Actor) -> QuerySet[Membership]:
        """Memberships are read before a tenant is known, so the database does not narrow them."""
        devices = TOTPDevice.objects.filter(user=OuterRef("user"), confirmed=True)
        return (
            Membership.objects.filter(tenant_id=actor.tenant_id)
            .select_related("user")
            .annotate(is_protected=Exists(devices))
        )

    def label(self, row: Membership) -> str:
        return display.name(row.user)

    @admin.display(ordering="user__username")
    def member(self, row: Membership) -> str:
        is_own = row == current_viewer().membership
        return display.with_note(display.joined([self.label(row), is_own and display.badge("you")]), row.user.email)

    @admin.display(description="Role")
    def may(self, row: Membership) -> str:
        return display.with_note(
            row.get_role_display(), *(each.description for each in PERMISSIONS if row.role in each.roles)
        )

    @admin.display(ordering="is_protected")
    def second_factor(self, row: Any) -> str:
        return display.badge("on" if row.is_protected else "off")

    @admin.display(ordering="user__last_login")
    def last_signed_in(self, row: Membership) -> str:
        return display.when(row.user.last_login, "Never")

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, {"permissions": PERMISSIONS})

    def update(self, request: HttpRequest, actor: Actor, row: Membership, form: Any) -> HttpResponse:
        members.set_role(actor, members.SetRole(login_id=row.user_id, **form.cleaned_data))
        return done(request, "The role is changed.", display.admin_url(Membership))


class WithdrawInvitationAction(RowAction):
    name, label, symbol, in_rows, is_dangerous = "withdraw", "Withdraw", "close", True, True
    title, button, scope, lead = "Withdraw this invitation", "Withdraw", Scope.OWN, "Its link stops working."

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        members.withdraw_invitation(self.actor, ById(id=self.row.id))
        return self.finish("The invitation is withdrawn.")


def _mailed(link: str, address: str) -> str:
    """Mail the invitation and return a sentence about how that went.

    No job can do it, since the link is stored nowhere.
    """
    if not (address and mail.is_on()):
        return "No mail server is set up, so it was not mailed." if address else ""
    body = f"Join {current_viewer().tenant} with this link. It works once, within {members.INVITATION_DAYS} days:\n\n{link}\n"
    try:
        mail.send([address], "an invitation", body)
    except JobError as failure:
        return str(failure)
    return "It has been mailed."


@admin.register(Invitation)
class InvitationAdmin(TenantAdmin):
    title, lead, empty_text = "Members", "Links that let one person join.", "No invitation is open."
    list_display = ["invitee", "role", "invited_by", "expires_at"]
    readonly_fields = ["role", "invited_by", "expires_at"]
    ordering = ["expires_at"]
    row_actions = [WithdrawInvitationAction]
    add_scope, add_form, add_title = Scope.OWN, InviteForm, "Invite a member"
    add_lead = f"You get a link to pass on. It works once, within {members.INVITATION_DAYS} days."

    def visible_rows(self, actor: Actor) -> QuerySet[Invitation]:
        return members.open_invitations(actor.tenant_id)

    @admin.display(description="For", ordering="label")
    def invitee(self, row: Invitation) -> str:
        return self.label(row)

    def invited_by(self, row: Invitation) -> str:
        return current_viewer().name_of(row.member_id)

    def create(self, request: HttpRequest, actor: Actor, data: dict[str, Any]) -> HttpResponse:
        link = settings.PUBLIC_URL + reverse("admin:join", args=[members.invite(actor, members.Invite(**data)).token])
        lead = f"{_mailed(link, data['email'])} Whoever opens this link can join, so pass it on privately."
        return show_secret(request, "The invitation", link, lead=lead, back=display.admin_url(Invitation))
