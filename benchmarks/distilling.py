"""Scores the distiller on the model-labelled sets in benchmarks/data that it was never fitted or tuned on.

    python -m benchmarks.distilling [--corpus locomo-dev.json.gz]

`--corpus` also measures how many of a corpus's answers its observations keep.
"""

import argparse
import gzip
import json
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from statistics import mean

from benchmarks.labelled import SAID_AT, Transcript, read_rows, read_transcripts
from consolidation.distil.changes import ComparedStatement, judge
from consolidation.distil.classifiers import fitted
from consolidation.distil.facts import find_facts
from consolidation.distil.language import content_stems
from consolidation.distil.material import SourceText
from consolidation.distil.observations import observe
from consolidation.distil.reading import Reader
from consolidation.findings import MARKED

read = Reader()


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


def replaces(earlier: str, later: str) -> bool:
    first, second = ComparedStatement.all([(earlier, SAID_AT), (later, SAID_AT + timedelta(days=7))], read, fitted())
    return judge(second, [first])[0].replaces >= MARKED


def score_changes(pairs: list[list[str]]) -> Score:
    flagged = {f"{a} | {b}" for _, a, b in pairs if replaces(a, b)}
    wanted = {f"{a} | {b}" for label, a, b in pairs if label == "conflict"}
    return Score(len(flagged), len(wanted), sorted(flagged - wanted), sorted(wanted - flagged))


def score_facts(transcripts: list[Transcript]) -> Score:
    """A found fact matches a labelled one from the same turn when it holds most of that one's words."""
    found = [(fact.source_ids[-1], fact.text) for each in transcripts for fact in find_facts(each.sources, read)]
    wanted = [fact for each in transcripts for fact in each.facts]

    def matches(fact: tuple[str, str], label: tuple[str, str]) -> bool:
        stems = content_stems(label[1])
        return fact[0] == label[0] and len(content_stems(fact[1]) & stems) > len(stems) / 2

    false_alarms = [fact[1] for fact in found if not any(matches(fact, label) for label in wanted)]
    misses = [label[1] for label in wanted if not any(matches(fact, label) for fact in found)]
    return Score(len(found), len(wanted), false_alarms, misses)


def report_observations(name: str, runs: list[list[SourceText]], questions: list[tuple[str, list[int]]]) -> None:
    """An answer is kept when its runs' observations hold all its words. Only answers that the runs hold count."""
    full = [" ".join(source.text for source in run) for run in runs]
    short = [
        "\n".join(page.text for page in observe(run, [fact.text for fact in find_facts(run, read)])) for run in runs
    ]

    def holds(texts: list[str], answer: str, where: list[int]) -> bool:
        return content_stems(answer) <= content_stems(" ".join(texts[index] for index in where))

    long_enough = [(answer, where) for answer, where in questions if where and all(short[index] for index in where)]
    stated = [(answer, where) for answer, where in long_enough if content_stems(answer) and holds(full, answer, where)]
    ratio = sum(len(text) for text, kept in zip(full, short, strict=True) if kept) / sum(map(len, short))
    share = mean(holds(short, answer, where) for answer, where in stated)
    print(f"observations, {name}: {ratio:.1f} times shorter, keep {share:.2f} of {len(stated)} answers")


def report_corpus(path: Path) -> None:
    runs: dict[tuple[str, str], list[SourceText]] = defaultdict(list)
    questions = []
    for conversation in json.loads(gzip.decompress(path.read_bytes())):
        run_of = {}
        for turn in conversation["turns"]:
            key = conversation["id"], turn["session"]
            runs[key].append(SourceText(turn["id"], turn["text"], datetime.fromisoformat(turn["at"]), turn["speaker"]))
            run_of[turn["id"]] = list(runs).index(key)
        for question in conversation["questions"]:
            questions.append((str(question["answer"]), sorted({run_of[turn] for turn in question["evidence"]})))
    report_observations(path.name, list(runs.values()), questions)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--corpus", type=Path)
    options = parser.parse_args()
    print(f"changes: {score_changes(read_rows('unseen-conflicts.txt'))}")
    print(f"facts: {score_facts(read_transcripts('unseen-transcripts.txt'))}")
    if options.corpus:
        report_corpus(options.corpus)


if __name__ == "__main__":
    main()
