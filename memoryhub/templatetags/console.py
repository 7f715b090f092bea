"""The console's building blocks. All that they are given is escaped."""

import json
from datetime import datetime
from typing import Any

from django import template
from django.urls import reverse
from django.utils import dateformat, timezone
from django.utils.html import format_html, format_html_join
from django.utils.http import urlencode
from django.utils.safestring import SafeString
from django.utils.text import capfirst

register = template.Library()

TONES = {
    "good": "active complete consolidated done success succeeded helpful same",
    "warn": "awaiting_review held stale quarantined withheld retrying outdated unhelpful private flagged gone",
    "bad": "failed failure rejected revoked wrong erased",
    "info": "pending running queued consolidating open new",
}
TONE_OF = {state: tone for tone, states in TONES.items() for state in states.split()}


@register.simple_tag
def icon(name: str) -> SafeString:
    return format_html('<span class="icon" data-icon="{}" aria-hidden="true"></span>', name)


@register.filter
def words(name: object) -> str:
    """`awaiting_review` and `testsPassed` as a person would write them."""
    spaced = "".join(f" {letter.lower()}" if letter.isupper() else letter for letter in str(name))
    return str(capfirst(spaced.replace("_", " ").replace(".", " ").strip()))


@register.filter
def badge(state: object) -> SafeString:
    return format_html('<span class="badge {}">{}</span>', TONE_OF.get(str(state), ""), words(state))


@register.filter
def when(moment: datetime | None, otherwise: str = "–") -> str:
    if not moment:
        return otherwise
    local = timezone.localtime(moment)
    shown = dateformat.format(local, "j M, H:i" if local.year == timezone.now().year else "j M Y, H:i")
    return format_html(
        '<time datetime="{}" title="{}">{}</time>', local.isoformat(), dateformat.format(local, "j F Y, H:i:s T"), shown
    )


@register.filter
def days_left(due_at: datetime) -> SafeString:
    days = (timezone.localdate(due_at) - timezone.localdate()).days
    count = f"{abs(days)} day{'' if abs(days) == 1 else 's'}"
    text = f"{count} overdue" if days < 0 else f"{count} left" if days else "Due today"
    return format_html('<span class="badge {}">{}</span>', "bad" if days < 3 else "warn" if days < 8 else "", text)


@register.filter
def number(value: float) -> str:
    return f"{value:,.0f}"


@register.filter
def at(mapping: Any, key: Any) -> Any:
    return mapping.get(key)


@register.filter
def trust(value: float) -> SafeString:
    tone = "bad" if value < 0.4 else "good" if value > 0.6 else ""
    return format_html(
        '<span class="gauge {}"><span><i style="width:{}%"></i></span>{}</span>',
        tone,
        round(value * 100),
        f"{value:.2f}",
    )


@register.filter
def person(subject: Any) -> str:
    if not subject:
        return "–"
    return format_html('<a href="{}"><bdi>{}</bdi></a>', reverse("admin:person", args=[subject.id]), subject.user_id)


@register.filter
def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


@register.filter
def plainly(value: Any) -> str:
    """A setting, or an event's details, without JSON's punctuation."""
    if isinstance(value, dict):
        return " · ".join(f"{words(name)}: {plainly(each)}" for name, each in value.items() if not name.endswith("Id"))
    if isinstance(value, list):
        return ", ".join(map(plainly, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else str(value)


@register.simple_tag(takes_context=True)
def text_of(context: Any, item: Any, length: int = 0, start: int | None = None, end: int | None = None) -> SafeString:
    """The one way in which a memory's or an entry's text reaches a page: it masks what is private."""
    if context["viewer"].masks(item):
        return format_html('<span class="masked">{}Private text</span>', icon("lock"))
    text = item.text[start:end]
    if length:
        return format_html("<bdi>{}</bdi>", text if len(text) <= length else text[:length].rstrip() + "…")
    return format_html('<span class="verbatim" dir="auto">{}</span>', text)


@register.simple_tag(takes_context=True)
def memory_link(
    context: Any, memory: Any, length: int = 160, start: int | None = None, end: int | None = None
) -> SafeString:
    address = reverse("admin:memory", args=[memory.id])
    return format_html('<a class="quiet" href="{}">{}</a>', address, text_of(context, memory, length, start, end))


@register.simple_tag(takes_context=True)
def reveal_button(context: Any, target_id: Any) -> str:
    if not context["can"].get("reveal"):
        return ""
    address = f"{reverse('admin:reveal', args=[target_id])}?{urlencode({'next': context['request'].get_full_path()})}"
    return format_html('<a class="button" href="{}">{}Reveal</a>', address, icon("visibility"))


@register.simple_tag
def button(label: str, symbol: str, page: str, *args: Any, tone: str = "", **query: Any) -> SafeString:
    """A link to the page `admin:PAGE`; other keywords become its query string."""
    address = reverse(f"admin:{page}", args=args, query={name: value for name, value in query.items() if value})
    return format_html('<a class="button {}" href="{}">{}{}</a>', tone, address, icon(symbol) if symbol else "", label)


@register.simple_block_tag
def card(content: str, title: str = "", note: str = "") -> SafeString:
    heading = format_html("<header><h2>{}</h2><p>{}</p></header>", title, note) if title else ""
    return format_html('<section class="card">{}{}</section>', heading, content)


@register.simple_block_tag
def table(content: str, *headings: str, empty: str = "Nothing here.", symbol: str = "inbox") -> SafeString:
    """Its content is the rows. Without any, it shows `empty`."""
    if not content.strip():
        return format_html('<p class="empty">{}{}</p>', icon(symbol), empty)
    # A heading in brackets is read by screen readers only.
    cells = format_html_join(
        "",
        '<th scope="col"><span class="{}">{}</span></th>',
        (("unseen" if each[0] == "(" else "", each.strip("()")) for each in headings),
    )
    return format_html(
        '<div class="scroll" tabindex="0"><table><thead><tr>{}</tr></thead><tbody>{}</tbody></table></div>',
        cells,
        content,
    )
