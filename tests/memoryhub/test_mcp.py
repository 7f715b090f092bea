import json

import pytest

from memoryhub.catalogue import OPERATIONS
from memoryhub.mcp.endpoint import TOOLSETS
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
    assert len(tools) == {"default": 10, "palace": 37, "full": len(OPERATIONS)}.get(toolset, len(tools))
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


def test_pages_of_other_origins_are_refused(api):
    assert rpc(api, "tools/list", headers={"Origin": "https://elsewhere.example"}).status_code == 403


def test_recall_spends_no_tokens_on_empty_fields(api):
    api.remember("Invoices go out on the 3rd", topic="billing")
    (item,) = call(api, "recall", query="invoices")["structuredContent"]["items"]
    assert (item["topic"], item["stale"], "userId" in item, "tags" in item) == ("billing", False, False, False)
