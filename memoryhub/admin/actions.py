"""What can be done to a list's rows. Each action has a page that shows what it will do, and asks before it does."""

from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING, Any

from django.contrib import admin, messages
from django.core.exceptions import ValidationError
from django.db.models import BigIntegerField, Count, Func, Q, QuerySet, Sum, TextField
from django.db.models.functions import Cast
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.html import format_html

from memories.visibility import admits
from memoryhub.admin import display
from memoryhub.admin.fields import Moment
from memoryhub.admin.views import OperationFormView, done
from memoryhub.bulk import CHANGES, change_later
from tenants.problems import Invalid, NotFound, StateConflict

if TYPE_CHECKING:
    from memoryhub.admin.base import TenantAdmin

FILTERS = "_changelist_filters"
SHOWN = 12
# More rows than this are changed by a worker.
MOST_AT_ONCE = 50
# Ticked rows travel in the address. "Select all" has no such limit.
MOST_TICKED = 150
MOST_ROWS = 200_000


class RowAction(OperationFormView):
    """An action on rows of a list.

    Its rows are the one in its address, those given as `?id=`, or all that the list showed at the time `?all=`.
    """

    model_admin: "TenantAdmin" = None  # type: ignore[assignment]
    template_name = "admin/action.html"
    # `name` goes in its address, and `label` and `symbol` on its button.
    name = ""
    label = ""
    symbol = ""
    is_primary = False
    # Whether it is among the list's actions, and whether each row of the list has its button.
    takes_many = False
    in_rows = False
    # The rows that it can be done to. One that takes a single row may override `applies_to` instead.
    possible = Q()

    @classmethod
    def applies_to(cls, row: Any) -> bool:
        return admits(cls.possible, row)

    @classmethod
    def page_button(cls, row: Any) -> str:
        return display.button(cls.label, display.admin_url(row, cls.name), cls.symbol, cls._tone(cls.is_primary))

    @classmethod
    def row_button(cls, row: Any, filters: str) -> str:
        address = display.admin_url(type(row), cls.name, id=row.pk, **{FILTERS: filters})
        return display.button(cls.label, address, tone=cls._tone(False))

    @classmethod
    def _tone(cls, is_primary: bool) -> str:
        return "primary" if is_primary else "danger" if cls.is_dangerous else ""

    @classmethod
    def as_list_action(cls) -> Any:
        @admin.action(description=cls.label, permissions=[cls.scope])
        def action(model_admin: "TenantAdmin", request: HttpRequest, queryset: QuerySet[Any]) -> HttpResponse:
            rows: dict[str, Any] = {"all": timezone.now().isoformat()}
            if request.POST.get("select_across") not in ("1", "True"):
                rows = {"id": list(queryset.values_list("pk", flat=True)[: MOST_TICKED + 1])}
            return redirect(
                display.admin_url(model_admin.model, cls.name, **rows, **{FILTERS: request.GET.urlencode()})
            )

        action.__name__ = cls.name
        return action

    def load(self) -> None:
        chosen, opts = self._chosen(), self.model_admin.opts
        self.queryset = chosen.filter(self.possible)
        hashed = Func(Cast("pk", TextField()), 0, function="hashtextextended", output_field=BigIntegerField())
        found = chosen.aggregate(
            chosen=Count("pk"), count=Count("pk", filter=self.possible), digest=Sum(hashed, filter=self.possible)
        )
        # The form carries the digest, so that no row is changed that its preview did not count.
        self.count, self.digest = found["count"], str(found["digest"])
        if self.count > (MOST_ROWS if self.takes_many else 1):
            raise Invalid(f"This takes at most {self.counted(MOST_ROWS if self.takes_many else 1)} at a time.")
        if not found["chosen"]:
            raise NotFound(f"This {opts.verbose_name} is not here, or not any more.")
        if not self.count or not (self.takes_many or self.applies_to(self.row)):
            raise StateConflict(self.refusal())
        self.skipped = found["chosen"] - self.count
        self.title = self.title or f"{self.label} {self.counted(self.count)}"

    def refusal(self) -> str:
        return f"“{self.label}” does not apply to what you chose, or someone has already done it."

    def _chosen(self) -> QuerySet[Any]:
        request, model_admin = self.request, self.model_admin
        try:
            if "all" in request.GET and self.takes_many:
                listing = copy(request)
                listing.GET = QueryDict(request.GET.get(FILTERS, ""))
                # What has arrived since the list was shown is left alone.
                shown = {f"{model_admin.date_hierarchy}__lte": Moment().clean(request.GET["all"]) or timezone.now()}
                return model_admin.get_changelist_instance(listing).queryset.filter(**shown)
            ids = [self.kwargs["object_id"]] if self.kwargs else request.GET.getlist("id")
            if not 0 < len(ids) <= MOST_TICKED:
                raise Invalid(f"Tick from 1 to {MOST_TICKED} rows, or select all that match the filters.")
            return model_admin.get_queryset(request).filter(pk__in=ids)
        except (ValidationError, ValueError):
            raise NotFound("This address names nothing.") from None

    @cached_property
    def ids(self) -> list[Any]:
        """Slow for a large selection, whose preview asks the database instead."""
        return list(self.queryset.values_list("pk", flat=True))

    @cached_property
    def row(self) -> Any:
        return self.queryset.get()

    @property
    def is_large(self) -> bool:
        return self.count > MOST_AT_ONCE

    def counted(self, count: int) -> str:
        opts = self.model_admin.opts
        return display.counted(count, str(opts.verbose_name), str(opts.verbose_name_plural))

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        selected = display.Sample(list(self.queryset[:SHOWN]), self.count)
        self.model_admin.load_page(selected.rows)
        return super().get_context_data(**{"selected": selected, "back": self.back()} | kwargs)

    def form_valid(self, form: Any) -> HttpResponse:
        if self.request.POST.get("digest", "" if "all" in self.request.GET else self.digest) != self.digest:
            form.add_error(
                None, "The selection has changed since you saw it, so nothing was done. This is what it is now."
            )
            return self.form_invalid(form, 409)
        return super().form_valid(form)

    def back(self) -> str:
        """The row's page, or else the list with the filters that it had."""
        if self.kwargs and (
            row := self.model_admin.get_queryset(self.request).filter(pk=self.kwargs["object_id"]).first()
        ):
            return display.admin_url(row)
        filters = QueryDict(self.request.GET.get(FILTERS, "")).urlencode()
        return display.admin_url(self.model_admin.model) + (f"?{filters}" if filters else "")

    def finish(self, message: str) -> HttpResponse:
        return done(self.request, message, self.back())


class InstantAction(RowAction):
    """It harms nothing, so its button on a row's page does it without a preview."""

    @classmethod
    def page_button(cls, row: Any) -> str:
        return format_html(
            '<button class="button{}" form="instant" formaction="{}">{}{}</button>',
            " primary" if cls.is_primary else "",
            display.admin_url(row, cls.name),
            display.icon(cls.symbol),
            cls.label,
        )


class BulkAction(RowAction):
    """One of `memoryhub.bulk.CHANGES`, made at once to a few rows and by a job to many."""

    takes_many = True
    change = ""
    # With the number of rows in place of {}.
    message = ""

    @property
    def button(self) -> str:  # type: ignore[override]
        return self.label

    def arguments(self, data: dict[str, Any]) -> dict[str, Any]:
        """What the change needs besides its rows, as JSON."""
        return data

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        if self.is_large:
            job = change_later(self.actor, self.change, self.ids, self.arguments(data))
            message = f"A worker takes on these {self.counted(self.count)}. You can leave this page."
            return done(self.request, message, display.admin_url(job), messages.INFO)
        CHANGES[self.change].apply(self.actor, self.ids, self.arguments(data))
        return self.finish(self.message.format(self.counted(self.count)))
