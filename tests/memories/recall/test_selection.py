"""Every token earns its place."""

import pytest

from memories.recall.query import in_context
from tests.support import succeeded

CHATTY = (
    "Sorry for the slow reply, it has been one of those weeks and the train was late again this morning. "
    "I always stay at Marriott hotels. Anyway, could you tell me when the museum closes today?"
)


@pytest.fixture
def tell(api, team):
    def tell(*said, **fields):
        """The turns' ids. They alternate between the user and the assistant."""
        messages = [{"role": ("user", "assistant")[place % 2], "content": text} for place, text in enumerate(said)]
        added = succeeded(api.post("/v1/conversations", messages=messages, **{"userId": "kim"} | fields))
        team.run_jobs()
        return added["ids"]

    return tell


def texts(api, query, **fields):
    return [item["text"] for item in api.search(query, userId="kim", **fields)["items"]]


@pytest.mark.slow
@pytest.mark.parametrize("query", ["hi", "yes go ahead", "Thanks, bye!", "How do volcanoes form?"])
def test_small_talk_and_other_subjects_bring_nothing(api, tell, query):
    tell("Hi! I am vegetarian.", "Hi! Shall I go ahead?", "Yes, go ahead. Thanks, bye!")
    assert api.search(query, userId="kim")["context"] == ""


def test_a_task_brings_the_standing_preferences_that_it_does_not_name(api, tell):
    tell("I always stay at Marriotts.", "Noted.", "I travel with my dog.")
    assert set(texts(api, "Find me a hotel in Denver")) == {"I always stay at Marriotts.", "I travel with my dog."}


def test_the_sentence_is_delivered_rather_than_its_chatty_turn_or_its_echo(api, tell):
    turn_id, _ = tell(CHATTY, "Got it, you always stay at Marriott hotels.")
    answer = api.search("Which hotels does she stay at?", userId="kim")
    (item,) = answer["items"]
    assert item["text"] == "I always stay at Marriott hotels." and turn_id in item["duplicates"]
    assert turn_id in str(succeeded(api.get(f"/v1/receipts/{answer['receiptId']}")))


def test_the_rest_of_a_turn_is_found_when_it_is_what_was_asked(api, tell):
    tell(CHATTY)
    assert "Anyway, could you tell me when the museum closes today?" in texts(api, "museum closing time")


def test_a_search_for_messages_alone_gets_the_turn_whole(api, tell):
    tell(CHATTY)
    assert texts(api, "Which hotels does she stay at?", kinds=["message"]) == [CHATTY]


def test_a_callers_own_message_keeps_its_id_and_labels_and_is_cut_to_its_fact(api, team):
    message_id = api.remember(CHATTY, kind="message", speaker="user", userId="kim", runId="r", tags=["web"])
    api.post("/v1/runs/r/consolidate")
    team.run_jobs()
    (item,) = api.search("Which hotels does she stay at?", userId="kim")["items"]
    assert (item["id"], item["tags"]) == (message_id, ["web"])
    assert item["text"] == CHATTY[item["start"] : item["end"]] == "I always stay at Marriott hotels."


def test_four_wordings_of_one_preference_are_folded(api, tell):
    for wording in (
        "I prefer short answers.",
        "Please keep your answers short.",
        "I like brief answers.",
        "Keep answers brief.",
    ):
        tell(wording)
    assert len(texts(api, "How long should answers be?")) <= 2


def test_the_users_words_come_before_the_assistants(api, tell):
    tell("My budget is 900 euros a month.", "A monthly rent budget should usually stay below a third of income.")
    assert texts(api, "What is the monthly rent budget?")[0] == "My budget is 900 euros a month."


def test_a_users_words_are_shown_as_theirs(api):
    api.remember("I prefer tea", userId="kim", sourceKind="user")
    assert ", user] I prefer tea" in api.search("tea", userId="kim")["context"]


def test_messages_let_a_query_point_back_and_are_not_kept(api, tell):
    tell("My sister Noor is allergic to sesame.", "Noted.", "I drive a Fiat.")
    messages = [{"role": "user", "content": "I am cooking for my sister Noor, zucchini perhaps."}]
    answer = api.search("and what about her?", userId="kim", messages=messages)
    assert answer["items"][0]["text"] == "My sister Noor is allergic to sesame."
    assert "zucchini" not in str(succeeded(api.get(f"/v1/receipts/{answer['receiptId']}")))
    assert texts(api, "Which car does the customer drive to work?", messages=messages)[0] == "I drive a Fiat."


def test_the_profile_opens_the_context_whatever_the_query_and_is_not_repeated(api, tell):
    tell("I am allergic to sesame.", "Noted.", "I drive a Fiat.")
    for query in ("hi", "Any allergies?"):
        answer = api.search(query, userId="kim", profile=True)
        assert [block["key"] for block in answer["blocks"]] == ["profile"] and answer["context"].count("sesame") == 1
    short = api.search("Which car does she drive?", userId="kim", profile=True, tokenBudget=80)
    assert "Fiat" not in short["blocks"][0]["text"] and [item["text"] for item in short["items"]] == ["I drive a Fiat."]
    assert api.search("hi", userId="nobody", profile=True)["context"] == ""
    assert (
        api.post("/v1/search", query="hi", userId="kim", profile=True, asOf="2025-01-01T00:00:00Z").status_code == 400
    )


def test_what_the_prompt_has_is_excluded_with_its_copies(api, tell):
    (turn_id,) = tell("I am allergic to sesame.")
    (fact_id,) = api.found("Any allergies?", userId="kim")
    assert texts(api, "Any allergies?", exclude=[fact_id]) == texts(api, "Any allergies?", exclude=[turn_id]) == []


def test_nearest_gives_the_best_matches_when_none_is_relevant_and_only_visible_ones(api):
    ids = {api.remember(text, userId="kim") for text in ("Invoices go out on the 3rd.", "Payroll runs monthly.")}
    api.remember("Invoices are paid late.", userId="lee")
    for query in ("hi", "Which penguins can fly?"):
        assert api.found(query, userId="kim") == []
        assert set(api.found(query, userId="kim", nearest=True)) == ids
        assert len(api.found(query, userId="kim", nearest=True, limit=1)) == 1


def test_min_relevance_is_a_floor_for_each_item(api):
    for text in ("Invoices go out on the 3rd.", "Late invoices get a reminder by post.", "Payroll runs monthly."):
        api.remember(text)
    every = api.search("When do invoices go out?")["items"]
    assert len(every) > 1 and 1 >= every[0]["relevance"] > every[1]["relevance"] > 0
    assert api.found("When do invoices go out?", minRelevance=every[0]["relevance"]) == [every[0]["id"]]


def test_one_good_match_lets_a_wide_limit_fill(api, any_size, office):
    assert sorted(api.found("When do invoices go out?", limit=50)) == sorted(office)


@pytest.mark.parametrize(
    ("query", "stands_alone"),
    [
        ("What's the capital of Peru?", True),
        ("Which plan am I on?", True),
        ("Who gets our invoices?", True),
        ("What is the price?", False),
        ("How do I pair it?", False),
        ("What about the blue reader?", False),
        ("and Berlin?", False),
    ],
)
def test_a_whole_question_is_read_without_the_talk_before_it(query, stands_alone):
    assert in_context(query, ["The T5."]) == (query if stands_alone else f"The T5. {query}")


def test_a_question_that_was_asked_before_comes_after_its_answer(api, tell):
    tell("I drive a Fiat.", "Noted.")
    tell("Which car do I have?", "Let me look.")
    assert texts(api, "Which car do I have?")[0] == "I drive a Fiat."


def test_turns_that_barely_fit_do_not_trail_a_good_answer(api, tell):
    tell(
        "We bank with First Harbor.",
        "Noted.",
        "The overtime sheet printed sideways this morning, and the stapler jammed twice while somebody was watching.",
        "Choose landscape in the print dialog, tick the box that scales columns, and try one more page.",
    )
    assert texts(api, "Which bank do we use?") == ["We bank with First Harbor."]


def test_the_last_turns_that_a_prompt_holds_are_left_out_and_earlier_ones_are_not(api, tell):
    said = ["My cat is called Miso.", "Noted.", "My dog is called Rex.", "Rex is a fine name for a dog."]
    tell(*said, runId="chat")
    tell("My parrot is called Olga.", runId="other")

    def names(turns):
        context = api.search("What are my pets called?", userId="kim", runId="chat", excludeLastTurns=turns)["context"]
        return [name for name in ("Miso", "Rex", "Olga") if name in context]

    assert [names(turns) for turns in (0, 1, 2, 9)] == [["Miso", "Rex", "Olga"], ["Miso", "Olga"], ["Olga"], ["Olga"]]
    assert "needs a runId" in api.post("/v1/search", query="pets", excludeLastTurns=1).json()["detail"]


def test_what_the_assistant_arranged_is_found_beside_the_fact_that_led_to_it(api, tell):
    tell("I ride a cargo bike to work.", "Noted.")
    tell("My bike has a child seat. Can you send someone to check it?", "On Monday?", "yes", "Booked, ticket SW-5120.")
    assert "Booked, ticket SW-5120." in texts(api, "What was the ticket number for my child seat?")


def test_the_rest_of_a_turn_does_not_end_in_the_word_that_led_on_to_its_fact(api, tell):
    tell("The mechanic came this morning. But I always ride without a helmet.")
    assert "The mechanic came this morning." in texts(api, "Did the mechanic come?")


def test_the_rest_of_a_turn_keeps_its_own_last_word(api, tell):
    tell("I always ride without a helmet. Did the mechanic come this morning? I think so")
    assert "Did the mechanic come this morning? I think so" in texts(api, "Did the mechanic come?")


@pytest.mark.parametrize(
    ("query", "is_wanted"),
    [
        ("I was charged twice this month. Does the plan cover theft?", False),
        ("What did we talk about this month?", True),
        ("I told you something this month.", True),
        ("I wrote to you this month. What was the outcome?", True),
    ],
)
def test_a_date_brings_all_that_was_said_then_only_if_that_is_asked(api, tell, query, is_wanted):
    tell("I am vegetarian. Is the museum open?", "The museum closes at six.")
    assert ("The museum closes at six." in texts(api, query)) == is_wanted
