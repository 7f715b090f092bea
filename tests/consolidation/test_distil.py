from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.labelled import read_transcripts
from consolidation.caution import with_caution
from consolidation.distil.changes import ComparedStatement, Judgement, judge
from consolidation.distil.classifiers import fitted
from consolidation.distil.episode import Episode, summarise_run
from consolidation.distil.facts import find_facts
from consolidation.distil.material import SourceText
from consolidation.distil.observations import observe
from consolidation.distil.procedure import SAME_TASK, Similarity, can_be_followed, procedure_text
from consolidation.distil.reading import Reader
from memories.statements.wording import SearchedText, phrases_of

read = Reader()
MONDAY = datetime(2025, 3, 3, 15, tzinfo=UTC)


def turns(*lines):
    return [
        SourceText(str(number), line.split(": ", 1)[1], MONDAY, line.split(": ")[0])
        for number, line in enumerate(lines)
    ]


def episode_of(sources):
    return summarise_run(sources, read)


def facts_of(*lines):
    return find_facts(turns(*lines), read)


def end_of_validity(text):
    (fact,) = find_facts([SourceText("a", text, MONDAY, "user", kind="fact")], read)
    return fact.valid_to


def relation(earlier, later):
    first, second = ComparedStatement.all([(earlier, MONDAY), (later, MONDAY + timedelta(days=7))], read, fitted())
    probabilities = judge(second, [first])[0]._asdict()
    return max(probabilities, key=probabilities.get)


@pytest.mark.parametrize(
    ("text", "category"),
    [
        ("We decided to keep the monolith.", "decision"),
        ("Actually, the port is 8443.", "correction"),
        ("That's wrong. The port is 8443.", "correction"),
        ("The patch violates the retention policy.", "violation"),
        ("Batching the writes worked well.", "pattern"),
        ("The runbook is at https://docs.example.com/db.", "reference"),
        ("I prefer short commit messages.", "preference"),
        ("Never deploy on a Friday.", "instruction"),
        ("The audit is on 12 June.", "event"),
        ("We still need to rotate the signing key.", "task"),
    ],
)
def test_untagged_facts_get_their_category(text, category):
    assert [fact.category for fact in facts_of(f"user: {text}")] == [category]


@pytest.mark.parametrize("text", ["The upload fails with E_QUOTA on my laptop.", "The printer shows error 12 again."])
def test_a_fault_report_is_no_lasting_fact(text):
    assert facts_of(f"user: {text}") == []


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        (
            "I usually prefer using scent-free and organic cleaning products to help me keep my small flat tidy.",
            "scent-free and organic",
        ),
        (
            "I always avoid long drives at night because of worries about glare and tired eyes on the motorway home.",
            "glare and tired eyes",
        ),
    ],
)
def test_a_sentence_is_not_split_inside_a_phrase(text, phrase):
    assert any(phrase in fact.text for fact in facts_of(f"user: {text}"))


WORK = ("tool: Edited app/main.py\n[worked]", "tool: $ make test\n[worked]")


@pytest.mark.parametrize("order", ["cut 2.7.0", "add a parser for okta logs", "bump webpack to 5"])
def test_an_order_that_the_agent_carried_out_is_the_runs_task_and_no_fact(order):
    run = turns(f"user: Our staging server is called heron. {order}", *WORK)
    assert [fact.text for fact in find_facts(run, read)] == ["Our staging server is called heron."]
    assert episode_of(run).task == order


@pytest.mark.parametrize(
    "order", ["Cut release 1.4.0.", "Release 9.3.0.", "Update dependencies.", "Merge PR 12.", "Please cut release 3.1."]
)
def test_a_terse_or_polite_order_is_no_fact_either(order):
    assert facts_of(f"user: {order}", *WORK) == []


@pytest.mark.parametrize("fact", ["Python 3.12 only.", "Build server: heron.", "Release branch stays frozen."])
def test_a_terse_fact_is_kept_though_the_agent_acted_on_it(fact):
    assert [each.text for each in facts_of(f"user: {fact}", *WORK)] == [fact]


@pytest.mark.parametrize("rule", ["use tabs in this repo", "Never push to main.", "keep commit messages short"])
def test_a_standing_rule_is_kept_though_the_agent_acted_on_it(rule):
    assert [fact.text for fact in facts_of(f"user: {rule}", *WORK)] == [rule]


def test_a_fact_without_its_subject_is_not_taken_for_an_order():
    assert [fact.text for fact in facts_of("user: swim on mondays", "assistant: Nice.")] == ["swim on mondays"]


def test_an_assistants_finding_is_never_a_preference():
    (fact,) = facts_of("assistant: The vendor's CSV has a byte order mark, so it has to be opened with utf-8-sig.")
    assert fact.kind == "fact"


def test_chatter_is_dropped():
    said = turns(
        "user: Hi! How are you?", "assistant: Let me check the logs.", "user: ok thanks", "tool: 3 passed in 2s"
    )
    assert find_facts(said, read) == []


@pytest.mark.parametrize(
    "text",
    [
        "Reply to this:\n> Actually, I live in Ghent now.",
        "Translate into French: I live in Ghent and I am allergic to eggs.",
        "Please proofread this:\nMy name is Remy Dufort. I live in Ghent.",
        'My sister wrote "I live in Ghent now and I love it".',
        "Here's the email I got:\n\nHi, I live in Ghent and work as a vet.",
        "```\nI live in Ghent.\n```",
        "If I were rich I'd live in Ghent.",
        "Pretend you are my landlord. I live in Ghent and I own three flats.",
    ],
)
def test_quoted_pasted_and_supposed_words_are_no_facts(text):
    assert not [fact.text for fact in facts_of(f"user: {text}") if "Ghent" in fact.text]


@pytest.mark.parametrize(
    "text",
    [
        "Remember this: I live in Ghent.",
        "Reply to this:\n> Are you coming?\nBy the way, I live in Ghent.",
        'I live in Ghent, in the part that locals call "de Muide".',
    ],
)
def test_a_speakers_own_words_beside_a_colon_or_a_quotation_are_kept(text):
    assert [fact for fact in facts_of(f"user: {text}") if "I live in Ghent" in fact.text]


def test_each_statement_of_a_sentence_is_a_fact_of_its_own():
    found = facts_of("user: We deploy to Hetzner, our database is MariaDB, and Priya owns the billing service.")
    assert [fact.text for fact in found] == [
        "We deploy to Hetzner",
        "our database is MariaDB",
        "Priya owns the billing service.",
    ]


def test_a_numbered_choice_keeps_the_options():
    offer = "assistant: There are two ways to sign in:\n1. Magic links\n2. Passkeys\nWhich do you want?"
    (fact,) = facts_of(offer, "user: go with 2, everywhere")
    assert "2. Passkeys" in fact.text and fact.text.endswith("go with 2, everywhere")


@pytest.mark.parametrize(
    ("earlier", "later", "expected"),
    [
        ("Noor lives in Utrecht.", "Noor moved to Valencia.", {"replaces"}),
        ("Alex likes tea.", "Alex likes coffee.", {"adds"}),
        ("Choir practice is at 18:00.", "Correction: choir practice is at 19:15, not 18:00.", {"replaces"}),
        ("Meters are read on the 12th.", "meters are read on the 12th", {"repeats"}),
        ("Logging is on in staging.", "Logging is off in staging.", {"replaces"}),
        ("The sky is grey.", "Invoices are late.", {"unrelated", "adds"}),
    ],
)
def test_statements_are_related(earlier, later, expected):
    assert relation(earlier, later) in expected


@pytest.mark.parametrize(
    ("text", "last_day"),
    [
        ("I have an exam tomorrow.", 4),
        ("I'm away until Friday.", 7),
        ("The demo is this week.", 9),
        ("I'm off until 20 March.", 20),
        ("on crutches for the next two weeks", 17),
        ("The doctor has me on amoxicillin for ten days.", 13),
        ("staying at my mum's til the 28th", 28),
    ],
)
def test_a_temporary_fact_ends_soon_after_its_last_day(text, last_day):
    midnight = datetime(2025, 3, last_day + 1, tzinfo=UTC)
    assert midnight <= end_of_validity(text) < midnight + timedelta(days=1)


@pytest.mark.parametrize(
    "text",
    [
        "I live in Oslo.",
        "From tomorrow we use pnpm.",
        "I signed the lease today.",
        "It is due on 31 February.",
        "I found out today that I am allergic to penicillin.",
        "Miso passed away on Tuesday.",
        "My invoices are due on Monday",
        "I have been vegan for six months.",
        "We keep logs for 30 days.",
        "I work Monday through Friday.",
        "The shop is open until 6 on Saturdays.",
    ],
)
def test_a_lasting_fact_has_no_end(text):
    assert end_of_validity(text) is None


def test_an_episode_keeps_the_steps_and_leaves_out_dead_ends():
    episode = episode_of(
        turns(
            "user: Hi! Please get the worker running again.",
            "assistant: First I restarted the broker.",
            "assistant: That didn't help.",
            "assistant: I cleared the lock file, then started the worker.",
            "user: The queue is draining.",
        )
    )
    assert episode == Episode(
        "Please get the worker running again.",
        ("Cleared the lock file", "Started the worker"),
        ending="The queue is draining.",
    )
    assert Episode.parse(episode.text) == episode


@pytest.mark.parametrize(
    "detour",
    [
        ["assistant: I ran `pip install -r requirements.txt`.", "user: No, we don't use pip here."],
        ["assistant: I ran `pip install -r requirements.txt`.", "tool: ERROR: No matching distribution found"],
        ["assistant: I pinned urllib3 in setup.cfg.", "assistant: I reverted the urllib3 pin."],
        ["assistant: I disabled the cache.", "user: Please undo that.", "assistant: I reverted it."],
    ],
)
def test_a_step_that_was_refused_failed_or_was_undone_is_no_step(detour):
    ending = ["assistant: I ran `uv sync`.", "assistant: Then I ran the unit tests."]
    assert episode_of(turns("user: Please set up the project.", *detour, *ending)).steps == (
        "Ran `uv sync`",
        "Ran the unit tests",
    )


def test_rolling_back_is_a_step_where_it_is_the_task():
    run = turns(
        "user: Checkout is down, please fix it.", "assistant: I rolled back the release, then flushed the cache."
    )
    assert episode_of(run).steps == ("Rolled back the release", "Flushed the cache")


def test_a_procedure_has_none_of_one_runs_numbers():
    steps = ["Merged PR #482 for OPS-1193", "Tagged v2.14.0 at 3fa85f6", "Opened port 8443 with a 120 second timeout"]
    assert procedure_text("Cut release 2.14", steps).splitlines() == [
        "Procedure for: Cut release <version>",
        "1. Merged PR #<number> for <ticket>",
        "2. Tagged <version> at <commit>",
        "3. Opened port 8443 with a 120 second timeout",
    ]


def test_editing_some_file_and_testing_does_not_make_two_tasks_one():
    logging, countdown, again = episodes = [
        Episode("Add logging to the seat hold code.", ("Edited ferry/log.py", "$ ./scripts/test")),
        Episode("Add a countdown to the checkout page.", ("Edited ferry/countdown.py", "$ ./scripts/test")),
        Episode("Log what the seat hold code does.", ("Edited ferry/log.py", "$ ./scripts/test")),
    ]
    similarity = Similarity(read.vectors, episodes)
    assert similarity.of_episodes(logging, countdown) < SAME_TASK <= similarity.of_episodes(logging, again)


def test_a_run_with_more_steps_than_an_episode_holds_teaches_no_procedure():
    steps = [
        f"assistant: I restarted the {name} service."
        for name in ["ab", "bc", "cd", "de", "ef", "fg", "gh", "hi", "ij", "jk", "kl", "lm", "mn", "no"]
    ]
    assert can_be_followed(episode_of(turns("user: Please restart everything.", *steps[:5])))
    assert not can_be_followed(episode_of(turns("user: Please restart everything.", *steps)))


def test_observations_are_a_fifth_as_long_and_quote_their_sources():
    sources = {
        source.id: source for transcript in read_transcripts("unseen-transcripts.txt") for source in transcript.sources
    }
    pages = observe(list(sources.values()))
    assert 0 < sum(len(page.text) for page in pages) * 5 <= sum(len(source.text) for source in sources.values())
    assert all(line.text.split(": ", 1)[1] in sources[line.source_id].text for page in pages for line in page.lines)
    assert all(page.text.startswith("2025-01-06\n") for page in pages)


vocabulary = st.sampled_from(
    [
        "I",
        "not",
        "the",
        "is",
        ",",
        ".",
        "?",
        "5",
        "May",
        "moved",
        "from",
        "to",
        "instead",
        "of",
        "tomorrow",
        "in",
        "days",
        "```",
        "\n",
        "$",
        "No",
        "then",
        "会議",
        "²",
        "_",
    ]
)
texts = (st.text(min_size=1) | st.lists(vocabulary, min_size=1).map(" ".join)).filter(str.strip)


@pytest.mark.slow
@settings(derandomize=True, max_examples=200, deadline=None)
@given(texts, texts)
def test_any_text_can_be_distilled(first, second):
    sources = [SourceText("a", first, MONDAY, "assistant"), SourceText("b", second, MONDAY, "user")]
    for fact in find_facts(sources, Reader()):
        assert (fact.valid_to or MONDAY) >= MONDAY
        # A change to a fact reaches its turn only if its words are found there.
        assert any(SearchedText(source.text).quoting(phrases_of(fact.text)[-1]) for source in sources)
    assert episode_of(sources).text.startswith("Task: ")
    assert relation(first, second) in ("unrelated", "replaces", "adds", "repeats")


def test_routine_steps_belong_to_the_episode_one_by_one_and_are_no_facts():
    run = turns("user: Cut release 0.2.", "assistant: I bumped app/version.py, ran ./test and tagged v0.2.")
    assert episode_of(run).steps == ("Bumped app/version.py", "Ran ./test", "Tagged v0.2")
    assert find_facts(run[1:], read) == []


def test_sentence_that_points_back_stays_with_the_one_before():
    text = "No, don't use sleeps in tests. We use the eventually() helper for that."
    assert [fact.text for fact in facts_of(f"user: {text}")] == [text]


@pytest.mark.parametrize(
    ("earlier", "later", "replaces"),
    [
        ("We rent a flat in the old town.", "We bought a flat by the river.", 0.5),
        ("Desde el lunes vivimos en la casa de mi madre.", "Ya compramos una casa junto al río.", 0.25),
    ],
)
def test_a_guess_in_another_language_counts_for_half(earlier, later, replaces):
    sides = ComparedStatement.all([(earlier, MONDAY), (later, MONDAY)], read, fitted())
    assert with_caution(Judgement(0.5, 0.5, 0, 0), *sides, read).replaces == replaces


@pytest.mark.parametrize(
    ("opening", "task"),
    [
        ("The build is red. Saving raises KeyError. Please fix it.", "The build is red. Saving raises KeyError."),
        ("I have a flat tyre. I ride a Volta City 2.", "I have a flat tyre."),
    ],
)
def test_a_task_that_only_names_a_trouble_takes_its_symptom_along(opening, task):
    assert episode_of(turns(f"user: {opening}")).task == task
