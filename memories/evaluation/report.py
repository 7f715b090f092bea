"""Measures evidence recall over conversations, by kind of question, with intervals and ablations."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from memories.evaluation.corpus import Conversation, Question
from memories.evaluation.trial import Trial
from memories.index.embedders import Embedder
from memories.recall.rank import Ranking
from memories.recall.request import Search
from memories.recall.weights import CONVERSATIONAL, WEIGHTS

DEPTHS = (1, 10, 50)
ABLATION_DEPTH = 10
RESAMPLES = 2_000
ABLATIONS = {"conversational signals": CONVERSATIONAL} | {name: [name] for name in WEIGHTS}
# Whether a model answers the question rightly from this context.
Examiner = Callable[[Question, str], bool]


@dataclass
class Report:
    embedder: Embedder
    ablate: bool = False
    examiner: Examiner | None = None
    # By kind of question, then by measure: one number for each question.
    measures: dict[str, dict[str, list[float]]] = field(default_factory=lambda: defaultdict(lambda: defaultdict(list)))
    changes: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))

    def add(self, conversation: Conversation) -> None:
        trial = Trial(conversation, self.embedder)
        for question in conversation.questions:
            ranking = trial.rank(question)
            group = "answerable" if question.evidence else "unanswerable"
            for name, value in self._measure(trial, question, ranking).items():
                for kind in (f"all {group}", question.kind):
                    self.measures[kind][name].append(value)
            if self.ablate and question.evidence:
                self._ablate(trial, question, ranking)

    def summary(self) -> dict[str, Any]:
        kinds = sorted(self.measures, key=lambda kind: (not kind.startswith("all "), kind))
        return {
            "kinds": {
                kind: {"questions": len(self.measures[kind]["empty"])}
                | {name: estimate(values) for name, values in self.measures[kind].items()}
                for kind in kinds
            },
            "ablations": {name: estimate(values) for name, values in self.changes.items()},
        }

    def _measure(self, trial: Trial, question: Question, ranking: Ranking) -> dict[str, float]:
        found = trial.found(ranking, max(DEPTHS))
        measured = {f"recall@{depth}": _share(question, found[:depth]) for depth in DEPTHS if question.evidence}
        measured["empty"] = float(not found)
        if question.overrides:
            rivals = [turn for turn in found if turn in question.evidence + question.overrides]
            measured["overrides"] = float(bool(rivals) and rivals[0] in question.evidence)
        if self.examiner and (question.answer or not question.evidence):
            usual = Search(query="defaults")
            context = trial.context(ranking, limit=usual.limit, budget=usual.token_budget)
            measured["answers"] = float(self.examiner(question, context.text()))
        return measured

    def _ablate(self, trial: Trial, question: Question, ranking: Ranking) -> None:
        whole = _share(question, trial.found(ranking, ABLATION_DEPTH))
        for name, dropped in ABLATIONS.items():
            ranking.weigh(WEIGHTS | dict.fromkeys(dropped, 0.0))
            self.changes[name].append(_share(question, trial.found(ranking, ABLATION_DEPTH)) - whole)


def _share(question: Question, found: list[str]) -> float:
    return len(set(question.evidence).intersection(found)) / len(set(question.evidence))


def estimate(values: list[float]) -> dict[str, float]:
    """The mean, with a 95% bootstrap interval over questions."""
    distinct, counts = np.unique(values, return_counts=True)
    means = np.random.default_rng(0).multinomial(len(values), counts / len(values), RESAMPLES) @ distinct / len(values)
    low, high = np.quantile(means, [0.025, 0.975]).tolist()
    return {"mean": round(float(np.mean(values)), 3), "low": round(low, 3), "high": round(high, 3)}


def as_text(summary: dict[str, Any]) -> str:
    kinds = summary["kinds"]
    names = [f"recall@{depth}" for depth in DEPTHS] + ["empty", "overrides", "answers"]
    names = [name for name in names if any(name in row for row in kinds.values())]
    rows = [[kind, str(row["questions"]), *(_cell(row.get(name)) for name in names)] for kind, row in kinds.items()]
    parts = [_table([["kind", "questions", *names], *rows])]
    if ablations := summary["ablations"]:
        rows = [[name, _cell(change)] for name, change in sorted(ablations.items(), key=lambda pair: pair[1]["mean"])]
        parts.append(_table([["without", f"change in recall@{ABLATION_DEPTH}"], *rows]))
    parts.append(
        "recall@k is the share of a question's evidence among the first k items; it is not answer accuracy.\n"
        "empty is the share of questions that got no context. Brackets hold 95% intervals."
    )
    return "\n\n".join(parts)


def _cell(found: dict[str, float] | None) -> str:
    return "{mean:.3f} [{low:.3f}, {high:.3f}]".format(**found) if found else "-"


def _table(rows: list[list[str]]) -> str:
    rows = [["".join(filter(str.isprintable, cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
