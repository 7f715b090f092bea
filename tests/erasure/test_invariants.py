"""Whatever is done in whatever order, and at whatever moment of a purge:

what is held is never lost, what is certified is nowhere, and no one erases what they could not have erased directly.
"""

from dataclasses import dataclass, field
from itertools import islice

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from erasure import redaction
from erasure.models import Erasure
from erasure.purge import job
from erasure.requests import approve_erasure
from memories.models import Memory
from memories.models.index import Mention
from memories.sessions.store import tenant_entries
from tenants.schema import ById
from tests.erasure.support import consolidate, hold, member, release, say, stored_texts
from tests.support import ALL_SCOPES, succeeded

PEOPLE = st.sampled_from(["kim", "bea"])
# The officer's key has every scope. The others lack `curate`, and the last two are bound to their person.
KEYS = st.sampled_from(["officer", "plain", "kim", "bea"])
PLACES = st.integers(0, 20)
HIDING = ("held", "pending", "complete")


@dataclass(eq=False)
class Item:
    id: str
    word: str
    person: str | None
    is_curated: bool = False
    is_entry: bool = False
    replaces: "Item | None" = None
    needs: "Item | None" = None


@dataclass
class Request:
    key: str
    cascade: bool
    person: str | None = None
    # What it names. For a person, this grows until the erasure runs.
    named: set = field(default_factory=set)
    status: str = ""


class Governance(RuleBasedStateMachine):
    def __init__(self, team, monkeypatch):
        super().__init__()
        self.team, self.monkeypatch = team, monkeypatch
        self.api = team.client(scopes=ALL_SCOPES)
        self.items, self.visible, self.requests, self.purges = [], [], {}, {}
        # By person: the hold, and what it has to keep.
        self.holds = {}

    @initialize(is_large=st.booleans(), needs_approval=st.booleans())
    def start(self, is_large, needs_approval):
        self.monkeypatch.setattr(redaction, "BLANKED_AT_ONCE", 0 if is_large else 1_000)
        self.monkeypatch.setattr(job, "CHUNK", 2)
        self.team.set_policy(erasure_needs_approval=needs_approval)
        first = self.write("kim")
        self.write("bea", needs=first)
        self.write(None, needs=first, is_curated=True)
        self.write(None, needs=self.write("kim", needs=first))
        self.talk("kim")

    def add(self, item):
        self.items.append(item)
        if item.person in self.holds:
            self.holds[item.person][1].add(item)
        for request in self.requests.values():
            if request.person and request.person == item.person and request.status in Erasure.WAITING:
                request.named.add(item)
        return item

    def write(self, person, **traits):
        item = Item("", f"Hub{len(self.items)}x", person, **traits)
        item.id = self.api.remember(
            f"We decided to use {item.word} for the {item.word} service.",
            userId=person,
            visibility="tenant" if item.is_curated else None,
            supersedes=item.replaces and item.replaces.id,
            dependsOn=[item.needs.id] if item.needs else [],
        )
        return self.add(item)

    def client(self, key):
        if key == "officer":
            return self.api
        return self.team.client(scopes=["read", "forget", "govern"], user_id=None if key == "plain" else key)

    def with_status(self, *statuses):
        return [erasure_id for erasure_id, request in self.requests.items() if request.status in statuses]

    @precondition(lambda self: self.visible)
    @rule(place=PLACES, person=st.none() | PEOPLE, is_curated=st.booleans(), supersedes=st.booleans())
    def build_on(self, place, person, is_curated, supersedes):
        base = self.visible[place % len(self.visible)]
        if supersedes and not base.is_entry and not any(item.replaces is base for item in self.items):
            self.write(base.person, replaces=base, is_curated=base.is_curated)
        else:
            self.write(person, needs=None if base.is_entry else base, is_curated=is_curated)

    @rule(person=PEOPLE, consolidates=st.booleans())
    def talk(self, person, consolidates=False):
        run = f"run{len(self.items)}"
        for speaker, user_id in (("user", person), ("assistant", None)):
            word = f"Hub{len(self.items)}x"
            entry = say(self.api, f"I prefer {word}.", run=run, speaker=speaker, userId=user_id)
            self.add(Item(entry, word, person, is_entry=True))
        if consolidates and self.api.get(f"/v1/runs/{run}").status_code == 200:
            consolidate(self.team, self.api, run)

    @rule(person=PEOPLE)
    def hold_or_release(self, person):
        if person in self.holds:
            release(self.api, self.holds.pop(person)[0])
            return
        stored = stored_texts(self.team)
        kept = {item for item in self.items if item.person == person and item.word in stored}
        placed = hold(self.api, userId=person)
        self.holds[person] = (placed, kept)
        for erasure_id in self.with_status("pending"):
            request = self.requests[erasure_id]
            if request.person == person and request.named - kept - self.named_by("complete", "held", but=request):
                assert placed["alreadyErased"]

    @precondition(lambda self: self.visible)
    @rule(place=PLACES, key=KEYS, cascade=st.booleans())
    def delete(self, place, key, cascade):
        item = self.visible[place % len(self.visible)]
        answer = self.client(key).delete(f"/v1/memories/{item.id}?cascade={cascade}")
        if not may_erase(key, item):
            assert answer.status_code in (403, 404)
        elif erasure_id := answer.json().get("erasureId"):
            self.requests[erasure_id] = Request(key, cascade, named={item})
            assert item.person not in self.holds or answer.json()["status"] == "held"

    @rule(person=PEOPLE, key=KEYS, cascade=st.booleans())
    def erase(self, person, key, cascade):
        answer = self.client(key).post("/v1/erasures", userId=person, cascade=cascade)
        if key not in ("officer", "plain", person):
            assert answer.status_code == 403
        elif erasure_id := answer.json()["id"]:
            self.requests[erasure_id] = Request(
                key, cascade, person, {each for each in self.items if each.person == person}
            )

    @precondition(lambda self: self.with_status("awaiting_review"))
    @rule()
    def approve(self):
        approve_erasure(member(self.team, 1), ById(id=self.with_status("awaiting_review")[0]))

    @precondition(lambda self: self.with_status(*Erasure.WAITING))
    @rule(place=PLACES)
    def cancel(self, place):
        waiting = self.with_status(*Erasure.WAITING)
        answer = self.api.post(f"/v1/erasures/{waiting[place % len(waiting)]}/cancel")
        assert answer.status_code == 200 or answer.json()["code"] == "begun"

    @precondition(lambda self: self.with_status("pending") or self.purges)
    @rule(place=PLACES, steps=st.sampled_from([1, 2, 3, 5, 8, 100]))
    def purge_a_little(self, place, steps):
        """A worker may also go on with a purge that was held, or even released again, since its last step."""
        candidates = list(dict.fromkeys([*self.purges, *self.with_status("pending")]))
        erasure_id = candidates[place % len(candidates)]
        purge = self.purges.setdefault(erasure_id, job.purge_in_steps(self.team.tenant_id, erasure_id))
        if len(list(islice(purge, steps))) < steps:
            del self.purges[erasure_id]

    def named_by(self, *statuses, but=None):
        return {
            item
            for each in self.requests.values()
            if each.status in statuses and each is not but
            for item in each.named
        }

    def within_rights(self, request):
        """All that the request may take: what it names, and what its key could itself delete of what follows from that."""
        going = set(request.named)
        while True:
            more = {item.replaces for item in going if item.replaces and not request.person}
            more |= {item for item in self.items if request.cascade and item.needs in going}
            if not (more := {item for item in more - going if may_erase(request.key, item)}):
                return going
            going |= more

    @invariant()
    def promises_are_kept(self):
        with self.team.context():
            for erasure_id, status in Erasure.objects.values_list("id", "status"):
                request = self.requests[str(erasure_id)]
                request.status = status
                if request.person and status in Erasure.WAITING:
                    request.named |= {item for item in self.items if item.person == request.person}
            everything = str([list(model.objects.values()) for model in (Memory, Mention)])
        entries, stored = tenant_entries(self.team.tenant_id), stored_texts(self.team)
        listed = succeeded(self.api.get("/v1/memories", includeSuperseded=True, limit=500))["items"]
        in_recall = {each["id"] for each in listed} | {str(each.id) for each in entries if each.status == "active"}
        self.visible = [item for item in self.items if item.id in in_recall]

        for _, kept in self.holds.values():
            assert not [item.word for item in kept if item.word not in stored], "what is held is never lost"
        certified = self.named_by("complete")
        assert not [item.word for item in certified if item.word in everything + stored], "what is certified is nowhere"
        assert not self.named_by(*HIDING).intersection(self.visible), "what is erased is in no read"
        allowed = set().union(*(self.within_rights(each) for each in self.requests.values() if each.status in HIDING))
        assert not [item.word for item in set(self.items) - allowed if item not in self.visible], "nothing else goes"

    def teardown(self):
        while self.holds:
            release(self.api, self.holds.popitem()[1][0])
        self.team.run_jobs()
        self.promises_are_kept()
        assert not self.with_status("held", "pending", "failed")


def may_erase(key, item):
    return key == "officer" or (not item.is_curated and key in ("plain", item.person))


@pytest.mark.slow
def test_holds_hold_certificates_are_true_and_no_one_gains_rights(new_team, monkeypatch):
    run_state_machine_as_test(
        lambda: Governance(new_team(), monkeypatch),
        settings=settings(settings.default, max_examples=12, stateful_step_count=20),
    )
