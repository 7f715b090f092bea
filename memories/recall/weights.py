"""What each signal counts for."""

# Written by benchmarks/fit.py.
FITTED = {
    "meaning": 0.66,
    "words": 0.71,
    "phrase": 1.12,
    "window_words": 2.04,
    "window_meaning": 0.30,
    "run_words": 0.94,
    "run_meaning": 0.51,
    "reply": 1.00,
    "speaker": 2.48,
    "said_then": 3.05,
    "about_then": 1.12,
    "answer_type": 1.63,
    "statement": 0.69,
    "substance": 0.80,
    "opening": 0.89,
    "entity_hop": 1.07,
}

# Set by hand, since they state a policy: a key outranks everything, an exact identifier its look-alikes,
# a correction what it overrides, and recency only settles near ties.
CHOSEN = {"key": 20.0, "identifier": 3.0, "correction": 1.0, "recency": 1.0}
# What the team itself wrote on a subject comes before what was mined on it.
CHOSEN |= {"own_word": 1.0}
# The second fact of a two-step question has few of its words, and must pass the look-alikes that have more.
CHOSEN |= {"fact_path": 8.0}
# These count only once runs are consolidated. More of them finds more of what lasts, and fewer of the turns that
# tell of single events.
CHOSEN |= {"distilled": 1.5, "topic": 4.0, "standing": 2.0, "assistant": -2.0, "question": -5.0}

WEIGHTS = FITTED | CHOSEN

# The signals that put a person's statements before other talk, however well either matches.
PRECEDENCE = ["distilled", "assistant"]
# The signals that read a conversation, which ablations also drop together.
CONVERSATIONAL = ["window_words", "window_meaning", "run_words", "run_meaning", "reply", "speaker", "opening"]
