import gzip
import json
from io import StringIO
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from tests.consolidation.chat_double import Reply, chat_double

KITTEN, RAIN, ASKED = "I adopted a kitten.", "It rained all week.", "Which pet did Ben adopt?"
OWN = {
    "id": "one",
    "turns": [{"id": "a", "text": RAIN}, {"id": "b", "text": KITTEN, "speaker": "Ben"}],
    "questions": [{"question": ASKED, "answer": "A kitten", "kind": "pets", "evidence": ["b"]}],
}
LOCOMO = {
    "sample_id": "one",
    "conversation": {
        "session_1_date_time": "1:56 pm on 8 May, 2023",
        "session_1": [
            {"speaker": "Ana", "dia_id": "D1:1", "text": RAIN},
            {"speaker": "Ben", "dia_id": "D1:2", "text": KITTEN},
        ],
    },
    "qa": [
        {"question": ASKED, "answer": "A kitten", "evidence": ["D1:2"], "category": 4},
        {"question": "Which pet did Ana adopt?", "evidence": ["D1:2"], "category": 5},
    ],
}
LONGMEMEVAL = {
    "question_id": "one",
    "question_type": "single-session-user",
    "question": "Which pet did I adopt?",
    "answer": "A kitten",
    "question_date": "2023/05/30 (Tue) 23:40",
    "haystack_dates": ["2023/05/20 (Sat) 02:21"],
    "haystack_sessions": [
        [{"role": "assistant", "content": RAIN}, {"role": "user", "content": KITTEN, "has_answer": True}]
    ],
}


def evaluate(path, *options):
    call_command("eval", str(path), *options, stdout=(output := StringIO()), stderr=StringIO())
    return json.loads(output.getvalue()) if "--json" in options else output.getvalue()


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (path := tmp_path / "corpus").write_bytes(
            content if isinstance(content, bytes) else json.dumps(content).encode()
        )
        return path

    return save


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        ([OWN], "pets"),
        (gzip.compress(json.dumps([OWN]).encode()), "pets"),
        (json.dumps([OWN]).encode("utf-16"), "pets"),
        (json.dumps(OWN).encode("utf-8-sig") + b"\r\n", "pets"),
        ([LOCOMO], "single-hop"),
        ([LONGMEMEVAL], "single-session-user"),
    ],
)
def test_each_format_is_read_and_reported_by_kind(saved, content, kind):
    kinds = evaluate(saved(content), "--json")["kinds"]
    assert list(kinds) == ["all answerable", kind]
    assert (kinds[kind]["questions"], kinds[kind]["recall@1"]["mean"]) == (1, 1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"id,text", "is not JSON"),
        (b"", "holds no questions"),
        ([OWN | {"turns": [{"id": "b"}]}], "turns.0.text: Field required"),
        ([OWN | {"turns": OWN["turns"][:1]}], "no turn has the id 'b'"),
        ([OWN | {"turns": OWN["turns"] * 2}], "two turns have the id"),
        ([7], "must be a JSON object"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(saved, content, message):
    with pytest.raises(CommandError, match=message):
        evaluate(saved(content))


def test_a_chat_endpoint_answers_from_the_context_and_is_graded(saved, settings):
    with chat_double(Reply("A kitten."), Reply("Yes."), Reply(status=500)) as double:
        settings.CHAT_URL = double.url
        assert evaluate(saved([OWN]), "--json")["kinds"]["pets"]["answers"]["mean"] == 1
        assert KITTEN in double.requests[0]["messages"][1]["content"]
        with pytest.raises(CommandError, match="answered 500"):
            evaluate(saved([OWN]))
        assert "conversational signals" in evaluate(saved([OWN]), "--no-answers", "--ablate")


def test_notes_that_nothing_was_fitted_on_are_recalled_and_off_topic_questions_get_nothing():
    kinds = evaluate(Path(__file__).parents[3] / "benchmarks/data/unseen-notes.json", "--json")["kinds"]
    assert kinds["all answerable"]["recall@10"]["mean"] >= 0.93
    assert kinds["all answerable"]["empty"]["mean"] <= 0.02
    assert kinds["off-topic"]["empty"]["mean"] >= 0.7
    assert kinds["correction"]["overrides"]["mean"] >= 0.8
