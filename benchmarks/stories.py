"""Tells model-labelled stories session by session, and scores the facts, the marks and the contexts that result.

    python -m benchmarks.stories [FILE] [--show]

FILE is in benchmarks/data; by default it is the set that nothing is fitted on. `--show` prints each context.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from statistics import mean

from benchmarks.consolidating import consolidate_now
from benchmarks.labelled import Story, Unit, read_stories
from benchmarks.service import new_key, servers
from consolidation.conversations import AddConversation, add_conversation
from consolidation.distil.language import content_stems
from consolidation.updates import updates_in_force
from memories.models import FACT_KINDS, Memory, Run
from memories.recall.recall import recall
from memories.recall.request import Item, Search
from memories.statements.wording import question_and_reply
from tenants.actor import Actor
from tenants.context import tenant_context
from tenants.keys import authenticate

# A text says a labelled part if it holds this share of its words.
SAID = 0.7

# The name of a figure, and one observation of it.
Score = tuple[str, float]


def scope_of(story: Story) -> dict[str, str]:
    return {"application": story.id} | ({"user_id": story.id} if story.about == "person" else {})


def tell(actor: Actor, story: Story) -> None:
    for session, turns in groupby(story.turns, key=lambda turn: turn.session):
        messages = [{"role": turn.role, "content": turn.text, "at": turn.at} for turn in turns]
        run = f"{story.id}/{session}"
        add_conversation(actor, AddConversation.model_validate({"messages": messages, "runId": run, **scope_of(story)}))
        consolidate_now(actor, run)


def says(story: Story, said: Memory | Item, unit: Unit) -> bool:
    stems = content_stems(unit.text)
    is_same_day = said.occurred_at.date() == story.turns[unit.turn].at.date()
    held = stems & content_stems(question_and_reply(said.text)[1])
    return said.speaker == "user" and is_same_day and (len(held) >= SAID * len(stems) > 0 or unit.text in said.text)


def replaced_units(story: Story) -> list[Unit]:
    return [
        unit
        for place, unit in enumerate(story.units)
        if unit.slot and any(later.slot == unit.slot and later.change == "!" for later in story.units[place + 1 :])
    ]


def score_facts(actor: Actor, story: Story) -> Iterator[Score]:
    runs = Run.objects.filter(name__startswith=f"{story.id}/")
    facts = list(Memory.objects.filter(run__in=runs, kind__in=FACT_KINDS, speaker="user"))
    lasting, replaced = [unit for unit in story.units if unit.label in "frat"], replaced_units(story)
    marked = {link.target for link in updates_in_force(actor).filter(target__in=facts)}
    for fact in facts:
        yield "facts: precision", any(says(story, fact, unit) for unit in lasting)
    for unit in lasting:
        yield "facts: recall", any(says(story, fact, unit) for fact in facts)
    for fact in marked:
        yield "marks: precision", any(says(story, fact, unit) for unit in replaced)
    for unit in replaced:
        yield "marks: recall", any(says(story, fact, unit) for fact in marked)


def score_contexts(actor: Actor, story: Story, *, show: bool) -> Iterator[Score]:
    replaced = replaced_units(story)
    for slot, question, _ in story.questions:
        if not (own := [unit for unit in story.units if unit.slot == slot]):
            continue
        asked = {"query": question, "askedAt": story.turns[-1].at, **scope_of(story)}
        context = recall(actor, Search.model_validate(asked)).context
        told = [[unit for unit in own if says(story, item, unit)] for item in context.items]
        current = [place for place, units in enumerate(told) if any(unit not in replaced for unit in units)]
        outdated = [place for place, units in enumerate(told) if units and place not in current]
        misleading = [place for place in outdated if not context.items[place].updated_by]
        is_answered = bool(current) and all(place > current[0] for place in misleading)
        yield "answered", is_answered
        yield "answered by the first item", is_answered and current[0] == 0
        yield "answered within the first three", is_answered and current[0] < 3
        if any(unit in replaced for unit in own):
            yield "answered, where the fact changed", is_answered
            yield "the old fact is absent or marked", not misleading
        yield "items in a context", len(context.items)
        yield "tokens in a context", context.tokens
        if show:
            print(f"\n{story.id}: {question} {'' if is_answered else '(NOT ANSWERED)'}\n{context.text()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", nargs="?", default="unseen-stories.txt")
    parser.add_argument("--show", action="store_true")
    options = parser.parse_args()
    figures: dict[str, list[float]] = defaultdict(list)
    with servers():
        actor = authenticate(new_key("stories"))
        for story in read_stories(options.file):
            tell(actor, story)
            with tenant_context(actor.tenant_id):
                scores = list(score_facts(actor, story))
            for name, value in (*scores, *score_contexts(actor, story, show=options.show)):
                figures[name].append(value)
    for name, values in sorted(figures.items()):
        print(f"{name}: {mean(values):.3f} of {len(values)}")


if __name__ == "__main__":
    main()
