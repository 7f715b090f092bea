"""Scores the facts that are read from ordinary notes: `python -m benchmarks.graph [--set-aside] [--mistakes]`."""

import argparse
from datetime import date
from pathlib import Path

from consolidation.distil.own_words import own_sentences
from consolidation.graph import grammar
from consolidation.graph.material import GraphText
from memories.graph.triples import key_of

DATA = Path(__file__).with_name("data")
Fact = tuple[str, str, str]


def labelled(name: str) -> dict[str, list[Fact]]:
    notes = {}
    for line in (DATA / name).read_text().splitlines():
        note, _, facts = line.partition(" | ")
        if not line.startswith("#"):
            parts = (fact.split(" > ") for fact in facts.split(" ; ") if fact)
            notes[note] = [(subject, predicates, object) for subject, predicates, object in parts]
    return notes


def found_in(note: str) -> list[Fact]:
    (found,) = grammar.read([GraphText([note[start:end] for start, end in own_sentences(note)], date(2026, 7, 1))])
    return [(fact.subject.name, fact.predicate, fact.object.name) for fact in found.facts if not fact.is_denial]


def matches(found: Fact, label: Fact) -> bool:
    """Both names in full, the right way round, and one of the label's predicates."""
    return found[1] in label[1].split("/") and all(key_of(found[end]) == key_of(label[end]) for end in (0, 2))


def score(name: str, *, show_mistakes: bool = False) -> tuple[float, float]:
    """Precision and recall."""
    notes, right, given, recalled = labelled(name), 0, 0, 0
    for note, labels in notes.items():
        found = found_in(note)
        wrong = [fact for fact in found if not any(matches(fact, label) for label in labels)]
        missed = [label for label in labels if not any(matches(fact, label) for fact in found)]
        given, right, recalled = (
            given + len(found),
            right + len(found) - len(wrong),
            recalled + len(labels) - len(missed),
        )
        if show_mistakes and (wrong or missed):
            print(f"{note}\n    wrong: {wrong}\n    missed: {missed}")
    wanted, without = sum(map(len, notes.values())), sum(not labels for labels in notes.values())
    precision, recall = right / max(given, 1), recalled / wanted
    print(
        f"{name}: {len(notes)} notes, {without} with no fact; precision {precision:.2f} of {given}, recall {recall:.2f} of {wanted}"
    )
    return precision, recall


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set-aside", action="store_true", help="also score the notes that are not to be tuned on")
    parser.add_argument("--mistakes", action="store_true", help="print those made on the other notes")
    options = parser.parse_args()
    score("graph-notes.txt", show_mistakes=options.mistakes)
    if options.set_aside:
        score("unseen-graph-notes.txt")
