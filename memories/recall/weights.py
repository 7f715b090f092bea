"""What each signal counts for."""

# Written by benchmarks/fit.py.
FITTED = {
    "meaning": 0.67,
    "words": 1.11,
    "phrase": 1.20,
    "window_words": 1.52,
    "window_meaning": 0.35,
    "run_words": 0.61,
    "run_meaning": 0.49,
    "reply": 1.19,
    "speaker": 2.49,
    "said_then": 3.06,
    "about_then": 1.11,
    "answer_type": 1.65,
    "statement": 0.70,
    "substance": 0.80,
    "opening": 0.85,
    "entity_hop": 1.08,
}

# Set by hand, since they state a policy: a key outranks everything, an exact identifier its look-alikes,
# a correction what it overrides, and recency only settles near ties.
CHOSEN = {"key": 20.0, "identifier": 3.0, "correction": 1.0, "recency": 1.0}

WEIGHTS = FITTED | CHOSEN

# The signals that read a conversation, which ablations also drop together.
CONVERSATIONAL = ["window_words", "window_meaning", "run_words", "run_meaning", "reply", "speaker", "opening"]
