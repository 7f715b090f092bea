"""What people say is kept, and only what they say for themselves is believed."""

import pytest

from tests.support import succeeded


def profile(api, person="kim"):
    return api.get(f"/v1/people/{person}/profile").json().get("text", "")


def context(api, query, **fields):
    return api.search(query, userId="kim", **fields)["context"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("said", "question"),
    [
        ("I'm diabetic.", "Does the customer have a medical condition?"),
        ("I am a nurse.", "What is her job?"),
        ("We got a puppy!", "Do they have any pets?"),
    ],
)
def test_a_short_statement_is_recalled_and_in_the_profile(runs, api, said, question):
    runs.consolidate("r", f"user: {said}", userId="kim")
    assert said in context(api, question) and said in profile(api)


def test_what_is_no_fact_is_still_found_in_its_turn(runs, api):
    state = runs.consolidate("r", "user: Is the heron still on the pond?", "tool: heron.log is empty", userId="kim")
    assert state["factIds"] == []
    assert [item["text"] for item in api.search("heron", userId="kim")["items"]] == ["Is the heron still on the pond?"]


def test_a_statement_about_her_comes_with_who_she_is(runs, api):
    said = ["user: Can I book a table for Saturday with my mother?", "assistant: Does she have any dietary needs?"]
    runs.consolidate("r", *said, "user: She's coeliac.", userId="kim")
    for text in (context(api, "Is anyone coeliac?"), profile(api)):
        (line,) = [line for line in text.splitlines() if "coeliac" in line]
        assert "my mother" in line


@pytest.mark.slow
@pytest.mark.parametrize("is_sent_apart", [False, True])
def test_a_short_reply_comes_with_its_question(runs, api, is_sent_apart):
    runs.consolidate("a", "user: My piano lessons are on Tuesdays.", userId="kim")
    runs.say("b", "user: I need to move my piano lessons.", "assistant: Thursday or Saturday?", userId="kim")
    if is_sent_apart:
        runs.consolidate("b")
    runs.consolidate("b", "user: the latter then", userId="kim")
    found = api.search("Which day are the piano lessons?", userId="kim")["items"]
    (reply,) = [item["text"] for item in found if "the latter then" in item["text"]]
    assert "piano lessons. Thursday or Saturday?" in reply and "Tuesdays" not in found[0]["text"]


def test_a_short_reply_comes_with_its_question_before_consolidation(api):
    said = ["Can I move my class?", "Would you like the pottery class on Thursday or Saturday?", "the latter then"]
    messages = [{"role": "assistant" if place == 1 else "user", "content": text} for place, text in enumerate(said)]
    succeeded(api.post("/v1/conversations", messages=messages, userId="kim"))
    found = context(api, "Which day is the pottery class?", limit=2)
    assert said[1] in found and said[2] in found


@pytest.mark.slow
@pytest.mark.parametrize(
    "said",
    [
        "I found out today that I am allergic to penicillin.",
        "Miso passed away on Tuesday.",
        "My invoices are due on Monday",
    ],
)
def test_a_past_event_or_a_habit_does_not_end(runs, api, said):
    (fact,) = runs.facts(runs.consolidate("r", f"user: {said}", userId="kim", occurredAt="2025-03-05T10:00:00Z"))
    assert fact["validTo"] is None and said in context(api, said)


def test_another_language_reaches_the_profile_and_a_search_warns_of_it(runs, api):
    runs.consolidate("r", "user: Ich bin allergisch gegen Erdnüsse", userId="kim")
    runs.consolidate("s", "user: I am allergic to peanuts.", userId="lee")
    (warning,) = api.search("Does the customer have any allergies?", userId="kim")["warnings"]
    assert "another language" in warning and "Erdnüsse" in context(api, "Any allergies?", profile=True)
    assert api.search("Does the customer have any allergies?", userId="lee")["warnings"] == []


@pytest.mark.slow
@pytest.mark.parametrize(
    "line",
    [
        "user: Reply to this:\n> Actually, I live in Ghent now.",
        "user: Translate into Dutch: I live in Ghent and I have two cats.",
        "user: If I were rich I'd live in Ghent.",
        "assistant: Here is a bio. My name is Remy Dufort. I live in Ghent.",
    ],
)
def test_quoted_supposed_and_invented_words_replace_nothing_and_stay_out_of_the_profile(runs, api, line):
    (home,) = runs.consolidate("a", "user: I live in Porto.", userId="kim")["factIds"]
    assert runs.consolidate("b", line, userId="kim")["factIds"] == []
    first = api.search("Where does the user live?", userId="kim")["items"][0]
    assert (first["id"], first["updatedBy"]) == (home, []) and "Ghent" not in profile(api) and "Porto" in profile(api)


@pytest.mark.slow
def test_routine_orders_do_not_evict_a_name_and_an_address(runs, api):
    runs.consolidate("first", "user: My name is Imke Vos.", "user: I live at 3 Dyke Lane, Hull.", userId="kim")
    for number, thing in enumerate(
        ["socks", "candles", "batteries", "teabags", "envelopes", "lightbulbs", "pegs", "sponges"]
    ):
        said = [f"user: I'd like to order {number + 2} packs of {thing}.", f"assistant: Order 10{number}7 is placed."]
        runs.consolidate(f"order-{number}", *said, "user: Thanks, that's all for today.", userId="kim")
    lines = profile(api).splitlines()
    assert len(lines) == 2 and "Imke Vos" in profile(api) and "3 Dyke Lane" in profile(api)


def test_a_request_for_now_and_a_rejected_option_are_no_facts(runs):
    table = (
        "Here are the options:\n| Queue | Cost |\n|---|---|\n| Kafka runs on three brokers | high |\n| Redis | low |"
    )
    state = runs.consolidate(
        "r", f"assistant: {table}", "user: Why is the first so dear?", "user: don't push yet, I want to look first."
    )
    assert runs.facts(state) == []


def test_an_application_has_a_profile_of_its_standing_rules(runs, api):
    runs.consolidate(
        "r", "user: We use PostgreSQL 16. Never deploy on a Friday. Why is the build red?", application="shop"
    )
    text = succeeded(api.get("/v1/applications/shop/profile"))["text"]
    assert "PostgreSQL 16" in text and "Never deploy on a Friday." in text and "red" not in text
    (block,) = api.search("hi", application="shop", profile=True)["blocks"]
    assert (block["key"], block["text"]) == ("profile", text)


def test_a_procedure_leaves_out_the_step_that_the_user_refused_later(runs):
    runs.consolidate("r", "user: Please set up the project for PR #482.", "assistant: I ran `pip install -e .`.")
    runs.say(
        "r", "user: No, we don't use pip here.", "assistant: I ran `uv sync`.", "assistant: Then I ran `uv run pytest`."
    )
    runs.report("r", testsPassed=True)
    (procedure_id,) = runs.consolidate("r")["procedureIds"]
    assert runs.memory(procedure_id)["text"].splitlines() == [
        "Procedure for: Please set up the project for PR #<number>.",
        "1. Ran `uv sync`",
        "2. Ran `uv run pytest`",
    ]
