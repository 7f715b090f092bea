"""Goes through every route in the catalogue, so that a new one is covered without a new test."""

import pytest

from memoryhub.api.arguments import flat_schema
from memoryhub.api.routes import PARAMETER
from memoryhub.catalogue import OPERATIONS
from tests.support import ALL_SCOPES, succeeded

SECRET = "Norvik"


def plant(team, **options):
    """What an agent keeps to itself, and the arguments that would reach it."""
    owner = team.client("owner", scopes=ALL_SCOPES)
    where = {"visibility": "private", "userId": "kim", **options}
    memory = owner.remember(
        f"{SECRET} Ltd is being acquired", runId="r", topic=SECRET, tags=[SECRET], key="deal", **where
    )
    entry = succeeded(
        owner.post("/v1/runs/r/entries", text=f"We decided to buy {SECRET} Ltd.", speaker="user", **where)
    )
    receipt = owner.search(f"{SECRET} acquired", userId="kim", runId="r")["receiptId"]
    succeeded(owner.post("/v1/runs/r/consolidate"))
    erasure = succeeded(owner.delete(f"/v1/memories/{owner.remember('Gone', **where)}"))["erasureId"]
    succeeded(owner.put("/v1/blocks/deal", text=f"Never mention {SECRET}", **where))
    owner.remember(f"Brief {SECRET}", kind="skill", key="deal", **where)
    succeeded(owner.post("/v1/diary", text=f"Met {SECRET}", **where))
    fact = succeeded(owner.post("/v1/graph/facts", subject="Acme", predicate="buys", object=SECRET, **where))
    succeeded(owner.post("/v1/graph/aliases", alias="Acme", entity=f"{SECRET} Holding", **where))
    for application in ("a", "b"):
        mined = {"source": f"{SECRET}.md", "text": f"Acme owns {SECRET}.", "application": application, "topic": SECRET}
        succeeded(owner.post("/v1/sources", **mined, **where))
    ends = {"sourceApplication": "a", "sourceTopic": SECRET, "targetApplication": "b", "targetTopic": SECRET}
    anchors = owner.listed(userId="kim", kinds="reference")
    tunnel = succeeded(
        owner.post("/v1/graph/tunnels", label=SECRET, sourceMemoryId=anchors[1], targetMemoryId=anchors[0], **ends)
    )
    upload = succeeded(owner.post("/v1/uploads", source=f"{SECRET}.txt", text=f"Buy {SECRET}", dryRun=True, **where))
    check = succeeded(owner.post("/v1/checks", query=f"Who buys {SECRET}?", userId="kim", expect=[SECRET]))
    team.run_jobs()
    return owner, [check["id"], upload["id"], fact["id"], tunnel["id"], memory, entry["id"], receipt, erasure]


def attempts(target_id):
    guesses = {"id": target_id, "memoryId": target_id, "receiptId": target_id, "supersedes": target_id, "runId": "r"}
    guesses |= {"userId": "kim", "query": "who is being acquired", "text": "Mine now", "verdict": "wrong"}
    guesses |= {"testsPassed": False, "reason": "Why not", "includeSuperseded": True}
    guesses |= {"entity": "Acme", "subject": "Acme", "predicate": "buys", "object": "Acme", "of": "owner", "version": 1}
    for operation in OPERATIONS.values():
        arguments = {name: guesses[name] for name in flat_schema(operation.input)["properties"] if name in guesses}
        path = PARAMETER.sub(lambda found, given=arguments: given.pop(found[1], "deal"), operation.path)
        yield operation, path, arguments


@pytest.mark.slow
@pytest.mark.parametrize("stranger", ["tenant", "workspace", "agent", "person"])
def test_no_route_shows_or_changes_what_is_not_the_callers(team, new_team, stranger):
    owner, ids = plant(team, **({"visibility": "workspace"} if stranger != "agent" else {}))
    caller = {
        "tenant": lambda: new_team().client("owner", scopes=ALL_SCOPES),
        "workspace": lambda: team.client("owner", workspace="other", scopes=ALL_SCOPES),
        "agent": lambda: team.client("bob", scopes=["read", "write", "forget", "curate"]),
        "person": lambda: team.client("owner", user_id="bea", scopes=ALL_SCOPES),
    }[stranger]()

    def holdings():
        found = succeeded(owner.get("/v1/memories", userId="kim"))["items"]
        found += succeeded(owner.get("/v1/runs/r/entries", userId="kim"))["items"]
        return [item for item in found if SECRET in item["text"]]

    before = holdings()
    for target_id in ids:
        for operation, path, arguments in attempts(target_id):
            # A request that names no id is the same for every target.
            if target_id != ids[0] and target_id not in f"{path} {arguments}":
                continue
            if operation.method in ("GET", "DELETE"):
                answer = caller.http.generic(operation.method, path, query_params=arguments)
            else:
                answer = caller.send(operation.method, path, arguments)
            shown = answer.content.decode()
            assert answer.status_code < 500, operation.name
            assert SECRET not in shown, operation.name
            assert not [other for other in ids if other in shown and other != target_id], operation.name
            if target_id in path:
                assert answer.status_code >= 400, operation.name
    for tool in ("am_list_drawers", "am_get_taxonomy", "am_list_tunnels", "am_list_hallways", "am_kg_timeline"):
        assert SECRET not in str(caller.tool(tool)), tool
    if stranger in ("tenant", "workspace"):
        assert SECRET.encode() not in caller.export()
    else:
        assert caller.get("/v1/export").status_code == caller.upload("text\nMine").status_code == 403
    assert holdings() == before


@pytest.mark.parametrize(
    ("visibility", "seen_by"),
    [
        ("private", {"author"}),
        ("agent", {"author", "author, all users"}),
        ("user", {"author", "colleague"}),
        ("workspace", {"author", "author, all users", "colleague"}),
        ("tenant", {"author", "author, all users", "colleague", "other workspace"}),
    ],
)
def test_visibility_decides_who_recalls(team, visibility, seen_by):
    author = team.client("ada", scopes=ALL_SCOPES)
    author.remember("Kim prefers window seats", userId="kim", visibility=visibility)
    searches = {
        "author": (author, {"userId": "kim"}),
        "author, all users": (author, {"allUsers": True}),
        "author, no person": (author, {}),
        "author, other person": (author, {"userId": "bea"}),
        "colleague": (team.client("bob"), {"userId": "kim"}),
        "other workspace": (team.client("bob", workspace="other"), {"userId": "kim"}),
    }
    assert {name for name, (api, about) in searches.items() if api.found("window seats", **about)} == seen_by
