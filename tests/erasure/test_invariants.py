"""Whatever is done in whatever order: what was erased never returns, and nothing else is lost."""

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import Bundle, RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from memories.models import Memory
from tests.support import ALL_SCOPES, succeeded

PEOPLE = st.sampled_from([None, "kim", "bea"])


def test_erased_never_returns_and_nothing_else_is_lost(new_team):
    class Memories(RuleBasedStateMachine):
        written = Bundle("written")

        def __init__(self):
            super().__init__()
            self.team = new_team()
            self.api = self.team.client(scopes=ALL_SCOPES)
            self.words, self.person, self.replaces, self.needs = {}, {}, {}, {}
            self.erased, self.holds = set(), {}

        def write(self, person, **fields):
            word = f"hub{len(self.words)}x"
            text = f"We decided to use {word} for the {word} service."
            memory = self.api.remember(text, userId=person, kind="message", speaker="user", runId="r", **fields)
            self.words[memory], self.person[memory] = word, person
            return memory

        @rule(target=written, person=PEOPLE)
        def remember(self, person):
            return self.write(person)

        @rule(target=written, old=written)
        def supersede(self, old):
            if old in self.erased or old in self.replaces.values():
                return old
            new = self.write(self.person[old], supersedes=old)
            self.replaces[new] = old
            return new

        @rule(target=written, base=written, person=PEOPLE)
        def depend(self, base, person):
            if base in self.erased:
                return base
            new = self.write(person, dependsOn=[base])
            self.needs[new] = base
            return new

        @precondition(lambda self: self.words.keys() - self.erased)
        @rule()
        def consolidate(self):
            succeeded(self.api.post("/v1/runs/r/consolidate"))
            self.team.run_jobs()

        @rule(person=st.sampled_from(["kim", "bea"]))
        def hold_or_release(self, person):
            if person in self.holds:
                succeeded(self.api.delete(f"/v1/holds/{self.holds.pop(person)}"))
            else:
                self.holds[person] = succeeded(self.api.post("/v1/holds", userId=person, reason="Case"))["id"]

        @rule(memory=written, cascade=st.booleans(), purge=st.booleans())
        def delete(self, memory, cascade, purge):
            answer = self.api.delete(f"/v1/memories/{memory}?cascade={cascade}")
            if memory in self.erased:
                assert answer.status_code == 404
                return
            going = self.reach({memory}, cascade)
            blocked = self.reach(going, True) != going
            assert (answer.json()["status"] == "blocked") == blocked
            if not blocked:
                self.erased |= going
            if purge:
                self.team.run_jobs()
            if not blocked and any(self.person[each] in self.holds for each in going):
                assert answer.json()["status"] == "held"
                with self.team.context():
                    assert Memory.objects.filter(id__in=going).exclude(text="").count() == len(going)

        def reach(self, going, cascade):
            more = {self.replaces[each] for each in going if each in self.replaces}
            more |= {each for each, base in self.needs.items() if cascade and base in going}
            more -= self.erased | going
            return self.reach(going | more, cascade) if more else going

        @invariant()
        def only_the_erased_is_gone(self):
            listed = succeeded(self.api.get("/v1/memories", includeSuperseded=True, limit=500))["items"]
            assert {each["id"] for each in listed} & self.words.keys() == self.words.keys() - self.erased
            assert not [memory for memory in self.erased if self.words[memory] in str(listed)]

        def teardown(self):
            for hold in self.holds.values():
                succeeded(self.api.delete(f"/v1/holds/{hold}"))
            self.team.run_jobs()
            self.only_the_erased_is_gone()
            with self.team.context():
                stored = str(list(Memory.objects.values()))
            assert not [memory for memory in self.erased if self.words[memory] in stored]

    run_state_machine_as_test(Memories, settings=settings(settings.default, max_examples=12, stateful_step_count=18))
