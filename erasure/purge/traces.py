"""What must be read before a purge destroys it: who received the data, and where else it left traces."""

import re

from django.db.models import Q, QuerySet

from consolidation.rebuild import rebuild
from erasure.checks import note_quotes
from erasure.claims import Claimed, note_progress
from erasure.models import Erasure, Reach
from erasure.people import MOST_MENTIONS, mentioning
from erasure.plan import ErasurePlan
from erasure.redaction import note_excised
from erasure.targets import as_word
from memories.models import Delivery, Memory, Receipt
from memories.sessions.store import find_entries
from memories.statements.erasing import excise
from tenants.actor import system_actor


def record_traces(erasure: Erasure, plan: ErasurePlan, now: str) -> Claimed:
    """Note the affected names, recipients and mentions on the erasure.

    Call it under the tenant's lock; it is safe to repeat.
    """
    if plan.open_runs.entries:
        note_quotes(plan.open_runs.entries)
        excise(system_actor(erasure.workspace), plan.open_runs)
        note_excised(erasure, plan.open_runs.spans, in_session=True)
    claimed = Claimed.by(erasure)
    erasure.progress["surveyedAt"] = now
    memories = Memory.objects.filter(id__any=claimed.memory_ids)
    entries = find_entries(erasure.tenant_id, claimed.entry_ids)
    if claimed.is_bulk:
        for name, column in (("runs", "run_id"), ("applications", "application_id"), ("people", "subject_id")):
            touched = {
                *memories.values_list(column, flat=True).distinct(),
                *(getattr(entry, column) for entry in entries),
            }
            if column != "application_id":
                touched.update(receipts_to_purge(claimed).values_list(column, flat=True).distinct())
            note_progress(erasure, name, {str(row_id) for row_id in touched if row_id})
    received = Delivery.objects.filter(memory_id__any=claimed.delivered_ids, receipt__agent__isnull=False)
    erasure.recipient_ids = sorted(
        {*erasure.recipient_ids, *received.values_list("receipt__agent_id", flat=True).distinct()}
    )
    if erasure.reach == Reach.PERSON and erasure.target_name:
        others = mentioning(erasure.target_name).filter(claimed.target.home())
        erasure.mention_ids = list(others.values_list("id", flat=True)[:MOST_MENTIONS])
    rebuild(claimed.memory_ids, claimed.entry_ids)
    return claimed


def receipts_to_purge(claimed: Claimed) -> QuerySet[Receipt]:
    """The recalls that were made for what is erased, and those whose query names the erased person."""
    target = claimed.target
    rule = target.receipts()
    if target.reach == Reach.PERSON and target.name:
        rule |= target.home() & Q(request__query__iregex=as_word(re.escape(target.name)))
    return Receipt.objects.filter(rule, created_at__lte=claimed.erasure.progress["surveyedAt"])
