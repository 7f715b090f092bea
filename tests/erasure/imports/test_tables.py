import json

import pytest

from erasure.imports import storing
from tenants.models import Plan, Tenant
from tests.support import ALL_SCOPES, succeeded

CLEAN = 'text,userId,occurredAt,tags\n"Café, then\nlunch",007,2025-03-25,a|b\nTea for Inés,kim,2025-04-02,\n'
EXPECTED = [
    ("Café, then\nlunch", "007", "2025-03-25T00:00:00Z", ["a", "b"]),
    ("Tea for Inés", "kim", "2025-04-02T00:00:00Z", []),
]
ROWS = [dict(zip(("Text", "user_id", "Occurred At", "tags"), row, strict=True)) for row in EXPECTED]


def stored(api, **filters):
    items = succeeded(api.get("/v1/memories", limit=500, **filters))["items"][::-1]
    return [(item["text"], item["userId"], item["occurredAt"], item["tags"]) for item in items]


def counts(answer):
    report = succeeded(answer)
    return report["imported"], report["unchanged"], [each["line"] for each in report["rejected"]]


@pytest.mark.slow
@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.encode("cp1252"),
        f"```csv\n{CLEAN}```".replace("2025-04-02", "02.04.2025"),
        "Notes, 2025\n\n" + CLEAN.replace(",", ";").replace("é;", "é,") + ";;;\n",
        CLEAN.replace("text,userId,occurredAt", "TEXT, User ID ,occurred_at"),
        CLEAN.replace("2025-03-25", "25/03/2025").replace("2025-04-02", "02/04/2025"),
        CLEAN.replace("2025-03-25", "3/25/25").replace("2025-04-02", "4/2/25"),
        CLEAN.replace("2025-03-25", "25 Mar 2025 02:00 UTC+2").replace("2025-04-02", "45749"),
        "\n".join(map(json.dumps, ROWS)).encode("utf-16-le"),
        json.dumps({"items": ROWS}, indent=2),
    ],
    ids=range(11),
)
def test_file_as_people_save_it_reads_like_a_clean_one(api, content):
    assert counts(api.upload(content)) == (2, 0, [])
    assert stored(api) == EXPECTED


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("text,occurredAt\nA,2025-01-01\nB,01/02/2025", "line 3 has 01/02/2025"),
        ("text,visiblity\nA,private", "the nearest is visibility"),
        ("text,Text\nA,B", "twice"),
        ("name,age\nKim,3", "`text` column"),
        ('[{"text": "A"}, {"te', "after record 1"),
        ('```json\n[\n  {\n    "text": "A"\n  }\n]\n```', "what is now line 2"),
        (b"SQLite format 3\0" + b"x" * 999, "damaged"),
        (b"PK\x03\x04broken", "damaged"),
        ("", "empty"),
    ],
)
def test_fault_of_the_whole_file_is_named_and_nothing_is_written(api, content, cause):
    answer = api.upload(content)
    assert (answer.status_code, stored(api)) == (400, [])
    assert cause in answer.json()["detail"]


def test_each_rejected_record_is_reported_by_line_and_a_dry_run_says_the_same(api):
    content = 'text,kind,validFrom\n"Two\nlines",Fact,\nA,gossip,\n,fact,\nB,fact,March 2025\nC,fact,,extra\nD\0,,\nE,,\nE,,\n'
    assert counts(api.upload(content, dryRun=True)) == (2, 1, [4, 5, 6, 7, 8])
    assert api.listed() == succeeded(api.get("/v1/changes"))["items"] == []
    assert counts(api.upload(content)) == (2, 1, [4, 5, 6, 7, 8])


def test_second_run_finishes_the_first_whoever_runs_it(team, api, monkeypatch):
    content = "text,kind,key\n" + "ok,message,\n" * 3 + "on,,light\noff,,light\non,,light\n"
    monkeypatch.setattr(storing, "BATCH", 2)
    with monkeypatch.context() as patch:
        writes = iter([storing.write, storing.write])
        patch.setattr(storing, "write", lambda *given, **named: next(writes)(*given, **named))
        assert api.upload(content).status_code == 500
    assert counts(team.client("bob", scopes=ALL_SCOPES).upload(content)) == (2, 4, [])
    assert [row[0] for row in stored(api)] == ["ok", "ok", "ok", "on"]


def test_import_brings_no_erased_text_back_and_reports_redactions(api):
    succeeded(api.delete(f"/v1/memories/{api.remember('Locker code is plum')}"))
    report = succeeded(api.upload("text,sourceKind\nLocker code is plum,user\nUse AKIAZ7Q4R2M6T3W5Y8KD,user"))
    assert ([each["code"] for each in report["rejected"]], report["redactions"][0]["line"]) == (["erased"], 3)


def test_import_is_metered_and_export_is_not(team, api):
    Tenant.objects.filter(id=team.tenant_id).update(plan=Plan.objects.create(name=team.name, monthly_operations=2))
    assert counts(api.upload(CLEAN)) == (2, 0, [])
    assert counts(api.upload(CLEAN)) == (0, 2, [])
    assert api.upload("text\nOne more").status_code == 429
    assert api.export().startswith(b"SQLite")
