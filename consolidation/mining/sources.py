"""Mining a document while the caller waits, and listing and removing sources."""

import base64
import io

from django.db.models import Count, Max

from consolidation.mining.documents import read_file, read_text
from consolidation.mining.shapes import Mine, Mined, OfSource, SourceView
from consolidation.mining.similar import resolve_source
from consolidation.mining.stored import mined_passages, passages_of
from consolidation.mining.storing import SourceWriter, checked_options
from tenants.actor import Actor
from tenants.context import tenant_context
from tenants.models import Scope
from tenants.operation import operation
from tenants.paging import Page, Paged, bad_cursor, decode_cursor, encode_cursor
from tenants.problems import Invalid, NotFound

MOST_WHILE_WAITING = 20_000


@operation("POST /v1/sources", scope=Scope.WRITE, atomic=False)
def mine(actor: Actor, request: Mine) -> Mined:
    """Store a document or a chat as passages that carry their headings, with the facts that it states.

    It reads Markdown, text, HTML, PDF, Word, Excel, PowerPoint, reStructuredText, notebooks, code and chat exports.
    Send it again after an edit: new passages are added, removed ones are retired, and the rest stay as they are.
    """
    options, content = checked_options(actor, request), content_of(request)
    if content is None:
        document = read_text(request.text or "", request.source, request.format)
    else:
        document = read_file(io.BytesIO(content), request.source, request.format)
    if len(document.pieces) > MOST_WHILE_WAITING:
        raise Invalid.field("text", f"has more than {MOST_WHILE_WAITING:,} turns; send it to /v1/uploads")
    options, warnings = resolve_source(actor, options, document)
    return SourceWriter(actor, options, document, warnings).complete()


def content_of(request: Mine) -> bytes | None:
    """None if the request has text instead."""
    if (request.text is None) == (request.content is None):
        raise Invalid.field("text", "give either text or content")
    try:
        return None if request.content is None else base64.b64decode("".join(request.content.split()), validate=True)
    except ValueError:
        raise Invalid.field("content", "is not base64") from None


@operation("POST /v1/sources/remove", scope=Scope.WRITE, atomic=False, destructive=True)
def remove_source(actor: Actor, request: OfSource) -> Mined:
    """Take a source's passages out of recall, with their corrections and facts. It can be mined again.

    Their history stays. To remove the text for good, erase the source.
    """
    emptied = Mine(**request.model_dump(), text="")
    with tenant_context(actor.tenant_id):
        if not passages_of(actor, checked_options(actor, emptied)).exists():
            raise NotFound("No source has this name, for this application and person.")
    return mine(actor, emptied)


@operation("GET /v1/sources", scope=Scope.READ)
def list_sources(actor: Actor, request: Paged) -> Page[SourceView]:
    """The mined sources, by name. `GET /v1/memories?source=` lists one's passages."""
    try:
        start = int(decode_cursor(request.cursor)[0][:9]) if request.cursor else 0
    except ValueError:
        raise bad_cursor() from None
    rows = mined_passages(actor).values("source").annotate(count=Count("id"), mined_at=Max("recorded_at"))
    found = list(rows.order_by("source")[abs(start) : abs(start) + request.limit + 1])
    cursor = encode_cursor(abs(start) + request.limit) if len(found) > request.limit else None
    return Page[SourceView](
        items=[
            SourceView(source=row["source"], passages=row["count"], mined_at=row["mined_at"])
            for row in found[: request.limit]
        ],
        next_cursor=cursor,
    )
