"""Reads conversations with labelled questions: MemoryHub's own format, LoCoMo's and LongMemEval's."""

import gzip
import json
import re
import zlib
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from memories.models import Kind
from tenants.schema import Time


class CorpusError(Exception):
    pass


class _Record(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


_Optional = Annotated[str, BeforeValidator(lambda value: "" if value is None else value)]


class Turn(_Record):
    id: str
    text: str
    session: _Optional = ""
    speaker: _Optional = ""
    kind: Kind = Kind.MESSAGE
    at: Time = datetime(2000, 1, 1, tzinfo=UTC)


class Question(_Record):
    question: str = Field(min_length=1, max_length=20_000)
    # The ids of the turns that answer it; none if nothing does.
    evidence: list[str]
    kind: str = "unsorted"
    answer: _Optional = ""
    at: Time | None = None
    # Turns that the evidence overrides, which should rank below it.
    overrides: list[str] = []


class Conversation(_Record):
    id: str
    turns: list[Turn] = Field(min_length=1)
    questions: list[Question]

    def asked_at(self, question: Question) -> datetime:
        return question.at or max(turn.at for turn in self.turns)


def read_corpus(path: Path) -> list[Conversation]:
    conversations = []
    for number, record in enumerate(_records(path), 1):
        try:
            conversation = Conversation.model_validate(_in_own_format(record))
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            raise CorpusError(f"Conversation {number}: {place}: {first['msg'].removeprefix('Value error, ')}") from None
        except KeyError as error:
            raise CorpusError(f"Conversation {number} lacks the field {error}.") from None
        except (TypeError, ValueError, AttributeError) as error:
            raise CorpusError(f"Conversation {number} is malformed: {error}") from None
        _check_ids(number, conversation)
        conversations.append(conversation)
    if not any(conversation.questions for conversation in conversations):
        raise CorpusError(f"{path} holds no questions.")
    return conversations


def _records(path: Path) -> list[Any]:
    """One JSON list, one object, or JSON Lines; gzipped or not."""
    try:
        data = path.read_bytes()
        if data.startswith(b"\x1f\x8b"):
            data = gzip.decompress(data)
        text = data.decode(json.detect_encoding(data))
        records, position, decoder, start = [], 0, json.JSONDecoder(), re.compile(r"\S")
        while found := start.search(text, position):
            value, position = decoder.raw_decode(text, found.start())
            records += value if isinstance(value, list) else [value]
    except (OSError, EOFError, zlib.error) as error:
        raise CorpusError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
    except UnicodeDecodeError as error:
        raise CorpusError(f"{path} is not UTF-8 or UTF-16 at byte {error.start}; save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise CorpusError(f"{path} is not JSON: {error}") from None
    return records


def _check_ids(number: int, conversation: Conversation) -> None:
    ids = Counter(turn.id for turn in conversation.turns)
    if (repeated := ids.most_common(1)[0])[1] > 1:
        raise CorpusError(f"Conversation {number}: two turns have the id {repeated[0]!r}.")
    for place, question in enumerate(conversation.questions, 1):
        if unknown := sorted({*question.evidence, *question.overrides} - set(ids)):
            raise CorpusError(f"Conversation {number}, question {place}: no turn has the id {unknown[0]!r}.")


def _in_own_format(record: Any) -> Any:
    if not isinstance(record, dict):
        raise TypeError("it must be a JSON object")
    if "qa" in record:
        return _from_locomo(record)
    return _from_longmemeval(record) if "haystack_sessions" in record else record


_LOCOMO_KINDS = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}


def _from_locomo(record: dict[str, Any]) -> dict[str, Any]:
    """Leaves out the adversarial questions, whose labels point at misleading turns, and those without a label."""
    chat = record["conversation"]
    sessions = sorted((name for name in chat if re.fullmatch(r"session_\d+", name)), key=lambda name: int(name[8:]))
    turns = [
        {
            "id": turn["dia_id"],
            "session": session,
            "speaker": turn["speaker"],
            "text": turn["text"] + (f" [photo: {turn['blip_caption']}]" if turn.get("blip_caption") else ""),
            "at": datetime.strptime(chat[f"{session}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC),
        }
        for session in sessions
        for turn in chat[session]
    ]
    known, questions = {turn["id"] for turn in turns}, []
    for asked in record["qa"]:
        # Some labels hold several ids in one string, and a few name no turn.
        evidence = sorted(known.intersection(re.findall(r"D\d+:\d+", " ".join(asked["evidence"]))))
        if evidence and (kind := _LOCOMO_KINDS.get(int(asked["category"]))):
            questions.append(
                {"question": asked["question"], "answer": asked.get("answer"), "kind": kind, "evidence": evidence}
            )
    return {"id": record.get("sample_id", "locomo"), "turns": turns, "questions": questions}


def _from_longmemeval(record: dict[str, Any]) -> dict[str, Any]:
    def moment(text: str) -> datetime:
        return datetime.strptime(re.sub(r" \(\w+\)", "", text), "%Y/%m/%d %H:%M").replace(tzinfo=UTC)

    turns, evidence = [], []
    for session, (said, at) in enumerate(zip(record["haystack_sessions"], record["haystack_dates"], strict=True)):
        for place, turn in enumerate(said):
            turn_id = f"{session}:{place}"
            turns.append(
                {"id": turn_id, "session": session, "speaker": turn["role"], "text": turn["content"], "at": moment(at)}
            )
            evidence += [turn_id] if turn.get("has_answer") else []
    has_no_answer = str(record["question_id"]).endswith("_abs")
    question = {
        "question": record["question"],
        "answer": record["answer"],
        "kind": "abstention" if has_no_answer else record["question_type"],
        "evidence": [] if has_no_answer else evidence,
        "at": moment(record["question_date"]),
    }
    return {"id": record["question_id"], "turns": turns, "questions": [question]}
