"""What must be read before a purge destroys it: who received the data, and where else it left traces."""

import re
from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast

from consolidation.rebuild import rebuild
from erasure.models import Claim, Erasure, Reach
from erasure.plan import plan_of
from erasure.redaction import note_excised, redact
from erasure.targets import BY_ID, Target
from memories.models import Delivery, Memory, Receipt, Status
from memories.models.index import Passage
from memories.sessions.store import find_entries
from memories.statements.erasing import excise_from_open_runs
from tenants.actor import system_actor
from tenants.jobs.kinds import JobError

MOST_MENTIONS = 1_000


@dataclass
class Claimed:
    """An erasure, with the ids of all that it took."""

    erasure: Erasure
    memory_ids: list[UUID]
    entry_ids: list[UUID]

    @classmethod
    def by(cls, erasure: Erasure) -> "Claimed":
        claims = list(Claim.objects.filter(erasure_id=erasure.id).values_list("item_id", "is_entry"))
        return cls(
            erasure,
            [item for item, is_entry in claims if not is_entry],
            [item for item, is_entry in claims if is_entry],
        )

    @cached_property
    def target(self) -> Target:
        return Target.of_erasure(self.erasure)

    @property
    def is_bulk(self) -> bool:
        return self.erasure.reach not in BY_ID

    @property
    def touches_redis(self) -> bool:
        return bool(self.entry_ids or self.is_bulk or self.erasure.progress.get("inSession"))

    @property
    def delivered_ids(self) -> list[UUID]:
        """All that a recall may have delivered the erased words in."""
        return [*self.memory_ids, *self.entry_ids, *map(UUID, self.erasure.progress.get("excised", []))]

    def own_receipts(self) -> QuerySet[Receipt]:
        """The recalls that were made for the erased person, run, application, workspace or tenant."""
        target = self.target
        rules: dict[str, Q] = {
            Reach.PERSON: Q(subject_id__in=target.row_ids),
            Reach.RUN: Q(run_id__in=target.row_ids),
            Reach.APPLICATION: Q(request__application=target.name),
            Reach.WORKSPACE: Q(),
            Reach.TENANT: Q(),
        }
        if target.reach not in rules:
            return Receipt.objects.none()
        rule = rules[target.reach]
        if target.reach == Reach.PERSON and target.name:
            rule |= Q(request__userId=target.name) | Q(request__query__iregex=_as_word(re.escape(target.name)))
        return Receipt.objects.filter(target.home(), rule, created_at__lte=self.erasure.progress["surveyedAt"])


def survey(erasure: Erasure, now: str) -> Claimed:
    """Call it under the tenant's lock. It is safe to run again: what it has noted, it keeps."""
    actor = system_actor(erasure.workspace)
    # Entries that Redis could not show when the erasure was asked for, and whatever was derived since.
    plan = plan_of(actor, erasure)
    if plan.excision.lacks_entries:
        raise JobError("Redis cannot be reached, and may still hold some of the data.")
    redact(actor, erasure, plan)
    if "excised" in erasure.progress and (changed := excise_from_open_runs(erasure.workspace_id, erasure.requested_at)):
        note_excised(erasure, changed, in_session=True)
    claimed = Claimed.by(erasure)
    erasure.progress["surveyedAt"] = now
    memories = Memory.objects.filter(id__any=claimed.memory_ids)
    entries = find_entries(erasure.tenant_id, claimed.entry_ids)
    _note(erasure, "passages", set(Passage.objects.filter(memory__any=claimed.memory_ids).values_list("id", flat=True)))
    if claimed.is_bulk:
        for name, column in (("runs", "run_id"), ("applications", "application_id"), ("people", "subject_id")):
            touched = {
                *memories.values_list(column, flat=True).distinct(),
                *(getattr(entry, column) for entry in entries),
            }
            if column != "application_id":
                touched.update(claimed.own_receipts().values_list(column, flat=True).distinct())
            _note(erasure, name, {str(row_id) for row_id in touched if row_id})
    received = Delivery.objects.filter(memory_id__any=claimed.delivered_ids, receipt__agent__isnull=False)
    erasure.recipient_ids = sorted(
        {*erasure.recipient_ids, *received.values_list("receipt__agent_id", flat=True).distinct()}
    )
    if erasure.reach == Reach.PERSON and erasure.target_name:
        others = mentioning(erasure.target_name).filter(claimed.target.home())
        erasure.mention_ids = list(others.values_list("id", flat=True)[:MOST_MENTIONS])
    rebuild(claimed.memory_ids, claimed.entry_ids)
    erasure.save()
    return claimed


def mentioning(user_id: str) -> QuerySet[Memory]:
    """Memories that name the person without being about them. "ana.ruiz@example.com" is also sought as "Ana Ruiz"."""
    name = r"[\s._-]+".join(map(re.escape, re.split(r"[\s._-]+", user_id.partition("@")[0] or user_id)))
    pattern = _as_word(name)
    labelled = Memory.objects.alias(tag_text=Cast("tags", TextField()), metadata_text=Cast("metadata", TextField()))
    places = ("text", "full_text", "speaker", "topic", "key", "source", "tag_text", "metadata_text")
    named = Q(*((f"{place}__iregex", pattern) for place in places), _connector=Q.OR)
    return labelled.filter(named).exclude(status=Status.ERASED).exclude(subject__user_id=user_id)


def _as_word(pattern: str) -> str:
    return rf"(?<![[:alnum:]])({pattern})(?![[:alnum:]])"


def _note(erasure: Erasure, name: str, found: set[int] | set[str]) -> None:
    erasure.progress[name] = sorted({*erasure.progress.get(name, []), *found})
