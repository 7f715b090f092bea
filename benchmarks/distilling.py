"""Scores the rule-based distiller on the model-labelled sets in benchmarks/data.

    python -m benchmarks.distilling [--errors] [--held-out] [--set loose|unseen] [--corpus locomo-dev.json.gz]

A seeded third of each set is held out. `--errors` lists mistakes on the other two thirds only.
`--set` scores a smaller pair of sets in looser language instead: `loose` is for tuning, and `unseen` never is.
"""

import argparse
import gzip
import json
import random
import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean
from typing import TypeVar

from consolidation.distil.conflicts import Relation, relate

from consolidation.distil.facts import find_facts
from consolidation.distil.language import content_stems
from consolidation.distil.material import Source
from consolidation.distil.observations import observe

DATA = Path(__file__).parent / "data"
SEED = 4
SAID_AT = datetime(2025, 1, 6, tzinfo=UTC)
T = TypeVar("T")


@dataclass
class Transcript:
    sources: list[Source] = field(default_factory=list)
    facts: list[tuple[str, str]] = field(default_factory=list)
    answers: list[str] = field(default_factory=list)


@dataclass
class Score:
    found: int
    wanted: int
    false_alarms: list[str]
    misses: list[str]

    @property
    def precision(self) -> float:
        return 1 - len(self.false_alarms) / self.found

    @property
    def recall(self) -> float:
        return 1 - len(self.misses) / self.wanted

    def __str__(self) -> str:
        return f"precision {self.precision:.2f} of {self.found} found, recall {self.recall:.2f} of {self.wanted}"


def split(items: list[T]) -> tuple[list[T], list[T]]:
    """The tuning part and the held-out third."""
    shuffled = random.Random(SEED).sample(items, len(items))
    return shuffled[len(items) // 3 :], shuffled[: len(items) // 3]


def labelled_lines(name: str) -> list[str]:
    return [line for line in (DATA / name).read_text("utf-8").splitlines() if line and not line.startswith("#")]


def read_pairs(name: str = "conflicts.txt") -> list[list[str]]:
    return [line.split(" | ") for line in labelled_lines(name)]


def read_transcripts(name: str = "transcripts.txt") -> list[Transcript]:
    transcripts: list[Transcript] = []
    for number, line in enumerate(labelled_lines(name)):
        if line.startswith("=="):
            transcripts.append(Transcript())
        elif line.startswith("?"):
            transcripts[-1].answers.append(line.split(" => ")[1])
        else:
            speaker, text = line.split(": ", 1)
            transcripts[-1].sources.append(Source(str(number), re.sub(r"\[\[|]]", "", text), SAID_AT, speaker))
            transcripts[-1].facts += [(str(number), fact) for fact in re.findall(r"\[\[(.+?)]]", text)]
    return transcripts


def score_conflicts(pairs: list[list[str]]) -> Score:
    flagged = {f"{a} | {b}" for _, a, b in pairs if relate(a, b) is Relation.CONTRADICTS}
    wanted = {f"{a} | {b}" for label, a, b in pairs if label == "conflict"}
    return Score(len(flagged), len(wanted), sorted(flagged - wanted), sorted(wanted - flagged))


def score_facts(transcripts: list[Transcript]) -> Score:
    """A found fact matches a labelled one from the same turn when it holds most of that one's words."""
    found = [(fact.source_ids[0], fact.text) for each in transcripts for fact in find_facts(each.sources)]
    wanted = [fact for each in transcripts for fact in each.facts]

    def matches(fact: tuple[str, str], label: tuple[str, str]) -> bool:
        stems = content_stems(label[1])
        return fact[0] == label[0] and len(content_stems(fact[1]) & stems) > len(stems) / 2

    false_alarms = [fact[1] for fact in found if not any(matches(fact, label) for label in wanted)]
    misses = [label[1] for label in wanted if not any(matches(fact, label) for fact in found)]
    return Score(len(found), len(wanted), false_alarms, misses)


def report_observations(name: str, runs: list[list[Source]], questions: list[tuple[str, list[int]]]) -> None:
    """An answer is kept when its runs' observations hold all its words. Only answers that the runs hold count."""
    full = [" ".join(source.text for source in run) for run in runs]
    short = ["\n".join(page.text for page in observe(run)) for run in runs]

    def holds(texts: list[str], answer: str, where: list[int]) -> bool:
        return content_stems(answer) <= content_stems(" ".join(texts[index] for index in where))

    long_enough = [(answer, where) for answer, where in questions if where and all(short[index] for index in where)]
    stated = [(answer, where) for answer, where in long_enough if content_stems(answer) and holds(full, answer, where)]
    ratio = sum(len(text) for text, kept in zip(full, short, strict=True) if kept) / sum(map(len, short))
    share = mean(holds(short, answer, where) for answer, where in stated)
    print(f"observations, {name}: {ratio:.1f} times shorter, keep {share:.2f} of {len(stated)} answers")


def report_corpus(path: Path) -> None:
    runs: dict[tuple[str, str], list[Source]] = defaultdict(list)
    questions = []
    for conversation in json.loads(gzip.decompress(path.read_bytes())):
        run_of = {}
        for turn in conversation["turns"]:
            key = conversation["id"], turn["session"]
            runs[key].append(Source(turn["id"], turn["text"], datetime.fromisoformat(turn["at"]), turn["speaker"]))
            run_of[turn["id"]] = list(runs).index(key)
        for question in conversation["questions"]:
            questions.append((str(question["answer"]), sorted({run_of[turn] for turn in question["evidence"]})))
    report_observations(path.name, list(runs.values()), questions)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--errors", action="store_true")
    parser.add_argument("--held-out", action="store_true")
    parser.add_argument("--corpus", type=Path)
    parser.add_argument("--set", choices=["loose", "unseen"])
    options = parser.parse_args()
    if options.set:
        print(f"conflicts: {score_conflicts(read_pairs(f'{options.set}-conflicts.txt'))}")
        print(f"facts: {score_facts(read_transcripts(f'{options.set}-transcripts.txt'))}")
        return
    part = int(options.held_out)
    transcripts = split(read_transcripts())[part]
    for name, score in {
        "conflicts": score_conflicts(split(read_pairs())[part]),
        "facts": score_facts(transcripts),
    }.items():
        print(f"{name}: {score}")
        if options.errors and not options.held_out:
            print(*(f"  false alarm: {text}" for text in score.false_alarms), sep="\n")
            print(*(f"  missed: {text}" for text in score.misses), sep="\n")
    one_run = [source for transcript in transcripts for source in transcript.sources]
    answers = [(answer, [0]) for transcript in transcripts for answer in transcript.answers]
    report_observations("the transcripts as one run", [one_run], answers)
    if options.corpus:
        report_corpus(options.corpus)


if __name__ == "__main__":
    main()
