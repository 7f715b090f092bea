"""Mine three projects' manuals, and count the questions whose answer and heading reach a 400-token context.

python -m benchmarks.documents FOLDER [--part tuning] [--misses]

FOLDER holds the unpacked source distributions flask-3.0.3 and pip-24.0, and Debian's postgresql-doc-15 unpacked as deb.
Each project gets a workspace of its own.
"""

import argparse
import re
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from statistics import mean

from benchmarks.service import new_key, servers
from consolidation.mining.documents import read_file
from consolidation.mining.pieces import Unsupported
from consolidation.mining.shapes import MineOptions
from consolidation.mining.stored import mined_passages
from consolidation.mining.storing import SourceWriter
from memories.recall.recall import recall
from memories.recall.request import Search
from memories.writing.remember import remember
from memories.writing.request import Remember
from tenants.actor import Actor
from tenants.context import tenant_context
from tenants.keys import authenticate

DATA = Path(__file__).parent / "data"
BUDGET = 400
POSTGRESQL_CHAPTERS = ("runtime-config", "datatype", "backup", "auth-", "tutorial")
PROJECTS = {
    "flask": ("flask-3.0.3", ["docs/**/*.rst", "CHANGES.rst"]),
    "pip": ("pip-24.0", ["docs/html/**/*.md", "docs/html/**/*.rst"]),
    "postgresql": ("deb/usr/share/doc/postgresql-doc-15", [f"html/{name}*.html" for name in POSTGRESQL_CHAPTERS]),
}


def labelled(name: str) -> list[list[str]]:
    return [line.split(" | ") for line in (DATA / name).read_text().splitlines() if not line.startswith("#")]


def mine_manual(actor: Actor, root: Path, patterns: list[str]) -> list[str]:
    """Gives the passages' texts."""
    for path in sorted(path for pattern in patterns for path in root.glob(pattern)):
        source = path.relative_to(root).as_posix()
        with path.open("rb") as file, suppress(Unsupported):
            SourceWriter(actor, MineOptions(source=source), read_file(file, source)).complete()
    with tenant_context(actor.tenant_id):
        return list(mined_passages(actor).values_list("text", flat=True))


def lines_for(actor: Actor, question: str, **filters: object) -> list[str]:
    """The context's items, each on one line, as a reader gets them."""
    context = recall(actor, Search.model_validate({"query": question, "tokenBudget": BUDGET, **filters})).context.text()
    return [" ".join(item.replace("\n  >", " ").split()) for item in re.split(r"\n(?=- \[)", context)[1:]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--part", choices=["tuning", "aside"], help="default: both")
    parser.add_argument("--misses", action="store_true", help="print the context of each question that is missed")
    options = parser.parse_args()
    results: dict[str, list[bool]] = defaultdict(list)
    with servers():
        for project, (folder, patterns) in PROJECTS.items():
            actor = authenticate(new_key(project))
            texts = mine_manual(actor, options.folder / folder, patterns)
            results["passages that end in a lead-in"] += [text.rstrip("*_ ").endswith(":") for text in texts]
            decisions = [row[1:] for row in labelled("document-decisions.txt") if row[0] == project]
            for decision, _ in decisions:
                remember(actor, Remember(text=decision, kind="decision"))
            for decision, question in decisions:
                is_first = any(decision in line for line in lines_for(actor, question)[:1])
                results["the team's decision comes first"].append(is_first)
                if options.misses and not is_first:
                    print(f"\n{question} [{decision}]", *lines_for(actor, question), sep="\n  ")
            for name, part, heading, answer, question in labelled("document-questions.txt"):
                if name == project and options.part in (None, part):
                    lines = lines_for(actor, question)
                    # The file's name, in the brackets, is no heading.
                    said = [line.partition("] ")[2].casefold() for line in lines]
                    is_answered = any(heading.casefold() in line and answer.casefold() in line for line in said)
                    for group in ("answered", f"answered, {part}", f"answered, {project}"):
                        results[group].append(is_answered)
                    if options.misses and not is_answered:
                        print(f"\n{question} [{heading}: {answer}]", *lines, sep="\n  ")
    for name, outcomes in sorted(results.items()):
        print(f"{name}: {sum(outcomes)} of {len(outcomes)} ({mean(outcomes):.1%})")


if __name__ == "__main__":
    main()
