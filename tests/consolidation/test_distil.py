from datetime import UTC, datetime, timedelta

import pytest
from consolidation.distil.conflicts import Relation, relate
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.distilling import read_pairs, read_transcripts, score_conflicts, score_facts, split
from consolidation.distil.episode import Episode, tell
from consolidation.distil.facts import find_facts
from consolidation.distil.material import Source
from consolidation.distil.observations import observe
from consolidation.distil.validity import end_of_validity

MONDAY = datetime(2025, 3, 3, 15, tzinfo=UTC)


def turns(*lines):
    return [
        Source(str(number), line.split(": ", 1)[1], MONDAY, line.split(": ")[0]) for number, line in enumerate(lines)
    ]


def test_held_out_conflicts_and_facts_meet_their_targets():
    conflicts, facts = score_conflicts(split(read_pairs())[1]), score_facts(split(read_transcripts())[1])
    assert conflicts.precision >= 0.9 and conflicts.recall >= 0.5
    assert facts.precision >= 0.8 and facts.recall >= 0.6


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
    assert [fact.category for fact in find_facts(turns(f"user: {text}"))] == [category]


def test_chatter_is_dropped():
    said = turns(
        "user: Hi! How are you?", "assistant: Let me check the logs.", "user: ok thanks", "tool: 3 passed in 2s"
    )
    assert find_facts(said) == []


@pytest.mark.parametrize(
    ("earlier", "later", "relation"),
    [
        ("Alex lives in Berlin.", "Alex moved to Lisbon.", Relation.CONTRADICTS),
        ("Alex likes tea.", "Alex likes coffee.", Relation.RELATED),
        ("Stand-up is at 09:00.", "Correction: stand-up is at 09:30, not 09:00.", Relation.CONTRADICTS),
        ("Invoices go out on the 3rd.", "invoices go out on the 3rd", Relation.REPEATS),
        ("Ann manages Bo.", "Bo manages Ann.", Relation.RELATED),
        ("Logging is on in staging.", "Logging is off in staging.", Relation.CONTRADICTS),
        ("The sky is grey.", "Invoices are late.", None),
    ],
)
def test_statements_are_related(earlier, later, relation):
    assert relate(earlier, later) is relation


def test_two_speakers_each_have_their_own_home():
    said = "I live in Berlin.", "I moved to Lisbon."
    assert relate(*said, earlier_speaker="Ann", later_speaker="Ann") is Relation.CONTRADICTS
    assert relate(*said, earlier_speaker="Ann", later_speaker="Bo") is not Relation.CONTRADICTS


@pytest.mark.parametrize(
    ("text", "last_day"),
    [
        ("I have an exam tomorrow.", 4),
        ("I'm away until Friday.", 7),
        ("The demo is this week.", 9),
        ("I'm off until 20 March.", 20),
    ],
)
def test_a_temporary_fact_ends_soon_after_its_last_day(text, last_day):
    midnight = datetime(2025, 3, last_day + 1, tzinfo=UTC)
    assert midnight <= end_of_validity(text, MONDAY) < midnight + timedelta(days=1)


@pytest.mark.parametrize(
    "text", ["I live in Oslo.", "From tomorrow we use pnpm.", "I signed the lease today.", "It is due on 31 February."]
)
def test_a_lasting_fact_has_no_end(text):
    assert end_of_validity(text, MONDAY) is None


def test_an_episode_keeps_the_steps_and_leaves_out_dead_ends():
    episode = tell(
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
        (),
        "The queue is draining.",
    )
    assert Episode.parse(episode.text) == episode


def test_observations_are_a_fifth_as_long_and_quote_their_sources():
    sources = {source.id: source for transcript in read_transcripts() for source in transcript.sources}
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


@settings(derandomize=True, max_examples=300, deadline=None)
@given(texts, texts)
def test_any_text_can_be_distilled(first, second):
    sources = [Source("a", first, MONDAY), Source("b", second, MONDAY)]
    assert all(fact.text in first or fact.text in second for fact in find_facts(sources))
    assert tell(sources).text.startswith("Task: ")
    assert relate(first, first) is Relation.REPEATS
    assert relate(first, second) in (*Relation, None)
    assert (end_of_validity(first, MONDAY) or MONDAY) >= MONDAY


def test_routine_steps_belong_to_the_episode_one_by_one_and_are_no_facts():
    run = turns("user: Cut release 0.2.", "assistant: I bumped app/version.py, ran ./test and tagged v0.2.")
    assert tell(run).steps == ("Bumped app/version.py", "Ran ./test", "Tagged v0.2")
    assert find_facts(run) == []


def test_sentence_that_points_back_stays_with_the_one_before():
    text = "No, don't use sleeps in tests. We use the eventually() helper for that."
    assert [fact.text for fact in find_facts(turns(f"user: {text}"))] == [text]
