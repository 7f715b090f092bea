"""The admin's building blocks, for templates. Columns use the same ones, from `memoryhub.admin.display`."""

import json
import uuid
from typing import Any

from django import template
from django.contrib.admin.templatetags.admin_list import date_hierarchy
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from memories.models import Check, Memory, Receipt, Run
from memoryhub.admin import display, navigation
from memoryhub.admin.reveal import reveal_address
from tenants.models import Scope, Subject

register = template.Library()

for name in (
    "author",
    "badge",
    "counted",
    "days_left",
    "gauge",
    "link",
    "number",
    "origin",
    "plainly",
    "when",
    "words",
):
    register.filter(getattr(display, name))
for name in ("admin_url", "icon", "memory_link", "text_of"):
    register.simple_tag(getattr(display, name))


@register.filter
def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


@register.filter
def summary(row: Any) -> str:
    return display.admin_of(row).summary(row)


@register.simple_tag
def button(label: str, symbol: str, page: str, *args: Any, tone: str = "", **query: Any) -> SafeString:
    """A link to the page `admin:PAGE`; other keywords become its query string."""
    address = reverse(f"admin:{page}", args=args, query={name: value for name, value in query.items() if value})
    return display.button(label, address, symbol, tone)


@register.simple_tag(takes_context=True)
def reveal_button(context: Any, *targets: Any) -> str:
    """For a person, a run or a check, or for the masked ones in a list of memories, receipts and checks."""
    viewer, rows = context["viewer"], [row for each in targets for row in (each if isinstance(each, list) else [each])]
    ids = [row.id for row in rows if isinstance(row, Memory | Receipt | Check) and viewer.masks(row)]
    ids += [row.id for row in targets if isinstance(row, Subject | Run | Check)]
    if not (ids and viewer.may(Scope.REVEAL)):
        return ""
    return display.button("Reveal", reveal_address(context["request"], list(dict.fromkeys(ids))), "visibility")


@register.simple_tag(takes_context=True)
def menu(context: Any) -> navigation.Menu:
    return navigation.Menu(context["viewer"].actor, context["request"].path)


@register.simple_tag(takes_context=True)
def form_guards(context: Any) -> SafeString:
    """What the site needs to refuse a form that was shown in another workspace, or whose secret has been shown."""
    values = {
        "csrfmiddlewaretoken": context["csrf_token"],
        "shown_in": context["viewer"].place,
        "form_token": uuid.uuid4(),
    }
    return format_html_join("", '<input type="hidden" name="{}" value="{}">', values.items())


@register.inclusion_tag("admin/date_hierarchy.html", takes_context=True)
def date_chip(context: Any) -> dict[str, Any]:
    """Django's date hierarchy, as one more filter."""
    return {"cl": context["cl"], **(date_hierarchy(context["cl"]) or {})}


@register.simple_block_tag
def card(content: str, title: str = "", note: str = "") -> SafeString:
    heading = format_html("<header><h2>{}</h2><p>{}</p></header>", title, note) if title else ""
    return format_html('<section class="card">{}{}</section>', heading, content)


@register.simple_block_tag
def note(content: str, symbol: str, tone: str = "") -> SafeString:
    return format_html('<p class="note {}">{}<span>{}</span></p>', tone, display.icon(symbol), content)


@register.simple_block_tag
def table(content: str, *headings: str, empty: str = "Nothing here.", symbol: str = "inbox") -> SafeString:
    """Its content is the rows. Without any, it shows `empty`."""
    if not content.strip():
        return format_html('<p class="empty">{}{}</p>', display.icon(symbol), empty)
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
