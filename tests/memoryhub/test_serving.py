import asyncio
import json
import threading
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memoryhub.serving import bodies, gateway
from memoryhub.serving.gateway import Gateway
from memoryhub.serving.lanes import Lane, Overloaded, lane_of


@given(
    st.lists(st.tuples(st.sampled_from(["enter", "enter", "leave", "give up"]), st.sampled_from("abc")), max_size=40)
)
def test_a_lane_keeps_its_limits_and_leaves_no_slot_idle_that_someone_may_take(steps):
    async def play():
        lane, asking = Lane(3, 2, 60), []
        for step, caller in steps:
            own = [(name, task) for name, task in asking if name == caller and task.done() == (step == "leave")]
            if step == "enter":
                asking.append((caller, asyncio.create_task(lane.enter(caller))))
            elif own:
                asking.remove(own[0])
                lane.leave(caller) if step == "leave" else own[0][1].cancel()
            for _ in range(5):
                await asyncio.sleep(0)
            working = Counter(name for name, task in asking if task.done())
            assert working.total() <= 3 and max(working.values(), default=0) <= 2
            assert working.total() == 3 or all(working[name] == 2 for name, task in asking if not task.done())

    asyncio.run(play())


def test_a_newcomer_goes_before_a_tenant_with_a_backlog_whose_excess_is_refused_at_once():
    async def play():
        lane = Lane(2, 2, 60)
        busy = [asyncio.create_task(lane.enter("busy")) for _ in range(45)]
        quiet = asyncio.create_task(lane.enter("quiet"))
        await asyncio.sleep(0)
        assert [type(task.exception()) for task in busy if task.done()] == [type(None)] * 2 + [Overloaded] * 3
        lane.leave("busy")
        await quiet
        assert not busy[2].done()

    asyncio.run(play())


@pytest.mark.parametrize(
    ("request_line", "body", "lane"),
    [
        ("POST /v1/search", b"", "read"),
        ("GET /v1/erasures", b"", "read"),
        ("POST /mcp", b'{"params": {"name": "recall"}}', "read"),
        ("POST /mcp", b'{"params": {"name": "remember"}}', "change"),
        ("DELETE /v1/memories/1", b"", "change"),
        ("DELETE /v1/memories/1?cascade=true", b"", "bulk"),
        ("POST /v1/memories/batch", b"", "bulk"),
        ("POST /import", b"", "file"),
        ("GET /readyz", b"", "probe"),
    ],
)
def test_requests_find_their_lanes(request_line, body, lane):
    method, address = request_line.split()
    path, _, query = address.partition("?")
    assert lane_of({"REQUEST_METHOD": method, "PATH_INFO": path, "QUERY_STRING": query}, body) == lane


async def call(app, path, parts, *, stalls=False, length=None):
    """The status, and the body."""
    left, sent = list(parts), []
    headers = [(b"content-length", str(length).encode())] if length else []
    scope = {"method": "POST", "path": path, "query_string": "q=é".encode(), "http_version": "1.1", "headers": headers}

    async def receive():
        while not left:
            await asyncio.sleep(60)
        return {"type": "http.request", "body": left.pop(0), "more_body": bool(left) or stalls}

    async def send(message):
        sent.append(message)

    await app(scope, receive, send)
    return sent[0]["status"], b"".join(message["body"] for message in sent[1:])


def echo(environ, start_response):
    body = environ["wsgi.input"].read()
    start_response("200 OK", [])
    return [body[:3], body[3:]]


def test_a_body_that_stalls_gets_a_408_and_never_reaches_the_application(monkeypatch):
    monkeypatch.setattr(bodies, "LONGEST_SILENCE_SECONDS", 0.01)
    status, answer = asyncio.run(call(Gateway(None, 1), "/v1/memories", [b'{"te'], stalls=True))
    assert (status, json.loads(answer)["code"]) == (408, "request_timeout")


def test_only_a_file_is_read_past_the_limit_and_a_long_answer_arrives_whole(settings, monkeypatch):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 4
    monkeypatch.setattr(gateway, "MOST_BYTES_AT_ONCE", 2)
    parts = [b"abc", b"de", b"", b"fgh"]
    for path, length, seen in (("/import", 8, b"abcdefgh"), ("/import", 0, b"abcdefgh"), ("/v1/search", 0, b"abcde")):
        assert asyncio.run(call(Gateway(echo, 1), path, parts, length=length)) == (200, seen)


def test_a_read_is_served_while_batches_and_changes_hold_their_slots():
    released = threading.Event()

    def application(environ, start_response):
        assert environ["PATH_INFO"] == "/v1/search" or released.wait(60)
        return echo(environ, start_response)

    async def play():
        app = Gateway(application, 1)
        stuck = [asyncio.create_task(call(app, path, [b""])) for path in ("/v1/memories/batch", "/v1/memories") * 8]
        assert await call(app, "/v1/search", [b"tea"]) == (200, b"tea")
        released.set()
        assert {status for status, _ in await asyncio.gather(*stuck)} == {200}

    asyncio.run(play())


@pytest.mark.slow
def test_a_list_past_every_limit_is_refused_before_it_is_parsed_whole(api):
    body = json.dumps({"items": [{"text": "a", "tags": ["b", "c"]}] * 10_001}) + " and no JSON from here on"
    answer = api.http.post("/v1/memories/batch", body, content_type="application/json")
    assert (answer.status_code, answer.json()["errors"]) == (400, {"items": ["has more than 10,000 items"]})
    assert api.remember("a, " * 20_000)


@pytest.mark.parametrize(("items", "fields"), [(1, 20_000), (500, 40)])
def test_thousands_of_unknown_fields_are_refused_without_describing_each(api, items, fields):
    item = {"text": "a"} | {f"field{number}": 0 for number in range(fields)}
    answer = api.post("/v1/memories/batch", items=[item] * items)
    named = {"items.0.field0": ["is not a known field, nor are thousands of others"]}
    assert (answer.status_code, answer.json()["errors"]) == (400, named)


def test_thousands_of_fields_of_metadata_are_not_unknown_fields(api):
    item = {"text": "a", "metadata": {f"field{number}": 0 for number in range(1_000)}}
    assert api.post("/v1/memories/batch", items=[item] * 11).status_code < 300


def test_what_a_chat_api_adds_to_thousands_of_messages_is_not_unknown_fields(api):
    added = {"role": "tool", "content": "", "id": "a", "type": "message", "tool_call_id": "b"}
    messages = [added] * 4_000 + [{"role": "user", "content": "I live in Tartu."}]
    assert api.post("/v1/conversations", userId="kim", messages=messages).status_code < 300
