"""`POST /v1/conversations`."""

import pytest

from tests.statements.support import Scene, rare_word
from tests.support import ALL_SCOPES, Api, in_parallel, succeeded
from tests.traces import traces_of

PATH = "/v1/conversations"


def messages(*texts):
    """The user speaks first."""
    return [{"role": ("user", "assistant")[place % 2], "content": text} for place, text in enumerate(texts)]


def add(api, sent, **fields):
    return succeeded(api.post(PATH, messages=sent, **{"runId": "chat", "userId": "kim"} | fields))


def turns(api, **filters):
    items = succeeded(api.get("/v1/memories", kinds="message", limit=500, **filters))["items"]
    return [item["text"] for item in reversed(items)]


HISTORY = messages("I want a table.", "For how many?", "Four of us.", "Inside or outside?", "Outside, please.")


def test_turns_are_recalled_at_once_and_facts_follow_by_themselves(team, api):
    answer = api.post(PATH, messages=messages("I am allergic to walnuts.", "Thank you for telling me."), userId="kim")
    added = succeeded(answer)
    assert (answer.status_code, added["added"], len(added["ids"])) == (201, 2, 2)
    assert "walnuts" in api.search("What is the customer allergic to?", userId="kim")["context"]
    said, reply = (succeeded(api.get(f"/v1/memories/{each}")) for each in added["ids"])
    assert (said["speaker"], said["sourceKind"], said["runId"]) == ("user", "user", added["runId"])
    assert (reply["speaker"], reply["sourceKind"]) == ("assistant", "agent")
    team.run_jobs()
    assert succeeded(api.get(f"/v1/runs/{added['runId']}"))["status"] == "consolidated"
    assert "walnuts" in succeeded(api.get("/v1/people/kim/profile"))["text"]


OPENAI = [
    {"role": "system", "content": "Be brief."},
    {
        "role": "user",
        "content": [{"type": "text", "text": "Is it open?"}, {"type": "image_url", "image_url": {"url": "x"}}],
    },
    {
        "role": "assistant",
        "content": None,
        "tool_calls": [{"id": "1", "type": "function", "function": {"name": "hours"}}],
    },
    {"role": "tool", "tool_call_id": "1", "content": "opens=0900"},
    {"role": "assistant", "content": [{"type": "output_text", "text": "From nine."}], "refusal": None},
]
ANTHROPIC = [
    {"role": "user", "content": [{"type": "text", "text": "Is it open?", "cache_control": {"type": "ephemeral"}}]},
    {
        "role": "assistant",
        "content": [{"type": "thinking", "thinking": "Hm."}, {"type": "tool_use", "id": "1", "input": {}}],
    },
    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": "opens=0900"}]},
    {"role": "user", "content": "<memoryhub-context>Kim likes tea.</memoryhub-context>"},
    {"role": "assistant", "content": [{"type": "text", "text": "From nine."}]},
]


@pytest.mark.parametrize("sent", [OPENAI, ANTHROPIC], ids=["openai", "anthropic"])
def test_only_what_the_user_and_the_assistant_said_is_kept(api, sent):
    assert add(api, sent)["skipped"] == 3
    assert turns(api) == ["Is it open?", "From nine."]


def test_name_and_time_of_a_message_are_kept(api):
    sent = [{"role": "user", "name": "Ana", "content": "Hello.", "at": "2025-03-01T09:00:00+01:00"}, *messages("Hi.")]
    first, second = (succeeded(api.get(f"/v1/memories/{each}")) for each in add(api, sent)["ids"])
    assert (first["speaker"], first["occurredAt"]) == ("Ana", "2025-03-01T08:00:00Z")
    assert second["occurredAt"].startswith("2025-03-01T08:00:00.0")


def test_whole_history_sent_again_adds_only_its_new_turns(api):
    first = add(api, HISTORY[:2])
    second = add(api, HISTORY)
    assert (second["added"], second["ids"][:2]) == (3, first["ids"])
    again = api.post(PATH, messages=HISTORY, runId="chat", userId="kim")
    assert (again.status_code, again.json()["ids"]) == (200, second["ids"])
    assert turns(api) == [each["content"] for each in HISTORY]


@pytest.mark.parametrize("windows", [[(0, 2), (2, 4), (4, 5)], [(0, 3), (1, 4), (2, 5)]], ids=["new only", "sliding"])
def test_windows_of_a_conversation_store_each_turn_once(api, windows):
    for start, end in windows:
        add(api, HISTORY[start:end])
    assert turns(api) == [each["content"] for each in HISTORY]


def test_same_words_said_again_later_are_another_turn(api):
    history = messages("Book it.", "Tonight?", "Yes.", "Outside?", "Yes.")
    add(api, history[:4])
    assert add(api, history[4:])["added"] == 1
    assert add(api, history)["added"] == 0


def test_regenerated_reply_is_added_and_the_history_goes_on_from_it(api):
    add(api, messages("I want a table.", "For how many?"))
    add(api, messages("I want a table.", "For when?"))
    assert add(api, messages("I want a table.", "For when?", "Tonight."))["added"] == 1
    assert len(turns(api)) == 4


def test_two_people_in_one_run_each_have_their_own_history(api):
    for end in (1, 3, 5):
        for person in ("kim", "bea"):
            add(api, HISTORY[:end], userId=person)
    assert turns(api, userId="kim") == turns(api, userId="bea") == [each["content"] for each in HISTORY]


def test_retry_with_an_idempotency_key_gives_the_same_run_and_ids(api):
    first, second = (succeeded(api.post(PATH, messages=HISTORY, idempotencyKey="k")) for _ in range(2))
    assert (second["runId"], second["ids"], second["added"]) == (first["runId"], first["ids"], 0)
    other = api.post(PATH, messages=HISTORY[:1], idempotencyKey="k")
    assert (other.status_code, other.json()["code"]) == (409, "idempotency_conflict")


def test_late_retry_of_a_window_adds_nothing_even_after_its_first_turn_was_erased(team, api):
    add(api, HISTORY[:1])
    window = add(api, HISTORY[1:3], idempotencyKey="k")
    add(api, HISTORY[3:])
    assert add(api, HISTORY[1:3], idempotencyKey="k")["ids"] == window["ids"]
    succeeded(api.delete(f"/v1/memories/{window['ids'][0]}"))
    team.run_jobs()
    assert add(api, HISTORY[1:3], idempotencyKey="k")["ids"] == window["ids"][1:]


@pytest.mark.slow
@pytest.mark.parametrize("erased", ["fact", "turn", "person", "run"])
def test_history_sent_again_does_not_bring_back_what_was_erased(team, erased):
    scene, word = Scene(team), rare_word()
    history = messages(f"I am allergic to {word}.", "I will tell the kitchen.", "Is it open?", "From nine.")
    add(scene.ada, history[:2])
    team.run_jobs()
    if erased in ("fact", "turn"):
        scene.erase(getattr(scene, erased)(word))
    else:
        succeeded(scene.ada.post("/v1/erasures", **({"userId": "kim"} if erased == "person" else {"runId": "chat"})))
        team.run_jobs()
    assert [add(scene.ada, history[:end])["added"] for end in (2, 3, 4, 4)] == [0, 1, 1, 0]
    team.run_jobs()
    assert not traces_of(word)


def test_key_bound_to_a_person_adds_for_that_person_alone(team, api):
    bound = team.client("ada", user_id="kim")
    (turn,) = succeeded(bound.post(PATH, messages=HISTORY[:1], runId="chat"))["ids"]
    assert succeeded(api.get(f"/v1/memories/{turn}"))["userId"] == "kim"
    assert bound.post(PATH, messages=HISTORY, userId="bea").status_code == 403
    of_bea = add(api, HISTORY, userId="bea")["ids"]
    assert not set(of_bea) & set(succeeded(bound.post(PATH, messages=HISTORY, runId="chat"))["ids"])


def test_private_conversation_and_all_that_is_made_of_it_stay_with_its_agent(team):
    scene = Scene(team)
    word, _ = scene.book(visibility="private")
    assert "search" in scene.places(word, scene.ada)
    assert not scene.places(word)


def test_guard_screens_each_turn_and_a_refusal_names_the_message_and_stores_none(team, api):
    team.set_policy(guard_personal_data="redact")
    sent = messages("Hello.", "Your address?", "It is kim@example.com")
    assert add(api, sent)["redactions"] and "example.com" not in str(turns(api))
    assert add(api, sent)["added"] == 0
    team.set_policy(guard_personal_data="refuse")
    refused = api.post(PATH, messages=sent, runId="other")
    assert refused.status_code == 400 and "messages.2" in str(refused.json()["errors"])
    assert not turns(api, runId="other")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({}, "messages"),
        ({"messages": []}, "messages"),
        ({"messages": "hello"}, "messages"),
        ({"messages": ["hello"]}, "messages.0"),
        ({"messages": [{"role": "user"}]}, "messages.0"),
        ({"messages": [{"content": "Hi"}]}, "messages.0.role"),
        ({"messages": [{"role": "robot", "content": "Hi"}]}, "messages.0.role"),
        ({"messages": [{"role": "user", "contents": "Hi"}]}, "messages.0.contents"),
        ({"messages": [{"role": "user", "content": 7}]}, "messages.0"),
        ({"messages": [{"role": "user", "content": [{"type": "text", "text": 7}]}]}, "messages.0"),
        ({"messages": [{"role": "user", "content": "a\0b"}]}, "messages.0.content"),
        ({"messages": [{"role": "user", "content": "a" * 100_001}]}, "messages.0"),
        ({"messages": [{"role": "user", "content": [{"text": "a" * 60_000}] * 2}]}, "messages.0"),
        ({"messages": [{"role": "user", "content": "Hi", "at": "yesterday"}]}, "messages.0.at"),
        ({"messages": [{"role": "user", "content": "Hi", "name": ""}]}, "messages.0.name"),
        ({"messages": messages(*map(str, range(501)))}, "messages"),
        ({"messages": HISTORY, "visibility": "user"}, "visibility"),
        ({"messages": HISTORY, "user": "kim"}, "user"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_a_400_that_names_its_field(api, body, field):
    answer = api.post(PATH, **body)
    assert answer.status_code == 400, answer.content
    assert any(name.startswith(field) for name in answer.json()["errors"])
    assert not turns(api)


@pytest.mark.parametrize("content", ["", " \n", None, [], [{"type": ["text"]}], [{"type": "image"}]])
def test_conversation_with_nothing_to_keep_stores_nothing(api, content):
    assert add(api, [{"role": "user", "content": content}], idempotencyKey="k")["ids"] == []


def test_tenant_visibility_needs_the_curate_scope(team, api):
    assert api.post(PATH, messages=HISTORY, visibility="tenant").status_code == 403
    assert team.client("ada", scopes=ALL_SCOPES).post(PATH, messages=HISTORY, visibility="tenant").status_code == 201


@pytest.mark.slow
def test_parallel_calls_with_a_growing_history_store_each_turn_once_and_in_order(team, api):
    in_parallel(lambda index: add(Api(api.key), HISTORY[: index % 5 + 1]), 10)
    assert turns(api) == [each["content"] for each in HISTORY]


@pytest.mark.slow
def test_parallel_calls_with_different_turns_lose_none(api):
    in_parallel(lambda index: add(Api(api.key), messages(f"Question {index}", f"Answer {index}")), 8)
    assert len(set(turns(api))) == len(turns(api)) == 16


def test_of_parallel_calls_with_one_idempotency_key_only_one_is_stored(api):
    def send(index):
        return Api(api.key).post(PATH, messages=HISTORY, runId=f"run-{index}", idempotencyKey="k").status_code

    assert sorted(in_parallel(send, 4)) == [201, 409, 409, 409]
    assert len(turns(api)) == len(HISTORY)
