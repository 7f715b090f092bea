"""`benchmarks.corpora`, on invented files in the published layouts."""

import json

import pytest

from benchmarks.corpora import BEAM_DEV, LOCOMO_DEV, main
from memories.evaluation.corpus import read_corpus

LOCOMO = {
    "conversation": {
        "session_1_date_time": "1:56 pm on 8 May, 2023",
        "session_1": [{"dia_id": "D1:1", "speaker": "Kim", "text": "I keep bees.", "blip_caption": "a hive"}],
    },
    "qa": [
        {"question": "What does Kim keep?", "answer": "Bees", "evidence": ["D1:1"], "category": 4},
        {"question": "What does Lee keep?", "evidence": ["D1:1"], "category": 5},
    ],
}
CHAT = [
    {
        "batch_number": 1,
        "turns": [
            [
                {"role": "user", "id": 2, "time_anchor": "March-15-2024", "content": "I keep bees. ->-> 1,1"},
                {"role": "assistant", "id": 3, "content": "How many hives?"},
            ]
        ],
    },
    {
        "batch_number": 2,
        "turns": [[{"role": "user", "id": 10, "time_anchor": "April-05-2024", "content": "I sold them. ->-> 2,N/A"}]],
    },
]
PROBES = {
    "abstention": [{"question": "Do I keep hens?"}],
    "knowledge_update": [{"question": "Do I keep bees?", "answer": "No", "source_chat_ids": {"new": [10], "old": [2]}}],
    "event_ordering": [{"question": "What came first?", "source_chat_ids": [[2, 2], 3, 99]}],
    "summarization": [{"question": "Sum it up.", "source_chat_ids": [2, 3, 10]}],
}


def write_beam(repository, chat):
    for number in (*BEAM_DEV, 2):
        folder = repository / "chats" / "100K" / str(number)
        (folder / "probing_questions").mkdir(parents=True)
        (folder / "chat.json").write_text(json.dumps(chat))
        (folder / "probing_questions" / "probing_questions.json").write_text(json.dumps(PROBES))


def made(corpus, source, folder):
    main([corpus, str(source), str(folder / "made.json.gz")])
    return read_corpus(folder / "made.json.gz")


def test_locomo_gives_the_chosen_conversations_as_eval_reads_them(tmp_path, capsys):
    source = tmp_path / "locomo10.json"
    source.write_text(json.dumps([LOCOMO | {"sample_id": name} for name in ("conv-30", *LOCOMO_DEV)]))
    assert made("locomo", source, tmp_path) == read_corpus(source)[1:]
    assert "5 turns, 5 questions" in capsys.readouterr().out


def test_beam_gives_dated_turns_without_plan_marks_and_the_questions_with_evidence(tmp_path):
    write_beam(tmp_path, CHAT)
    chats = made("beam", tmp_path, tmp_path)
    assert [chat.id for chat in chats] == [f"beam-{number}" for number in BEAM_DEV]
    assert [(turn.id, turn.session, turn.speaker, turn.text, str(turn.at.date())) for turn in chats[0].turns] == [
        ("2", "session_1", "user", "I keep bees.", "2024-03-15"),
        ("3", "session_1", "assistant", "How many hives?", "2024-03-15"),
        ("10", "session_2", "user", "I sold them.", "2024-04-05"),
    ]
    assert [(each.kind, each.answer, each.evidence) for each in chats[0].questions] == [
        ("knowledge_update", "No", ["2", "10"]),
        ("event_ordering", "", ["2", "3"]),
    ]


@pytest.mark.parametrize(
    ("corpus", "source", "message"),
    [("locomo", "one.json", "lacks conv-41"), ("beam", "missing", "Cannot read"), ("beam", ".", "not laid out")],
)
def test_a_wrong_source_is_named_and_nothing_is_written(tmp_path, capsys, corpus, source, message):
    (tmp_path / "one.json").write_text(json.dumps(LOCOMO | {"sample_id": "conv-26"}))
    write_beam(tmp_path, [{"messages": []}])
    with pytest.raises(SystemExit):
        made(corpus, tmp_path / source, tmp_path)
    assert message in capsys.readouterr().err
    assert not (tmp_path / "made.json.gz").exists()
