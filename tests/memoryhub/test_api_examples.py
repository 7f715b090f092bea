"""Sends each request as /docs/ prefills it."""

import json

import pytest

from memoryhub.api.examples import BODIES, SOME_ID
from memoryhub.api.openapi import document
from memoryhub.api.routes import PARAMETER
from memoryhub.catalogue import OPERATIONS
from tenants.actor import PLATFORM_SCOPE
from tenants.keys import ALL_KEY_SCOPES
from tests.support import Api


def prefilled_query(described):
    for parameter in described["parameters"]:
        if "content" in parameter:
            yield parameter["name"], json.dumps(parameter["content"]["application/json"]["example"])
        elif parameter["in"] == "query" and parameter["schema"].get("default") not in (None, []):
            yield parameter["name"], parameter["schema"]["default"]


@pytest.mark.slow
def test_every_prefilled_request_is_accepted_unless_it_names_nothing(team, platform_key, monkeypatch):
    # The example's host must not be looked up.
    monkeypatch.setattr("erasure.webhooks.subscriptions.checked_address", lambda url: "127.0.0.1")
    api = team.client(scopes=ALL_KEY_SCOPES)
    # A tunnel's ends must hold something.
    api.remember("Cards are charged at once", application="shop", topic="payments")
    api.remember("Refunds need a receipt", application="support", topic="refunds")
    refused = {}
    for operation in OPERATIONS.values():
        described = document()["paths"][operation.path][operation.method.lower()]
        body = described.get("requestBody", {}).get("content", {}).get("application/json", {}).get("example")
        path = PARAMETER.sub(lambda found: SOME_ID if found[1] == "id" else "example", operation.path)
        query = dict(prefilled_query(described))
        caller = Api(platform_key) if operation.scope == PLATFORM_SCOPE else api
        answer = caller.http.generic(operation.method, path, json.dumps(body or {}), query_params=query)
        may_name_nothing = path != operation.path or SOME_ID in json.dumps(body)
        if answer.status_code >= 300 and not (answer.status_code == 404 and may_name_nothing):
            refused[operation.name] = answer.json()["detail"]
    assert refused == {}


def test_no_example_outlives_its_operation():
    assert set(BODIES) <= set(OPERATIONS)
