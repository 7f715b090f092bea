import pytest

from tests.support import Api

DEEP = {"a": {"a": {"a": {"a": {"a": {"a": {"a": {"a": {"a": 1}}}}}}}}}


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("text", "a\x00b"),
        ("text", "a\ud800b"),
        ("text", " \n"),
        ("text", 5),
        ("text", "x" * 100_001),
        ("userId", "x" * 257),
        ("kind", "episode"),
        ("tags", "one"),
        ("occurredAt", "2025-02-30"),
        ("occurredAt", 1700000000),
        ("validTo", "2001-01-01"),
        ("supersedes", "not-an-id"),
        ("metadata", DEEP),
        ("metadata", {"a": "x" * 17_000}),
        ("metadata", {"a\x00": 1}),
        ("agent", "bob"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_bad_field_is_named_and_nothing_is_written(api, field, value):
    answer = api.send("POST", "/v1/memories", {"text": "A note", field: value})
    assert (answer.status_code, answer["Content-Type"]) == (400, "application/problem+json")
    assert list(answer.json()["errors"]) == [field]
    assert api.listed() == []


def test_unknown_field_or_filter_names_the_nearest(api):
    assert "userId" in api.post("/v1/search", query="x", user_id="kim").json()["errors"]["user_id"][0]
    assert "runId" in api.get("/v1/memories", run="r").json()["errors"]["run"][0]


@pytest.mark.parametrize("body", [b"{", b"[]", b"\xff\xfe\x00", b"[" * 100_000, b'{"text": NaN}'], ids=range(5))
def test_malformed_body_is_a_400(api, body):
    assert api.http.post("/v1/memories", body, content_type="application/json").status_code == 400


@pytest.mark.parametrize(
    "path", ["memories/nope", "memories?cursor=%00", "changes?cursor=abc", "memories?limit=0", "runs/a%00b"]
)
def test_malformed_id_or_cursor_is_a_400(api, path):
    assert api.http.get(f"/v1/{path}").status_code == 400


def test_oversize_body_is_a_413(api):
    assert api.http.post("/v1/memories", b" " * (16 * 2**20 + 1), content_type="application/json").status_code == 413


def test_query_syntax_is_only_text(api):
    api.remember("C++ builds", application="jira-summary", runId="session:main:main")
    assert api.search("C++ & (a|b) !x 'y :*", application="jira-summary", runId="session:main:main")["receiptId"]


@pytest.mark.parametrize("key", ["", "nope", f"mh_{'0' * 32}_{'0' * 48}"])
def test_unknown_key_is_a_401(servers, key):
    answer = Api(key).get("/v1/status")
    assert (answer.status_code, answer["WWW-Authenticate"].split()[0]) == (401, "Bearer")
