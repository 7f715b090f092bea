"""Makes `locomo-dev` and `beam-dev` from their authors' files: python -m benchmarks.corpora {locomo,beam} SOURCE FILE"""

import argparse
import gzip
import json
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from memories.evaluation.corpus import Conversation, CorpusError, Question, Turn, read_corpus

LOCOMO_DEV = ("conv-26", "conv-41", "conv-43", "conv-47", "conv-49")
BEAM_DEV = (1, 3, 7, 10, 13, 16)
# Abstention has no evidence, and a summary's is a large part of the chat.
BEAM_KINDS_LEFT_OUT = ("abstention", "summarization")
# BEAM's generator ends a user's message with its place in the plan, such as "->-> 1,2".
PLAN_MARK = re.compile(r"\s*->->.*")


def locomo_dev(file: Path, chosen: Sequence[str] = LOCOMO_DEV) -> list[Conversation]:
    """From `locomo10.json`."""
    conversations = {conversation.id: conversation for conversation in read_corpus(file)}
    if missing := [name for name in chosen if name not in conversations]:
        raise CorpusError(f"{file} lacks {', '.join(missing)}. Give LoCoMo's data/locomo10.json.")
    return [conversations[name] for name in chosen]


def beam_dev(repository: Path, chosen: Sequence[int] = BEAM_DEV) -> list[Conversation]:
    """From a checkout of BEAM's repository."""
    conversations = []
    for number in chosen:
        folder = repository / "chats" / "100K" / str(number)
        try:
            turns = list(_beam_turns(json.loads((folder / "chat.json").read_bytes())))
            probes = json.loads((folder / "probing_questions" / "probing_questions.json").read_bytes())
            questions = list(_beam_questions(probes, {turn.id for turn in turns}))
            conversations.append(Conversation(id=f"beam-{number}", turns=turns, questions=questions))
        except OSError as error:
            raise CorpusError(f"Cannot read {error.filename}: {error.strerror}. Give BEAM's repository.") from None
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise CorpusError(f"{folder} is not laid out as BEAM's chats are: {error!r}") from None
    return conversations


def _beam_turns(batches: list[dict[str, Any]]) -> Iterator[Turn]:
    """A batch is a session. A date holds from the message that has it until the next one that does."""
    dated: dict[str, datetime] = {}
    for batch in batches:
        for message in (message for exchange in batch["turns"] for message in exchange):
            if anchor := message.get("time_anchor"):
                dated = {"at": datetime.strptime(anchor, "%B-%d-%Y").replace(tzinfo=UTC)}
            said = {
                "id": message["id"],
                "speaker": message["role"],
                "text": PLAN_MARK.sub("", message["content"]).strip(),
            }
            yield Turn.model_validate(said | dated | {"session": f"session_{batch['batch_number']}"})


def _beam_questions(probes: dict[str, list[dict[str, Any]]], turn_ids: set[str]) -> Iterator[Question]:
    for kind, asked in probes.items():
        for each in asked if kind not in BEAM_KINDS_LEFT_OUT else []:
            if evidence := sorted(turn_ids.intersection(_flattened(each.get("source_chat_ids", []))), key=int):
                yield Question(question=each["question"], answer=each.get("answer"), kind=kind, evidence=evidence)


def _flattened(ids: Any) -> list[str]:
    """The labels are a list, or lists that are named for their part in the question."""
    if isinstance(ids, dict):
        ids = list(ids.values())
    return [each for part in ids for each in _flattened(part)] if isinstance(ids, list) else [str(ids)]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.corpora", description=__doc__)
    parser.add_argument("corpus", choices=["locomo", "beam"])
    parser.add_argument("source", type=Path, help="LoCoMo's locomo10.json, or the folder of BEAM's repository")
    parser.add_argument("file", type=Path, help="where to write the corpus, as gzipped JSON")
    options = parser.parse_args(arguments)
    try:
        conversations = locomo_dev(options.source) if options.corpus == "locomo" else beam_dev(options.source)
        records = [conversation.model_dump(mode="json", exclude_unset=True) for conversation in conversations]
        options.file.write_bytes(gzip.compress(json.dumps(records).encode(), mtime=0))
    except (CorpusError, OSError) as error:
        parser.exit(1, f"{error}\n")
    turns, questions = (sum(len(record[part]) for record in records) for part in ("turns", "questions"))
    print(f"Wrote {options.file}: {turns:,} turns, {questions:,} questions.")


if __name__ == "__main__":
    main()
