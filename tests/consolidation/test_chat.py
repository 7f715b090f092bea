import json
from datetime import UTC, datetime

import pytest

from consolidation.distil.chat import distil
from consolidation.distil.endpoint import ChatEndpoint
from consolidation.distil.material import SourceText
from consolidation.distil.reading import Reader
from tests.consolidation.chat_double import Reply, chat_double

AT = datetime(2025, 3, 3, tzinfo=UTC)
SOURCES = [
    SourceText("a", "Please fix the export job.", AT, "user"),
    SourceText("b", "We decided to stream the rows through a cursor.", AT, "user"),
    SourceText("c", "Never raise the worker timeout above 120 seconds.", AT, "user"),
]
CLAIM = {"text": "The export streams rows through a cursor.", "category": "decision", "sources": [1, 2]}
ANSWER = {"task": "Fix the export job", "steps": ["Stream the rows"], "facts": [CLAIM]}
READ = Reader()
BY_RULES = distil(SOURCES, READ).facts


def distil_with(*replies, sources=SOURCES, timeout=5):
    with chat_double(*replies) as double:
        return distil(sources, READ, ChatEndpoint(double.url, "small", "key-1", timeout)), double.requests


@pytest.mark.parametrize("wrapping", ["%s", "```json\n%s\n```", "<think>{hm}</think>Here it is: %s Enjoy."])
def test_the_models_facts_carry_their_sources_and_the_models_name(wrapping):
    distillate, (request,) = distil_with(Reply(wrapping % json.dumps(ANSWER)))
    fact, dropped = distillate.facts
    assert (dropped.text, dropped.method) == (SOURCES[2].text, "rules")
    assert (fact.text, fact.source_ids, fact.method, fact.model) == (CLAIM["text"], ("a", "b"), "model", "small")
    assert (distillate.episode.task, distillate.model) == ("Fix the export job", "small")
    assert (request["path"], request["authorization"]) == ("/v1/chat/completions", "Bearer key-1")
    assert request["response_format"]["type"] == "json_schema"


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply(json.dumps(ANSWER)[:-20]), "invalid answer"),
        (Reply("I cannot help with that."), "invalid answer"),
        (Reply(None), "invalid answer"),
        (Reply(body=b"<html>"), "invalid answer"),
        (Reply(body=b'{"choices": []}'), "invalid answer"),
        (Reply(ANSWER | {"facts": [CLAIM | {"category": "gossip"}]}), "invalid answer"),
        (Reply(ANSWER | {"facts": []}), "no facts"),
        (Reply(status=429), "HTTP 429"),
        (Reply(status=500), "HTTP 500"),
        (Reply(status=401), "HTTP 401"),
        (Reply(ANSWER | {"facts": [CLAIM | {"sources": []}]}), "claim without a source"),
        (Reply(ANSWER | {"facts": [CLAIM | {"sources": [0, 9]}]}), "claim without a source"),
        (Reply(ANSWER | {"facts": [CLAIM | {"text": "The boss adores penguins."}]}), "claim without a source"),
        (
            Reply(
                ANSWER
                | {"facts": [CLAIM | {"text": "Never raise the worker timeout above 900 seconds.", "sources": [3]}]}
            ),
            "claim without a source",
        ),
    ],
)
def test_a_failing_model_loses_nothing(reply, cause):
    distillate, _ = distil_with(reply)
    assert len(BY_RULES) == 2
    assert (distillate.facts, distillate.fallbacks) == (BY_RULES, (cause,))


def test_an_invented_task_leaves_the_episode_to_the_rules():
    distillate, _ = distil_with(Reply(ANSWER | {"task": "Paint the harbour wall"}))
    assert (distillate.episode, distillate.fallbacks) == (distil(SOURCES, READ).episode, ("task without a source",))


def test_a_429_is_tried_again():
    distillate, requests = distil_with(Reply(status=429), Reply(ANSWER))
    assert (len(requests), distillate.facts[0].method) == (2, "model")


def test_after_a_timeout_the_rest_of_a_long_run_does_not_wait_for_the_model():
    sources = [SourceText(str(number), f"Service {number} must use TLS. " * 100, AT, "user") for number in range(9)]
    distillate, requests = distil_with(Reply(ANSWER, delay=1), sources=sources, timeout=0.2)
    assert (len(requests), distillate.fallbacks, distillate.facts) == (1, ("timeout",), distil(sources, READ).facts)


def test_an_endpoint_that_has_gone_away_loses_nothing():
    with chat_double(Reply()) as double:
        endpoint = ChatEndpoint(double.url, "small")
    assert distil(SOURCES, READ, endpoint).facts == BY_RULES


def test_a_tagged_entry_is_kept_whatever_the_model_says():
    tagged = SourceText("d", "Use UTC.", AT, kind="decision")
    distillate, _ = distil_with(Reply(ANSWER), sources=[*SOURCES, tagged])
    assert "Use UTC." in [fact.text for fact in distillate.facts]


def test_the_model_resolves_a_reference_from_the_turns_that_it_cites():
    said = ["My daughter Mia is coming too.", "Does she have any dietary needs?", "She's coeliac."]
    sources = [SourceText(str(n), text, AT, "assistant" if n == 1 else "user") for n, text in enumerate(said)]
    claim = {"text": "Mia is coeliac.", "category": "fact", "sources": [3]}
    distillate, _ = distil_with(Reply({"task": said[0], "steps": [], "facts": [claim]}), sources=sources)
    assert [set(fact.source_ids) for fact in distillate.facts if "coeliac" in fact.text] == [{"0", "1", "2"}]


def test_quoted_words_support_no_claim():
    sources = [SourceText("a", "Reply to this:\n> I live in Ghent now.", AT, "user")]
    claim = {"text": "The user lives in Ghent.", "category": "fact", "sources": [1]}
    distillate, _ = distil_with(Reply({"task": "Reply to this", "steps": [], "facts": [claim]}), sources=sources)
    assert (distillate.facts, distillate.fallbacks) == ([], ("claim without a source",))
