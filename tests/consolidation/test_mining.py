import base64
import io
import json

import pytest
from django.core.management import call_command
from hypothesis import given
from hypothesis import strategies as st
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from consolidation.mining import sources
from consolidation.mining.documents import paragraphs
from tests.support import succeeded

NOTES = "# Team\n\nStand-up is at 09:00.\n\nLantern uses Redis.\n\nLunch is at noon.\n"


def mine(api, text, source="notes.md", **fields):
    body = {"content": base64.b64encode(text).decode()} if isinstance(text, bytes) else {"text": text}
    mined = succeeded(api.post("/v1/sources", source=source, **body, **fields))
    return mined["added"], mined["unchanged"], mined["retired"], mined["facts"]


def passages(api, **filters):
    return succeeded(api.get("/v1/memories", kinds="reference,message", **filters))["items"][::-1]


def facts(api):
    return [fact["object"] for fact in succeeded(api.get("/v1/graph/facts"))["items"]]


def test_rerun_changes_only_what_the_edit_changed(api):
    assert mine(api, NOTES) == (3, 0, 0, 1)
    cursor = succeeded(api.get("/v1/changes"))["nextCursor"]
    assert mine(api, NOTES.replace("\n", "\r\n").encode("utf-16")) == (0, 3, 0, 0)
    assert succeeded(api.get("/v1/changes", cursor=cursor))["items"] == []
    assert mine(api, NOTES.replace("Lantern uses Redis.", "Lantern uses Kafka.\nIt is new.")) == (1, 2, 1, 1)
    assert facts(api) == ["Kafka"]
    assert passages(api)[1]["metadata"] == {"line": 8, "lastLine": 8, "section": "Team"}
    assert mine(api, NOTES) == (1, 2, 1, 1)
    assert facts(api) == ["Redis"]


def test_mining_again_undoes_no_correction_or_erasure(api):
    mine(api, NOTES)
    standup, redis, _ = passages(api)
    api.remember("Stand-up is at 09:30.", supersedes=standup["id"])
    succeeded(api.delete(f"/v1/memories/{redis['id']}"))
    assert mine(api, NOTES) == (0, 2, 0, 0)
    assert "09:00" not in api.search("when is stand-up")["context"]
    assert facts(api) == []


def test_rerun_finishes_an_interrupted_one(api, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sources, "save", lambda *_: 1 / 0)
        assert api.post("/v1/sources", source="notes.md", text=NOTES).status_code == 500
    assert mine(api, NOTES) == (0, 3, 0, 1)


def test_html_and_pdf_keep_their_words_and_places(api):
    mine(api, "<html><script>x()</script><h1>Ops</h1>\n<p>Caf&eacute; <b>opens</b>\n at 8<!-- no --></html>", "a")
    assert [(each["text"], each["metadata"]["line"]) for each in passages(api)] == [("Ops", 1), ("Café opens at 8", 2)]
    writer, file, stream = PdfWriter(), io.BytesIO(), DecodedStreamObject()
    writer.add_blank_page(200, 200)
    page = writer.add_blank_page(200, 200)
    font = DictionaryObject(
        {NameObject("/Subtype"): NameObject("/Type1"), NameObject("/BaseFont"): NameObject("/Helvetica")}
    )
    page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): DictionaryObject({NameObject("/F"): font})})
    stream.set_data(b"BT /F 9 Tf (The key is under the planter) Tj ET")
    page.replace_contents(stream)
    writer.write(file)
    mine(api, file.getvalue(), "b.pdf")
    (passage,) = passages(api, source="b.pdf")
    assert (passage["text"], passage["metadata"]) == ("The key is under the planter", {"page": 2})
    damaged = api.post("/v1/sources", source="b.pdf", content=base64.b64encode(file.getvalue()[:80]).decode())
    assert (damaged.status_code, len(passages(api, source="b.pdf"))) == (400, 1)


@pytest.mark.parametrize(
    "chat",
    [
        "User: Yes\nAssistant: Sure?\nUser: Yes",
        json.dumps(
            [
                {"role": role, "content": text}
                for role, text in (("user", "Yes"), ("assistant", "Sure?"), ("user", "Yes"))
            ]
        ),
        "\n".join(
            json.dumps({"message": {"role": role, "content": [{"type": "text", "text": text}]}})
            for role, text in (
                ("user", "Yes"),
                ("assistant", "Sure?"),
                ("user", "<memoryhub-context>x</memoryhub-context>Yes"),
            )
        ),
    ],
)
def test_transcript_becomes_turns(api, chat):
    assert (mine(api, chat, "chat"), mine(api, chat, "chat")) == ((3, 0, 0, 0), (0, 3, 0, 0))
    assert [f"{each['speaker'].lower()} {each['text']}" for each in passages(api)] == [
        "user Yes",
        "assistant Sure?",
        "user Yes",
    ]


def test_broken_line_of_a_transcript_is_reported(api):
    mined = succeeded(
        api.post("/v1/sources", source="chat.jsonl", text='{"role": "user", "content": "Hi"}\n{"role": "as')
    )
    assert (mined["added"], mined["refused"]) == (1, ["line 2: This is not valid JSON."])


def test_folder_respects_gitignore_and_retires_removed_files(team, api, tmp_path):
    files = {
        ".gitignore": "*.log\nbuild/",
        "a.py": "def a():\n\n    pass\n\n\nb = 1",
        "x.log": "no",
        "build/b.md": "no",
    }
    files |= {"docs/.gitignore": "!keep.log", "docs/keep.log": "Kept", ".env": "no", "logo.png": "\0\1"}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    call_command("mine", tmp_path, tenant=team.name, workspace="main", source="repo")
    assert [each["text"] for each in passages(api)] == ["def a():\n\n    pass", "b = 1", "Kept"]
    (tmp_path / "a.py").unlink()
    call_command("mine", tmp_path, tenant=team.name, workspace="main", source="repo")
    assert [each["source"] for each in succeeded(api.get("/v1/sources"))["items"]] == ["repo/docs/keep.log"]


@given(
    st.lists(st.sampled_from(["word", "# Head", "```", " ", "\n", "\n\n", "  x"])),
    st.sampled_from(["markdown", "code"]),
)
def test_passages_are_verbatim_at_their_lines_and_lose_nothing(parts, format):
    text = "".join(parts)
    pieces = list(paragraphs(text, format))
    assert "".join("".join(piece.text.split()) for piece in pieces) == "".join(text.split())
    for piece in pieces:
        assert piece.text in "\n".join(text.split("\n")[piece.place["line"] - 1 : piece.place["lastLine"]])
