"""Show that outcomes bring the helpful memory to the top, through the real search and outcome operations.

python -m benchmarks.learning [--seeds 10] [--used-ids]

Each family of tasks shares five remedies, worded alike. Each task is helped by a different one, so the memory that
helps one task misleads the others. An agent acts on the first item; a fifth of its reports are the opposite of the truth.
"""

import argparse
import random
from dataclasses import dataclass
from statistics import mean
from uuid import UUID

from benchmarks.service import new_key, servers
from memories.learning.outcomes import ReportOutcome, outcome
from memories.recall.request import Search
from memories.recall.search import search
from memories.writing.remember import remember
from memories.writing.request import Remember
from tenants.actor import Actor
from tenants.keys import authenticate

RUNS = 20
NOISE = 0.2
REMEDIES = ["Aldor", "Brenik", "Corvan", "Dulmet", "Eskar"]
# What goes wrong, and where: each place is a task of its own.
FAMILIES = {
    "the build fails": ["after upgrading the compiler", "on the Windows runner"],
    "the database is slow": ["during the nightly report", "when many users log in"],
    "a payment is declined": ["for a card from abroad", "on a subscription renewal"],
    "an email bounces": ["from a university address", "with a large attachment"],
    "the app crashes": ["on an old Android phone", "while uploading a photo"],
}


@dataclass(frozen=True)
class Task:
    query: str
    helpful: UUID


def set_up(actor: Actor, dice: random.Random) -> list[Task]:
    tasks = []
    for trouble, places in FAMILIES.items():
        texts = [f"When {trouble}, apply the {remedy} fix." for remedy in dice.sample(REMEDIES, len(REMEDIES))]
        ids = [remember(actor, Remember(text=text)).id for text in texts]
        for place, helpful in zip(places, dice.sample(ids, len(places)), strict=True):
            tasks.append(Task(f"What should I do when {trouble} {place}?", helpful))
    return tasks


def attempt(actor: Actor, task: Task, dice: random.Random, *, names_used: bool) -> bool:
    recalled = search(actor, Search(query=task.query))
    first = recalled.items[0].id
    passed = (first == task.helpful) != (dice.random() < NOISE)
    used = [first] if names_used else None
    outcome(actor, ReportOutcome(receipt_id=recalled.receipt_id, tests_passed=passed, used_ids=used))
    return first == task.helpful


def ideal_share(trials: int = 10_000) -> float:
    """What a learner reaches that knows the tasks apart and always tries the remedy with the best record."""
    dice, right = random.Random(0), 0
    for _ in range(trials):
        records, helpful = [0] * len(REMEDIES), dice.randrange(len(REMEDIES))
        for _ in range(RUNS):
            tried = records.index(max(records))
            records[tried] += 1 if (tried == helpful) != (dice.random() < NOISE) else -1
        right += records.index(max(records)) == helpful
    return right / trials


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--used-ids", action="store_true", help="the agent names the memory that it acted on")
    options = parser.parse_args()
    helped: list[list[bool]] = [[] for _ in range(RUNS + 1)]
    with servers():
        for seed in range(options.seeds):
            actor, dice = authenticate(new_key(f"learning-{seed}")), random.Random(seed)
            tasks = set_up(actor, dice)
            for results in helped:
                order = dice.sample(tasks, len(tasks))
                results.extend(attempt(actor, task, dice, names_used=options.used_ids) for task in order)
    print(f"Helpful first, of {len(helped[0])} tasks, after so many runs of each:")
    print(*(f"{runs}: {mean(results):.2f}" for runs, results in enumerate(helped)), sep="  ")
    print(f"An ideal learner, after {RUNS}: {ideal_share():.2f}")


if __name__ == "__main__":
    main()
