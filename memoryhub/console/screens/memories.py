"""Finding memories: by meaning, by their exact words, and by filters."""

from typing import Any
from uuid import UUID

from django import forms
from django.db.models import Q
from django.utils import timezone

from memories.models import Kind, Status, Visibility
from memories.recall.recall import recall
from memories.recall.request import Search
from memories.timeline import in_force
from memoryhub.console.fields import Moment, agent_field, any_of, name_field
from memoryhub.console.lookups import holding_words, is_id, named_memories
from memoryhub.console.pages import PAGE_SIZE, Page, route

TRUST = {"low": Q(trust__lt=0.4), "neutral": Q(trust__range=(0.4, 0.6)), "high": Q(trust__gt=0.6)}
STATES = ["active", "stale", "superseded", "expired", "quarantined", "withheld"]
MOST_MATCHES = 200


def in_state(state: str) -> Q:
    """`Memory.state`, as a condition."""
    if state in (Status.QUARANTINED, Status.WITHHELD):
        return Q(status=state)
    ended = Q(expires_at__lte=timezone.now()) | Q(valid_to__lte=timezone.now())
    rest = {
        "superseded": Q(superseded_from__isnull=False),
        "expired": Q(superseded_from=None) & ended,
        "stale": Q(superseded_from=None, stale_at__isnull=False) & ~ended,
        "active": Q(superseded_from=None, stale_at=None) & ~ended,
    }
    return Q(status=Status.ACTIVE) & rest[state]


class MemoryFilters(forms.Form):
    q = forms.CharField(
        label="Search",
        max_length=1_000,
        required=False,
        widget=forms.SearchInput({"placeholder": "A question, some words, or an id"}),
    )
    by = forms.ChoiceField(label="Match by", choices=[("", "Meaning"), ("words", "Exact words")], required=False)
    person = name_field("userId")
    agent = agent_field()
    kind = any_of(Kind.choices)
    visibility = any_of(Visibility.choices)
    state = any_of((state, state.title()) for state in STATES)
    trust = any_of((level, level.title()) for level in TRUST)
    as_of = Moment(label="As known on")


@route("memories/", "memories")
class Memories(Page):
    title, section, template, filter_class = "Memories", "memories", "console/memories.html", MemoryFilters
    lead = "All that this workspace remembers, newest first."
    best: list[UUID] | None = None

    def compute(self) -> None:
        wanted = self.wanted
        if not wanted.get("q") or wanted.get("by"):
            return
        request = Search(
            query=wanted["q"],
            user_id=wanted.get("person") or None,
            all_users=not wanted.get("person"),
            kinds=[wanted["kind"]] if wanted.get("kind") else None,
            as_of=wanted.get("as_of"),
            include_superseded=True,
            limit=MOST_MATCHES,
            token_budget=1_000_000,
        )
        found = recall(self.actor, request)
        self.best = [item.id for item in found.context.items]
        self.lead = " ".join(
            ["Best match first. To search what is set aside or expired, match by exact words.", *found.warnings]
        )

    def context(self) -> dict[str, Any]:
        rows, query = named_memories(self.actor).filter(self._condition()), self.wanted.get("q", "")
        if query and (self.best is None or is_id(query)):
            rows = rows.filter(holding_words(query))
        elif self.best is not None:
            # That a masked text matches would tell what it says.
            matches = (row for row in rows.filter(id__any=self.best) if not self.viewer.masks(row))
            return {"rows": sorted(matches, key=lambda row: (self.best or []).index(row.id))[:PAGE_SIZE]}
        return self.paged(rows, "recorded_at")

    def _condition(self) -> Q:
        wanted = self.wanted
        columns = {"person": "subject__user_id", "agent": "agent", "kind": "kind", "visibility": "visibility"}
        condition = Q(**{column: wanted[name] for name, column in columns.items() if wanted.get(name)})
        condition &= Q(workspace_id=self.actor.workspace_id) & TRUST.get(wanted.get("trust", ""), Q())
        if wanted.get("state"):
            condition &= in_state(wanted["state"])
        if wanted.get("as_of"):
            condition &= in_force(as_of=wanted["as_of"])
        return condition
