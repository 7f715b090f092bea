"""Makes a check from a recall that happened: it expects what served, and forbids what was judged wrong or outdated."""

from dataclasses import replace
from uuid import UUID

from memories.checks.operations import MOST_PHRASES, MOST_TOKENS, CheckView, CreateCheck, save_check
from memories.checks.phrases import plain
from memories.index.sentences import sentence_spans
from memories.learning.receipts import access_receipt, search_of
from memories.models import CheckPhrase, Credit, Kind, Receipt
from memories.statements.wording import without_gaps
from memories.visibility import visible_memories
from tenants.actor import Actor
from tenants.models import Scope
from tenants.operation import operation
from tenants.problems import StateConflict
from tenants.schema import ById

LONGEST_QUOTE = 160
# Arguments that only make sense within one conversation, and so are left out of a check.
PER_CONVERSATION_ARGUMENTS = ("runId", "exclude", "excludeRunSince", "excludeLastTurns", "explain")


@operation("POST /v1/receipts/{id}/check", scope=Scope.CURATE, statuses=(201, 200))
def check_receipt(actor: Actor, request: ById) -> CheckView:
    """Make a check from a recall. It expects what was judged helpful, or else the best item; and forbids what misled."""
    receipt = access_receipt(actor, request.id)
    if not receipt.request:
        raise StateConflict(
            "This recall's query is no longer kept, so it cannot be asked again.", code="query_not_kept"
        )
    expect, forbid = _quotes(actor, receipt)
    if not (expect or forbid):
        raise StateConflict(
            "This recall has nothing left to quote. Say yourself what to expect.", code="nothing_to_quote"
        )
    phrases = {"expect": list(expect.values()), "forbid": list(forbid.values())}
    view = save_check(
        actor.in_workspace(receipt.workspace),
        receipt.agent_id,
        CreateCheck.model_validate(repeatable_search(receipt) | phrases),
    )
    # At once, so that the console masks a private quotation even before the first run.
    for memory_id, text in (expect | forbid).items():
        CheckPhrase.objects.filter(owner=view.id, text=text, memory_ids=[]).update(memory_ids=[memory_id])
    return view


def repeatable_search(receipt: Receipt) -> dict[str, object]:
    """The receipt's search, made repeatable, so that words like "last week" keep the meaning that they had."""
    search = {name: value for name, value in search_of(receipt).items() if name not in PER_CONVERSATION_ARGUMENTS}
    if search.get("tokenBudget", 0) > MOST_TOKENS:
        search["tokenBudget"] = MOST_TOKENS
    return search | {"askedAt": search.get("askedAt") or search.get("asOf") or receipt.created_at}


def _quotes(actor: Actor, receipt: Receipt) -> tuple[dict[UUID, str], dict[UUID, str]]:
    """What to expect and to forbid, by memory. It quotes only what the receipt's agent may still see."""
    deliveries = list(receipt.deliveries.order_by("rank", "id"))
    asker = replace(actor.in_workspace(receipt.workspace), agent_id=receipt.agent_id or receipt.id)
    memories = visible_memories(asker).in_bulk([delivery.memory_id for delivery in deliveries])
    verdicts = dict(receipt.credits.filter(signal=Credit.FEEDBACK).values_list("memory_id", "verdict"))
    texts = {
        each.memory_id: without_gaps(memories[each.memory_id].text)[each.start : each.end]
        for each in deliveries
        if each.memory_id in memories
    }
    misled = [each for each in texts if verdicts.get(each) in Credit.MISLEADING]
    current = [each for each in texts if memories[each].superseded_from is None]
    ranked = [
        each for each in current if each not in verdicts and memories[each].kind not in (Kind.BLOCK, Kind.PROFILE)
    ]
    served = [each for each in current if verdicts.get(each) == "helpful"] or ranked[:1]
    expect = {each: quote for each in served[:MOST_PHRASES] if (quote := _quote(texts[each]))}
    forbid = {each: quote for each in misled[:MOST_PHRASES] if (quote := _quote(texts[each]))}
    # A turn that repeats a wrong statement must not be expected for it.
    return {
        each: quote
        for each, quote in expect.items()
        if not any(plain(part) in plain(quote) for part in forbid.values())
    }, forbid


def _quote(text: str) -> str:
    """The longest of its first sentences, which is the least likely to be a greeting or a heading."""
    sentence = max((text[start:end] for start, end in sentence_spans(text)[:5]), key=len, default="")
    return sentence if len(sentence) <= LONGEST_QUOTE else sentence[:LONGEST_QUOTE].rsplit(" ", 1)[0]
