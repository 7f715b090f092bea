"""A profile has what lasts, and warns of what may no longer hold."""

import pytest

from consolidation.distil.facts import find_facts
from consolidation.distil.troubles import is_passing_trouble
from memories.profiles import LEAST_IMPORTANCE
from tests.consolidation.test_changes import items, profile, say_in_turn, updates
from tests.consolidation.test_distil import read, turns
from tests.support import succeeded

ADDRESS = "I live at 41 Quarry Street, Durham."
CORRECTION = "I gave you the wrong address: it's number 14, not 41."


def in_profile(*lines):
    return [fact.text for fact in find_facts(turns(*lines), read) if fact.importance >= LEAST_IMPORTANCE]


@pytest.mark.parametrize(
    "trouble",
    [
        "I have a flat tyre.",
        "I've got a cold, so I'm not riding much.",
        "My screen is cracked.",
        "The build is red.",
        "Staging is down, so only test locally.",
        "The app keeps crashing and I'm locked out of my account.",
    ],
)
@pytest.mark.parametrize("before", [(), ("assistant: What do you have?",)])
def test_a_passing_trouble_is_no_fact_even_as_an_answer(before, trouble):
    assert find_facts(turns(*before, f"user: {trouble}"), read) == []


def test_a_trouble_that_names_its_end_is_a_fact_until_then():
    (fact,) = find_facts(turns("user: Staging is down for two weeks."), read)
    assert fact.valid_to


@pytest.mark.parametrize(
    "lasting",
    [
        "I have a flat in Leeds.",
        "I have a bad back.",
        "I have asthma and a cold.",
        "I have a headache every morning.",
        "We have a cold room.",
        "My car is red.",
        "Our office is down the road.",
        "The doorbell is broken, so always knock.",
        "My son, who is autistic, has a cold.",
    ],
)
def test_what_lasts_is_not_taken_for_a_trouble(lasting):
    assert not is_passing_trouble(lasting)


def test_a_trouble_is_recalled_though_the_profile_lacks_it(runs, api):
    runs.consolidate(
        "call", f"user: {ADDRESS}", "assistant: How can I help?", "user: I have a flat tyre.", userId="kim"
    )
    assert "Durham" in profile(api) and "tyre" not in profile(api)
    assert items(api, "What is wrong with the tyre?")[0]["text"] == "I have a flat tyre."
    assert "tyre" not in str(items(api, "Where does she live?"))


@pytest.mark.parametrize(
    "said",
    [
        "Actually, email is better now, I lost my phone. Use marta@oye.example.",
        "I have a new number. It's 07700 900123.",
        "I prefer email. marta@oye.example",
    ],
)
def test_a_bare_address_or_number_is_kept_with_the_sentence_that_says_whose_it_is(said):
    assert in_profile(f"user: {said}") == [said]


@pytest.mark.parametrize(
    "other", ["Did you write to bob@x.example?", "Forward the receipt to bob@x.example.", "Order 44120987."]
)
def test_other_addresses_and_numbers_are_not_joined_to_a_fact(other):
    assert in_profile(f"user: I live in Leeds. {other}")[0] == "I live in Leeds."


@pytest.mark.parametrize("said", ["I can't eat gluten.", "I can't take penicillin.", "I can't climb stairs."])
def test_a_restriction_is_for_the_profile(said):
    assert in_profile(f"user: {said}") == [said]


@pytest.mark.parametrize("said", ["I can't take it anymore.", "I can't have lunch today.", "I can't take the call."])
def test_what_someone_cannot_do_just_now_is_not(said):
    assert in_profile(f"user: {said}") == []


@pytest.mark.parametrize("correction", [CORRECTION, "I gave you the wrong house number, it's 14."])
def test_what_a_partial_correction_leaves_unsaid_follows_it_with_a_warning(runs, api, correction):
    say_in_turn(runs, ADDRESS, correction)
    first, second = profile(api).splitlines()
    assert correction in first and second.startswith(f"- [partly corrected since] user: {ADDRESS}")


def test_a_partly_corrected_fact_goes_when_all_of_it_is_replaced(runs, api):
    say_in_turn(runs, ADDRESS, CORRECTION, "I now live at 8 Harbour View, Bristol.")
    assert "Durham" not in profile(api) and "Bristol" in profile(api)


def test_an_erased_fact_goes_though_it_had_a_warning(runs, api):
    old, _ = say_in_turn(runs, ADDRESS, CORRECTION)
    succeeded(api.delete(f"/v1/memories/{old}"))
    assert "Durham" not in str(succeeded(api.get("/v1/profiles"))) + profile(api)


def test_a_marked_fact_is_back_once_the_mark_is_undone(runs, api):
    say_in_turn(runs, "I'm a midwife.", "I work as a teacher now.")
    assert "midwife" not in profile(api)
    (update,) = updates(api)
    succeeded(api.post(f"/v1/updates/{update['id']}/undo"))
    assert "- user: I'm a midwife." in profile(api)


def test_a_profile_with_a_warning_is_not_made_anew_at_each_reading(runs, api):
    say_in_turn(runs, ADDRESS, CORRECTION)
    assert len({succeeded(api.get("/v1/people/kim/profile"))["id"] for _ in range(2)}) == 1
