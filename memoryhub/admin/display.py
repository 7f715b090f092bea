"""Formats values for columns and templates. Everything passed in is escaped."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache
from typing import Any
from uuid import UUID

from django.contrib import admin
from django.core.exceptions import FieldDoesNotExist
from django.db import models
from django.urls import reverse
from django.utils import dateformat, timezone
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.text import Truncator

from memories.models import Memory
from memoryhub.admin.viewer import current_viewer
from memoryhub.admin.wording import words

NOTHING = "–"
TONES = {
    "good": "active answered complete consolidated delivered done success succeeded helpful same on passing",
    "warn": "awaiting_review held stale quarantined withheld retrying outdated unhelpful private flagged gone off "
    "needs_a_decision partly_left_out incomplete undoing",
    "bad": "failed failing failure rejected revoked wrong erased left_out",
    "info": "waiting pending running queued consolidating open new",
}
TONE_OF = {state: tone for tone, states in TONES.items() for state in states.split()}


def admin_url(target: Any, view: str = "", /, **query: Any) -> str:
    """A row's page or a model's list, or another of their views. Empty values are left out of the query string."""
    is_row, opts = isinstance(target, models.Model), target._meta
    name = f"admin:{opts.app_label}_{opts.model_name}_{view or ('change' if is_row else 'changelist')}"
    given = {key: value for key, value in query.items() if value}
    return reverse(name, args=[target.pk] if is_row else [], query=given)


def admin_of(row: models.Model) -> Any:
    return admin.site.get_model_admin(type(row))


def link(row: models.Model | None) -> str:
    """A link to the row's page, with the label that its admin gives it."""
    if row is None:
        return NOTHING
    if not admin.site.is_registered(type(row)):
        return name(row)
    return anchor(admin_url(row), admin_of(row).label(row))


def anchor(address: str, content: object) -> SafeString:
    return format_html('<a href="{}">{}</a>', address, content)


def rows_by_id(ids: Collection[UUID]) -> dict[UUID, Any]:
    """For events and jobs, which name what they are about by a bare id. What has gone is missing."""
    found: dict[UUID, Any] = {}
    for model, model_admin in admin.site._registry.items():
        if (left := set(ids) - found.keys()) and isinstance(model._meta.pk, models.UUIDField) and not model._meta.proxy:
            found |= {row.pk: row for row in model_admin.visible_rows(current_viewer().actor).filter(id__any=left)}  # type: ignore[attr-defined]
    return found


def name(value: object, length: int = 48) -> SafeString:
    """Cut short, so that one long name does not push the other columns out of view."""
    return format_html('<bdi title="{}">{}</bdi>', Truncator(str(value)).chars(300), _shortened(str(value), length))


def _shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length].rstrip() + "…"


def icon(symbol: str) -> SafeString:
    """By its Material Symbols name."""
    return format_html('<span class="icon" data-icon="{}" aria-hidden="true"></span>', symbol)


def button(label: str, address: str, symbol: str = "", tone: str = "") -> SafeString:
    return format_html('<a class="button {}" href="{}">{}{}</a>', tone, address, icon(symbol) if symbol else "", label)


def button_row(buttons: Iterable[str]) -> SafeString:
    return format_html('<div class="buttons">{}</div>', format_html_join("", "{}", zip(buttons)))


def joined(parts: Iterable[object], separator: str = " ") -> str:
    return format_html_join(separator, "{}", ([part] for part in parts if part)) or NOTHING


def with_note(main: object, *notes: object) -> SafeString:
    note = joined(notes, " · ") if any(notes) else ""
    return format_html("{}<small>{}</small>", main, note)


def badge(state: object) -> SafeString:
    return format_html('<span class="badge {}">{}</span>', TONE_OF.get(str(state), ""), words(state))


def when(moment: datetime | None, otherwise: str = NOTHING) -> str:
    if not moment:
        return otherwise
    local = timezone.localtime(moment)
    shown = dateformat.format(local, "j M, H:i" if local.year == timezone.now().year else "j M Y, H:i")
    return format_html(
        '<time datetime="{}" title="{}">{}</time>', local.isoformat(), dateformat.format(local, "j F Y, H:i:s T"), shown
    )


def days_left(due: date) -> SafeString:
    days = ((timezone.localdate(due) if isinstance(due, datetime) else due) - timezone.localdate()).days
    count = counted(abs(days), "day")
    text = f"{count} overdue" if days < 0 else f"{count} left" if days else "Due today"
    return format_html('<span class="badge {}">{}</span>', "bad" if days < 3 else "warn" if days < 8 else "", text)


def number(value: float) -> str:
    return f"{value:,.0f}"


def counted(count: int, noun: str, plural: str = "") -> str:
    many = plural or (f"{noun[:-1]}ies" if noun.endswith("ry") else f"{noun}s")
    return f"{count:,} {noun if count == 1 else many}"


def gauge(value: float) -> SafeString:
    """Of a trust or a relevance, from 0 to 1."""
    tone = "bad" if value < 0.4 else "good" if value > 0.6 else ""
    bar = format_html('<span><i style="width:{}%"></i></span>', round(value * 100))
    return format_html('<span class="gauge {}">{}{}</span>', tone, bar, f"{value:.2f}")


def progress(done: int, total: int, unit: str = "") -> str:
    """A total of 0 is not known yet."""
    if not total:
        return f"{done:,} so far"
    bar = format_html('<progress value="{}" max="{}" aria-label="Progress"></progress>', done, total)
    return joined([bar, f"{done:,} of {total:,}", unit])


def plainly(value: Any) -> str:
    """A setting, or an event's details, without JSON's punctuation."""
    if isinstance(value, dict):
        return " · ".join(f"{words(key)}: {plainly(each)}" for key, each in value.items() if not key.endswith("Id"))
    if isinstance(value, list):
        return ", ".join(map(plainly, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else str(value)


def masked(label: str = "Private text") -> SafeString:
    return format_html('<span class="masked">{}{}</span>', icon("lock"), label)


def text_of(item: Any, length: int = 0, start: int | None = None, end: int | None = None) -> SafeString:
    """The one way in which a memory's or an entry's text reaches a page: it masks what is private."""
    if current_viewer().masks(item):
        return masked()
    text = item.text[start:end]
    if length:
        return format_html("<bdi>{}</bdi>", _shortened(text, length))
    return format_html('<span class="verbatim" dir="auto">{}</span>', text)


def author(memory: Memory) -> str:
    """Who wrote it, the same wherever it is shown. What was derived only inherits its sources' agent."""
    is_agents_own = memory.method == Memory.VERBATIM or memory.credential_id
    return current_viewer().name_of(memory.member_id, memory.agent_id if is_agents_own else None)


def origin(memory: Memory) -> str:
    """For weighing a statement: its author or, if it was distilled, the agent in whose run it was said."""
    if memory.run_id and memory.agent_id and memory.method != Memory.VERBATIM and not memory.member_id:
        return f"In a run of {current_viewer().name_of(None, memory.agent_id)}"
    return author(memory)


def memory_link(item: Any, length: int = 160, start: int | None = None, end: int | None = None) -> SafeString:
    """A session entry has no page, and gives its text alone."""
    text = text_of(item, length, start, end)
    if not isinstance(item, models.Model):
        return text
    return format_html(
        '<a class="quiet" href="{}">{}</a>', reverse("admin:memories_memory_change", args=[item.pk]), text
    )


@cache
def column(opts: Any, attribute: str, *, is_masked: bool = False) -> str | Callable[[Any], str]:
    """Shows a field that a list names as its type asks: times short, choices as badges, relations as links."""
    try:
        field = opts.get_field(attribute)
    except FieldDoesNotExist:
        return attribute
    label = field.related_model._meta.verbose_name if field.is_relation else field.verbose_name.removesuffix(" at")

    @admin.display(description=label, ordering=None if is_masked else attribute)
    def show(row: Any) -> str:
        if is_masked and current_viewer().masks(row):
            return masked("Private")
        return _shown(field, getattr(row, attribute))

    show.__name__ = attribute
    return show


def _shown(field: Any, value: Any) -> str:
    if value in (None, "", [], {}):
        return NOTHING
    if field.is_relation:
        return link(value)
    if field.choices:
        return badge(value)
    if isinstance(value, datetime):
        return when(value)
    if isinstance(value, date):
        return dateformat.format(value, "j M Y")
    if isinstance(value, UUID):
        return format_html("<code>{}</code>", value)
    return number(value) if type(value) is int else name(plainly(value), 600)


@dataclass
class Sample:
    """The first few rows of a list, with its total, so that a page can say how many it left out."""

    rows: list[Any]
    total: int
    # The list that has them all, if one does.
    url: str = ""

    @classmethod
    def of(cls, rows: "models.QuerySet[Any]", most: int, url: str = "") -> "Sample":
        first = list(rows[:most])
        return cls(first, rows.count() if len(first) == most else len(first), url)

    @property
    def more(self) -> int:
        return self.total - len(self.rows)

    def __bool__(self) -> bool:
        return bool(self.total)
