"""Fills a separate tenant, through the real operations, with two weeks that give every screen something to show."""

from datetime import timedelta
from itertools import count
from typing import Any

from django.utils import timezone

from consolidation.runs import OfRun, consolidate
from consolidation.upkeep import check_next_facts
from erasure.desk import LogRequest, log_request
from erasure.holds import PlaceHold, place_hold
from erasure.requests import Erase, erase
from memories.learning.outcomes import GiveFeedback, ReportOutcome, feedback, outcome
from memories.models import Credit, Memory, Outcome, Receipt
from memories.recall.request import Search
from memories.recall.search import search
from memories.sessions.operations import AddEntry, add_entry
from memories.writing.remember import remember, write
from memories.writing.request import Draft, Remember
from memoryhub.demo import script
from memoryhub.demo.checks import set_checks
from memoryhub.demo.knowledge import curate
from memoryhub.dispatch import perform
from tenants import audit
from tenants.actor import Actor
from tenants.context import tenant_context
from tenants.jobs.runner import run_next
from tenants.keys import DEFAULT_SCOPES, IssueKey, KeyScope, authenticate, issue_key
from tenants.members import SetRole, set_role
from tenants.models import Event, Membership, Role
from tenants.organisation import Organisation, change_organisation
from tenants.provisioning import (
    ChangePolicy,
    Named,
    change_policy,
    ensure_agent,
    open_workspace,
)

TENANT = "Larkspur (demo)"
AGENTS: dict[str, list[KeyScope]] = dict.fromkeys(("support", "billing", "release", "research"), DEFAULT_SCOPES) | {
    "privacy-portal": ["govern"]
}


def fill_demo(tenant: str = TENANT) -> Actor:
    """Fill the demo tenant. One that is already filled is left as its users have changed it."""
    system = open_workspace(tenant, "production", create=True)
    with tenant_context(system.tenant_id):
        if Event.objects.filter(target_id=system.workspace_id, type="demo.filled").exists():
            return system
    open_workspace(tenant, "staging", create=True)
    change_policy(system, ChangePolicy(settings={"guard_instructions": "quarantine", "query_retention_days": 30}))
    agents = {name: _connect(system, name, scopes) for name, scopes in AGENTS.items()}
    _live_two_weeks(agents)
    _hold_conversations(agents)
    while check_next_facts(system):
        pass
    erase(agents["privacy-portal"], Erase(user_id="lena.huber", idempotency_key="demo"))
    while run_next(system.tenant_id):
        pass
    curate(system, agents)
    set_checks(system, agents)
    for name, text, fields in script.TODAY:
        perform(remember, agents[name], Remember(text=text, **fields))
    _give_a_wrong_answer(agents["support"])
    change_policy(system, ChangePolicy(settings={"erasure_needs_approval": True}))
    erase(agents["privacy-portal"], Erase(user_id="tomas.silva", idempotency_key="demo"))
    place_hold(system, PlaceHold(user_id="priya.nair", reason="Disputed invoice 2207: keep until it is settled."))
    _open_the_desk(system)
    with tenant_context(system.tenant_id):
        audit.record(system, "demo.filled", system.workspace_id)
    return system


def admit(system: Actor, user: Any) -> None:
    if not Membership.objects.filter(tenant_id=system.tenant_id, user=user).exists():
        set_role(system, SetRole(login_id=user.pk, role=Role.OWNER))


def _connect(system: Actor, name: str, scopes: list[KeyScope]) -> Actor:
    agent = ensure_agent(system, Named(name=name))
    label = f"{name.replace('-', ' ').capitalize()} agent"
    request = IssueKey(workspace_ids=[system.workspace_id], agent_ids=[agent.id], scopes=scopes, label=label)
    return authenticate(issue_key(system, request).api_key)


def _live_two_weeks(agents: dict[str, Actor]) -> None:
    numbers = count()
    for days_ago, recalls in zip(range(13, -1, -1), script.RECALLS_BY_DAY, strict=True):
        for place, (day, agent, text, fields) in enumerate(script.NOTES):
            if day == days_ago:
                at = timezone.now() - timedelta(days_ago, minutes=300 - 7 * place)
                request = Remember(text=text, occurred_at=at, idempotency_key=f"demo-{place}", **fields)
                if not _is_written(agents[agent], text):
                    write(agents[agent], [Draft(request, {"recorded_at": at})])
        for turn in range(recalls):
            _recall(agents, next(numbers), timedelta(days_ago, minutes=11 * (recalls - turn)))


def _is_written(agent: Actor, text: str) -> bool:
    """Whether an earlier, interrupted run has already written this text."""
    with tenant_context(agent.tenant_id):
        return Memory.objects.filter(text=text).exists()


def _recall(agents: dict[str, Actor], number: int, age: timedelta) -> None:
    asked = script.UNANSWERED if number % 8 == 5 else script.QUESTIONS
    name, user_id, query = asked[(number // 8 if asked is script.UNANSWERED else number) % len(asked)]
    found: Any = perform(search, agents[name], Search(query=query, user_id=user_id, limit=4))
    if found.items:
        # Answers that lean on the forum post are the ones that customers reject.
        is_misled = "forum" in found.items[0].text
        verdict = {"user_verdict": "rejected" if is_misled else "accepted", "used_ids": [found.items[0].id]}
        perform(outcome, agents[name], ReportOutcome(receipt_id=found.receipt_id, **verdict))
    for item in found.items:
        if verdict_on_item := next((each for words, each in script.MISLEADING.items() if words in item.text), None):
            given = GiveFeedback(receipt_id=found.receipt_id, memory_id=item.id, verdict=verdict_on_item)
            perform(feedback, agents[name], given)
    # No operation can date a recall in the past, so the demo does that itself.
    at = timezone.now() - age
    with tenant_context(agents[name].tenant_id):
        Receipt.objects.filter(id=found.receipt_id).update(created_at=at)
        Outcome.objects.filter(receipt_id=found.receipt_id).update(reported_at=at)
        Credit.objects.filter(receipt_id=found.receipt_id).update(created_at=at)


def _hold_conversations(agents: dict[str, Actor]) -> None:
    for run_id, name, user_id, went_well, turns in script.RUNS:
        for turn, (speaker, text) in enumerate(turns):
            entry = AddEntry(run_id=run_id, text=text, speaker=speaker, user_id=user_id, idempotency_key=str(turn))
            perform(add_entry, agents[name], entry)
        if went_well is not None:
            signal: dict[str, Any] = {"user_verdict": "accepted"} if user_id else {"deploy_success": went_well}
            perform(outcome, agents[name], ReportOutcome(run_id=run_id, **signal))
            perform(consolidate, agents[name], OfRun(run_id=run_id))


def _open_the_desk(system: Actor) -> None:
    organisation = Organisation(
        legal_name="Larkspur Outdoor Ltd",
        contact="privacy@larkspur.example",
        purpose="So that our support assistants can help you without asking the same things again.",
        requires_second_factor=False,
    )
    change_organisation(system, organisation)
    received_on = timezone.localdate() - timedelta(9)
    log_request(
        system, LogRequest(kind="access", person="jonas.weber", received_on=received_on, notes="Asked by email.")
    )


def _give_a_wrong_answer(support: Actor) -> None:
    found = search(
        support, Search(query="Are returned boots refunded as store credit?", user_id="maya.okafor", limit=5)
    )
    outcome(support, ReportOutcome(receipt_id=found.receipt_id, user_verdict="rejected"))
    for item in found.items:
        if "forum" in item.text:
            feedback(support, GiveFeedback(receipt_id=found.receipt_id, memory_id=item.id, verdict="wrong"))
