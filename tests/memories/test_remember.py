import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import Api, in_parallel, succeeded

STORABLE = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\x00"), min_size=1).filter(str.strip)


@pytest.mark.parametrize(
    "text", ["👩‍👩‍👧 🇸🇪", "مرحبا \u202eבעולם", "仓库的备份", "'; DROP TABLE x; --", "<b>%s {0}</b>", " a\r\n\tb "]
)
def test_text_comes_back_exactly_as_sent(api, text):
    memory = succeeded(api.get(f"/v1/memories/{api.remember(text, tags=[text], speaker=text, runId=text)}"))
    assert (memory["text"], memory["tags"], memory["speaker"], memory["runId"]) == (text, [text], text, text)


@pytest.mark.slow
def test_any_text_is_kept_verbatim_and_can_be_searched_for(team, api):
    team.set_policy(guard_secrets="allow")

    @settings(max_examples=40)
    @given(STORABLE)
    def check(text):
        assert succeeded(api.get(f"/v1/memories/{api.remember(text)}"))["text"] == text
        assert api.search(text)["tokens"] <= 2_000

    check()


def test_idempotency_key_gives_the_first_id_and_refuses_another_body(api):
    first, again = (api.post("/v1/memories", text="Hello", kind="message", idempotencyKey="k") for _ in range(2))
    assert (first.status_code, again.status_code, again.json()["id"]) == (201, 200, first.json()["id"])
    assert api.post("/v1/memories", text="Bye", idempotencyKey="k").status_code == 409


@pytest.mark.slow
@pytest.mark.parametrize("fields", [{}, {"kind": "message", "idempotencyKey": "k"}])
def test_parallel_duplicates_make_one_memory(api, fields):
    ids = in_parallel(lambda _: Api(api.key).remember("Invoices go out on the 3rd", **fields), 20)
    assert list(set(ids)) == api.listed()


def test_saying_a_message_twice_is_two_events(api):
    assert api.remember("Yes", kind="message") != api.remember("Yes", kind="message")


def test_batch_is_all_or_nothing(api):
    answer = api.post("/v1/memories/batch", items=[{"text": "Fine"}, {"text": "Not", "visibility": "user"}])
    assert (answer.status_code, list(answer.json()["errors"]), api.listed()) == (400, ["items.1.visibility"], [])


def test_writing_a_key_again_supersedes_and_history_keeps_both(api):
    old = api.remember("The office is in Berlin", key="office", occurredAt="2024-01-01")
    known_then = succeeded(api.get(f"/v1/memories/{old}"))["recordedAt"]
    new = api.remember("The office is in Lisbon", key="office", occurredAt="2025-01-01")
    question = "where is the office"
    assert api.found(question) == api.found(question, validAt="2025-01-01") == [new]
    assert api.found(question, validAt="2024-06-01") == api.found(question, asOf=known_then) == [old]
    assert set(api.found(question, includeSuperseded=True)) == {old, new}
    refused = api.post("/v1/memories", text="The office is in Rome", supersedes=old)
    assert refused.status_code == 409 and new in refused.content.decode()


def test_replacement_may_not_be_narrower(api):
    assert api.post("/v1/memories", text="New", supersedes=api.remember("Old"), visibility="private").status_code == 400


def test_expired_memory_is_not_recalled(api):
    api.remember("The door code is 4471", expiresAt="2020-01-01")
    assert api.found("door code") == []


@pytest.mark.parametrize(
    ("given_time", "stored"),
    [("2025-03-01", "T00:00:00Z"), ("2025-03-01T09:00:00", "T09:00:00Z"), ("2025-03-01T09:00:00+09:00", "T00:00:00Z")],
)
def test_times_with_and_without_a_zone_come_back_in_utc(api, given_time, stored):
    assert (
        succeeded(api.post("/v1/memories", text="A note", validFrom=given_time))["validFrom"] == f"2025-03-01{stored}"
    )


def test_provenance_says_how_it_is_known(api):
    memory = api.remember("The limit is 5", sourceKind="document", source="limits.md")
    newer = api.remember("The limit is 6", supersedes=memory)
    provenance = str(succeeded(api.get(f"/v1/memories/{memory}/provenance")))
    assert "limits.md" in provenance and "ada" in provenance and newer in provenance


def test_list_pages_neither_skip_nor_repeat(api):
    written = succeeded(api.post("/v1/memories/batch", items=[{"text": f"Note {n}"} for n in range(7)]))["items"]
    seen, cursor = [], {}
    while cursor is not None:
        page = succeeded(api.get("/v1/memories", limit=3, **cursor))
        seen += [item["id"] for item in page["items"]]
        cursor = page["nextCursor"] and {"cursor": page["nextCursor"]}
    assert seen == [item["id"] for item in reversed(written)]


@pytest.mark.slow
def test_feed_gives_each_change_once_while_writers_race(api):
    def write_or_read(index):
        client, seen, cursor = Api(api.key), [], {}
        if index:
            return [client.remember(f"Note {index}.{n}") for n in range(5)]
        while len(seen) < 30:
            page = succeeded(client.get("/v1/changes", **cursor))
            seen, cursor = seen + [change["memoryId"] for change in page["items"]], {"cursor": page["nextCursor"]}
        return seen

    seen, *written = in_parallel(write_or_read, 7)
    assert sorted(seen) == sorted(memory for own in written for memory in own)


@pytest.mark.parametrize(
    "given", ["2030-04-03T02:48:00-21:12", "2030-04-04T23:00:00+23:00", "2030-04-04T01:00:00.5+01:00:00.5"]
)
def test_a_time_in_a_zone_that_no_place_has_keeps_its_moment(api, given):
    memory = api.get(f"/v1/memories/{api.remember('The lease ends', expiresAt=given, occurredAt=given)}").json()
    assert memory["expiresAt"] == memory["occurredAt"] == "2030-04-04T00:00:00Z"
    assert api.post("/v1/search", query="lease", asOf=given, validAt=given).status_code == 200
