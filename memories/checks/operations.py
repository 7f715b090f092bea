"""Making, reading and running checks. `erasure.checks` changes and deletes them, which a legal hold can forbid.

A check is asked as the agent that made it, and only that agent's keys see it, so it tells no one of a hidden memory.
"""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Literal
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone
from pydantic import AfterValidator, Field, model_validator

from memories.checks import running
from memories.checks.phrases import plain, shown
from memories.learning.receipts import own_receipts
from memories.models import Check, CheckPhrase
from memories.places import subjects_named
from memories.recall.request import Search
from tenants import audit
from tenants.actor import Actor
from tenants.context import tenant_context
from tenants.models import Scope
from tenants.operation import operation
from tenants.paging import Page, Paged, paginate
from tenants.problems import Invalid, NotFound, StateConflict
from tenants.schema import ById, Name, Output, Time, not_blank

MOST_CHECKS = 1_000
MOST_PHRASES = 20
LONGEST_PHRASE = 500
MOST_TOKENS = 32_000

Phrases = Annotated[
    list[Annotated[str, Field(max_length=LONGEST_PHRASE), AfterValidator(not_blank)]], Field(max_length=MOST_PHRASES)
]
CheckState = Literal["waiting", "passing", "failing"]
IN_STATE = {
    "failing": Q(failing_since__isnull=False),
    "passing": Q(checked_at__isnull=False, failing_since=None),
    "waiting": Q(checked_at=None),
}


class CreateCheck(Search):
    token_budget: int = Field(2_000, ge=1, le=MOST_TOKENS)
    expect: Phrases = Field([], description="The context must hold each of these, in any case and spacing.")
    forbid: Phrases = Field([], description="The context must hold none of these.")

    @model_validator(mode="after")
    def _has_short_messages(self) -> "CreateCheck":
        if sum(len(message.text) for message in self.messages) > 20_000:
            raise ValueError("the messages of a check may have at most 20,000 characters")
        return self


class ListChecks(Paged):
    user_id: Name | None = None
    state: CheckState | None = None


class CheckView(Output):
    id: UUID
    state: CheckState = Field(description="`waiting` until it has been run.")
    passed: bool | None
    query: str
    agent: str | None
    user_id: str | None
    search: dict[str, Any] = Field(description="All of the search's arguments.")
    expect: list[str] = Field(description="One that quoted what has been erased reads `[erased]`, and still applies.")
    forbid: list[str]
    missing: list[str] = Field(description="Those of `expect` that the latest context lacked.")
    forbidden: list[str] = Field(description="Those of `forbid` that the latest context held.")
    created_at: Time
    checked_at: Time | None
    failing_since: Time | None
    is_repeat: bool = Field(False, exclude=True)

    def http_status(self) -> int | None:
        return 200 if self.is_repeat else None


class CheckRun(CheckView):
    passed: bool
    context: str
    warnings: list[str] = Field(description="What was unavailable, and so made this recall weaker.")


def visible_checks(actor: Actor) -> QuerySet[Check]:
    """A key sees the checks of its own agent.

    A key that is bound to a person sees only those that such keys wrote, since another check may quote someone else's
    secret.
    """
    checks = running.live_checks().filter(Q() if actor.is_member_or_service else own_receipts(actor))
    return checks.filter(is_bound=True) if actor.subject_id else checks


def access_check(actor: Actor, check_id: UUID) -> Check:
    if check := visible_checks(actor).select_related("workspace").filter(id=check_id).first():
        return check
    raise NotFound("No check has this id.")


@operation("POST /v1/checks", scope=Scope.CURATE, statuses=(201, 200))
def create_check(actor: Actor, request: CreateCheck) -> CheckView:
    """Save a search, with what its context must and must not hold. Workers run it daily, and when a model changes.

    It also needs `read`, since its result tells what is remembered. The same request again gives the same check.
    """
    return save_check(actor, actor.agent_id, request)


@operation("GET /v1/checks", scope=Scope.CURATE)
def list_checks(actor: Actor, request: ListChecks) -> Page[CheckView]:
    """Your agent's checks in this workspace, newest first, with their latest results."""
    actor.require(Scope.READ)
    checks = visible_checks(actor).filter(IN_STATE.get(request.state or "", Q()), workspace_id=actor.workspace_id)
    if user_id := actor.person(request.user_id):
        checks = checks.filter(subject__user_id=user_id)
    page, cursor = paginate(checks.select_related("agent").prefetch_related("phrases"), request, by="created_at")
    return Page[CheckView](items=list(map(view_of, page)), next_cursor=cursor)


@operation("GET /v1/checks/{id}", scope=Scope.CURATE)
def get_check(actor: Actor, request: ById) -> CheckView:
    """A check, with its latest result."""
    actor.require(Scope.READ)
    return view_of(access_check(actor, request.id))


@operation("POST /v1/checks/{id}/run", scope=Scope.CURATE, atomic=False)
def run_check(actor: Actor, request: ById) -> CheckRun:
    """Run a check now. It leaves no receipt, credits no memory, and counts in no trend."""
    actor.require(Scope.READ)
    with tenant_context(actor.tenant_id):
        check = access_check(actor, request.id)
    result, found = running.run(check)
    if result is None:
        raise NotFound("No check has this id.")
    with tenant_context(actor.tenant_id):
        return CheckRun.from_row(view_of(result), context=found.context.text(), warnings=found.warnings)


def save_check(actor: Actor, agent_id: UUID | None, request: CreateCheck) -> CheckView:
    """Call it under the tenant's lock."""
    actor.require(Scope.READ)
    user_id = actor.person(request.user_id)
    search = request.model_dump(
        mode="json", by_alias=True, exclude_unset=True, exclude={"expect", "forbid", "explain", "messages", "user_id"}
    )
    search = {name: value for name, value in search.items() if value is not None}
    if user_id:
        search = {name: value for name, value in search.items() if name != "allUsers"} | {"userId": user_id}
    if turns := [{"role": message.role, "content": message.text} for message in request.messages if message.text]:
        search["messages"] = turns
    phrases = [CheckPhrase(text=text, is_forbidden=False) for text in dict.fromkeys(request.expect)]
    phrases += [CheckPhrase(text=text, is_forbidden=True) for text in dict.fromkeys(request.forbid)]
    require_meaningful(phrases)
    here = running.live_checks().filter(workspace_id=actor.workspace_id)
    for twin in (here & visible_checks(actor)).filter(agent=agent_id, request=search).prefetch_related("phrases"):
        if _wording(twin.phrases.all()) == _wording(phrases):
            return view_of(twin, is_repeat=True)
    if here.count() >= MOST_CHECKS:
        raise StateConflict(f"A workspace may have {MOST_CHECKS:,} checks. Delete one first.", code="too_many_checks")
    check = Check(
        workspace_id=actor.workspace_id,
        agent_id=agent_id,
        subject=subjects_named([user_id]).get(user_id or ""),
        is_bound=bool(actor.subject_id),
        request=search,
    )
    reset_check(actor, check, phrases)
    audit.record(actor, "check.created", check.id, subject_id=check.subject_id)
    return view_of(check)


def require_meaningful(phrases: Sequence[CheckPhrase]) -> None:
    """Refuse a check that could never fail, or never pass."""
    if not phrases:
        raise Invalid.field("expect", "needs a phrase, unless `forbid` has one")
    expected, forbidden = (
        [plain(each.text) for each in phrases if each.text and each.is_forbidden == kind] for kind in (False, True)
    )
    if any(part in whole for part in forbidden for whole in expected):
        raise Invalid.field("forbid", "holds words that are also expected, so the check could never pass")


def reset_check(actor: Actor, check: Check, phrases: Sequence[CheckPhrase]) -> None:
    """Save it with these phrases in place of any others, and have a worker run it."""
    check.checked_at = check.failing_since = check.passed_at = None
    check.due_at, check.planned_for = timezone.now(), running.models_checksum()
    check.is_bound = check.is_bound and bool(actor.subject_id)
    check.save()
    check.phrases.all().delete()
    for phrase in phrases:
        phrase.is_from_console = phrase.is_from_console if phrase.pk else bool(actor.member_id)
        phrase.pk, phrase.owner, phrase.is_met = None, check, None
    CheckPhrase.objects.bulk_create(phrases)
    running.run_checks.enqueue()


def view_of(check: Check, *, is_repeat: bool = False) -> CheckView:
    phrases = list(check.phrases.all())
    expected, forbidden = ([each for each in phrases if each.is_forbidden == kind] for kind in (False, True))
    return CheckView.from_row(
        check,
        passed=not check.failing_since if check.checked_at else None,
        query=check.request["query"],
        agent=check.agent.name if check.agent else None,
        user_id=check.request.get("userId"),
        search=check.request,
        expect=list(map(shown, expected)),
        forbid=list(map(shown, forbidden)),
        missing=[shown(each) for each in expected if each.is_met is False],
        forbidden=[shown(each) for each in forbidden if each.is_met is False],
        is_repeat=is_repeat,
    )


def _wording(phrases: Iterable[CheckPhrase]) -> set[tuple[bool, str]]:
    return {(phrase.is_forbidden, phrase.text) for phrase in phrases}
