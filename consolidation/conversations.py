"""Takes a conversation in one call: its turns are stored, and its run is consolidated."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from uuid import NAMESPACE_OID, UUID, uuid4, uuid5

from django.utils import timezone
from pydantic import Field

from consolidation.jobs import request_consolidation
from consolidation.models import Consolidation
from memories import guard
from memories.messages import Message
from memories.models import IdempotencyRecord, Memory, Run, SourceKind, Status, Tombstone, Visibility
from memories.sessions.store import minutes_from_utc
from memories.speakers import ROLES
from memories.visibility import AGENT_BOUND, visible_memories
from memories.writing.remember import Written, write
from memories.writing.replays import key_reused, replay_tombstone
from memories.writing.request import Draft, Remember
from tenants import plans
from tenants.actor import Actor
from tenants.context import tenant_context
from tenants.hashing import keyed_hashes
from tenants.models import Scope
from tenants.operation import operation
from tenants.problems import Invalid, Problem, StateConflict
from tenants.schema import Input, Name, Output

MOST_MESSAGES = 5_000
MOST_NEW_TURNS = 500
ATTEMPTS = 20
THREAD_HASH_LENGTH = 8
# Stands in `turn_ids` for a turn that was refused as erased, so that the later turns keep their positions.
NOT_STORED = UUID(int=0)


class AddConversation(Input):
    messages: list[Message] = Field(min_length=1, max_length=MOST_MESSAGES)
    user_id: Name | None = Field(None, description="The person whom it is about, never the caller.")
    run_id: Name | None = Field(None, description="Names the conversation, so that you can add to it; made if absent.")
    application: Name | None = None
    visibility: Visibility | None = Field(None, description="Who may recall it; by default, the workspace.")
    idempotency_key: Name | None = Field(None, description="Makes a retry safe.")


class AddedConversation(Output):
    run_id: str
    ids: list[UUID] = Field(description="The turns, in order; one that was sent before has its first id.")
    added: int = Field(description="How many of them are new.")
    skipped: int = Field(description="Messages that are not kept: system and tool messages, empty and erased ones.")
    quarantined: int = Field(description="New turns that the workspace's guard set aside for review.")
    redactions: list[guard.Finding] = Field(description="What the workspace's guard took out.")

    def http_status(self) -> int:
        return 201 if self.added else 200


@dataclass(frozen=True)
class _Turn:
    # Its index in the request's `messages`.
    place: int
    message: Message
    text: str
    # Its hash under each hashing key, the current one first. Each starts with a hash of its thread: the person,
    # application and audience.
    digests: list[str]


class _ConcurrentWrite(Exception):
    """Another call has added to the run since its turns were read."""


@operation("POST /v1/conversations", scope=Scope.WRITE, statuses=(201, 200), atomic=False)
def add_conversation(actor: Actor, request: AddConversation) -> AddedConversation:
    """Hand over a conversation. Its turns can be recalled at once; facts and the profile follow by themselves.

    Send only the new turns, or the whole history with the same `runId`: no turn is stored twice.
    """
    request = request.model_copy(update={"user_id": actor.person(request.user_id)})
    if request.visibility == Visibility.USER and not request.user_id:
        raise Invalid.field("visibility", "`user` needs a userId")
    for _ in range(ATTEMPTS):
        try:
            return _add(actor, request)
        except _ConcurrentWrite:
            continue
    raise StateConflict("Other calls keep adding to this run. Try again.", code="run_busy")


def _add(actor: Actor, request: AddConversation) -> AddedConversation:
    with tenant_context(actor.tenant_id):
        call = keyed_hashes("conversation", actor.workspace_id, actor.agent_id, request.idempotency_key)
        body = keyed_hashes("conversation", request.model_dump(mode="json"))
        first = _first_turn(call, body) if request.idempotency_key else None
        made_up = UUID(call[0], version=4) if request.idempotency_key else uuid4()
        run_name = request.run_id or (first.run.name if first and first.run else str(made_up))
        turns, progress = _turns(actor, request), _progress(actor, run_name)
        # Erasing the first turn also deletes the call's idempotency record, and leaves a tombstone in its place.
        is_replay = bool(first) or Tombstone.objects.filter(digest__in=map(replay_tombstone, call, body)).exists()
    threads = {digest[:THREAD_HASH_LENGTH] for turn in turns[:1] for digest in turn.digests}
    stored = [
        each
        for each in zip(progress.turn_digests, progress.turn_ids, strict=False)
        if each[0][:THREAD_HASH_LENGTH] in threads
    ]
    places = known_places([digest for digest, _ in stored], [turn.digests for turn in turns], is_replay=is_replay)
    new = turns[len(places) :]
    if len(new) > MOST_NEW_TURNS:
        raise Invalid.field(
            "messages", f"may add at most {MOST_NEW_TURNS} turns in one call; send the history in parts"
        )

    def note_turns(results: list[Written | Problem]) -> None:
        if _progress(actor, run_name).turn_ids != progress.turn_ids:
            raise _ConcurrentWrite
        if request.idempotency_key and _first_turn(call, body) != first:
            raise _ConcurrentWrite
        for turn, result in zip(new, results, strict=True):
            if isinstance(result, Problem) and result.code != "erased":
                raise result.within(f"messages.{turn.place}")
        memories = [result.memory for result in results if isinstance(result, Written)]
        if not memories:
            return
        run = Run.objects.get(workspace_id=actor.workspace_id, name=run_name)
        request_consolidation(run.id)
        Consolidation.objects.filter(run=run).update(
            turn_digests=progress.turn_digests + [turn.digests[0] for turn in new],
            turn_ids=progress.turn_ids
            + [each.memory.id if isinstance(each, Written) else NOT_STORED for each in results],
        )
        if request.idempotency_key and not first:
            IdempotencyRecord.objects.create(digest=call[0], fingerprint=body[0], memory=memories[0])

    # The call itself is one operation, and each turn after the first is another, as in a batch.
    with plans.counted(actor, max(len(new) - 1, 0)):
        drafts = _drafts(request, run_name, new, progress.turn_digests)
        results = write(actor, drafts, skip_refused=True, before_commit=note_turns) if drafts else []
    written = [result for result in results if isinstance(result, Written)]
    earlier = [stored[place][1] for place in places]
    with tenant_context(actor.tenant_id):
        seen = set(visible_memories(actor).filter(id__any=earlier).values_list("id", flat=True))
    ids = [turn_id for turn_id in earlier if turn_id in seen] + [result.memory.id for result in written]
    return AddedConversation(
        run_id=run_name,
        ids=ids,
        added=sum(result.created for result in written),
        skipped=len(request.messages) - len(ids),
        quarantined=sum(result.memory.status == Status.QUARANTINED for result in written),
        redactions=[finding for result in written for finding in result.redactions],
    )


def known_places(stored: Sequence[str], sent: Sequence[Sequence[str]], *, is_replay: bool = False) -> list[int]:
    """Match the start of the sent turns to the stored ones, and return their stored positions. The remaining turns are
    new.

    A client sends either the whole history, which may skip replies that were regenerated, or a window that overlaps the
    end of the run. Anything else is new, even if it repeats an earlier "yes".
    """

    def following(start: int) -> list[int]:
        places: list[int] = []
        for place in range(start, len(stored)):
            if len(places) < len(sent) and stored[place] in sent[len(places)]:
                places.append(place)
        return places

    if not (stored and sent):
        return []
    if is_replay:
        return following(0)
    history = following(0) if stored[0] in sent[0] else []
    overlaps = (
        list(range(start, len(stored)))
        for start in range(max(len(stored) - len(sent), 0), len(stored))
        if stored[start] in sent[0]
    )
    window = next(
        (places for places in overlaps if all(stored[p] in turn for p, turn in zip(places, sent, strict=False))), []
    )
    return max(history, window, key=len)


def _first_turn(call: list[str], body: list[str]) -> Memory | None:
    """The first turn that an earlier call with the same idempotency key stored."""
    record = IdempotencyRecord.objects.filter(digest__in=call).select_related("memory__run").first()
    if record and record.fingerprint not in body:
        raise key_reused()
    return record.memory if record else None


def _progress(actor: Actor, run_name: str) -> Consolidation:
    found = Consolidation.objects.filter(run__workspace_id=actor.workspace_id, run__name=run_name)
    return found.only("turn_digests", "turn_ids").first() or Consolidation()


def _turns(actor: Actor, request: AddConversation) -> list[_Turn]:
    visibility = request.visibility or Visibility.WORKSPACE
    thread = (request.user_id, request.application, visibility, actor.agent_id if visibility in AGENT_BOUND else None)
    starts = [digest[:THREAD_HASH_LENGTH] for digest in keyed_hashes("thread", *thread)]

    def digests(message: Message, text: str) -> list[str]:
        own = keyed_hashes("turn", *thread, message.role, message.name, text.strip())
        return [start + digest[THREAD_HASH_LENGTH:] for start, digest in zip(starts, own, strict=True)]

    return [
        _Turn(number, message, text, digests(message, text))
        for number, message in enumerate(request.messages)
        if (text := message.text).strip()
    ]


def _drafts(request: AddConversation, run_name: str, turns: Sequence[_Turn], stored: Sequence[str]) -> list[Draft]:
    said_before, drafts = Counter(stored), []
    said_at = next((turn.message.at for turn in turns if turn.message.at), timezone.now())
    for turn in turns:
        message, digest = turn.message, turn.digests[0]
        # A turn without a time follows the one before it.
        said_at = message.at or said_at + timedelta(microseconds=1)
        is_named = message.role == "user" and message.name and message.name.casefold() not in ROLES
        remember = Remember(
            text=turn.text,
            kind="message",
            run_id=run_name,
            speaker=message.name if is_named else message.role,
            source_kind=SourceKind.USER if message.role == "user" else SourceKind.AGENT,
            # An erased turn leaves a tombstone under this key, so the history does not bring it back.
            idempotency_key=f"{uuid5(NAMESPACE_OID, run_name)}:{digest}:{said_before[digest]}",
            **request.model_dump(include={"user_id", "application", "visibility"}),
        )
        said_before[digest] += 1
        times = {"occurred_at": said_at, "valid_from": said_at, "utc_offset": minutes_from_utc(said_at)}
        drafts.append(Draft(remember, {"details": {"turn": True}, **times}))
    return drafts
