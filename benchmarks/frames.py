"""Makes labelled pairs of plain statements by filling the frames in benchmarks/data/frames.txt."""

import random
from collections.abc import Iterator

from benchmarks.labelled import labelled_lines

PAIRS_PER_FRAME = 40
PEOPLE = ("Noor", "Ben", "Ilka", "The customer", "Mateo", "Yuki", "The user", "Sam")
CORRECTING = ("Correction: {}", "Actually, {}", "No, {}", "Sorry, I meant {}", "Update: {}")
ADDING = ("{} too.", "{} as well.", "Also, {}", "Actually, {} too.")


def framed_pairs() -> Iterator[list[list[str]]]:
    """For each frame, rows as in pairs.txt."""
    rows = ([part.strip() for part in line.split("|")] for line in labelled_lines("frames.txt"))
    frames = [
        _Frame(count == "one", states, changes, values, "".join(things))
        for count, states, changes, values, *things in rows
    ]
    for frame in frames:
        pairs = [frame.pair() for _ in range(PAIRS_PER_FRAME)]
        pairs += [frame.alike_but_for_the_value(state) for state in frame.states * 4]
        # Two things about one person are no rivals, however alike their wording.
        strangers = frame.random.sample([each for each in frames if each is not frame and not each.overlaps(frame)], 14)
        pairs += [["unrelated", frame.statement(), other.statement()] for other in strangers]
        yield [pair for pair in pairs if pair[1] != pair[2] or pair[0] == "same"]


class _Frame:
    def __init__(self, has_one_value: bool, states: str, changes: str, values: str, things: str) -> None:
        self.has_one_value, self.random = has_one_value, random.Random(states)
        self.states, self.changes = (list(filter(None, each.split(" ; "))) for each in (states, changes))
        self.values = [value.replace(" /", ",").split("=") for value in values.split(", ")]
        self.things = things.split(", ")

    def overlaps(self, other: "_Frame") -> bool:
        """Frames that begin alike may be about one thing."""
        return self.states[0].split()[:2] == other.states[0].split()[:2]

    def statement(self) -> str:
        return self.alike_but_for_the_value(self.random.choice(self.states))[1]

    def alike_but_for_the_value(self, state: str) -> list[str]:
        person, thing = self.random.choice(PEOPLE), self.random.choice(self.things)
        both = (_filled(state, value[0], person, thing) for value in self.random.sample(self.values, 2))
        return ["conflict" if self.has_one_value else "fine", *both]

    def pair(self) -> list[str]:
        pick, chance = self.random.choice, self.random.random
        first, (old, new) = pick(self.states), self.random.sample(self.values, 2)
        alike = [each for each in self.states if ("@" in each) == ("@" in first)]
        changes = [each for each in self.changes if ("@" in each) == ("@" in first)]
        (person, other_person), things = (
            self.random.sample(PEOPLE, 2),
            self.random.sample(self.things, len(self.things)),
        )
        earlier = _filled(first, pick(old), person, things[0])
        if chance() < 0.25:
            return ["same", earlier, _filled(pick(alike), pick(old), person, things[0])]
        second = first if chance() < 0.4 else pick(alike + 2 * changes)
        if ("@" in first or "%" in first) and chance() < 0.4:
            is_a_role = {person, other_person} == {"The customer", "The user"}
            return [
                "fine",
                earlier,
                _filled(second, pick(pick([old, new])), "Ola" if is_a_role else other_person, things[-1]),
            ]
        later = _filled(second, pick(new), person, things[0])
        if chance() < 0.3:
            later = _wrapped(later, pick(CORRECTING if self.has_one_value else ADDING))
        elif self.has_one_value and chance() < 0.1:
            later = _wrapped(f"{later.rstrip('.')}, not {pick(old)}.", pick(CORRECTING))
        return ["conflict" if self.has_one_value else "fine", earlier, later]


def _filled(frame: str, value: str, person: str, thing: str) -> str:
    text = frame.replace("@", person).replace("%", thing).format(value)
    return text[0].upper() + text[1:]


def _wrapped(statement: str, wrapper: str) -> str:
    if not wrapper.endswith("{}"):
        statement = statement.rstrip(".")
    is_kept_upper = wrapper.startswith("{}") or statement.startswith(("I ", "I'", *PEOPLE))
    wrapped = wrapper.format(statement if is_kept_upper else statement[0].lower() + statement[1:])
    return (
        wrapped.replace(" too.", ".").replace(" am ", " am also ")
        if " am " in wrapped and " too." in wrapped
        else wrapped
    )
