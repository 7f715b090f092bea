"""Django's changelist, which takes only the filters that its admin declares and never drops one silently."""

from functools import cache
from typing import Any

from django.contrib.admin.filters import FacetsMixin
from django.contrib.admin.options import IncorrectLookupParameters
from django.contrib.admin.views.main import ChangeList
from django.core.exceptions import SuspiciousOperation, ValidationError
from django.core.paginator import Paginator
from django.http import HttpRequest

from memoryhub.admin.display import counted
from tenants.problems import Invalid

LONGEST_SEARCH = 1_000
LONG_LIST = 10_000
BAD_FILTER = "A filter in this address is not one that the list has, or its value is not valid."


class ClampingPaginator(Paginator):
    def validate_number(self, number: Any) -> int:
        """After an action, the page that the member was on may be gone."""
        return min(max(int(number), 1), self.num_pages)


class TenantChangeList(ChangeList):
    model_admin: Any

    def __init__(self, request: HttpRequest, *args: Any, **kwargs: Any) -> None:
        if len(request.GET.get("q", "")) > LONGEST_SEARCH:
            raise Invalid(f"A search may have at most {LONGEST_SEARCH:,} characters.")
        try:
            super().__init__(request, *args, **kwargs)
        except (IncorrectLookupParameters, SuspiciousOperation, ValidationError, OverflowError, ValueError):
            raise Invalid(BAD_FILTER) from None
        self.notes: list[str] = vars(request).get("search_notes", [])
        if self.query.strip() and (masked := self.model_admin.masked_rows()):
            self.notes = [*self.notes, *self._unsearched(request, masked)]
        if self.add_facets:
            self._share_facet_scan(request)

    def get_filters(self, request: HttpRequest) -> Any:
        """Accept only declared filters.

        Django would allow any lookup, such as `?text__contains=`, whose count reveals masked text.
        """
        filters = super().get_filters(request)
        by_date = {f"{self.date_hierarchy}__{bound}" for bound in ("gte", "lt")}
        if set(filters[2]) - by_date or by_date.intersection(self.params):
            raise Invalid(BAD_FILTER)
        return filters

    def get_results(self, request: HttpRequest) -> None:
        super().get_results(request)
        self.page_num = self.paginator.validate_number(self.page_num)
        if self.result_count > LONG_LIST:
            # Sorting and skipping ids is far quicker than whole rows with all that is joined to them.
            self.result_list = self.queryset.filter(pk__in=list(self.result_list.values_list("pk", flat=True)))
        self.result_list = list(self.result_list)
        self.model_admin.load_page(self.result_list)

    def _share_facet_scan(self, request: HttpRequest) -> None:
        """Django scans the list once for each filter's counts. Those that narrow nothing can share one scan."""
        every = self.model._base_manager.all()
        idle: list[Any] = [
            spec
            for spec in self.filter_specs
            if isinstance(spec, FacetsMixin) and not spec.queryset(request, every).query.where  # type: ignore[union-attr]
        ]

        # Only when asked: actions and exports build the list too, and show no counts.
        @cache
        def counts() -> list[dict[str, int]]:
            wanted = list(enumerate(spec.get_facet_counts(self.pk_attname, self.queryset) for spec in idle))
            found = self.queryset.aggregate(**{f"{place}_{name}": own[name] for place, own in wanted for name in own})
            return [{name: found[f"{place}_{name}"] for name in own} for place, own in wanted]

        for place, spec in enumerate(idle):
            spec.get_facet_queryset = lambda changelist, place=place: counts()[place]

    def _unsearched(self, request: HttpRequest, masked: Any) -> list[str]:
        """A note on how many masked rows were not searched.

        The count does not depend on the query, so it reveals nothing.
        """
        query, self.query = self.query, ""
        count = self.get_queryset(request).filter(masked).count()
        self.query = query
        rows = counted(count, f"masked {self.opts.verbose_name}", f"masked {self.opts.verbose_name_plural}")
        return [f"Not searched: {rows}. Reveal a person or a run to search its private text."] if count else []

    @property
    def is_narrowed(self) -> bool:
        return bool(self.get_filters_params() or self.query)

    @property
    def chosen_date(self) -> str:
        parts = (self.params.get(f"{self.date_hierarchy}__{part}") for part in ("year", "month", "day"))
        return "-".join(part.zfill(2) for part in parts if part)

    @property
    def total(self) -> str:
        return counted(self.result_count, str(self.opts.verbose_name), str(self.opts.verbose_name_plural))

    @property
    def shown_range(self) -> str:
        page = self.paginator.page(self.page_num)
        return f"{page.start_index():,}–{page.end_index():,}"
