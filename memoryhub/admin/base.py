"""The base of every `ModelAdmin`: roles decide what is allowed, private text is masked, and saving calls an operation."""

import re
from collections.abc import Callable, Collection, Sequence
from functools import partialmethod
from typing import TYPE_CHECKING, Any
from uuid import UUID

from django import forms
from django.contrib import admin
from django.core import checks
from django.db.models import F, Func, IntegerField, Model, Q, QuerySet, Subquery, UUIDField
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils.text import capfirst
from pydantic import ValidationError

from memoryhub.admin import display
from memoryhub.admin.changelist import LONGEST_SEARCH, ClampingPaginator, TenantChangeList
from memoryhub.admin.viewer import current_viewer, viewer_of
from memoryhub.admin.wording import show_refusal
from tenants.actor import Actor
from tenants.models import Event, Scope
from tenants.problems import NotFound, Problem

if TYPE_CHECKING:
    from memoryhub.admin.actions import RowAction

# An id, or as much of its start as the console prints.
ID_START = re.compile(r"[0-9a-f]{8}[0-9a-f-]{0,28}", re.IGNORECASE)


def count_of(rows: QuerySet[Any]) -> Subquery:
    """For a sortable column. Unlike a join, it is computed only for the rows of one page."""
    return Subquery(rows.order_by().values(count=Func(F("pk"), function="count", output_field=IntegerField())))


class Refused(Exception):
    """Carries an operation's refusal out of Django's transaction, which rolls back, so that the form can be shown again."""


class TenantAdmin(admin.ModelAdmin):
    """The site runs its views in the tenant context, so the database shows it one tenant's rows."""

    # The list's title, if not the model's plural; the line under it; and what it says while it has no rows at all.
    title = ""
    lead = ""
    empty_text = "Nothing here yet."
    # Fields that are shown, searched and sorted only for rows that the viewer may read.
    masked_fields: Collection[str] = ()
    # What can be done to rows. Each is a button on the row's page, and may be an action of the list.
    row_actions: Sequence[type["RowAction"]] = ()
    # Other pages, as (route, view class, name): under the list's address, and directly under the site's.
    views: Sequence[tuple[str, Any, str]] = ()
    site_views: Sequence[tuple[str, Any, str]] = ()
    # The scope that adding or changing takes; without one, no one can. `create` and `update` then do it.
    add_scope: str | None = None
    change_scope: str | None = None
    add_form: Any = None
    add_title = ""
    add_lead = ""
    change_title = "Edit"

    list_per_page = 50
    show_full_result_count = False
    paginator = ClampingPaginator
    media = forms.Media(js=["admin/js/actions.js"])

    def __init__(self, model: type[Model], admin_site: admin.AdminSite) -> None:
        super().__init__(model, admin_site)
        self.actions = [action.as_list_action() for action in self.row_actions if action.takes_many]

    def check(self, **kwargs: Any) -> list[checks.CheckMessage]:
        related = [name for name in self.list_display if "__" in str(name)]
        named = {
            str(name).lstrip("-").split("__")[-1] for name in (*self.list_filter, *related, *(self.ordering or ()))
        }
        exposed = sorted(named.intersection(self.masked_fields))
        errors = [
            checks.Error(f"Filtering or sorting by {name} would reveal masked text.", obj=self) for name in exposed
        ]
        return [*super().check(**kwargs), *errors]

    # Roles

    def allows(self, request: HttpRequest, obj: Any = None, *, scope: str | None) -> bool:
        return scope is not None and viewer_of(request).may(scope)

    has_view_permission = has_module_permission = partialmethod(allows, scope=Scope.READ)
    has_delete_permission = partialmethod(allows, scope=None)
    # For `allowed_permissions` of actions.
    has_write_permission = partialmethod(allows, scope=Scope.WRITE)
    has_forget_permission = partialmethod(allows, scope=Scope.FORGET)
    has_curate_permission = partialmethod(allows, scope=Scope.CURATE)
    has_govern_permission = partialmethod(allows, scope=Scope.GOVERN)
    has_manage_permission = partialmethod(allows, scope=Scope.MANAGE)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.allows(request, scope=self.add_scope)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.allows(request, scope=self.change_scope)

    # Rows

    def visible_rows(self, actor: Actor) -> QuerySet[Any]:
        return self.model._default_manager.all()

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        """The rows that the member may open, in all workspaces. Filters narrow a list to one."""
        fields = {field.name for field in self.opts.concrete_fields if field.is_relation}
        related = [name for name in (*self.list_display, *self.readonly_fields) if name in fields]
        rows = self.visible_rows(viewer_of(request).actor)
        # Operations' querysets are of the concrete model. A proxy's rows must link to the proxy's own pages.
        rows.model = rows.query.model = self.model
        return (rows.select_related(*related) if related else rows).order_by(*self.get_ordering(request))

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Any:
        """Another tenant's row looks like one that does not exist."""
        if row := super().get_object(request, object_id, from_field):
            return row
        raise NotFound(f"This {self.opts.verbose_name} is not here, or not any more.")

    def label(self, row: Any) -> str:
        """The text of links to the row."""
        return display.name(row)

    def summary(self, row: Any) -> str:
        """The row in a preview, or among the results of the site's search."""
        return display.link(row)

    def load_page(self, rows: list[Any]) -> None:
        """Load, in bulk for one page of rows, whatever their columns need beyond joins."""

    # Lists

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[TenantChangeList]:
        return TenantChangeList

    def get_list_display(self, request: HttpRequest) -> Any:
        actions = [action for action in self.row_actions if action.in_rows and viewer_of(request).may(action.scope)]
        filters = request.GET.urlencode()

        @admin.display(description="Actions")
        def buttons(row: Any) -> str:
            return display.button_row(action.row_button(row, filters) for action in actions if action.applies_to(row))

        return [*self._columns(self.list_display), *([buttons] if actions else [])]

    def _columns(self, names: Sequence[Any]) -> list[str | Callable[[Any], str]]:
        return [
            display.column(self.opts, name, is_masked=name in self.masked_fields) if isinstance(name, str) else name
            for name in names
        ]

    def masked_rows(self) -> Q | None:
        """The rows whose text is masked. Search leaves them out, since a match would reveal what they say."""
        return None

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Any], search_term: str) -> Any:
        if not (term := search_term.strip()[:LONGEST_SEARCH]):
            return queryset, False
        if (by_id := self.with_id(queryset, term)).exists():
            return by_id, False
        masked = self.masked_rows()
        return self.search(request, queryset.exclude(masked) if masked else queryset, term), False

    def search(self, request: HttpRequest, queryset: QuerySet[Any], term: str) -> QuerySet[Any]:
        """Search `queryset`, from which the masked rows have been removed."""
        return super().get_search_results(request, queryset, term)[0] if self.search_fields else queryset.none()

    def with_id(self, queryset: QuerySet[Any], term: str) -> QuerySet[Any]:
        digits = term.replace("-", "")
        if not (ID_START.fullmatch(term) and len(digits) <= 32 and isinstance(self.opts.pk, UUIDField)):
            return queryset.none()
        return queryset.filter(pk__range=(UUID(digits.ljust(32, "0")), UUID(digits.ljust(32, "f"))))

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        context = {"title": self.title or capfirst(self.opts.verbose_name_plural), "lead": self.lead}
        return super().changelist_view(request, context | (extra_context or {}))

    # A row's page, and the forms that add and change

    def details(self, request: HttpRequest, row: Any) -> dict[str, Any]:
        """What templates/admin/APP/MODEL/change_form.html needs."""
        return {}

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return self._columns(self.readonly_fields) if obj else []

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        if obj is None:
            return [(None, {"fields": list(self.add_form.base_fields)})]
        details = [("Details", {"fields": self.get_readonly_fields(request, obj)})] if self.readonly_fields else []
        if not self.has_change_permission(request, obj):
            return details
        return [*details, *(self.fieldsets or [(self.change_title, {"fields": list(self.form.base_fields)})])]

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        form_class: Any = super().get_form(request, obj, change, form=self.form if obj else self.add_form, **kwargs)
        refusal: Any = vars(request).get("refusal")
        if not refusal:
            return form_class

        class RefusedForm(form_class):
            def full_clean(self) -> None:
                super().full_clean()
                vars(request)["status"] = show_refusal(self, refusal)

        return RefusedForm

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return super().changeform_view(request, *args, **kwargs)
        except Refused as refused:
            vars(request)["refusal"] = refused.__cause__
            return super().changeform_view(request, *args, **kwargs)

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        if row := context["original"]:
            self.load_page([row])
            actions = [each for each in self.row_actions if current_viewer().may(each.scope) and each.applies_to(row)]
            context |= {"title": capfirst(self.opts.verbose_name), "heading": self.label(row)}
            context |= {"buttons": [action.page_button(row) for action in actions]} | self.details(request, row)
        else:
            context |= {"title": self.add_title, "lead": self.add_lead}
        response: Any = super().render_change_form(request, context, *args, **kwargs)
        if not row:
            response.template_name = "admin/add_form.html"
        if context["errors"]:
            response.status_code = vars(request).get("status", 400)
        return response

    def create(self, request: HttpRequest, actor: Actor, data: dict[str, Any]) -> HttpResponse:
        raise NotImplementedError

    def update(self, request: HttpRequest, actor: Actor, row: Any, form: Any) -> HttpResponse:
        raise NotImplementedError

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        actor = viewer_of(request).actor
        try:
            answer = (
                self.update(request, actor, obj, form) if change else self.create(request, actor, form.cleaned_data)
            )
        except (Problem, ValidationError) as refusal:
            raise Refused from refusal
        vars(request)["answer"] = answer

    def response_add(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return vars(request)["answer"]

    response_change = response_add

    def log_addition(self, *args: Any, **kwargs: Any) -> Any:
        """Operations write the audit trail. Django's own log would keep names outside the tenant's tables."""

    log_change = log_addition

    def history_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        row = self.get_object(request, object_id)
        return redirect(display.admin_url(Event, target=isinstance(row.pk, UUID) and row.pk))

    def get_urls(self) -> list[URLPattern]:
        routes = [(route, view.as_view(), name) for route, view, name in self.views]
        for action in self.row_actions:
            view = action.as_view(model_admin=self)
            routes += [(f"{start}{action.name}/", view, action.name) for start in ("", "<str:object_id>/")]
        prefix = f"{self.opts.app_label}_{self.opts.model_name}"
        own = [path(route, self.admin_site.admin_view(view), name=f"{prefix}_{name}") for route, view, name in routes]
        return own + super().get_urls()


class ReadOnlyInline(admin.TabularInline):
    """For the few rows that belong to one. An inline has no pages, so many rows get a link to their list instead."""

    template = "admin/includes/inline.html"
    empty_text = "None."

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    has_change_permission = has_delete_permission = has_add_permission
