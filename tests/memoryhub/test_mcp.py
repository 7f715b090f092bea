import json
import re
from uuid import UUID, uuid4

import pytest

from memories.index.tokens import count_tokens
from memories.recall.request import Recalled
from memoryhub.catalogue import OPERATIONS
from memoryhub.mcp.endpoint import TOOLSETS
from memoryhub.mcp.recall_text import recall_text
from tests.support import succeeded


def rpc(api, method, toolset="default", headers=None, **params):
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return api.send(
        "POST", f"/mcp?toolset={toolset}", message, {"Accept": "application/json, text/event-stream", **(headers or {})}
    )


def call(api, name, **arguments):
    return succeeded(rpc(api, "tools/call", name=name, arguments=arguments))["result"]


@pytest.mark.parametrize("revision", ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"])
def test_earlier_revisions_are_spoken(api, revision):
    greeting = {"protocolVersion": revision, "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    assert succeeded(rpc(api, "initialize", **greeting))["result"]["protocolVersion"] == revision


@pytest.mark.parametrize("toolset", TOOLSETS)
def test_schemas_are_flat_and_tools_are_described(api, toolset):
    tools = succeeded(rpc(api, "tools/list", toolset))["result"]["tools"]
    assert len(tools) == {"default": 11, "palace": 37, "full": len(OPERATIONS)}.get(toolset, len(tools))
    for tool in tools:
        assert tool["description"] and "readOnlyHint" in tool["annotations"]
        assert not [word for word in ('"$ref"', '"anyOf"', '"oneOf"', '"allOf"') if word in json.dumps(tool)]


def test_arguments_that_arrive_as_strings_are_read_as_meant(api):
    stored = call(api, "remember", text="[1,2]", tags='["billing"]')["structuredContent"]
    assert (stored["text"], stored["tags"]) == ("[1,2]", ["billing"])
    assert not call(api, "recall", query="billing", limit="5")["isError"]


def test_errors_tell_a_model_what_to_change(api):
    result = call(api, "recall", question="Why?")
    assert result["isError"] and "the nearest is query" in result["content"][0]["text"]
    assert "the nearest is recall" in rpc(api, "tools/call", name="recal").json()["error"]["message"]
    assert rpc(api, "tools/list", "everything").status_code == 400
    assert rpc(api, "tools/list", "default&structured=no").status_code == 400


def test_pages_of_other_origins_are_refused(api):
    assert rpc(api, "tools/list", headers={"Origin": "https://elsewhere.example"}).status_code == 403


def test_recall_spends_no_tokens_on_empty_fields(api):
    api.remember("Invoices go out on the 3rd", topic="billing")
    (item,) = call(api, "recall", query="invoices")["structuredContent"]["items"]
    assert (item["topic"], item["stale"], "userId" in item, "tags" in item) == ("billing", False, False, False)


def shown(result):
    (content,) = result["content"]
    return content["text"]


def reference(text, words):
    """As a model would put it together from the text alone."""
    return re.search(r"receipt (\S+)$", text)[1] + re.search(rf"{words}.* (#\d+)\n", text)[1]


def test_recall_shows_a_model_at_most_1_3_times_the_context_with_every_item_numbered(api):
    things = ["invoices", "refunds", "parcels", "backups", "releases", "reports", "payslips", "reminders"]
    days = ["Monday from Leeds", "the 3rd, once Dana has checked the totals", "request only", "Friday\nby courier"]
    notes = [f"Our {thing} for shop {shop} go out on {day}" for thing in things for shop, day in enumerate(days)]
    succeeded(api.post("/v1/memories/batch", items=[{"text": note} for note in notes]))
    for budget in (60, 100, 150, 300, 600, 2_000):
        result = call(api, "recall", query="When do things go out?", tokenBudget=budget, limit=200)
        text, found = shown(result), result["structuredContent"]
        assert count_tokens(text) <= 1.3 * count_tokens(found["context"]), text
        assert all(line in text for line in found["context"].splitlines() if not line.startswith("## "))
        assert len(re.findall(r" #\d+\n", text)) == len(found["items"]) > 0
        assert f"receipt {found['receiptId'][: 36 if found['tokens'] > 250 else 8]}" in text
        assert set(found) == {field.alias for field in Recalled.model_fields.values()}


def test_the_smallest_recall_can_be_acted_on_for_nine_tokens_more(api):
    memory = api.remember("Tea at four")
    result = call(api, "recall", query="Tea at four?")
    assert count_tokens(shown(result)) <= count_tokens(result["structuredContent"]["context"]) + 9
    assert call(api, "get_memory", id=reference(shown(result), "Tea"))["structuredContent"]["id"] == memory
    assert shown(call(api, "recall", query="Tea at four?", kinds=["violation"])).startswith("Nothing relevant.")


def test_a_model_acts_on_what_it_recalled_with_the_text_alone(team, api):
    team.client("ada", scopes=["write", "curate"]).remember("Be brief", kind="block", key="style")
    lisbon, oslo = api.remember("The Lisbon office opens at nine"), api.remember("The Oslo office opens at eight")
    text = shown(call(api, "recall", query="When do the Lisbon and Oslo offices open?"))
    receipt, number = reference(text, "Lisbon").split("#")

    def answer(name, **arguments):
        return call(api, name, **arguments)["structuredContent"]

    for learned in (
        answer("feedback", receiptId=receipt, memoryId=f"#{number}", verdict="helpful"),
        answer("outcome", receiptId=receipt, usedIds=[f"{receipt}#{number}"], testsPassed=True),
    ):
        assert max(learned["credited"], key=lambda change: change["amount"])["id"] == lisbon
    whole = api.get("/v1/receipts").json()["items"][0]["id"]
    assert answer("remember", text="Lisbon opens at ten", supersedes=f"{whole}#{number}")["supersedes"] == lisbon
    assert answer("forget", id=reference(text, "Oslo"))["status"] == "deleted"
    assert api.get(f"/v1/memories/{oslo}").status_code == 404


def test_a_reference_that_is_incomplete_or_anothers_is_refused_and_erases_nothing(team, api):
    memory = api.remember("Tea at four")
    receipt = api.search("Tea at four?")["receiptId"][:8]
    for wrong in ("#1", "1", receipt):
        assert "as in 3fa85f64#2" in shown(call(api, "forget", id=wrong))
    assert "no item #9999" in shown(call(api, "forget", id=f"{receipt}#9999"))
    assert shown(call(team.client("bob"), "forget", id=f"{receipt}#1")).startswith("not_found")
    assert api.listed() == [memory]


def recalled(*texts, **fields):
    items = [
        {"id": UUID(int=rank), "text": text, "kind": "fact", "score": 1, "occurred_at": "2025-01-01"}
        for rank, text in enumerate(texts, 1)
    ]
    found = Recalled(receipt_id=uuid4(), tokens=0, blocks=[], items=items, **fields)
    return recall_text(found, {item.id: item.id.int for item in found.items}).splitlines()


def test_a_number_goes_to_its_own_line_or_to_none():
    lines = recalled("Tea", "No Tea", "Yes", "Yes", context="- a: No Tea\n- a: Tea\n- a: Yes\n- b: Yes")
    assert lines[:-1] == ["- a: No Tea #2", "- a: Tea #1", "- a: Yes", "- b: Yes"]


def test_warnings_are_shown_however_small_the_context():
    assert recalled(context="", warnings=["Redis is down."])[:2] == ["Nothing relevant.", "Warning: Redis is down."]


def test_an_explanation_that_was_asked_for_is_shown(api):
    result = call(api, "recall", query="Tea", explain=True)
    assert json.loads(shown(result)) == result["structuredContent"]


@pytest.mark.parametrize(
    ("address", "host", "is_structured"),
    [
        ("default", "claude-code/2.1.0 (cli)", False),
        ("default&structured=true", "claude-code/2.1.0 (cli)", True),
        ("default&structured=false", "other/1", False),
    ],
)
def test_a_host_that_would_show_the_structured_result_gets_only_the_text(api, address, host, is_structured):
    answer = rpc(api, "tools/call", address, {"User-Agent": host}, name="recall", arguments={"query": "Tea"})
    assert ("structuredContent" in succeeded(answer)["result"]) == is_structured


def test_remember_says_what_it_may_replace_unless_told_not_to(api):
    old = api.remember("We release on Thursdays")
    written = json.loads(shown(call(api, "remember", text="We release on Tuesdays")))
    assert written["mayReplace"] == [{"id": old, "text": "We release on Thursdays"}]
    call(api, "remember", text="We release on Tuesdays", supersedes=old)
    context = api.search("When do we release?")["context"]
    assert (context.count("Tuesdays"), context.count("Thursdays")) == (1, 0)
    assert call(api, "remember", text="We release on Mondays", compare=False)["structuredContent"]["mayReplace"] == []
    listing = TOOLSETS["default"][0]["remember"].listing
    assert listing.input_schema["properties"]["compare"]["default"] and "mayReplace" in listing.description


def test_a_conversation_is_handed_over_with_a_default_tool_even_as_a_string(api):
    messages = json.dumps([{"role": "user", "content": "I am a nurse."}])
    added = call(api, "add_conversation", messages=messages, userId="kim")["structuredContent"]
    assert api.found("nurse", userId="kim") == added["ids"]
