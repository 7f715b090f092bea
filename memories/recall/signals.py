"""The ranking signals. Each gives every memory in the pool a number; the score is their weighted sum."""

from collections.abc import Callable

import numpy as np

from memories.index.terms import fold, hashes
from memories.index.traits import Trait, speaks_of_self
from memories.models import Kind
from memories.recall.matching import QueryMatch, bm25, inverse_frequency
from memories.recall.pool import Numbers
from memories.recall.query import Query

Signal = Callable[[QueryMatch], Numbers]
SIGNALS: dict[str, Signal] = {}

# What a turn before or after a memory counts for, beside the memory itself.
WINDOW = {-2: 0.5, -1: 0.8, 1: 0.4, 2: 0.3}
SELF_SPEAKERS = {"user", "human"}
HOP_LEADERS = 3
HOP_MOST_HOLDERS = 8
LESSER = 0.3
RECENCY_HALF_LIFE_DAYS = 90


def signal(function: Signal) -> Signal:
    SIGNALS[function.__name__] = function
    return function


def nearness_in_time(days: Numbers, query: Query) -> Numbers:
    """1 within a period that the query names. It falls quickly before the period, and slowly after it."""
    nearness = np.zeros(len(days))
    for start, end in query.periods:
        early, late = (start.toordinal() - days).clip(min=0), (days + 1 - end.toordinal()).clip(min=0)
        nearness = np.maximum(nearness, np.exp(-early / 3 - late / 10))
    return nearness


def freshness(days: Numbers, query: Query) -> Numbers:
    return 1 / (1 + (query.today.toordinal() - days).clip(min=0) / RECENCY_HALF_LIFE_DAYS)


def _tempered(match: QueryMatch, scores: Numbers) -> Numbers:
    """BM25 gives its best match 1, however weak. With no turns around it to bear it out, a memory gets less."""
    return np.where(match.pool.is_turn, scores, scores * match.coverage.max())


@signal
def meaning(match: QueryMatch) -> Numbers:
    """How close its best passage is to the query, in standard deviations above the scope's mean."""
    return match.meaning


@signal
def words(match: QueryMatch) -> Numbers:
    """The share of the query's terms that its best passage holds, rare terms counting for more."""
    return match.coverage


@signal
def phrase(match: QueryMatch) -> Numbers:
    """It holds words of the query side by side."""
    return np.minimum(match.pool.best_of_passages(match.passage_phrases), 2) / 2


@signal
def identifier(match: QueryMatch) -> Numbers:
    """It holds, exactly, an error code, path, version or other identifier of the query."""
    wanted = np.array([term.startswith("#") for term in match.query.terms], dtype=bool)
    weights = match.weights[wanted]
    return (match.counts[:, wanted] > 0) @ weights / max(weights.sum(), 2)


@signal
def key(match: QueryMatch) -> Numbers:
    """The query is, or names, its `key`."""
    return np.array([bool(name) and fold(name) in match.query.keys for name in match.pool.column("key").tolist()])


@signal
def window_words(match: QueryMatch) -> Numbers:
    """BM25 of it together with the two turns on either side."""
    pool, own = match.pool, np.column_stack([match.counts, match.lengths, np.ones(match.pool.size)])
    window = own + sum(share * pool.of_neighbour(own, step) for step, share in WINDOW.items() if pool.has_turns)
    return _tempered(match, bm25(window[:, :-2], window[:, -2] / window[:, -1], match.weights))


@signal
def window_meaning(match: QueryMatch) -> Numbers:
    """The best `meaning` among the two turns on either side. A memory that stands alone gets half its own."""
    nearby = np.max([match.pool.of_neighbour(match.meaning, step) for step in WINDOW], axis=0)
    return np.where(match.pool.is_turn, nearby, match.meaning / 2).clip(min=0)


@signal
def run_words(match: QueryMatch) -> Numbers:
    """BM25 of its whole conversation."""
    thread = match.pool.thread
    held = np.zeros((thread.max() + 1, len(match.weights)))
    memories, terms = np.nonzero(match.counts)
    np.add.at(held, (thread[memories], terms), 1)
    weights = match.weights if match.pool.census else inverse_frequency((held > 0).sum(axis=0), len(held))
    return _tempered(match, bm25(held, np.ones(len(held)), weights)[thread])


@signal
def run_meaning(match: QueryMatch) -> Numbers:
    """The best `meaning` in its conversation."""
    best = np.zeros(match.pool.size)
    np.maximum.at(best, match.pool.thread, match.meaning)
    return best[match.pool.thread]


@signal
def reply(match: QueryMatch) -> Numbers:
    """It follows a question that matches the query."""
    return match.pool.of_neighbour(match.has(Trait.ASKS) * match.words, -1)


@signal
def speaker(match: QueryMatch) -> Numbers:
    """The query names who said it ("I" names the user), or it has no speaker and is about that person."""
    named = set(match.query.speakers)
    if not named:
        return match.spoken_by(SELF_SPEAKERS) if speaks_of_self(match.query.text) else np.zeros(match.pool.size)
    return match.spoken_by(named) | (match.holds(list(named)) & (match.pool.column("speaker") == ""))


@signal
def said_then(match: QueryMatch) -> Numbers:
    """It was said in a period that the query names, or soon after, as people tell of things."""
    return nearness_in_time(match.pool.days, match.query)


@signal
def about_then(match: QueryMatch) -> Numbers:
    """It names days that the query names; its "yesterday" is read against the day on which it was said."""
    found = np.zeros(match.pool.size)
    if match.query.periods:
        days, owners = match.pool.packed("periods")
        starts, ends, memories = days[::2], days[1::2], match.pool.passage_owner[owners[::2]]
        for start, end in ((period.start.toordinal(), period.end.toordinal()) for period in match.query.periods):
            found[memories[(starts < end) & (start < ends) & (ends - starts <= 4 * (end - start) + 7)]] = 1
    return found


@signal
def answer_type(match: QueryMatch) -> Numbers:
    """It tells a time when the query asks when, or holds a name when it asks who, where or which."""
    if match.query.wants_time:
        return match.has(Trait.TELLS_TIME)
    return match.has(Trait.HAS_NAME) & match.query.wants_name


@signal
def statement(match: QueryMatch) -> Numbers:
    """It is a note that someone chose to keep, or a turn in which the speaker tells of themselves."""
    pool = match.pool
    is_note = ~pool.is_turn & (pool.column("kind") != Kind.MESSAGE.value) & ~pool.column("is_derived")
    return is_note | match.has(Trait.FIRST_PERSON)


@signal
def substance(match: QueryMatch) -> Numbers:
    """Highest at about 30 terms: shorter says little, and longer matches by chance."""
    return 1 - np.abs(np.log(match.pool.column("memory_length").clip(3, 600) / 30)) / 3


@signal
def opening(match: QueryMatch) -> Numbers:
    """It comes early in its conversation, where people give their news."""
    return np.where(match.pool.is_turn, 1 / match.pool.column("turn").clip(min=1), 0)


@signal
def entity_hop(match: QueryMatch) -> Numbers:
    """It shares a rare name with one of the best matches, and the query does not give that name."""
    names, owners = match.pool.passage_entities
    holders, found = match.pool.passage_owner[owners], np.zeros(match.pool.size)
    asked = set(hashes(fold(match.query.text).split()[:100]).tolist())
    for leader in np.argsort(-match.closeness)[:HOP_LEADERS]:
        for name in set(names[owners == match.best_passage[leader]].tolist()) - asked:
            others = holders[(names == name) & (holders != leader)]
            if 0 < len(others) < HOP_MOST_HOLDERS:
                found[others] = np.maximum(found[others], match.closeness[leader] / np.sqrt(len(others)))
    return found


@signal
def fact_path(match: QueryMatch) -> Numbers:
    """It states one of two facts of the graph that together answer the query."""
    found = np.zeros(match.pool.size)
    found[[match.pool.places[each.bytes] for each in match.query.path_ids if each.bytes in match.pool.places]] = 1
    return found


@signal
def recency(match: QueryMatch) -> Numbers:
    """It is new. Turns of a conversation count only when the query asks how things stand now."""
    fresh = freshness(match.pool.days, match.query)
    return fresh if match.query.wants_latest else fresh * ~match.pool.is_turn / 3


def _precedence(match: QueryMatch) -> Numbers:
    """How far each distilled statement comes before the talk around it.

    Less in a search about a person if it is about no one; and less where people talk to each other, since their
    turns tell of far more than lasts.
    """
    pool = match.pool
    if not pool.is_distilled.any():
        return np.zeros(pool.size)
    is_between_people = (
        not (pool.is_assistants.any() or match.spoken_by(set(SELF_SPEAKERS)).any()) and pool.is_turn.any()
    )
    return pool.is_distilled * np.where(
        (pool.column("is_personal") < match.query.is_personal) | is_between_people, LESSER, 1
    )


@signal
def distilled(match: QueryMatch) -> Numbers:
    """Consolidation took it from what a person said, as worth keeping."""
    return _precedence(match)


@signal
def topic(match: QueryMatch) -> Numbers:
    """It is such a statement, on the subject that the query asks about in whatever words."""
    return _precedence(match) * match.topic


@signal
def standing(match: QueryMatch) -> Numbers:
    """The query sets a task, and it is a preference or rule that someone stated, which a task seldom names."""
    return _precedence(match) * (match.pool.column("kind") == Kind.PREFERENCE.value) * match.query.is_task


@signal
def assistant(match: QueryMatch) -> Numbers:
    """An assistant said it, and there are statements of the people whom it spoke to."""
    return match.pool.is_assistants & match.pool.is_distilled.any()


@signal
def question(match: QueryMatch) -> Numbers:
    """It is a user's short question to an assistant. It matches the same question best of all, and answers nothing."""
    pool = match.pool
    if not pool.is_distilled_chat:
        return np.zeros(pool.size)
    return pool.is_remark & ~pool.is_assistants & match.has(Trait.ASKS)
