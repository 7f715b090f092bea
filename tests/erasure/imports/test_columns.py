import io
import json
from datetime import date, datetime, time

import openpyxl
import pytest

from tests.support import succeeded

NOTES = (
    "Team notes;;\r\n;;\r\nNote;Person;Date\r\nInés prefiere la mañana;ines;25/03/2025\r\n"
    "Jürgen ist für die Größe zuständig;jürgen;01/12/2024\r\n"
)
POLISH = (
    "Notes;;\r\ntext;userId;occurredAt\r\nŁukasz mieszka w Łodzi i lubi żółty ser;łukasz;21.02.2025\r\n"
    "Spotkanie w środę o piątej;łukasz;22.02.2025\r\n"
)


def stored(api):
    items = succeeded(api.get("/v1/memories", limit=500))["items"][::-1]
    return [(item["text"], item["userId"], item["occurredAt"]) for item in items]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


def saved(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.slow
@pytest.mark.parametrize(
    "content",
    [
        "Note,Customer,Date\nLikes tea,kim,2025-03-01 09:30",
        "Notes\n\nDate;Time;Comment;Client\n2025-03-01;09:30;Likes tea;kim",
        "Customer Name\tCustomer ID\tMemory\tCreated At\nKim Lee\tkim\tLikes tea\t2025-03-01T09:30:00Z",
        "id,memory,user_id,created_at,updated_at\n7,Likes tea,kim,2025-03-01T09:30:00Z,2025-04-01",
        "text,userId,Person,occurredAt,Date\nLikes tea,kim,Someone else,2025-03-01T09:30:00Z,Q1",
        json.dumps([{"memory": "Likes tea", "customer": "kim", "date": "2025-03-01 09:30"}]),
        json.dumps(
            {"results": [{"id": "7", "memory": "Likes tea", "userId": "kim", "createdAt": "2025-03-01T09:30:00Z"}]}
        ),
        saved(
            workbook(
                Cover=[["Notes of 2025"]],
                Notes=[["Note", "Person", "Date"], ["Likes tea", "kim", datetime.fromisoformat("2025-03-01 09:30")]],
            )
        ),
        saved(
            workbook(
                A=[
                    ["Export"],
                    [],
                    [None, "Text", "User", "Date", "Time"],
                    [None, "Likes tea", "kim", date(2025, 3, 1), time(9, 30)],
                ]
            )
        ),
    ],
    ids=range(9),
)
def test_usual_headers_and_either_spelling_keep_the_person_and_the_date(api, content):
    assert succeeded(api.upload(content))["rejected"] == []
    assert stored(api) == [("Likes tea", "kim", "2025-03-01T09:30:00Z")]


@pytest.mark.parametrize(("text", "encoding"), [(NOTES, "cp1252"), (POLISH, "cp1250"), (POLISH, "utf-16")])
def test_a_dry_run_shows_the_first_rows_as_they_will_be_stored(api, text, encoding):
    report = succeeded(api.upload(text.encode(encoding), dryRun=True, timezone="Europe/Warsaw"))
    assert ([column["field"] for column in report["columns"]], stored(api)) == (["text", "userId", "occurredAt"], [])
    succeeded(api.upload(text.encode(encoding), timezone="Europe/Warsaw"))
    assert [(row["text"], row["userId"], row["occurredAt"]) for row in report["preview"]] == stored(api)
    assert [row[0] for row in stored(api)] == [line.split(";")[0] for line in text.splitlines()[-2:]]


@pytest.mark.parametrize(
    "content",
    [
        "Note,E-mail\nLikes tea,kim",
        "text,Account holder\nLikes tea,kim",
        "text,Kundennummer\nLikes tea,kim",
        "text,Person,Customer\nLikes tea,kim,acme",
        "text,Ref\nLikes tea,\nLikes jam,kim@example.org",
        '{"text": "Likes tea", "userId": "kim"}\n{"text": "Likes jam", "firstName": "Kim"}',
    ],
)
def test_a_column_that_looks_like_a_person_stops_the_import(api, content):
    answer = api.upload(content)
    assert (answer.status_code, answer.json()["code"], stored(api)) == (400, "unmapped_person", [])


def test_columns_are_chosen_by_name(api):
    content = "Summary,Type,Owner,Holder,Score\nLikes tea,note,Ann,kim,3"
    assert "'Summary', 'Type'" in api.upload(content).json()["detail"]
    assert "no column 'Sumary'" in api.upload("text\nA", columns="Sumary=keep").json()["detail"]
    assert "not like Customer=userId" in api.upload(content, columns="Summary=words").json()["detail"]
    succeeded(api.upload(content, columns=["Summary=text", "Holder=userId", "Score=ignore"]))
    (memory,) = succeeded(api.get("/v1/memories"))["items"]
    assert (memory["text"], memory["userId"], memory["metadata"]) == (
        "Likes tea",
        "kim",
        {"Type": "note", "Owner": "Ann"},
    )
    assert succeeded(api.upload("Note,Owner\nShip on Fridays,Ann", columns="Owner=keep"))["imported"] == 1


def test_a_workbook_keeps_merged_people_and_padded_ids_and_names_the_sheets_that_it_left(api):
    book = workbook(
        March=[["Customer", "Note"], [7, "Likes tea"], [None, "Likes jam"], [None, "Open late"]],
        April=[["Note"], ["Rain"]],
    )
    book["March"].merge_cells("A2:A3")
    book["March"]["A2"].number_format = "000"
    warnings = succeeded(api.upload(saved(book)))["warnings"]
    assert ("'April'" in warnings[0], warnings[1].endswith("1 of 3.")) == (True, True)
    succeeded(api.upload(saved(book), sheet="April"))
    assert [row[:2] for row in stored(api)] == [
        ("Likes tea", "007"),
        ("Likes jam", "007"),
        ("Open late", None),
        ("Rain", None),
    ]
    assert "must be one of" in api.upload(saved(book), sheet="May").json()["detail"]


def test_utf8_after_a_long_plain_start_is_read_as_such(api, monkeypatch):
    monkeypatch.setattr("memories.decoding.SAMPLE_BYTES", 16)
    succeeded(api.upload("text\nA long and plain start\nInés"))
    assert stored(api)[1][0] == "Inés"


@pytest.mark.parametrize(
    ("first", "again"),
    [
        ({}, {"timezone": "Europe/Madrid"}),
        ({"dateOrder": "mdy"}, {}),
        ({"columns": "Person=ignore"}, {}),
        ({"columns": ["Person=keep", "Date=keep"]}, {}),
    ],
)
def test_a_file_that_is_read_another_way_doubles_nothing(api, first, again):
    content = "Text;Person;Date\nLikes tea;kim;03/02/2025\nLikes jam;lee;03/02/2025"
    earlier = succeeded(api.upload(content, **{"dateOrder": "dmy"} | first))["importId"]
    report = succeeded(api.upload(content, **{"dateOrder": "dmy"} | again))
    assert ([each["code"] for each in report["rejected"]], len(stored(api))) == (["imported_differently"] * 2, 2)
    assert f"Undo import {earlier}" in report["rejected"][0]["reason"]


def test_the_same_words_of_another_person_or_day_are_new(api):
    succeeded(api.upload("Note,Person,Date\nCalled back,kim,2025-01-02\nCalled back,kim,2025-01-09"))
    again = "Note,Person,Date\nCalled back,lee,2025-01-02\nCalled back,kim,2025-02-01"
    assert succeeded(api.upload(again))["imported"] == 2
