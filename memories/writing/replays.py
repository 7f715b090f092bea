"""Recognises a write that was made before: by its idempotency key, by being the same request, or as erased."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from memories.index.sql import array, fetch
from memories.models import IdempotencyRecord, Kind, Memory, SourceKind, Status, Tombstone
from memories.queries.lookups import EARLIER_WRITES
from memories.timeline import latest_unexpired
from memories.visibility import NAMED_RELATIONS
from memories.writing.request import Draft
from tenants.actor import Actor
from tenants.hashing import keyed_hashes
from tenants.problems import StateConflict

# Saying the same thing twice is two events.
REPEATABLE = {Kind.MESSAGE, Kind.DIARY}
# A person may always say an erased thing again; a file may not.
FROM_FILES = {SourceKind.IMPORT, SourceKind.DOCUMENT}
USE_A_NEW_KEY = "To store this as a new write, send a new key or leave it out; the SDKs then make one for each call."


@dataclass(frozen=True)
class Marks:
    """A request's keyed hashes, each under every hashing key."""

    fingerprints: list[str]
    idempotency: list[str]
    tombstones: list[str]
    is_from_file: bool

    @classmethod
    def of(cls, actor: Actor, draft: Draft, *, stored_text: str) -> "Marks":
        request = draft.request
        writer = (actor.workspace_id, None if draft.is_impersonal else actor.agent_id)
        body = request.model_dump(mode="json", exclude={"idempotency_key", "compare"}, exclude_defaults=True)
        if body.get("visibility") == "workspace" and not (request.key or request.supersedes):
            del body["visibility"]
        if draft.headings:
            body["headings"] = list(draft.headings)
        fingerprints = keyed_hashes("request", *writer, body)
        idempotency = keyed_hashes("idempotency", *writer, request.idempotency_key) if request.idempotency_key else []
        tombstones = [replay_tombstone(*pair) for pair in zip(idempotency, fingerprints, strict=False)]
        if request.source_kind in FROM_FILES and not draft.restores_erased:
            tombstones += text_tombstones(actor.workspace_id, request.user_id, stored_text)
        return cls(fingerprints, idempotency, tombstones, request.source_kind in FROM_FILES)


def key_reused() -> StateConflict:
    message = f"was already used for a different request. {USE_A_NEW_KEY}"
    return StateConflict(
        f"idempotencyKey: {message}", code="idempotency_conflict", errors={"idempotencyKey": [message]}
    )


def key_spent(fate: str) -> StateConflict:
    """For a replay of a write that has gone since."""
    message = f"what it first stored {fate}, and a replay does not bring it back. {USE_A_NEW_KEY}"
    return StateConflict(f"idempotencyKey: {message}", code="erased", errors={"idempotencyKey": [message]})


def text_tombstones(workspace_id: UUID, user_id: str | None, text: str) -> list[str]:
    return keyed_hashes("erased", workspace_id, user_id, " ".join(text.split()))


def replay_tombstone(idempotency_digest: str, fingerprint: str) -> str:
    return idempotency_digest[:16] + fingerprint[:16]


class Earlier:
    """What the database holds of a batch's requests, kept up to date as the batch goes on."""

    def __init__(self, marks: Sequence[Marks]) -> None:
        keys = [digest for mark in marks for digest in mark.idempotency]
        # Most writes are new, and one plain statement shows that sooner than the queries below.
        ((record_ids, memory_ids),) = fetch(
            EARLIER_WRITES,
            {"keys": array(keys), "requests": array(digest for mark in marks for digest in mark.fingerprints)},
            prepare=True,
        )
        self._records: dict[str, IdempotencyRecord] = {}
        self._same: dict[str, Memory] = {}
        if record_ids:
            records = IdempotencyRecord.objects.filter(id__in=record_ids).select_related("memory")
            related = (f"memory__{relation}" for relation in NAMED_RELATIONS)
            self._records = {record.digest: record for record in records.prefetch_related(*related)}
        if memory_ids:
            same = Memory.objects.filter(
                latest_unexpired(), id__any=memory_ids, status__in=[Status.ACTIVE, Status.QUARANTINED]
            )
            self._same = {memory.fingerprint: memory for memory in same.prefetch_related(*NAMED_RELATIONS)}
        wanted = [digest for mark in marks for digest in mark.tombstones]
        self._erased = (
            set(Tombstone.objects.filter(digest__in=wanted).values_list("digest", flat=True)) if wanted else set()
        )
        self.new_records: list[IdempotencyRecord] = []

    def was_written(self, marks: Marks) -> bool:
        """Whether this very request came before under its idempotency key, and has not been erased."""
        records = (self._records[digest] for digest in marks.idempotency if digest in self._records)
        return any(record.fingerprint in marks.fingerprints and not record.memory.erasure_id for record in records)

    def find(self, marks: Marks) -> Memory | None:
        record = next((self._records[digest] for digest in marks.idempotency if digest in self._records), None)
        if record and record.fingerprint not in marks.fingerprints:
            raise key_reused()
        memory = record.memory if record else next((self._same[d] for d in marks.fingerprints if d in self._same), None)
        if memory.status in (Status.ERASED, Status.WITHHELD) if memory else self._erased.intersection(marks.tombstones):
            if marks.idempotency and not marks.is_from_file:
                raise key_spent("was erased")
            raise StateConflict("This was erased, and a replay or an import does not bring it back.", code="erased")
        return memory

    def note(self, marks: Marks, memory: Memory) -> None:
        if memory.fingerprint and not memory.superseded_from:
            self._same[memory.fingerprint] = memory
        if marks.idempotency and not any(digest in self._records for digest in marks.idempotency):
            record = IdempotencyRecord(digest=marks.idempotency[0], fingerprint=marks.fingerprints[0], memory=memory)
            self._records[record.digest] = record
            self.new_records.append(record)

    def note_superseded(self, memory: Memory) -> None:
        self._same.pop(memory.fingerprint, None)
