import hashlib
import json
import uuid
from typing import TypedDict

import pytest
from agentmemory import AgentMemoryClient, outline
from agentmemory.langgraph import MemoryHubStore
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st
from langgraph.graph import START, StateGraph
from langgraph.store.base import GetOp, ListNamespacesOp, MatchCondition, PutOp, SearchOp
from langgraph.store.memory import InMemoryStore

from memoryhub.inprocess import InProcessMemory

SECRET = "Zx81kLmq92Pd"
KIM = ("users", "kim")

words = st.text(st.sampled_from(' \n\r\t\x00:=~%-[]"\\0aé'), max_size=6) | st.just("[redacted: x]: y")
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=8,
)
numbers = st.sampled_from([1, 2.5, 10, "9"])
namespaces = st.sampled_from([("a",), ("a", "b"), ("a", "bb"), ("a", "b", "c"), ("z", "b")])
keys = st.sampled_from(["k", "K" * 300])
values = st.fixed_dictionaries(
    {"n": numbers},
    optional={"text": st.sampled_from(["I like tea", "I no longer like tea"]), "deep": json_values},
)
filters = st.sampled_from(
    [None, {"text": "I like tea"}, {"text": None}, {"deep": {}}, {"deep": ()}, {"text": {"$ne": "I like tea"}}]
) | st.fixed_dictionaries(
    {"n": st.dictionaries(st.sampled_from(["$eq", "$ne", "$gt", "$gte", "$lt", "$lte"]), numbers, max_size=2)}
)
puts = st.builds(PutOp, namespaces, keys, values, st.sampled_from([None, False, ["text"]]))
rules = st.builds(MatchCondition, st.sampled_from(["prefix", "suffix"]), st.sampled_from([("a",), ("*", "b"), ("b",)]))
searches = st.builds(
    SearchOp,
    st.sampled_from([(), ("a",), ("a", "b")]),
    filters,
    st.just(20),
    st.just(0),
    st.sampled_from([None, "hi", "tea", "Write me a cover letter"]),
)
reads = (
    st.builds(GetOp, namespaces, keys)
    | searches
    | st.builds(ListNamespacesOp, st.tuples(rules), st.none() | st.integers(1, 2), st.integers(1, 3), st.integers(0, 1))
)
changes = puts | st.builds(PutOp, namespaces, keys, st.none())


@pytest.fixture
def store(api):
    return MemoryHubStore(InProcessMemory(api.key))


@given(json_values)
@settings(max_examples=500)
def test_an_outline_reads_back_as_it_was_written(value):
    text = outline.dumps(value)
    assert text.strip() and "\x00" not in text
    assert json.dumps(outline.loads(text)) == json.dumps(value)


@pytest.mark.slow
@given(words | st.text())
@example("a:\n")
def test_any_text_can_be_read_as_an_outline(text):
    json.dumps(outline.loads(text))


@pytest.mark.slow
def test_store_answers_as_langgraphs_own_does(api):
    client = InProcessMemory(api.key)

    def comparable(op, result):
        """LangGraph's own stores differ in their order, and each model in its scores."""
        if isinstance(op, SearchOp):
            return {(item.namespace, item.key): (item.value, item.score is None) for item in result}
        return (result.namespace, result.key, result.value) if isinstance(op, GetOp) and result else result

    @given(
        st.lists(puts, min_size=3, max_size=6),
        st.lists(changes | reads, max_size=6),
        st.lists(reads, max_size=4),
        searches,
    )
    @settings(max_examples=15, phases=[Phase.generate])
    def check(first, mixed, last, search):
        ours = MemoryHubStore(client, application=uuid.uuid4().hex)
        items = {}
        for ops in (first, mixed, [*last, search]):
            # A new one each time: it would go on listing emptied namespaces, and scoring items by their old values.
            theirs = InMemoryStore(index={"dims": 2, "embed": lambda texts: [[1, len(text)] for text in texts]})
            for put in items.values():
                theirs.batch([put])
            for op, result in zip(ops, ours.batch(ops), strict=True):
                if isinstance(op, PutOp):
                    items[op.namespace, op.key] = op
                elif isinstance(op, GetOp) and op.namespace not in theirs.list_namespaces():
                    # Asking it would add the namespace to its list.
                    assert result is None
                else:
                    assert comparable(op, result) == comparable(op, theirs.batch([op])[0])
        whole, page = ours.batch([search, search._replace(offset=1, limit=2)])
        assert page == whole[1:3]

    check()


def test_a_batch_reads_before_it_writes_and_refuses_what_langgraph_refuses(store):
    ops = [PutOp(KIM, "k", {"n": 1}), GetOp(KIM, "k"), PutOp(KIM, "k", {"n": 2, "on": "2025-03-01"})]
    for each in (store, InMemoryStore()):
        assert each.batch(ops) == [None, None, None]
        assert each.get(KIM, "k").value["n"] == 2
        with pytest.raises(ValueError, match="Unsupported operator"):
            each.search(KIM, filter={"n": {"$near": 2}})
    assert len(store.search(KIM, filter={"on": {"$gt": "2025-01-01"}})) == 1


def test_a_query_gives_the_nearest_however_far_they_are(store):
    texts = ["I work as a nurse and am applying for jobs", "My cat is called Miso", "I am allergic to peanuts"]
    for number, text in enumerate(texts):
        store.put(KIM, str(number), {"text": text})
    found = store.search(KIM, query="Write me a cover letter")
    assert (len(found), found[0].key) == (3, "0")
    assert 1 >= found[0].score > found[1].score >= found[2].score >= 0
    assert len(store.search(KIM, query="hi", limit=2)) == len(store.search(KIM, query="cat " * 9_000, limit=2)) == 2


def test_the_guard_reads_each_string_as_written_and_the_item_stays_whole(team, api, store):
    team.set_policy(guard_personal_data="redact")
    password, email = "[redacted: Password]", "[redacted: Email address]"
    value = {
        "text": f'DB_PASSWORD="{SECRET}"',
        "login": {"password": SECRET, "notes": [f'say "password={SECRET}"\nthen\nkim@example.com', "a\\n"]},
        "card": 4111111111111111,
        "seen": {"kim@example.com": 1, "lee@example.com": 2},
    }
    store.put(KIM, "k", value)
    assert [store.get(KIM, "k").value, store.search(KIM)[0].value] == 2 * [
        {
            "text": f'DB_PASSWORD="{password}"',
            "login": {"password": password, "notes": [f'say "password={password}"\nthen\n{email}', "a\\n"]},
            "card": "[redacted: Card number]",
            "seen": {email: 1, f"{email} 2": 2},
        }
    ]
    assert SECRET.encode() not in team.client(scopes=["govern"]).export()


def test_an_item_is_plain_text_to_other_agents_and_goes_with_its_person(team, api):
    store = MemoryHubStore(InProcessMemory(api.key), user_id="kim")
    store.put(KIM, "diet", {"diet": 'Kim eats no "gluten"', "strict": True})
    context = api.search("What does Kim eat?", userId="kim")["context"]
    assert context.endswith('] diet: Kim eats no "gluten"\n  > strict = true')
    assert api.found("What does Kim eat?", userId="lee") == []
    InProcessMemory(team.key(scopes=["govern"])).erase(user_id="kim")
    team.run_jobs()
    assert store.search(()) == []


def test_items_of_the_first_release_are_read_even_where_a_redaction_broke_them(team, api, store):
    team.set_policy(guard_personal_data="redact")

    def name(*parts):
        where = {"application": None, "user_id": None}
        return "langgraph:" + hashlib.sha256(json.dumps([where, *parts]).encode()).hexdigest()[:32]

    cases = {
        "whole": ({"text": "I like tea", "n": [1]},) * 2,
        "quote": (
            {"text": f'say "password={SECRET}"', "n": 1},
            {"text": 'say "password=[redacted: Password]"', "n": 1},
        ),
        "line": ({"text": "Write to\nkim@example.com"}, {"text": "Write to\n[redacted: Email address]"}),
        "number": ({"card": 4111111111111111}, {"card": "[redacted: Card number]"}),
    }
    for key, (value, _) in cases.items():
        labels = {"tags": [name(KIM[:depth]) for depth in range(3)], "key": name(KIM, key)}
        api.remember(json.dumps(value), metadata={"namespace": KIM, "key": key, "indexed": True}, **labels)
    for query in (None, "tea"):
        assert {item.key: item.value for item in store.search(KIM, query=query)} == {
            key: read for key, (_, read) in cases.items()
        }
    before = store.get(KIM, "whole")
    store.put(KIM, "whole", {"text": "I like coffee"})
    after = store.get(KIM, "whole")
    assert (after.value, after.created_at, len(store.search(KIM))) == ({"text": "I like coffee"}, before.created_at, 4)


def test_store_keeps_memory_between_runs_of_a_real_graph(service, api):
    class State(TypedDict, total=False):
        said: str
        known: list

    def note(state, *, store):
        known = store.search(KIM, query=state["said"], limit=1)
        store.put(KIM, state["said"][:8], {"text": state["said"]})
        return {"known": [item.value["text"] for item in known]}

    store = MemoryHubStore(AgentMemoryClient(api.key, service))
    graph = StateGraph(State).add_node(note).add_edge(START, "note").compile(store=store)
    assert graph.invoke({"said": "I am allergic to peanuts"})["known"] == []
    graph.invoke({"said": "My laptop runs Debian"})
    assert graph.invoke({"said": "Which food gives me an allergy?"})["known"] == ["I am allergic to peanuts"]
