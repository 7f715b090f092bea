"""Brings what is stored of a source in line with its text. Each step is complete in itself, so a rerun resumes."""

import base64
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from uuid import UUID

from django.db.models import Count, Max, Q, QuerySet
from pydantic import Field

from consolidation.distil.triples import stated_facts
from consolidation.jobs import request_consolidation
from consolidation.mining import documents
from consolidation.mining.documents import Format, Piece
from consolidation.mining.transcripts import turns
from consolidation.sources import SourcesChanged, derive, rechecked, save
from memories import guard
from memories.events import record_change
from memories.graph.facts import Placed
from memories.index import indexing
from memories.models import Kind, Memory, Run, SourceKind, Status, Visibility
from memories.statements.changes import supersede
from memories.statements.cuts import CutText
from memories.statements.erasing import Said, without_erased
from memories.timeline import living
from memories.visibility import AGENT_BOUND, About, about_person, audience, unmasked, visible_memories
from memories.writing.remember import Written, write
from memories.writing.request import Draft, Remember
from tenants.actor import Actor
from tenants.context import tenant_context
from tenants.models import Scope
from tenants.operation import operation
from tenants.paging import Page, Paged, bad_cursor, decode_cursor, encode_cursor
from tenants.problems import Invalid, Problem
from tenants.schema import Name, Output, Source, Time

BATCH = 100
MOST_PASSAGES = 20_000


class Mine(Placed):
    source: Source = Field(description="The file's path or URL. Mining it again updates what is stored of it.")
    text: str | None = Field(None, description="The document. An empty one retires all its passages.")
    content: str | None = Field(None, description="In place of `text`: the file's bytes in base64, as a PDF needs.")
    format: Format | None = Field(None, description="By default, told from the name and the content.")
    topic: Name | None = None


class Mined(Output):
    source: str
    format: Format
    added: int = 0
    unchanged: int = Field(0, description="Includes passages that someone has corrected since; they stay corrected.")
    retired: int = 0
    facts: int = Field(0, description="New facts in the graph.")
    refused: list[str] = Field([], description="Each passage that was left out, with its place and the cause.")
    redactions: list[guard.Finding] = []


class SourceView(Output):
    source: str
    passages: int
    mined_at: Time


@operation("POST /v1/sources", scope=Scope.WRITE, atomic=False)
def mine(actor: Actor, request: Mine) -> Mined:
    """Store a document (text, Markdown, HTML, PDF, code or a chat) as verbatim passages, with the facts that it states.

    Send it again after an edit: new passages are added, removed ones are retired, and the rest stay as they are.
    """
    request = request.model_copy(update={"user_id": actor.person(request.user_id)})
    if request.visibility == Visibility.TENANT:
        actor.require(Scope.CURATE)
    if request.visibility in AGENT_BOUND and not actor.agent_id:
        raise Invalid.field("visibility", f"`{request.visibility}` needs an agent")
    format, pieces, unread = _read(request)
    source = guard.screen(actor.policy, "", source=request.source).labels["source"]
    mined = Mined(source=source, format=format, refused=unread[:BATCH])
    with tenant_context(actor.tenant_id):
        if format == "transcript":
            pieces = _without_erased(actor, request, pieces)
        stored = defaultdict(list)
        for passage in _passages(actor, request, source).order_by("-recorded_at"):
            stored[passage.speaker, passage.full_text or passage.text].append(passage)
    new, kept = [], []
    for piece in pieces:
        if same := stored.get((piece.speaker, piece.text)) or stored.get((piece.speaker, _stored_text(actor, piece))):
            kept.append((same.pop(), piece))
        else:
            new.append(piece)
    mined.unchanged = len(kept)
    removed = [passage for passages in stored.values() for passage in passages if not passage.superseded_from]
    for start in range(0, len(new), BATCH):
        _add(actor, request, new[start : start + BATCH], mined)
    mined.retired = _retire(actor, removed)
    _move(actor, kept)
    mined.facts = _read_facts(actor, request, source)
    return mined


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


def mined_passages(actor: Actor, about: About = About.EVERYONE) -> QuerySet[Memory]:
    return visible_memories(actor, about).filter(
        unmasked(actor), living(), workspace_id=actor.workspace_id, details__has_key="mined"
    )


def _read(request: Mine) -> tuple[Format, list[Piece], list[str]]:
    if (request.text is None) == (request.content is None):
        raise Invalid.field("text", "give either text or content")
    try:
        content = base64.b64decode("".join((request.content or "").split()), validate=True)
    except ValueError:
        raise Invalid.field("content", "is not base64") from None
    format: Format
    unread: list[str] = []
    if request.format == "pdf" or content.startswith(b"%PDF-"):
        format, pieces = "pdf", list(documents.pdf_pieces(content))
    else:
        text = documents.text_of(content) if content else re.sub(r"\r\n?", "\n", request.text or "").lstrip("\ufeff")
        format = request.format or documents.format_of(request.source, text)
        is_known = bool(request.format) or request.source.endswith(".jsonl")
        if request.format in (None, "transcript") and (pieces := turns(text, unread, is_known=is_known)):
            format = "transcript"
        else:
            pieces = list(documents.html_pieces(text) if format == "html" else documents.paragraphs(text, format))
    if len(pieces) > MOST_PASSAGES:
        raise Invalid.field("text", f"has more than {MOST_PASSAGES:,} passages; mine it in parts")
    if format != "transcript":
        pieces = list({piece.text: piece for piece in reversed(pieces)}.values())[::-1]
    return format, pieces, unread if format == "transcript" else []


def _passages(actor: Actor, request: Mine, source: str) -> QuerySet[Memory]:
    """A source is one name per application and person, and per agent where only that agent sees it."""
    bound = Q(visibility__in=AGENT_BOUND)
    passages = Memory.objects.filter(
        audience(actor),
        bound & Q(agent_id=actor.agent_id) if request.visibility in AGENT_BOUND else ~bound,
        workspace_id=actor.workspace_id,
        status__in=[Status.ACTIVE, Status.QUARANTINED],
        source=source,
        application__name=request.application,
        subject__user_id=request.user_id,
        details__has_key="mined",
    ).exclude(source="")
    if Scope.CURATE not in actor.scopes and passages.filter(visibility=Visibility.TENANT).exists():
        actor.require(Scope.CURATE)
    return passages.exclude(details__has_key="retired")


def _without_erased(actor: Actor, request: Mine, turns: list[Piece]) -> list[Piece]:
    """A sentence that was erased from a turn does not come back with the file."""
    about = about_person(actor, request.user_id)
    whose = (about if isinstance(about, UUID) else None, actor.agent_id if request.visibility in AGENT_BOUND else None)
    given = [Said(CutText(turn.text, []), *whose, recorded_at=None) for turn in turns]
    texts = without_erased(given, actor.workspace_id)
    return [replace(turn, text=text.whole) for turn, text in zip(turns, texts, strict=True)]


def _stored_text(actor: Actor, piece: Piece) -> str:
    try:
        return guard.screen(actor.policy, piece.text).text
    except Problem:
        return piece.text


def _add(actor: Actor, request: Mine, pieces: Sequence[Piece], mined: Mined) -> None:
    is_chat = mined.format == "transcript"
    shared = request.model_dump(include={"source", "topic", *Placed.model_fields})
    drafts = [
        Draft(
            Remember(
                text=piece.text,
                kind="message" if is_chat else "reference",
                source_kind=SourceKind.DOCUMENT,
                run_id=f"mined:{mined.source[-250:]}" if is_chat else None,
                speaker=piece.speaker or None,
                occurred_at=piece.said_at,
                metadata=piece.place,
                **shared,
            ),
            # A chat's facts come from consolidating its run.
            {"details": {"mined": True} if is_chat or mined.format == "code" else {"mined": True, "unread": True}},
            is_impersonal=request.visibility not in AGENT_BOUND,
        )
        for piece in pieces
    ]
    for piece, result in zip(pieces, write(actor, drafts, skip_refused=True), strict=True):
        if isinstance(result, Written):
            mined.added += result.created
            mined.unchanged += not result.created
            mined.redactions += result.redactions
        elif result.code in ("erased", "guard_refused"):
            mined.refused.append("{} {}: ".format(*next(iter(piece.place.items()))) + result.detail)
        else:
            raise result
    if is_chat and mined.added:
        with tenant_context(actor.tenant_id, lock=True):
            request_consolidation(Run.objects.get(workspace_id=actor.workspace_id, name=drafts[0].request.run_id).id)


def _retire(actor: Actor, passages: Sequence[Memory]) -> int:
    """With the facts that rest on them alone."""
    if not passages:
        return 0
    with tenant_context(actor.tenant_id, lock=True):
        standing = Memory.objects.filter(status=Status.ACTIVE, superseded_from=None)
        retired = list(standing.filter(id__any=[passage.id for passage in passages]))
        for passage in retired:
            passage.details |= {"retired": True}
            supersede(actor, passage, None)
        Memory.objects.bulk_update(retired, ["details"], batch_size=BATCH)
    return len(retired)


def _move(actor: Actor, kept: Sequence[tuple[Memory, Piece]]) -> None:
    """An edit above a passage changes its place."""
    places = {passage.id: piece.place for passage, piece in kept if piece.place.items() - passage.metadata.items()}
    if not places:
        return
    with tenant_context(actor.tenant_id, lock=True):
        moved = []
        for passage in Memory.objects.filter(id__any=places.keys(), status=Status.ACTIVE):
            with suppress(Problem):
                metadata = (
                    passage.metadata | guard.screen(actor.policy, "", metadata=places[passage.id]).labels["metadata"]
                )
                if metadata != passage.metadata:
                    passage.metadata = metadata
                    moved.append(passage)
        Memory.objects.bulk_update(moved, ["metadata"], batch_size=BATCH)
        record_change(actor, "updated", [passage.id for passage in moved], fields=["metadata"])


def _read_facts(actor: Actor, request: Mine, source: str) -> int:
    """Each passage is read once, so a fact that was ended or deleted does not return."""
    count = 0
    while True:
        with tenant_context(actor.tenant_id):
            unread = _passages(actor, request, source).filter(living(), status=Status.ACTIVE, details__has_key="unread")
            passages = list(unread.order_by("recorded_at")[:BATCH])
        if not passages:
            return count
        origin = {"kind": Kind.FACT, "source": source, "source_kind": SourceKind.DOCUMENT}
        stated = [
            (derive(actor, [passage], text=text, details=details, topic=passage.topic, **origin), passage)
            for passage in passages
            for text, details in stated_facts(passage.text)
        ]
        prepared = indexing.prepare([fact for fact, _ in stated])
        with suppress(SourcesChanged), rechecked(actor, passages):
            ours = Memory.objects.filter(id__any=[passage.id for passage in passages], details__has_key="unread")
            if ours.count() == len(passages):
                ours.update(details={"mined": True})
                save(actor, [(fact, one, [passage]) for (fact, passage), one in zip(stated, prepared, strict=True)])
                count += len(stated)
