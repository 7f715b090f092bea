"""A customer's conversation, and every read through which its words could reach an agent."""

import json
import re
from enum import IntEnum
from itertools import count

import pytest

from memories.models import FACT_KINDS
from tests.support import ALL_SCOPES, succeeded

# Session entries that become turns, session entries that do not, and `POST /v1/conversations`.
WAYS = ["kept entries", "entries", "conversation"]
in_every_way = pytest.mark.parametrize("scene", WAYS, indirect=True)
LONG_AGO = "2020-01-01T00:00:00Z"
ENDINGS = ("ux", "elk", "yth", "orq")
RARE_WORD = re.compile(rf"\b\w{{5}}(?:{'|'.join(ENDINGS)})\b")
_numbers = count()


def rare_word():
    """One that no other test uses. It is unlike the one before it, since words that are alike are taken for related."""
    number, consonants = next(_numbers), "bdfgklmnprstvz"
    size = len(consonants)
    places = (number, number // size + 5 * number, number // size**2 + 3 * number)
    first, second, third = (consonants[place % size] for place in places)
    return f"{first}{'aeiou'[number % 5]}{second}{'oia'[number % 3]}{third}{ENDINGS[number % len(ENDINGS)]}"


class Depth(IntEnum):
    # What goes into a prompt.
    RECALL = 1
    # With the record of what was said: lists, turns by id, and session entries.
    RECORD = 2
    # With what is superseded or expired.
    HISTORY = 3


class Scene:
    """Ada talks with Kim. Bob is another agent of the workspace."""

    def __init__(self, team, way="conversation"):
        self.team, self.way = team, way
        self.ada, self.bob = (team.client(name, scopes=ALL_SCOPES) for name in ("ada", "bob"))
        self.runs, self.queries, self.seen_ids = [], ["What is the customer allergic to?"], set()
        if way == "entries":
            team.set_policy(keep_turns=False)

    def say(self, *lines, run="booking", user="kim", **fields):
        """Each line is "role: text"."""
        self.runs += [] if run in self.runs else [run]
        turns = [line.split(": ", 1) for line in lines]
        if self.way == "conversation":
            messages = [{"role": role, "content": text} for role, text in turns]
            return succeeded(self.ada.post("/v1/conversations", messages=messages, runId=run, userId=user, **fields))[
                "ids"
            ]
        path = f"/v1/runs/{run}/entries"
        return [
            succeeded(self.ada.post(path, speaker=role, text=text, userId=user, **fields))["id"] for role, text in turns
        ]

    def consolidate(self, *lines, run="booking", **fields):
        if lines:
            self.say(*lines, run=run, **fields)
        succeeded(self.ada.post(f"/v1/runs/{run}/consolidate"))
        self.team.run_jobs()
        items = succeeded(self.ada.get("/v1/memories", userId="kim", limit=500))["items"]
        self.seen_ids.update(item["id"] for item in items if RARE_WORD.search(item["text"].lower()))

    def book(self, **fields):
        """The rare word that Kim is allergic to, and the id of that fact."""
        word = rare_word()
        self.consolidate(
            f"user: I am allergic to {word}. We will sit on the terrace if it is sunny.",
            f"assistant: Noted that you are allergic to {word}. The kitchen closes at ten.",
            "assistant: I booked a table for two.",
            **fields,
        )
        return word, self.fact(word)

    def holding(self, word, kinds, api=None, **filters):
        items = succeeded((api or self.ada).get("/v1/memories", userId="kim", limit=500, **filters))["items"]
        return [item for item in items if item["kind"] in kinds and word in item["text"].lower()]

    def fact(self, word):
        (fact,) = (each for each in self.holding(word, FACT_KINDS) if each["speaker"] == "user")
        return fact["id"]

    def turn(self, word):
        (turn,) = (each for each in self.holding(word, ["message"]) if each["speaker"] == "user")
        return turn["id"]

    def change(self, memory_id, **fields):
        return succeeded(self.ada.patch(f"/v1/memories/{memory_id}", **fields))

    def quarantine(self, *memory_ids):
        return succeeded(self.ada.post("/v1/quarantines", memoryIds=memory_ids))["id"]

    def release(self, quarantine_id):
        succeeded(self.ada.delete(f"/v1/quarantines/{quarantine_id}"))

    def erase(self, memory_id):
        """Gives the erasure's status once the workers are done."""
        erasure_id = succeeded(self.ada.delete(f"/v1/memories/{memory_id}"))["erasureId"]
        self.team.run_jobs()
        return succeeded(self.ada.get(f"/v1/erasures/{erasure_id}"))["status"]

    def places(self, word, api=None, depth=Depth.HISTORY):
        """The names of the reads that show the word to an agent; by default, to Bob."""
        return places_in(self.reads(api or self.bob, depth), word, depth)

    def reads(self, api, depth=Depth.HISTORY):
        """Each read's text, by its depth and name. No query holds a rare word, since a receipt keeps its query."""
        found = {}

        def note(level, name, answer):
            found[level, name] = found.get((level, name), "") + json.dumps(answer).lower()

        def get(level, name, path, **query):
            answer = api.get(path, **query)
            assert answer.status_code in (200, 404), answer.content
            note(level, name, answer.json())
            return answer.json()

        def search(level, name, **options):
            note(level, name, api.search(" ".join(self.queries), userId="kim", limit=100, tokenBudget=9_000, **options))

        search(Depth.RECALL, "search")
        for run in self.runs:
            search(Depth.RECALL, "search in run", runId=run)
        get(Depth.RECALL, "profiles", "/v1/profiles")
        get(Depth.RECALL, "profile", "/v1/people/kim/profile")
        get(Depth.RECALL, "graph", "/v1/graph/facts", userId="kim")
        summaries = ["episode", "observation", "procedure", "profile"]
        for item in succeeded(api.get("/v1/memories", userId="kim", limit=500))["items"]:
            note(Depth.RECALL if item["kind"] in summaries else Depth.RECORD, item["kind"], item)
        if depth >= Depth.RECORD:
            for run in self.runs:
                get(Depth.RECORD, "entries", f"/v1/runs/{run}/entries", userId="kim")
            get(Depth.RECORD, "conflicts", "/v1/conflicts", userId="kim")
            get(Depth.RECORD, "hallways", "/v1/graph/hallways", userId="kim")
        if depth >= Depth.HISTORY:
            search(Depth.HISTORY, "search of history", includeSuperseded=True)
            get(Depth.HISTORY, "history", "/v1/memories", userId="kim", includeSuperseded=True, limit=500)
            get(Depth.HISTORY, "timeline", "/v1/graph/timeline", userId="kim")
            get(Depth.HISTORY, "updates", "/v1/updates", userId="kim")
            for memory_id in self.seen_ids:
                get(Depth.HISTORY, "get", f"/v1/memories/{memory_id}")
                get(Depth.HISTORY, "provenance", f"/v1/memories/{memory_id}/provenance")
        return found


def places_in(reads, word, depth=Depth.HISTORY):
    return {name for (level, name), text in reads.items() if level <= depth and word in text}
