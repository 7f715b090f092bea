"""What each signal counts for."""

# Written by benchmarks/fit.py.
FITTED = {
    "meaning": 0.66,
    "words": 1.2,
    "phrase": 1.3,
    "window_words": 1.4,
    "window_meaning": 0.29,
    "run_words": 0.67,
    "run_meaning": 0.55,
    "reply": 0.9,
    "speaker": 2.1,
    "said_then": 2.7,
    "about_then": 1.1,
    "answer_type": 1.6,
    "statement": 0.9,
    "substance": 1.5,
    "opening": 0.5,
    "entity_hop": 2.0,
    "correction": 4.0,
}

# Set by hand, since they state a policy: a key outranks everything, an exact identifier its look-alikes,
# and recency only settles near ties.
CHOSEN = {"key": 20.0, "identifier": 3.0, "recency": 1.0}

WEIGHTS = FITTED | CHOSEN
