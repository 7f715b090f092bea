"""Fit the ranking weights on several corpora together, cross-validate them by conversation, and ablate each signal.

python -m benchmarks.fit locomo-dev.json.gz beam-dev.json.gz benchmarks/notes.json [--ablate] [--write]
"""

import argparse
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.cached import CachedEmbedder
from memories.evaluation.corpus import read_corpus
from memories.evaluation.trial import Trial
from memories.recall import weights
from memories.recall.pool import Numbers

# Each question is fitted against its best-scoring rivals; the others have no bearing on the loss.
RIVALS = 250
RIDGE = 1e-3
FOLDS = 5
NAMES = list(weights.FITTED)


@dataclass
class Examples:
    """One row for each question that has evidence, and one column for each memory kept."""

    values: Numbers  # The fitted signals, on a third axis.
    fixed: Numbers  # What the chosen weights add; far below zero where a row is padded.
    target: Numbers  # The evidence's share: 1/n for each of its n turns.
    corpus: Numbers
    fold: Numbers

    def scores(self, fitted: Numbers) -> Numbers:
        return self.values @ fitted.astype(np.float32) + self.fixed


def collect(paths: list[Path]) -> Examples:
    embedder, rows = CachedEmbedder(), []
    for path in paths:
        for number, conversation in enumerate(read_corpus(path)):
            trial = Trial(conversation, embedder)
            ids = np.array([turn.id for turn in conversation.turns])
            for question in conversation.questions:
                if not question.evidence:
                    continue
                ranking, is_evidence = trial.rank(question), np.isin(ids, question.evidence)
                kept = np.argsort(-(ranking.scores + 1e3 * is_evidence))[:RIVALS]
                padding = (0, RIVALS - len(kept))
                values = np.column_stack([np.pad(ranking.values[name][kept], padding) for name in NAMES])
                fixed = sum(ranking.values[name][kept] * weight for name, weight in weights.CHOSEN.items())
                target = np.pad(is_evidence[kept] / is_evidence.sum(), padding)
                name = path.name.split(".")[0]
                rows.append(
                    (
                        values.astype(np.float32),
                        np.pad(fixed, padding, constant_values=-1e3),
                        target,
                        name,
                        number % FOLDS,
                    )
                )
    return Examples(*map(np.array, zip(*rows, strict=True)))


def fit(examples: Examples, rows: Numbers, without: list[str]) -> Numbers:
    """Minimise a softmax loss for each question, by Newton's method. A corpus counts by the root of its size."""
    names, sizes = np.unique(examples.corpus, return_counts=True)
    share = rows / np.sqrt(sizes[np.searchsorted(names, examples.corpus)])
    share /= share.sum()
    used = np.array([name not in without for name in NAMES])
    values, fitted = examples.values, np.array(list(weights.FITTED.values())) * used / 2
    flat = values.reshape(-1, len(NAMES))
    for _ in range(30):
        scores = examples.scores(fitted)
        probabilities = np.exp(scores - scores.max(axis=1, keepdims=True))
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        gradient = ((probabilities - examples.target) * share[:, None]).ravel().astype(
            np.float32
        ) @ flat + RIDGE * fitted
        means = (probabilities[:, None].astype(np.float32) @ values)[:, 0]
        spread = (flat * (probabilities * share[:, None]).reshape(-1, 1).astype(np.float32)).T @ flat
        hessian = spread - (means * share[:, None]).T @ means + RIDGE * np.eye(len(NAMES))
        step = np.linalg.solve(hessian[np.ix_(used, used)], gradient[used])
        fitted[used] -= step / max(1, np.abs(step).max())
        if np.abs(step).max() < 0.01:
            break
    return fitted


def held_out_scores(examples: Examples, groups: Numbers, without: list[str]) -> Numbers:
    """Each group's scores, under weights that were fitted on the other groups."""
    scores = np.zeros_like(examples.fixed)
    for group in np.unique(groups):
        scores[groups == group] = examples.scores(fit(examples, groups != group, without))[groups == group]
    return scores


def print_row(title: str, examples: Examples, scores: Numbers) -> None:
    found = np.take_along_axis(examples.target, np.argsort(-scores, axis=1), axis=1)
    figures = [
        " / ".join(f"{found[examples.corpus == name, :depth].sum(axis=1).mean():.3f}" for depth in (1, 10, 50))
        for name in dict.fromkeys(examples.corpus)
    ]
    shifted = scores - scores.max(axis=1, keepdims=True)
    loss = np.log(np.exp(shifted).sum(axis=1)) - (shifted * examples.target).sum(axis=1)
    print(f"| {title} | {' | '.join(figures)} | {loss.mean():.3f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", nargs="+", type=Path)
    parser.add_argument("--ablate", action="store_true", help="also refit and cross-validate without each signal")
    parser.add_argument("--write", action="store_true", help="save the weights in memories/recall/weights.py")
    options = parser.parse_args()
    examples = collect(options.corpora)
    fitted = fit(examples, np.ones(len(examples.fold)), [])
    listing = "".join(f'    "{name}": {weight:.2f},\n' for name, weight in zip(NAMES, fitted, strict=True))
    print(f"{listing}\n| Evidence recall@1 / @10 / @50 | {' | '.join(dict.fromkeys(examples.corpus))} | Loss |")
    print_row("Fitted on all", examples, examples.scores(fitted))
    print_row("Conversation held out", examples, held_out_scores(examples, examples.fold, []))
    if len(options.corpora) > 1:
        print_row("Whole corpus held out", examples, held_out_scores(examples, examples.corpus, []))
    if options.ablate:
        print_row(
            "Without the conversational signals",
            examples,
            held_out_scores(examples, examples.fold, weights.CONVERSATIONAL),
        )
        for name in NAMES:
            print_row(f"Without `{name}`", examples, held_out_scores(examples, examples.fold, [name]))
    if options.write:
        source = Path(weights.__file__)
        source.write_text(
            re.sub(r"FITTED = \{.*?\}", f"FITTED = {{\n{listing}}}", source.read_text(), count=1, flags=re.DOTALL)
        )


if __name__ == "__main__":
    main()
