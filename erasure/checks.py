"""Everything that destroys a check's text: an erasure, an edit or a deletion. A legal hold stops all three."""

import re
from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet
from pydantic import Field

from erasure.claims import Claimed
from erasure.held import active_holds, binding_holds
from erasure.models import Claim, Erasure, Hold, Reach
from erasure.rows import delete_cascading
from erasure.targets import Target, as_word
from memories.checks.operations import CheckView, Phrases, access_check, require_meaningful, reset_check, view_of
from memories.checks.phrases import plain, seal, shown
from memories.checks.running import memory_holding, quotable
from memories.models import Check, CheckPhrase
from memories.visibility import admits
from tenants import audit
from tenants.actor import Actor
from tenants.models import Reason, Scope
from tenants.operation import operation
from tenants.problems import StateConflict
from tenants.schema import ById, Done

# A phrase that contains a whole erased text counts as quoting it, unless the text is shorter than this ("Yes").
SHORTEST_QUOTED = 12
# "14 days" does not name the person whose userId is 14.
SHORT_NUMBER = re.compile(r"\d{1,4}")


class UpdateCheck(ById):
    expect: Phrases | None = Field(None, description="Replaces the list. `[erased]` keeps a phrase that reads so.")
    forbid: Phrases | None = None


@operation("PATCH /v1/checks/{id}", scope=Scope.CURATE)
def update_check(actor: Actor, request: UpdateCheck) -> CheckView:
    """Change what a check expects or forbids. It waits for its next run, which a worker makes at once."""
    actor.require(Scope.READ)
    check = _access_unheld(actor, request.id)
    old = list(check.phrases.all())
    phrases = []
    for is_forbidden, given in ((False, request.expect), (True, request.forbid)):
        own = [phrase for phrase in old if phrase.is_forbidden == is_forbidden]
        wanted = {plain(text): text for text in (map(shown, own) if given is None else given)}
        kept = [phrase for phrase in own if plain(shown(phrase)) in wanted]
        added = [text for words, text in wanted.items() if not any(plain(shown(each)) == words for each in kept)]
        phrases += [*kept, *(CheckPhrase(text=text, is_forbidden=is_forbidden) for text in added)]
    require_meaningful(phrases)
    reset_check(actor, check, phrases)
    audit.record(actor, "check.changed", check.id, subject_id=check.subject_id)
    return view_of(check)


@operation("DELETE /v1/checks/{id}", scope=Scope.CURATE, destructive=True)
def delete_check(actor: Actor, request: ById) -> Done:
    """Delete a check, with its results."""
    check = _access_unheld(actor, request.id)
    _delete([check.id])
    audit.record(actor, "check.deleted", request.id, subject_id=check.subject_id)
    return Done()


def _access_unheld(actor: Actor, check_id: UUID) -> Check:
    check = access_check(actor, check_id)
    if held_checks(active_holds()).filter(id=check.id).exists():
        raise StateConflict("A legal hold keeps this check as it is.", code="held")
    return check


def held_checks(holds: Sequence[Hold]) -> QuerySet[Check]:
    return Check.objects.filter(Q(*(Target.of_hold(hold).checks() for hold in holds), id__in=[], _connector=Q.OR))


def own_checks(erasure: Erasure) -> QuerySet[Check]:
    """Those that ask about what is erased, and those whose words name the erased person."""
    target = Target.of_erasure(erasure)
    rule = target.checks()
    if target.reach == Reach.PERSON and target.name and not SHORT_NUMBER.fullmatch(target.name):
        name = as_word(re.escape(target.name))
        naming = CheckPhrase.objects.filter(text__iregex=name).values("owner_id")
        rule |= target.home() & (Q(request__query__iregex=name) | Q(request__messages__iregex=name) | Q(id__in=naming))
    return Check.objects.filter(rule, Q(created_at__lte=target.until) if target.until else Q())


def withhold_checks(erasure: Erasure) -> None:
    """Hide the erasure's checks and stop them running. Under a legal hold they stay hidden, and are not deleted."""
    Check.objects.filter(id__in=own_checks(erasure).values("id")).update(erasure_id=erasure.id)


def release_checks(erasure: Erasure) -> None:
    """Bring back the checks of a cancelled erasure, unless another erasure covers them too."""
    if Check.objects.filter(erasure_id=erasure.id).update(erasure_id=None):
        for other in Erasure.objects.filter(status__in=[Erasure.Status.HELD, *Erasure.RUNNING]).exclude(id=erasure.id):
            withhold_checks(other)


def note_quotes(items: Sequence[Any]) -> None:
    """Mark the check phrases that quote these memories or entries, while their text can still be read.

    The purge later seals those phrases: it replaces their text with a keyed hash.
    """
    phrases = list(CheckPhrase.objects.exclude(text="").select_related("owner__workspace")) if items else []
    texts = [(item, plain(item.full_text or item.text)) for item in items] if phrases else []
    for phrase in phrases:
        words = plain(phrase.text)
        quoted = [item for item, text in texts if words in text or (len(text) >= SHORTEST_QUOTED and text in words)]
        if seen := next((item for item in quoted if admits(quotable(phrase), item)), None):
            phrase.memory_ids = [seen.id, *phrase.memory_ids]
            phrase.save(update_fields=["memory_ids"])


def purge_checks(claimed: Claimed) -> dict[str, int]:
    erasure = claimed.erasure
    withhold_checks(erasure)
    counts, held = _remove(Q(erasure_id=erasure.id), set(claimed.delivered_ids), binding_holds(erasure))
    # A check about someone else, who is under a hold, may quote or name what is erased. The certificate counts those.
    erasure.progress["heldChecks"] = sorted(map(str, held))
    return counts


def purge_released_checks() -> None:
    """A hold has ended. Finish what erasures had to leave in the checks that it kept."""
    complete = Erasure.objects.filter(status=Erasure.Status.COMPLETE).values("id")
    quoted = {each for ids in CheckPhrase.objects.values_list("memory_ids", flat=True) for each in ids}
    erased = Claim.objects.filter(item_id__any=quoted, erasure_id__in=complete).values_list("item_id", flat=True)
    _remove(Q(erasure_id__in=complete), set(erased), active_holds())


def _remove(going: Q, erased_ids: set[UUID], holds: Sequence[Hold]) -> tuple[dict[str, int], set[UUID]]:
    """Delete these checks, and seal the phrases that quote what was erased. Gives the counts, and the checks that holds kept."""
    own = set(Check.objects.filter(going).values_list("id", flat=True))
    quoting = [
        phrase
        for phrase in CheckPhrase.objects.exclude(memory_ids=[]).select_related("owner__workspace")
        if not erased_ids.isdisjoint(phrase.memory_ids)
    ]
    reached = own | {phrase.owner_id for phrase in quoting}
    held = set(held_checks(holds).filter(id__any=reached).values_list("id", flat=True))
    sealed = 0
    for phrase in quoting:
        if phrase.owner_id not in own and phrase.owner_id not in held:
            # A common word such as "refund" stays readable as long as some other memory still contains it.
            survivor = memory_holding(phrase) if phrase.text else None
            if phrase.text and not survivor:
                seal(phrase)
                sealed += 1
            left = [each for each in phrase.memory_ids if each not in erased_ids]
            phrase.memory_ids = left or ([survivor] if survivor else [])
            phrase.save()
    return {"checks": _delete(list(own - held)), "quotations in checks": sealed}, held


def _delete(check_ids: list[UUID]) -> int:
    Reason.objects.filter(target_id__any=check_ids).delete()
    return delete_cascading(Check, check_ids)["checks"]
