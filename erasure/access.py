"""A subject-access export: all that is held about one person."""

import re
from collections.abc import Collection, Sequence
from datetime import date
from functools import cache
from typing import Any
from uuid import UUID

from django.db.models import Q
from django.template.loader import render_to_string
from django.utils import timezone
from pydantic import Field

from erasure import papers
from erasure.mentions import replacing, with_texts_changed
from erasure.models import Edit, PrivacyRequest, Reach
from erasure.people import MOST_MENTIONS, mentioning
from erasure.targets import Target
from memories.checks.operations import view_of
from memories.index.passages import Span
from memories.lineage import updates_of
from memories.models import SUMMARY_KINDS, Check, Delivery, Kind, Memory, Receipt, Status
from memories.shapes import MemoryView
from memories.statements.copies import REPEATED
from memories.statements.wording import WITHHELD, Phrase, SearchedText, merged, phrases_of
from memories.visibility import NAMED_RELATIONS, visible
from tenants import audit
from tenants.actor import Actor
from tenants.context import tenant_context
from tenants.models import Credential, Scope, Subject
from tenants.operation import operation
from tenants.schema import Input, Name, Output, Time


class ExportPerson(Input):
    user_id: Name
    page: bool = Field(False, description="Also give it as a page that the person can read, in `html`.")
    withhold: list[UUID] = Field(
        [], max_length=1_000, description="Memories, entries, recalls and checks to leave out."
    )
    black_out: list[Name] = Field(
        [], max_length=200, description="Words to hide everywhere, such as someone else's name."
    )


class HeldEntry(Output):
    id: UUID
    text: str
    speaker: str
    occurred_at: Time
    expires_at: Time


class HeldRecall(Output):
    id: UUID
    at: Time
    agent: str | None
    request: dict[str, Any] | None = Field(description="The search, while the workspace's policy keeps it.")
    delivered: list[UUID]


class HeldCheck(Output):
    id: UUID
    created_at: Time
    request: dict[str, Any]
    expect: list[str]
    forbid: list[str]


class HeldKey(Output):
    label: str
    state: str
    created_at: Time
    last_used_at: Time | None


class HeldRequest(Output):
    id: UUID
    kind: str
    reference: str
    received_on: date
    status: str
    notes: str


class HeldEdit(Output):
    id: UUID = Field(description="The memory's.")
    field: str
    before: Any
    at: Time


class PersonExport(Output):
    user_id: str
    exported_at: Time
    memories: list[MemoryView] = Field(description="In every state and of every visibility, earlier versions included.")
    session_entries: list[HeldEntry]
    recalls: list[HeldRecall]
    keys: list[HeldKey]
    checks: list[HeldCheck] = Field([], description="Saved questions about them, with which recall is tested.")
    mentions: list[UUID] = Field(
        description="Others' memories that name the person: review them before you hand them over."
    )
    mentioned_in: list[MemoryView] = Field([], description="Those of the mentions that are about no one else, whole.")
    recipients: list[str] = Field([], description="The agents to which any of it was delivered.")
    requests: list[HeldRequest] = Field([], description="Their privacy requests; only in an export from the console.")
    edits: list[HeldEdit] = Field([], description="Earlier values of labels, kept so that an edit can be undone.")
    withheld: int = Field(0, description="How many items were left out on request.")
    html: str | None = None


# The lists from which an item can be withheld, and the fields in which words can be blacked out.
ITEMS = ("memories", "mentioned_in", "session_entries", "recalls", "requests", "checks")
WORDED = {"text", "speaker", "topic", "key", "source", "tags", "metadata", "request", "notes", "run_id", "before"}
WORDED |= {"expect", "forbid"}
# The fields that can repeat what a withheld item says. An adapter's query, in `request`, is the person's turn itself.
QUOTING = {"text", "request", "expect", "forbid"}


@operation("GET /v1/people/{userId}/export", scope=Scope.GOVERN, atomic=False, free=True)
def export_person(actor: Actor, request: ExportPerson) -> PersonExport:
    """All that the workspace holds about one person, whatever its visibility, for a subject-access request."""
    actor.person(request.user_id)
    with tenant_context(actor.tenant_id):
        export = redacted_export(collect_export(actor, [request.user_id]), request.withhold, request.black_out)
        record_export(actor, [request.user_id], export)
        if request.page:
            export.html = as_page(export)
    return export


def record_export(actor: Actor, user_ids: Sequence[str], export: PersonExport) -> None:
    people: list[UUID | None] = list(Subject.objects.filter(user_id__in=user_ids).values_list("id", flat=True))
    for subject_id in people or [None]:
        audit.record(actor, "person.exported", subject_id, memories=len(export.memories), withheld=export.withheld)


def collect_export(actor: Actor, user_ids: Sequence[str], names: Sequence[str] = ()) -> PersonExport:
    """Collect all that is held about one person, under all of their userIds and names."""
    # A member's export covers the whole tenant; a key's covers only its workspace.
    workspace_id = None if actor.is_member_or_service else actor.workspace_id
    targets = [Target(Reach.PERSON, workspace_id, user_id) for user_id in user_ids]
    theirs = Q(*(target.memories() for target in targets), id__in=[], _connector=Q.OR)
    stored = Memory.objects.exclude(status=Status.ERASED).select_related(*NAMED_RELATIONS).order_by("occurred_at")
    memories = list(stored.filter(theirs))
    entries = [entry for target in targets for entry in target.entries() if entry.status != Status.ERASED]
    receipts = Receipt.objects.filter(Q(*(target.receipts() for target in targets), id__in=[], _connector=Q.OR))
    checks = Check.objects.filter(Q(*(target.checks() for target in targets), id__in=[], _connector=Q.OR))
    opens_home = Q(workspace_ids__contains=[workspace_id]) if workspace_id else Q()
    others = mentioning(*user_ids, *names).filter(visible(actor)).exclude(id__any=[each.id for each in memories])
    mentions = list(others.select_related(*NAMED_RELATIONS).order_by("occurred_at")[:MOST_MENTIONS])
    unowned = [memory for memory in mentions if not memory.subject_id]
    about_them = [memory.id for memory in (*memories, *unowned)] + [entry.id for entry in entries]
    deliveries = Delivery.objects.filter(memory_id__any=about_them)
    agents = deliveries.filter(
        Q(receipt__workspace_id=workspace_id) if workspace_id else Q(), receipt__agent__isnull=False
    )
    requests = PrivacyRequest.objects.filter(user_ids__overlap=list(user_ids)) if actor.member_id else ()
    return PersonExport(
        user_id=", ".join(user_ids or names),
        exported_at=timezone.now(),
        memories=[MemoryView.of(memory, text=memory.full_text or memory.text) for memory in memories],
        session_entries=[HeldEntry.from_row(entry, text=entry.full_text or entry.text) for entry in entries],
        recalls=[
            HeldRecall.from_row(
                receipt,
                at=receipt.created_at,
                agent=receipt.agent and receipt.agent.name,
                delivered=[delivery.memory_id for delivery in receipt.deliveries.all()],
            )
            for receipt in receipts.select_related("agent").prefetch_related("deliveries").order_by("created_at")
        ],
        keys=[HeldKey.from_row(key) for key in Credential.objects.filter(opens_home, subject__user_id__in=user_ids)],
        checks=[
            HeldCheck.from_row(view_of(check), request=check.request)
            for check in checks.select_related("agent").prefetch_related("phrases").order_by("created_at")
        ],
        mentions=[memory.id for memory in mentions],
        mentioned_in=list(map(MemoryView.of, unowned)),
        recipients=sorted(agents.values_list("receipt__agent__name", flat=True).distinct()),
        edits=[HeldEdit.from_row(edit, id=edit.memory_id) for edit in Edit.objects.filter(memory__in=memories)],
        requests=list(map(HeldRequest.from_row, requests)),
    )


def redacted_export(export: PersonExport, withheld: Collection[UUID], words: Collection[str]) -> PersonExport:
    """The export without the `withheld` items, and with these words blacked out, to protect other people's details."""
    spelled = (r"\s+".join(map(re.escape, each.split())) for each in sorted(words, key=len, reverse=True))
    black_out, left_out = replacing("|".join(spelled), WITHHELD), set(withheld)
    statements = _statements_among(export, left_out)
    without_repeats = cache(lambda text: _without_repeats(text, statements))

    def cleaned(field: str, value: Any) -> Any:
        return black_out(with_texts_changed(without_repeats, value) if statements and field in QUOTING else value)

    kept = {
        name: [
            item.model_copy(update={field: cleaned(field, value) for field, value in item if field in WORDED})
            for item in getattr(export, name)
            if item.id not in left_out
        ]
        for name in (*ITEMS, "edits")
    }
    count = sum(len(getattr(export, name)) - len(kept[name]) for name in ITEMS)
    return export.model_copy(update=kept | {"withheld": count})


def _statements_among(export: PersonExport, ids: Collection[UUID]) -> list[Phrase]:
    """The sentences of these notes, turns and entries. A summary has none of its own."""
    memories = (each for each in (*export.memories, *export.mentioned_in) if each.kind not in SUMMARY_KINDS)
    items: list[MemoryView | HeldEntry] = [*memories, *export.session_entries]
    phrases = (phrase for item in items if item.id in ids for phrase in phrases_of(item.text))
    # A lone "Thanks." gives nothing away, and would be found everywhere.
    return [phrase for phrase in phrases if phrase.stems and len(phrase.tokens.split()) > 1]


def _without_repeats(text: str, statements: Sequence[Phrase]) -> str:
    """A statement also stands in its turn, its facts, the assistant's echo and the lines of summaries."""
    searched = SearchedText(text)
    spans = [span for statement in statements for span in _repeats_of(statement, searched)]
    for start, end in reversed(merged(spans, text)):
        text = text[:start] + WITHHELD + text[end:]
    return text


def _repeats_of(statement: Phrase, searched: SearchedText) -> list[Span]:
    """The smallest parts that repeat it: its very words, else a sentence, else a line."""
    found = searched.quoting(statement)
    for span, part in (*searched.sentences, *searched.lines):
        is_covered = any(span.start < each.end and each.start < span.end for each in found)
        if not is_covered and part.stems & statement.stems and part.repeats(statement, REPEATED):
            found.append(span)
    return found


def worth_reading(memories: Sequence[MemoryView]) -> list[MemoryView]:
    """Without a profile's earlier versions. There is one for each new fact, and they only repeat the facts."""
    return [each for each in memories if (each.kind, each.state) != (Kind.PROFILE, "superseded")]


def as_page(export: PersonExport) -> str:
    """The export as an HTML page. Call it in the tenant context."""
    sections: dict[str, list[Any]] = {name: [] for name in ("notes", *papers.KINDS.values())}
    ids = [memory.id for memory in (*export.memories, *export.mentioned_in)]
    outdated = updates_of(list(Memory.objects.filter(id__any=ids)))
    for memory in worth_reading(export.memories):
        sections[papers.KINDS.get(memory.kind, "notes")].append(_described(memory, outdated))
    sections["other notes that name you"] = [_described(memory, outdated) for memory in export.mentioned_in]
    said = {memory.text for memory in export.memories}
    context = {
        "export": export,
        "sections": {name: items for name, items in sections.items() if items},
        # A kept turn and its session entry are one message.
        "entries": [entry for entry in export.session_entries if entry.text not in said],
        "about_others": len(export.mentions) - len(export.mentioned_in) + export.withheld > 0,
        "organisation": papers.organisation(),
        "uses_outside_models": papers.uses_outside_models(),
    }
    return render_to_string("erasure/access.html", context)


def _described(memory: MemoryView, outdated: Collection[UUID]) -> dict[str, Any]:
    """A memory as the page shows it. A summary's metadata is left out, since it holds only ids."""
    own = {} if memory.kind in SUMMARY_KINDS else memory.metadata
    state = papers.STATES.get(memory.state, papers.OUTDATED if memory.id in outdated else None)
    return {"memory": memory, "state": state, "labels": [*memory.tags, *_pairs(own)]}


def _pairs(value: Any, name: str = "") -> list[str]:
    if isinstance(value, dict):
        return [pair for key, each in value.items() for pair in _pairs(each, f"{name} {key}".strip())]
    if isinstance(value, list):
        return [pair for each in value for pair in _pairs(each, name)]
    plain = {True: "yes", False: "no"}[value] if isinstance(value, bool) else value
    return [] if value is None else [f"{name}: {plain}"]
