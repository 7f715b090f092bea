"""A change is noticed: the later statement comes first, and the earlier is marked, superseded or ended."""

from datetime import timedelta

import pytest
from django.utils import timezone

from tests.consolidation.chat_double import Reply, chat_double
from tests.consolidation.mining.support import mined
from tests.support import in_parallel, succeeded


def weeks_ago(count):
    return (timezone.now() - timedelta(weeks=count)).isoformat()


def say_in_turn(runs, *statements, **fields):
    """Each in a run of its own, a week after the one before. Gives the last fact of each."""
    return [
        runs.consolidate(f"run-{week}", f"user: {text}", occurredAt=weeks_ago(12 - week), **{"userId": "kim"} | fields)[
            "factIds"
        ][-1]
        for week, text in enumerate(statements)
    ]


def items(api, query, **fields):
    return api.search(query, **{"userId": "kim"} | fields)["items"]


def profile(api):
    return succeeded(api.get("/v1/people/kim/profile"))["text"]


def updates(api):
    return succeeded(api.get("/v1/updates"))["items"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("earlier", "later", "question", "old_word"),
    [
        (
            "we use pip with requirements.txt",
            "nah, we moved off that last sprint, use uv",
            "How do I install dependencies?",
            "pip",
        ),
        ("We release on Thursdays.", "oh and releases are Tuesdays now", "When do we release?", "Thursdays"),
        ("I live at 14 Alder Road, Leeds.", "I live at 8 Harbour View, Bristol.", "What is the address?", "Alder"),
        ("I live in Tartu.", "I moved to Porto last month.", "Where does the user live?", "Tartu"),
        ("We're on the Basic plan.", "We upgraded to the Plus plan yesterday.", "Which plan are we on?", "Basic"),
    ],
)
def test_the_later_statement_comes_first_and_the_earlier_once_and_marked(runs, api, earlier, later, question, old_word):
    old, new = say_in_turn(runs, earlier, later)
    answer = api.search(question, userId="kim")
    assert [(item["id"], item["updatedBy"]) for item in answer["items"]] == [(new, []), (old, [new])]
    (line,) = [line for line in answer["context"].splitlines() if old_word in line]
    assert "seems replaced" in line and old_word not in profile(api) and runs.memory(new)["text"] in profile(api)
    assert runs.conflicts() == []


@pytest.mark.slow
def test_an_earlier_statement_never_comes_without_the_later(runs, api):
    _, new = say_in_turn(runs, "I live in Tartu.", "I moved to Porto last month, to a flat by the river.")
    assert [item["id"] for item in items(api, "Tartu", limit=1)] == [new]
    for budget in range(10, 90, 5):
        found = api.search("Tartu", userId="kim", tokenBudget=budget)
        assert "Tartu" not in found["context"] or "Porto" in found["context"]


def test_the_assistants_echo_of_an_old_address_is_not_delivered(runs, api):
    echo = "assistant: Thanks, I have 14 Alder Road, Leeds on file."
    runs.consolidate("a", "user: I live at 14 Alder Road, Leeds.", echo, userId="kim", occurredAt=weeks_ago(9))
    runs.consolidate("b", "user: I live at 8 Harbour View, Bristol.", userId="kim")
    assert api.search("Which address is on file?", userId="kim")["context"].count("Alder") == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("My blood type is A+.", "Correction: my blood type is A-."),
        ("Remember that the retro is at 09:00.", "Correction: the retro is at 09:30."),
    ],
)
def test_an_explicit_correction_supersedes_and_can_be_undone(runs, api, earlier, later):
    old, new = say_in_turn(runs, earlier, later)
    assert [item["id"] for item in items(api, earlier)] == [new]
    (update,) = updates(api)
    assert (update["effect"], update["method"]) == ("superseded", "correction")
    succeeded(api.post(f"/v1/updates/{update['id']}/undo"))
    assert {item["id"] for item in items(api, earlier)} == {old, new}


def test_an_undone_mark_is_gone_everywhere_and_is_not_made_again(runs, api, team):
    say_in_turn(runs, "I live in Tartu.", "I moved to Porto last month.")
    (update,) = updates(api)
    assert (update["effect"], update["method"]) == ("marked", "classifier")
    succeeded(api.post(f"/v1/updates/{update['id']}/undo"))
    runs.consolidate("run-1", "user: Thanks!", userId="kim")
    team.run_periodic_tasks()
    team.run_jobs()
    assert not any(item["updatedBy"] for item in items(api, "Where does the user live?")) and "Tartu" in profile(api)


def test_a_teams_changed_decision_waits_for_an_operator_too(runs):
    decided = [f"We decided to use {name} for billing" for name in ("PostgreSQL", "MySQL")]
    ids = say_in_turn(runs, *decided, userId=None, application="shop")
    assert [[each["earlier"]["id"], each["later"]["id"]] for each in runs.conflicts()] == [ids]


@pytest.mark.slow
@pytest.mark.parametrize(
    "both",
    [
        ("I am allergic to peanuts.", "Actually, I am also allergic to shellfish."),
        ("My son Teo plays the oboe.", "My daughter Ines plays hockey."),
        ("I speak Dutch.", "I speak Polish too."),
    ],
)
def test_two_things_that_are_both_true_both_stay(runs, api, both):
    say_in_turn(runs, *both)
    assert updates(api) == runs.conflicts() == [] and all(text in profile(api) for text in both)


def test_two_speakers_each_have_their_own_home(runs, api):
    runs.consolidate("r", "Ann: I live in Berlin.", "Bo: I moved to Lisbon.")
    assert updates(api) == runs.conflicts() == []


@pytest.mark.slow
def test_going_back_to_an_earlier_value_makes_it_current_again(runs, api):
    *_, back = say_in_turn(runs, "I live in Tartu.", "I live in Porto.", "I live in Tartu.")
    first = items(api, "Where does the user live?")[0]
    assert (first["id"], first["updatedBy"]) == (back, []) and "Tartu" in profile(api) and "Porto" not in profile(api)


def test_an_old_conversation_that_arrives_late_replaces_nothing(runs, api):
    (new,) = runs.consolidate("b", "user: I live in Porto.", userId="kim")["factIds"]
    (old,) = runs.consolidate("a", "user: I live in Tartu.", userId="kim", occurredAt=weeks_ago(30))["factIds"]
    assert [(each["earlier"]["id"], each["later"]["id"]) for each in updates(api)] == [(old, new)]


def test_two_runs_that_are_consolidated_at_once_meet_each_other(runs, api, team):
    for week, city in ((9, "Tartu"), (1, "Porto")):
        runs.say(city, f"user: I live in {city}.", userId="kim", occurredAt=weeks_ago(week))
        runs.request(city)
    in_parallel(lambda _: team.run_jobs(), 2)
    assert [each["earlier"]["text"] for each in updates(api)] == ["I live in Tartu."]


def test_the_past_and_other_agents_see_no_mark_of_what_they_cannot_recall(runs, api, team):
    (old,) = say_in_turn(runs, "I live in Tartu.")
    before = timezone.now().isoformat()
    runs.consolidate("b", "user: I moved to Porto last month.", userId="kim", visibility="agent")
    assert items(api, "Where does the user live?")[1]["updatedBy"]
    for client, fields in ((team.client("bob"), {}), (api, {"asOf": before}), (api, {"validAt": weeks_ago(5)})):
        assert [(item["id"], item["updatedBy"]) for item in items(client, "Where does the user live?", **fields)] == [
            (old, [])
        ]
    assert "Tartu" in profile(api) and "Porto" not in profile(api)


def test_a_temporary_state_ends_in_its_turn_too_but_answers_a_question_about_the_past(runs, api):
    say_in_turn(runs, "I need an aisle seat for the next six weeks")
    assert items(api, "Which seat does she need?") == []
    assert [item["state"] for item in items(api, "When did she need an aisle seat?")] == ["expired"]
    assert "aisle" in items(api, "Which seat does she need?", validAt=weeks_ago(10))[0]["text"]


def test_a_few_notes_are_compared_without_waiting(api, team):
    old, new = (api.remember(f"The office is in {city}.") for city in ("Ghent", "Antwerp"))
    team.run_periodic_tasks()
    team.run_jobs()
    assert [(item["id"], item["updatedBy"]) for item in items(api, "Is the office in Ghent?")] == [
        (new, []),
        (old, [new]),
    ]


def test_a_tools_output_disputes_a_note_but_does_not_replace_it(runs, api, team):
    api.remember("The refund window is 30 days.")
    api.remember("The refund window is 90 days.", sourceKind="tool")
    team.run_periodic_tasks()
    team.run_jobs()
    assert len(runs.conflicts()) == 1 and updates(api) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("later", "reply", "methods"),
    [
        ("The goats keep me busy.", Reply({"verdicts": [{"pair": 1, "relation": "replaces"}]}), ["model"]),
        ("I live in Porto.", Reply({"verdicts": [{"pair": 1, "relation": "adds"}]}), []),
        ("I live in Porto.", Reply({"verdicts": [{"pair": 7, "relation": "adds"}]}), ["classifier"]),
        ("I live in Porto.", Reply("I cannot say."), ["classifier"]),
    ],
)
def test_a_chat_model_judges_replacements_and_the_classifier_stands_in(api, team, settings, later, reply, methods):
    for text in ("I live in Tartu.", later):
        api.remember(text, userId="kim")
    with chat_double(reply) as double:
        settings.CHAT_URL, settings.CHAT_MODEL = double.url, "small"
        team.run_periodic_tasks()
        team.run_jobs()
    assert [each["method"] for each in updates(api)] == methods


def test_leaving_out_the_best_answers_brings_no_replaced_statement_in_their_place(api, runs):
    old, _ = say_in_turn(runs, "I live in Tartu.", "I moved to Porto last month.")
    for colour in ("red", "green", "black", "white"):
        api.remember(
            f"Kim has a {colour} card reader at the till of shop {len(colour) * ord(colour[0])}.", userId="kim"
        )
    query, wide = "Which card reader do I have?", {"nearest": True, "limit": 20}
    readers = [item["id"] for item in items(api, query, **wide) if "card reader" in item["text"]]
    assert len(readers) == 4 and old not in [item["id"] for item in items(api, query, **wide)]

    assert old not in [item["id"] for item in items(api, query, exclude=readers, **wide)]
    assert old in [item["id"] for item in items(api, "Do I live in Tartu?", exclude=readers, **wide)]


def test_two_sentences_of_one_turn_do_not_replace_each_other(runs, api):
    say_in_turn(
        runs,
        "We've moved the bakery to York. The new address is 4 Fossgate, York.",
        "Correction: the new address is 14 Fossgate, not 4.",
    )
    assert [each["earlier"]["text"] for each in updates(api)] == ["The new address is 4 Fossgate, York."]
    assert "moved the bakery to York" in profile(api)


def test_a_correction_of_one_part_loses_nothing_of_the_rest(runs, api):
    runs.consolidate("first", "assistant: What is your address?", "user: 14 Alder Street, Utrecht", userId="kim")
    runs.consolidate("second", "user: We've moved! Our new address is 8 Canal Road, Leiden.", userId="kim")
    runs.consolidate("third", "user: I gave you the wrong house number: it's 18 Canal Road, not 8.", userId="kim")
    found = items(api, "What address do you have for me?")
    marked = {
        word: bool(item["updatedBy"]) for item in found for word in ("18", "Leiden", "Utrecht") if word in item["text"]
    }
    assert marked == {"18": False, "Leiden": True, "Utrecht": True}


@pytest.mark.parametrize(
    ("earlier", "correction", "effects"),
    [
        (
            "Our pull requests always target the main branch.",
            "Correction: pull requests need one approval, not two.",
            [],
        ),
        ("Our pull requests always target the main branch.", "Actually, pull requests target main, not develop.", []),
        (
            "Our pull requests need two approvals.",
            "Correction: pull requests need one approval, not two.",
            ["superseded"],
        ),
        ("The retro is at 09:00.", "Correction: the retro is at 9:30, not 9.", ["superseded"]),
    ],
)
def test_a_correction_that_names_the_wrong_value_touches_only_what_has_one(runs, api, earlier, correction, effects):
    say_in_turn(runs, earlier, correction)
    assert [each["effect"] for each in updates(api)] == effects


def test_beside_the_profile_a_replaced_statement_comes_only_if_it_matches(runs, api):
    old, _ = say_in_turn(runs, "I live in Tartu.", "I moved to Porto last month.")
    api.remember("Kim's card reader is a T5.", userId="kim")
    assert old not in [item["id"] for item in items(api, "Which card reader is it?", profile=True, nearest=True)]
    assert old in [item["id"] for item in items(api, "Do I live in Tartu?", profile=True)]


HANDBOOK = "# Releasing\n\nBump VERSION, run the tests, commit and tag.\n\nReleases go out on Tuesdays.\n"


@pytest.fixture
def corrected_handbook(runs, api):
    """The correction's id."""
    mined(api, HANDBOOK, application="tally")
    mined(api, HANDBOOK, application="other")
    state = runs.consolidate("r", "user: From now on we release on Thursdays, not Tuesdays.", application="tally")
    return state["factIds"][0]


def marks_on_passages(api, application="tally"):
    found = api.search("When do releases go out?", application=application, limit=20)["items"]
    return {item["text"]: item["updatedBy"] for item in found if item["kind"] == "reference" and item["updatedBy"]}


def test_a_correction_marks_the_one_passage_that_it_contradicts(corrected_handbook, runs, api):
    marked = {"Releases go out on Tuesdays.": [corrected_handbook]}
    assert marks_on_passages(api) == marked and marks_on_passages(api, "other") == {}
    assert len(runs.conflicts()) == 1
    assert mined(api, HANDBOOK, application="tally")["unchanged"] == 2 and marks_on_passages(api) == marked


@pytest.mark.parametrize("by", ["mining", "correcting"])
@pytest.mark.parametrize(
    ("edited", "stays_marked"),
    [
        ("Releases go out on Tuesdays. Ask Ana for the token.", True),
        ("Releases go out on Thursdays.", False),
        ("Releases never go out on Tuesdays.", False),
        ("Releases go out on Tuesdays. From May they go out on Thursdays.", False),
    ],
)
def test_an_edited_passage_stays_marked_while_it_has_the_contradicted_sentence(
    corrected_handbook, runs, api, by, edited, stays_marked
):
    if by == "mining":
        mined(api, HANDBOOK.replace("Releases go out on Tuesdays.", edited), application="tally")
    else:
        old = updates(api)[0]["earlier"]["id"]
        api.remember(edited, supersedes=old, kind="reference", application="tally")
    assert marks_on_passages(api) == ({edited: [corrected_handbook]} if stays_marked else {})
    assert len(runs.conflicts()) == stays_marked and marks_on_passages(api, "other") == {}


def test_an_edit_does_not_bring_back_a_mark_that_was_undone(corrected_handbook, api):
    succeeded(api.post(f"/v1/updates/{updates(api)[0]['id']}/undo"))
    mined(api, HANDBOOK.replace("Tuesdays.", "Tuesdays. Ask Ana for the token."), application="tally")
    assert marks_on_passages(api) == {}


@pytest.mark.parametrize("action", ["undo", "erase", "narrow"])
def test_a_passage_is_current_again_without_its_correction(corrected_handbook, api, team, action):
    reader = api
    if action == "undo":
        succeeded(api.post(f"/v1/updates/{updates(api)[0]['id']}/undo"))
    elif action == "erase":
        succeeded(api.delete(f"/v1/memories/{corrected_handbook}"))
    else:
        succeeded(api.patch(f"/v1/memories/{corrected_handbook}", visibility="private"))
        reader = team.client("bob")
    team.run_jobs()
    context = reader.search("When do releases go out?", application="tally")["context"]
    assert "Releasing: Releases go out on Tuesdays." in context
    assert "replaced" not in context and "disputed" not in context and ("Thursdays" in context) == (action == "undo")


def test_a_correction_is_the_latest_word_without_its_passage_too(corrected_handbook, api):
    context = api.search("When do releases go out?", application="tally", kinds=["correction"])["context"]
    assert "the latest word" in context and "Tuesdays." in context and "Releasing" not in context
    assert "Thursdays" in succeeded(api.get("/v1/applications/tally/profile"))["text"]


def test_what_is_partly_corrected_is_delivered_behind_better_matches_too(runs, api):
    mined(api, "# Branches\n\nPull requests target the develop branch and need two approvals.\n", application="tally")
    runs.consolidate("r", "user: Actually, pull requests target main now, not develop.", application="tally")
    for season in ("spring", "summer", "autumn", "winter", "holiday"):
        api.remember(f"Load the {season} seed catalogue from data/catalogue.csv.", application="tally")
    query = "Load the seed catalogue from data/catalogue.csv, and say how many approvals a pull request needs."
    found = api.search(query, application="tally")["items"]
    assert [place for place, item in enumerate(found) if "two approvals" in item["text"] and item["updatedBy"]] >= [5]


def test_a_small_repository_does_not_pad_a_context(api):
    pages = "# Tests\n\nRun ./scripts/test before every commit.\n\n# Holds\n\nA reservation lapses after 14 days.\n"
    mined(api, pages + "\n# Dependencies\n\nInstall dependencies with pip.\n", application="tally")
    found = api.search("The tests fail. Please fix them.", application="tally")["items"]
    assert [item["text"] for item in found] == ["Run ./scripts/test before every commit."]


def test_a_change_marks_the_passage_that_has_what_it_abandons(runs, api):
    mined(api, "# Conventions\n\nWe log with loguru.\n\nLogs are kept for a month.\n", application="tally")
    runs.consolidate("r", "user: We have switched from loguru to structlog.", application="tally")
    assert [(each["effect"], each["earlier"]["text"]) for each in updates(api)] == [("marked", "We log with loguru.")]


@pytest.mark.parametrize(
    "both",
    [
        ("We always name test files after the module.", "We switched from the standard logging module to structlog."),
        ("We always name test files after the module.", "From now on use structlog for all logging."),
        ("We use Black for formatting.", "We moved from pip to uv."),
        ("My phone is a Pixel 8.", "I gave you the wrong address: it's number 14, not 41."),
    ],
)
def test_a_change_that_names_its_subject_leaves_other_subjects_alone(runs, api, both):
    say_in_turn(runs, *both)
    assert updates(api) == []


@pytest.mark.parametrize("later", ["Actually, email is better now, I lost my phone.", "I switched to EE."])
def test_a_change_on_a_far_subject_replaces_nothing(runs, api, later):
    say_in_turn(runs, "I'm a midwife.", later)
    assert updates(api) == [] and "midwife" in profile(api)
