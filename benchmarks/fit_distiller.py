"""Fits the distiller's classifiers on the model-labelled sets in benchmarks/data, and writes their weights.

    python -m benchmarks.fit_distiller [--dry-run]

The figures that it prints are cross-validated: five folds, with each story whole in one of them. Classifiers that build
on others are fitted on those others' out-of-fold answers, so that they trust them no more than they deserve.
"""

import argparse
import random
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import combinations, groupby
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.neural_network import MLPClassifier

from benchmarks.cached import CachedEmbedder
from benchmarks.fit_topics import fit_topics
from benchmarks.frames import framed_pairs
from benchmarks.labelled import Story, Unit, read_rows, read_stories, read_topics, read_transcripts
from consolidation.distil.changes import ComparedStatement, Judgement, pair_features, pair_rows
from consolidation.distil.classifiers import WEIGHTS_FILE, Classifiers
from consolidation.distil.clauses import joint_features, joints
from consolidation.distil.facts import find_facts
from consolidation.distil.language import content_stems, without_lead_in
from consolidation.distil.material import SourceText
from consolidation.distil.own_words import own_sentences
from consolidation.distil.reading import FEATURES, Features, Reader
from consolidation.distil.replies import question_in, reply_features
from memories.index.embedders import Vectors
from memories.index.topics import TOPICS_FILE

FOLDS = 5
# In the order of `Sort`'s fields.
SORTS = "frtecn"
KEPT = "frta"
RELATIONS = {"conflict": "replaces", "fine": "adds", "same": "repeats", "unrelated": "unrelated"}
# The pairs are all lasting statements, and have no label that says of which sort.
_READS_AS_RULE = re.compile(
    r"(?i)\b(?:prefer|like|love|hate|always|never|don't|please|keep|from now on|can't stand)|^(?:use|call|reply)"
)
REQUESTS = ("Please {}", "We need to {}", "can u {}", "I want you to {}", "Help me {}", "Task: {}", "Time to {}")
NETWORKS, HIDDEN_UNITS = 3, 32
START = datetime(2025, 1, 6, tzinfo=UTC)

read = Reader(CachedEmbedder())
CONVERSATIONS = read_stories()
STORIES = [*CONVERSATIONS, *read_topics()]
WRITTEN_PAIRS = [*read_rows("pairs.txt"), *read_rows("conflicts.txt"), *read_rows("loose-conflicts.txt")]
# Each with its fold. Most statements in use are on a subject that some frame covers, so only a third of the frames
# are held out whole.
PAIRS = [
    *((place % FOLDS, row) for place, row in enumerate(WRITTEN_PAIRS)),
    *(
        ((frame + place * bool(frame % 3)) % FOLDS, row)
        for frame, rows in enumerate(framed_pairs())
        for place, row in enumerate(rows)
    ),
]


class Example(NamedTuple):
    features: Features
    label: int
    fold: int
    weight: float = 1.0


def folded(items: Sequence) -> Iterator[tuple[int, object]]:
    return ((place % FOLDS, item) for place, item in enumerate(items))


def sentences(text: str) -> list[str]:
    return [without_lead_in(text[start:end]) for start, end in own_sentences(text)]


def question_before(story: Story, unit: Unit) -> str:
    before = story.turns[unit.turn - 1]
    is_reply = (
        unit.turn
        and unit.start == 0
        and before.role == "assistant"
        and before.session == story.turns[unit.turn].session
    )
    return question_in(SourceText("", before.text, START, "assistant")) if is_reply else ""


def distilled(story: Story, classifiers: Classifiers) -> list[tuple[str, Unit]]:
    """The facts that the distiller finds in the story, right or wrong, each with the labelled unit that it stands for."""
    found = []
    for _, turns in groupby(enumerate(story.turns), key=lambda each: each[1].session):
        sources = [SourceText(str(place), turn.text, turn.at, turn.role) for place, turn in turns]
        found += [(fact.text, int(fact.source_ids[-1])) for fact in find_facts(sources, read, classifiers)]
    matched = [(text, Unit("c", "", "", text, turn, 0)) for text, turn in found]
    for unit in (unit for unit in story.units if unit.label in KEPT):
        stems = content_stems(unit.text)
        shares = [len(stems & content_stems(text)) / max(len(stems), 1) * (turn == unit.turn) for text, turn in found]
        if max(shares, default=0) >= 0.5:
            best = int(np.argmax(shares))
            matched[best] = found[best][0], unit
    return [(text, unit) for text, unit in matched if story.turns[unit.turn].role == "user"]


def first_examples() -> dict[str, list[Example]]:
    """For the classifiers that read a sentence, and need no other classifier."""
    texts: dict[str, list[tuple[str, int, int]]] = defaultdict(list)
    replies = []
    for fold, story in folded(STORIES):
        changes = defaultdict(set)
        for unit in story.units:
            changes[unit.slot].add(unit.change)
        for unit in story.units:
            text = without_lead_in(unit.text)
            if unit.label in SORTS:
                texts["sort"].append((text, SORTS.index(unit.label), fold))
            if unit.label in KEPT:
                texts["wording"].append((text, ["", "!", "+"].index(unit.change), fold))
            if unit.slot and changes[unit.slot] & {"!", "+"}:
                texts["single"].append((text, "+" not in changes[unit.slot], fold))
            if question := question_before(story, unit):
                replies.append((question, unit.text, unit.label == "a", fold))
        for number, (_, question, is_task) in enumerate(story.questions):
            asked = [question, REQUESTS[len(question) % len(REQUESTS)].format(question[0].lower() + question[1:])]
            texts["sort"] += [
                (each, SORTS.index("c"), fold) for each in (asked if is_task else asked[: number % 8 == 0])
            ]
        if story.about == "person":
            said = (sentence for turn in story.turns if turn.role == "assistant" for sentence in sentences(turn.text))
            texts["finding"] += [(sentence, 0, fold) for sentence in said]
    for fold, (label, speaker, text) in folded(read_rows("sentences.txt")):
        if speaker == "user":
            texts["sort"].append((without_lead_in(text), SORTS.index(label), fold))
        else:
            texts["finding"].append((without_lead_in(text), label == "f", fold))
    for fold, (label, question, reply) in folded(read_rows("replies.txt")):
        replies.append((question, reply, label == "settles", fold))
    for fold, transcript in folded([*read_transcripts(), *read_transcripts("loose-transcripts.txt")]):
        for source in transcript.sources:
            facts = [fact for source_id, fact in transcript.facts if source_id == source.id]
            for sentence in sentences(source.text):
                is_fact = any(sentence[:-1] in fact or fact[:-1] in sentence for fact in facts)
                if source.by_assistant:
                    texts["finding"].append((sentence, is_fact, fold))
                elif source.by_user and not is_fact:
                    texts["sort"].append((sentence, SORTS.index("c"), fold))
    for place, (fold, (label, earlier, later)) in enumerate(PAIRS):
        text = later if place % 2 and place > len(WRITTEN_PAIRS) else earlier
        if place < len(WRITTEN_PAIRS) or place % 3 == 0:
            texts["sort"].append((text, SORTS.index("r" if _READS_AS_RULE.search(text) else "f"), fold))
        if label == "conflict" and place % 2:
            texts["single"].append((earlier, True, fold))
    texts["sort"] = list({row[0]: row for row in reversed(texts["sort"])}.values())
    read.all(text for rows in texts.values() for text, _, _ in rows)
    read.all(text for row in replies for text in row[:2])
    examples = {
        name: [Example(read(text).features, int(label), fold) for text, label, fold in rows]
        for name, rows in texts.items()
    }
    # The sets hold far more statements than real talk does.
    examples["sort"] = [each._replace(weight=0.6 if SORTS[each.label] in "fr" else 1.4) for each in examples["sort"]]
    examples["reply"] = [
        Example(reply_features(read(q), read(reply)), int(label), fold) for q, reply, label, fold in replies
    ]
    return examples | {"pair": list(pair_examples())}


def pair_examples() -> Iterator[Example]:
    """Only pairs on one subject: 0 if the later adds to the earlier, 1 if it replaces it, and 2 if it repeats it."""
    pairs = [
        (fold, {"conflict": 1, "same": 2}.get(label, 0), earlier, later) for fold, (label, earlier, later) in PAIRS
    ]
    for fold, story in folded(STORIES):
        for earlier, later in combinations((unit for unit in story.units if unit.slot), 2):
            if earlier.slot == later.slot and later.change:
                pairs.append((fold, later.change == "!", earlier.text, later.text))
    read.all(text for pair in pairs for text in pair[2:])
    for fold, label, *texts in pairs:
        yield Example(
            pair_features(*ComparedStatement.all([(text, START) for text in texts], read, Classifiers({}))),
            int(label),
            fold,
        )


def matrix(examples: Sequence[Example]) -> csr_matrix:
    ends = np.cumsum([0, *(len(each.features.places) for each in examples)])
    values, places = (
        np.concatenate([getattr(each.features, name) for each in examples]) for name in ("values", "places")
    )
    return csr_matrix((values, places, ends), shape=(len(examples), FEATURES))


def fit_linear(examples: Sequence[Example], *, strength: float = 1.0) -> Vectors:
    labels, counts = [each.label for each in examples], [each.weight for each in examples]
    rows = matrix(examples)
    # What only one example has teaches nothing, and leaving it out keeps the file small.
    seen = np.flatnonzero(rows.getnnz(axis=0) > 1)
    model = LogisticRegression(C=strength, max_iter=500).fit(rows[:, seen], labels, counts)
    weights = np.zeros((FEATURES + 1, len(model.coef_)), np.float32)
    weights[seen], weights[-1] = model.coef_.T, model.intercept_
    return np.hstack([np.zeros_like(weights), weights]) if weights.shape[1] == 1 else weights


def fit_first(examples: dict[str, list[Example]], *, without_fold: int | None = None) -> dict[str, Vectors]:
    weights = {name: fit_linear([each for each in own if each.fold != without_fold]) for name, own in examples.items()}
    return weights | {"topic": fit_topics([story for fold, story in folded(STORIES) if fold != without_fold], read)}


def joint_examples(by_fold: Sequence[Classifiers]) -> list[Example]:
    examples = []
    for fold, story in folded(CONVERSATIONS):
        for place, turn in enumerate(story.turns):
            starts = [unit.start for unit in story.units if unit.turn == place]
            for start, end in own_sentences(turn.text) if starts else ():
                sentence = turn.text[start:end]
                for joint, features in zip(
                    joints(sentence), joint_features(sentence, read, by_fold[fold]), strict=True
                ):
                    examples.append(
                        Example(features, any(joint.start <= each - start <= joint.end for each in starts), fold)
                    )
    # Two statements that are told in one breath.
    shuffled = random.Random(0).sample(
        [(fold, unit) for fold, story in folded(STORIES) for unit in story.units if unit.label in "fr"], 1_200
    )
    for number, ((fold, first), (_, second)) in enumerate(zip(shuffled[::2], shuffled[1::2], strict=True)):
        opening = first.text.rstrip(".!") + (", ", ", and ", " and ")[number % 3]
        sentence = opening + (second.text if second.text.startswith("I") else second.text[0].lower() + second.text[1:])
        for joint, features in zip(joints(sentence), joint_features(sentence, read, by_fold[fold]), strict=True):
            examples.append(Example(features, joint.start < len(opening) <= joint.end, fold))
    return examples


def relation_examples(by_fold: Sequence[Classifiers]) -> tuple[Vectors, np.ndarray, np.ndarray, np.ndarray]:
    """Rows, labels, folds, and whether each is from a story. Each of the pairs is set among a few unrelated statements."""
    rows, labels, folds, from_story = [], [], [], []
    shuffle = random.Random(0)

    def add(
        fold: int, new: ComparedStatement, known: list[ComparedStatement], relations: list[str], is_story: bool
    ) -> None:
        for row, relation in zip(pair_rows(new, known), relations, strict=True):
            (
                rows.append(row),
                labels.append(Judgement._fields.index(relation)),
                folds.append(fold),
                from_story.append(is_story),
            )

    for fold, story in folded(STORIES):
        texts, units = zip(*distilled(story, by_fold[fold]), strict=True)
        sides = ComparedStatement.all(
            [(text, story.turns[unit.turn].at) for text, unit in zip(texts, units, strict=True)], read, by_fold[fold]
        )
        for place, unit in list(enumerate(units))[1:]:
            relation = {"!": "replaces", "+": "adds", "": "adds"}[unit.change]
            relations = [relation if unit.slot and each.slot == unit.slot else "unrelated" for each in units[:place]]
            add(fold, sides[place], sides[:place], relations, True)
    others = [unit.text for story in STORIES for unit in story.units if unit.label in KEPT]
    for fold, (label, earlier, later) in PAIRS:
        known = [earlier, *shuffle.sample(others, shuffle.choice([0, 0, 1, 3, 6]))]
        said = [(later, START + timedelta(days=shuffle.choice([0, 9]))), *((text, START) for text in known)]
        new, *sides = ComparedStatement.all(said, read, by_fold[fold])
        add(fold, new, sides, [RELATIONS[label], *["unrelated"] * (len(sides) - 1)], False)
    return np.array(rows), np.array(labels), np.array(folds), np.array(from_story)


def fit_relation(rows: Vectors, labels: np.ndarray) -> dict[str, Vectors]:
    """Several small networks side by side, as one whose scores are the mean of theirs."""
    mean, spread = rows.mean(axis=0), rows.std(axis=0) + 1e-3
    # A fixed number of passes, which scikit-learn takes for a failure to converge.
    warnings.simplefilter("ignore", ConvergenceWarning)
    options = {"alpha": 0.15, "batch_size": 512, "max_iter": 25, "learning_rate_init": 0.003}
    networks = [
        MLPClassifier([HIDDEN_UNITS], random_state=seed, **options).fit((rows - mean) / spread, labels)
        for seed in range(NETWORKS)
    ]
    hidden = np.hstack([network.coefs_[0] for network in networks]) / spread[:, None]
    hidden_bias = np.hstack([network.intercepts_[0] for network in networks]) - mean @ hidden
    output = np.vstack(
        [*(network.coefs_[1] for network in networks), sum(network.intercepts_[1] for network in networks)]
    )
    return {"relation.hidden": np.vstack([hidden, hidden_bias]), "relation.output": output / NETWORKS}


def report(
    name: str, wanted: Sequence[bool], probabilities: Sequence[float], thresholds: Sequence[float] = (0.3, 0.5)
) -> None:
    truth, scores = np.array(wanted, dtype=bool), np.array(probabilities)
    at = (
        f"from {t}: precision {truth[scores >= t].mean():.2f}, recall {(scores[truth] >= t).mean():.2f}"
        for t in thresholds
    )
    print(f"{name}: {truth.sum()} of {len(truth)}, AUC {roc_auc_score(truth, scores):.3f}", *at, sep="; ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--dry-run", action="store_true", help="write nothing")
    options = parser.parse_args()
    examples = first_examples()
    by_fold = [Classifiers(fit_first(examples, without_fold=fold)) for fold in range(FOLDS)]
    for name, own in examples.items():
        classes = [0, 1, 2] if name == "sort" else [1]
        probabilities = [by_fold[each.fold].probabilities(name, each.features)[classes].sum() for each in own]
        report(name, [each.label in classes for each in own], probabilities)
    at_joints = joint_examples(by_fold)
    joint_by_fold = [
        Classifiers({"joint": fit_linear([e for e in at_joints if e.fold != fold], strength=0.3)})
        for fold in range(FOLDS)
    ]
    report(
        "joint",
        [each.label for each in at_joints],
        [joint_by_fold[e.fold].probability("joint", e.features) for e in at_joints],
    )
    with_joints = [
        Classifiers({**first.weights, **joint.weights}) for first, joint in zip(by_fold, joint_by_fold, strict=True)
    ]
    rows, labels, folds, from_story = relation_examples(with_joints)
    probabilities = np.zeros((len(rows), len(Judgement._fields)))
    for fold in range(FOLDS):
        probabilities[folds == fold] = Classifiers(fit_relation(rows[folds != fold], labels[folds != fold])).relations(
            rows[folds == fold]
        )
    for name, among, place in (
        ("replaces, stories", from_story, 1),
        ("replaces, pairs", ~from_story, 1),
        ("repeats", ..., 3),
    ):
        report(name, labels[among] == place, probabilities[among][:, place], (0.1, 0.3, 0.5, 0.7))
    if not options.dry_run:
        weights = fit_first(examples) | {"joint": fit_linear(at_joints, strength=0.3)} | fit_relation(rows, labels)
        np.save(TOPICS_FILE, weights.pop("topic").astype(np.float16))
        np.savez_compressed(WEIGHTS_FILE, **{name: matrix.astype(np.float16) for name, matrix in weights.items()})


if __name__ == "__main__":
    main()
