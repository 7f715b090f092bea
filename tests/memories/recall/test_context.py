from datetime import UTC, datetime
from uuid import uuid4

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memories.index.tokens import count_tokens
from memories.recall.context import Context
from memories.recall.items import ContextEntry
from memories.recall.query import Query
from memories.recall.request import Block, Item
from tests.support import ALL_SCOPES, succeeded

PIECES = [
    "## Facts",
    "\n",
    "\r",
    "\u2028",
    " ",
    "    ",
    "- [2020-01-01, root] ",
    "备份",
    "🙂",
    "x[i]=0x1F;",
    "key",
    "7",
    ". ",
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=12), min_size=1, max_size=30).map("".join).filter(str.strip)
entries = st.builds(
    ContextEntry,
    st.builds(
        lambda **fields: Item(id=uuid4(), score=1, occurred_at=datetime(2024, 1, 2, tzinfo=UTC), **fields),
        text=texts,
        kind=st.sampled_from(["fact", "message", "episode", "procedure"]),
        **dict.fromkeys(("speaker", "source", "run_id", "user_id"), st.none() | texts),
    ),
)
blocks = st.builds(Block, id=st.uuids(), key=st.none() | texts, text=texts)


@given(st.lists(blocks, max_size=3), st.lists(entries, max_size=6), st.integers(1, 600))
def test_the_budget_holds_and_stored_text_never_starts_a_line(standing, found, budget):
    context = Context(budget, names_people=True)
    context.open_with(standing)
    assert context.tokens <= budget // 2
    context.fill(found, Query("key", today=datetime.now(UTC).date()))
    assert count_tokens(context.text()) <= context.tokens <= budget
    lines = context.text().splitlines()
    assert sum(line.startswith("- ") for line in lines) == len(context.blocks) + len(context.items)
    headings = [line for line in lines if line.startswith("## ")]
    assert len(headings) == len(set(headings))
    assert all(line.startswith(("## ", "### ", "- ", "  > ")) for line in lines)


def test_a_conversation_reads_in_order_under_its_date(api, store):
    said = {"kind": "message", "runId": "chat", "occurredAt": "2023-05-08T10:00:00Z"}
    store([{"text": "Any news?", "speaker": "Ana"}, {"text": "I adopted a kitten.", "speaker": "Ben"}], **said)
    assert api.search("What did Ben adopt?")["context"].splitlines()[1:] == [
        "### Mon 2023-05-08, chat",
        "- Ana: Any news?",
        "- Ben: I adopted a kitten.",
    ]


@pytest.mark.parametrize(
    "run_ids",
    [
        ("0199e2c4-7a10-7c3e-9a51-3f0d8b6e21aa", "0199e2c4-9b52-7d04-8c17-5be2907c44f3"),
        ("5c1f0e6a-a9d2-11f0-8de9-0242ac120002", "7be3419c-a9d2-11f0-8de9-0242ac120002"),
    ],
    ids=["same start", "same end"],
)
def test_conversations_of_one_day_stay_apart_when_their_ids_are_time_based(api, store, run_ids):
    for run_id, text in zip(run_ids, ("I adopted a kitten.", "The kitten has fleas."), strict=True):
        store([{"text": text, "speaker": "Ben"}], kind="message", runId=run_id, occurredAt="2023-05-08T10:00:00Z")
    lines = api.search("Ben's kitten")["context"].splitlines()[1:]
    assert [line[:2] for line in lines] == ["##", "- ", "##", "- "]
    assert len(lines[0]) == len("### Mon 2023-05-08, 0199")


def test_a_block_that_is_a_list_keeps_its_items_in_line():
    context = Context(200)
    context.open_with([Block(id=uuid4(), key="rules", text="- Be brief.\n- Be kind.")])
    assert context.text() == "## Standing notes\n- [rules]\n  > - Be brief.\n  > - Be kind."


def test_a_best_match_too_long_for_the_budget_gives_its_matching_sentence(api):
    text = "The review ran long. " * 20 + "The spare key is under the blue planter."
    api.remember(text)
    (item,) = api.search("spare key", tokenBudget=50)["items"]
    assert item["text"] == text[item["start"] : item["end"]] == "The spare key is under the blue planter."


@pytest.fixture
def curator(team):
    return team.client("ada", scopes=ALL_SCOPES)


def test_blocks_open_every_context_whatever_the_query_and_filters(curator, office):
    block = curator.remember("Answer in French.", kind="block", key="persona")
    for query, filters in (
        ("How do volcanoes form?", {}),
        ("invoices", {"tags": ["x"]}),
        ("French", {"kinds": ["block"]}),
    ):
        answer = curator.search(query, **filters)
        assert answer["context"] == "## Standing notes\n- [persona] Answer in French."
        assert (answer["blocks"], answer["items"]) == (
            [{"id": block, "key": "persona", "text": "Answer in French."}],
            [],
        )
    assert block in str(succeeded(curator.get(f"/v1/receipts/{answer['receiptId']}")))


def test_blocks_beyond_half_the_budget_are_left_out_and_named(curator):
    long = curator.remember("Be thorough. " * 15, kind="block", key="a-long")
    short = curator.remember("Be kind.", kind="block", key="b-short")
    answer = curator.search("anything", tokenBudget=100)
    assert [block["id"] for block in answer["blocks"]] == [short]
    assert answer["blocksLeftOut"] == [{"id": long, "key": "a-long"}]


def test_a_block_follows_its_person_application_visibility_and_latest_version(team, curator):
    def keys(client=curator, **fields):
        return [(block["key"], block["text"]) for block in client.search("anything", **fields)["blocks"]]

    curator.remember("Old.", kind="block", key="all")
    curator.remember("New.", kind="block", key="all")
    curator.remember("Kim.", kind="block", key="about", userId="kim")
    curator.remember("Shop.", kind="block", key="shop", application="shop", visibility="agent")
    assert keys() == keys(allUsers=True) == [("all", "New."), ("shop", "Shop.")]
    assert keys(userId="kim", application="blog") == [("all", "New."), ("about", "Kim.")]
    assert keys(team.client("eve")) == [("all", "New.")]
