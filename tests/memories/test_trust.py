from functools import reduce

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from memories.learning.trust import MOST_TALLIES_PER_AGENT, NEUTRAL, Tally, shares, tallied, task_signature, trust

TASKS = [task_signature(vector) for vector in np.random.default_rng(0).normal(size=(40, 384))]
YEAR = 365 * 24 * 3600
any_credits = st.lists(
    st.builds(Tally, st.sampled_from("abcde"), st.sampled_from(["", *TASKS]), st.floats(-1.5, 1.5), st.just(0)),
    max_size=80,
)


def tally(credits):
    return reduce(tallied, credits, [])


def credit(agent, amount, task="", at=0):
    return Tally(agent, task, amount, at)


@given(any_credits, st.sampled_from(["", *TASKS]))
def test_trust_is_bounded_and_one_agent_alone_has_half_the_range(credits, task):
    assert 0 < trust(tally(credits), 0, task) < 1
    assert 0.25 < trust(tally(each._replace(agent="a") for each in credits), 0, task) < 0.75


@given(any_credits, st.sampled_from(TASKS))
def test_a_success_leaves_more_trust_than_a_failure(credits, task):
    after_failure, after_success = (tally([*credits, credit("a", amount, task)]) for amount in (-1, 1))
    assert trust(after_failure, 0, task) < trust(after_success, 0, task)


def test_one_agent_repeating_itself_weighs_less_than_a_few_others():
    campaign = [credit("hostile", -1.5, task) for task in TASKS * 50]
    assert len(tally(campaign)) == MOST_TALLIES_PER_AGENT
    assert trust(tally([*(credit(agent, 1) for agent in "abcd" * 2), *campaign]), 0) > NEUTRAL


def test_old_credits_fade():
    assert trust(tally([credit("a", 1), credit("b", -0.5, at=YEAR)]), YEAR) < NEUTRAL


def test_a_long_good_record_gives_way_within_twenty_failures():
    assert trust(tally([credit("a", 1)] * 1_000 + [credit("a", -1)] * 20), 0) < NEUTRAL


def test_a_memory_is_trusted_for_one_task_and_distrusted_for_another():
    helped, misled = TASKS[:2]
    tallies = tally([credit("a", 1, helped), credit("a", -1, misled)] * 3)
    assert trust(tallies, 0, misled) < trust(tallies, 0) == NEUTRAL < trust(tallies, 0, helped)


def test_shares_fall_with_rank_and_go_only_to_what_was_used():
    assert shares("abc", None) == [1, 1 / 8, 1 / 27]
    assert shares("abc", "c") == [0, 0, 1]
