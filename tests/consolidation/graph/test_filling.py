"""The graph fills itself from what is written, and each fact follows the statements behind it."""

from datetime import timedelta
from pathlib import Path

import pytest
from django.utils import timezone

from consolidation.graph import filling
from memories.graph import facts as graph_facts
from memories.models import Triple
from memories.recall import scope
from tests.consolidation.chat_double import Reply, chat_double
from tests.consolidation.graph.support import fill_the_graph
from tests.support import ALL_SCOPES, succeeded
from tests.traces import traces_of


@pytest.fixture
def api(team):
    return team.client("ada", scopes=ALL_SCOPES)


@pytest.fixture
def note(team, api):
    def write(*texts, by=api, **fields):
        ids = [by.remember(text, **fields) for text in texts]
        fill_the_graph(team)
        return ids[0] if len(ids) == 1 else ids

    return write


def facts(api, route="facts", **query):
    return succeeded(api.get(f"/v1/graph/{route}", **query))["items"]


def told(api, route="facts", **query):
    return sorted("{subject} {predicate} {object}".format(**fact) for fact in facts(api, route, **query))


def walk(api, **query):
    return succeeded(api.get("/v1/graph/traverse", **query))


def lines(api, **query):
    return sorted((edge["source"], edge["predicate"] or "", edge["target"]) for edge in walk(api, **query)["edges"])


def test_notes_give_one_typed_fact_and_no_more_memories(api, note):
    ids = note("Sara Kim owns Notifications.", "Notifications is owned by Sara Kim. Ask first.")
    (fact,) = facts(api)
    assert (fact["subjectType"], fact["objectType"]) == ("person", "thing")
    assert fact["memoryIds"] == fact["derivedFrom"] == walk(api)["edges"][0]["memoryIds"] == ids[::-1]
    assert api.listed() == ids[::-1]


@pytest.mark.slow
def test_fact_is_as_visible_and_lasting_as_its_note(team, api, note):
    bob, stated = team.client("bob"), note("Sara Kim owns Zorblatt.")
    for change, undo in (
        ({"visibility": "agent"}, {"visibility": "workspace"}),
        ({"expiresAt": "2020-01-01"}, {"expiresAt": None}),
    ):
        succeeded(api.patch(f"/v1/memories/{stated}", **change))
        assert told(bob, "timeline") == lines(bob) == []
        succeeded(api.patch(f"/v1/memories/{stated}", **undo))
        assert told(bob) == ["Sara Kim owns Zorblatt"]
    quarantine = succeeded(api.post("/v1/quarantines", memoryIds=[stated]))["id"]
    assert told(api, "timeline") == []
    succeeded(api.delete(f"/v1/quarantines/{quarantine}"))
    assert told(bob) == ["Sara Kim owns Zorblatt"]
    succeeded(api.delete(f"/v1/memories/{stated}"))
    assert told(api, "timeline") == []
    team.run_jobs()
    assert not traces_of("zorblatt")


def test_correction_ends_only_the_facts_that_it_drops(api, note):
    old = note("Sara owns Billing. Billing uses Redis.", occurredAt="2025-01-01")
    known_then = timezone.now().isoformat()
    new = note("Sara owns Billing. Billing uses Kafka.", supersedes=old)
    assert told(api) == ["Billing uses Kafka", "Sara owns Billing"]
    assert told(api, validAt="2025-06-01") == told(api, asOf=known_then) == ["Billing uses Redis", "Sara owns Billing"]
    (kept,) = facts(api, "timeline", entity="Sara")
    assert (kept["id"], kept["validFrom"][:10], kept["validTo"]) == (new, "2025-01-01", None)


def test_denial_draws_nothing_and_ends_the_fact_for_those_who_see_it(team, api, note):
    note("Tom Becker does not own Search.")
    assert lines(api) == facts(api, "hallways") == []
    note("Tom Becker owns Billing.")
    denial = note("Tom is no longer responsible for Billing.", visibility="agent")
    assert (told(api), told(team.client("bob"))) == ([], ["Tom Becker owns Billing"])
    assert [fact["current"] for fact in facts(api, "timeline")] == [False]
    succeeded(api.delete(f"/v1/memories/{denial}"))
    note("Tom Becker does not own Billing.", userId="kim")
    assert told(api, allUsers=True) == ["Tom Becker owns Billing"]


def test_walk_shows_what_holds_on_a_date(api, note):
    year = timezone.now().year + 1
    note(f"Ana will lead Search from June {year}.")
    succeeded(api.post("/v1/graph/facts", subject="Bo", predicate="owns", object="Cart", validFrom=f"{year}-06-01"))
    assert lines(api) == []
    assert lines(api, validAt=f"{year}-07-01") == [("Ana", "leads", "Search"), ("Bo", "owns", "Cart")]


def test_short_name_joins_the_one_full_name_that_the_reader_knows(team, api, note):
    note("Priya Nair owns Search.", "Priya reports to Omar.", "The API Gateway depends on Redis.")
    assert told(api, entity="priya") == ["Priya Nair owns Search", "Priya Nair reports_to Omar"]
    assert told(api, entity="Gateway") == ["API Gateway depends_on Redis"]
    note("Priya Shah works at Acme.", visibility="agent")
    assert told(api, entity="Priya Nair") == ["Priya Nair owns Search"]
    assert len(told(team.client("bob"), entity="Priya Nair")) == 2


def test_names_that_only_look_alike_stay_apart(api, note):
    note("Lena owns Billing.", "Shop uses Stripe Billing.", "Cart calls Stripe.", "The Billing team uses Jira.")
    note("Kim lives in York.", "Bo lives in New York.", "Lena reports to Lena Berg.")
    assert [len(told(api, entity=name)) for name in ("Billing", "York", "Lena Berg")] == [1, 1, 1]


def test_hallways_join_only_entities(api, note):
    note("Customers asked Priya about Q3 and Norvik Ltd.", "It returns None if the URL is False, and True for Django.")
    assert [hallway["entities"] for hallway in facts(api, "hallways")] == [["Norvik Ltd", "Priya"]]


@pytest.mark.slow
def test_invalidating_retires_a_note_that_says_nothing_else_and_keeps_one_that_does(team, api, note):
    alone, longer = note("Sara owns Zorblatt.", "Zorblatt is owned by Sara. Zorblatt uses Redis.")
    ending = {"subject": "Sara", "predicate": "owns", "object": "Zorblatt"}
    assert [fact["current"] for fact in succeeded(api.post("/v1/graph/invalidate", **ending))["items"]] == [False]
    assert api.post("/v1/graph/invalidate", **ending).status_code == 404
    fill_the_graph(team)
    assert told(api) == ["Zorblatt uses Redis"]
    assert (alone in api.listed(), longer in api.listed()) == (False, True)
    for memory_id in (alone, longer):
        succeeded(api.delete(f"/v1/memories/{memory_id}"))
    team.run_jobs()
    assert not traces_of("zorblatt")


@pytest.mark.parametrize(
    ("correction", "expected"),
    [
        ("n1 feeds n3", ["n1 feeds n3"]),
        ("n1 never feeds n2", []),
        ("Lantern depends on Kafka.", ["Lantern depends_on Kafka"]),
    ],
)
def test_corrected_fact_keeps_an_arrow(api, note, correction, expected):
    given = succeeded(api.post("/v1/graph/facts", subject="n1", predicate="feeds", object="n2"))
    note(correction, supersedes=given["id"])
    assert told(api) == expected


def test_editing_one_sentence_of_a_paragraph_restarts_no_other_fact(api):
    text = "# Stack\n\nSince the reorganisation of last spring, the API Gateway is\nowned by Lena. Lantern uses {}.\n"
    succeeded(api.post("/v1/sources", source="stack.md", text=text.format("Redis")))
    (before,) = facts(api, entity="Lena")
    succeeded(api.post("/v1/sources", source="stack.md", text=text.format("Kafka")))
    assert [fact["validFrom"] for fact in facts(api, "timeline", entity="Lena")] == [before["validFrom"]]
    assert (told(api), len(api.listed())) == (["Lantern uses Kafka", "Lena owns API Gateway"], 1)


def test_turn_leaves_a_sentence_to_the_fact_distilled_from_it(team, api, note):
    where = {"kind": "message", "runId": "r", "userId": "kim"}
    turn = note("Remember that I work at Quillfen.", speaker="user", **where)
    note("Perhaps. Globex owns Initech.", speaker="assistant", **where)
    assert told(api, userId="kim") == ["kim works_at Quillfen"]
    succeeded(api.post("/v1/runs/r/consolidate"))
    team.run_jobs()
    (fact,) = facts(api, userId="kim", entity="kim")
    assert (fact["derivedFrom"], turn in fact["memoryIds"]) == ([turn], False)
    succeeded(api.patch(f"/v1/memories/{fact['id']}", visibility="agent"))
    fill_the_graph(team)
    assert told(team.client("bob"), "timeline", userId="kim", entity="kim") == told(api) == []


def test_the_user_is_the_person_whom_a_note_is_about(api, note):
    note("The user lives in Oslo.", "I use Vim.", userId="kim")
    assert told(api, userId="kim") == ["kim lives_in Oslo"]


def test_pages_give_each_fact_once(api, note, monkeypatch):
    monkeypatch.setattr(graph_facts, "TRIPLES_AT_ONCE", 2)
    note("Ana owns Cart and Search.", "Cart is owned by Ana.", "Bo owns Shop.", "Ana owns Search.", "Bo leads Ops.")
    seen, page = [], {"nextCursor": ""}
    while page["nextCursor"] is not None:
        page = succeeded(api.get("/v1/graph/facts", limit=1, **({"cursor": page["nextCursor"]} if seen else {})))
        seen += [fact["object"] for fact in page["items"]]
    assert sorted(seen) == ["Cart", "Ops", "Search", "Shop"]


def test_note_that_changes_while_it_is_read_gets_no_facts(team, api, monkeypatch):
    stated, read = api.remember("Sara owns Billing."), filling.grammar.read
    monkeypatch.setattr(filling.grammar, "read", lambda texts: (api.delete(f"/v1/memories/{stated}"), read(texts))[1])
    with team.context():
        unread = list(filling.unread_memories())
    filling.read_memories(team.tenant_id, unread)
    with team.context():
        assert not Triple.objects.exists()


def test_export_brings_the_graph_along_with_its_endings(new_team, api, note):
    note("Sara owns Billing. Billing uses Redis.")
    succeeded(api.post("/v1/graph/invalidate", subject="Billing", predicate="uses", object="Redis"))
    other = (elsewhere := new_team()).client("ada", scopes=ALL_SCOPES)
    succeeded(other.upload(api.export()))
    fill_the_graph(elsewhere)
    assert (told(other), len(told(other, "timeline"))) == (["Sara owns Billing"], 2)


def test_export_of_the_first_release_gets_its_facts_once(team, api):
    succeeded(api.upload((Path(__file__).parents[2] / "fixtures/export-1.sqlite").read_bytes()))
    fill_the_graph(team)
    assert told(api, "timeline", entity="Lantern") == ["Lantern uses MongoDB", "Lantern uses Redis"]
    assert told(api, entity="Quillfen") == ["Quillfen based_in Tallinn"]


def test_chat_model_reads_notes_and_may_not_invent_names(api, note, settings):
    def relation(subject, object):
        ends = {"subject": subject, "subject_type": "person", "object": object, "object_type": "thing"}
        return {"text": 1, "predicate": "owns", "denied": False, "since": "2024-05-01", "until": "", **ends}

    with chat_double(Reply({"relations": [relation("Lena", "Billing"), relation("Lena", "Payroll")]})) as chat:
        settings.CHAT_URL, settings.CHAT_MODEL = chat.url, "scripted"
        note("Seit Mai 2024 ist Lena für Billing zuständig.")
    assert [(fact["object"], fact["validFrom"][:10]) for fact in facts(api)] == [("Billing", "2024-05-01")]
    # The model is down now.
    note("Tom owns Search.")
    assert told(api) == ["Lena owns Billing", "Tom owns Search"]


ORGANISATION = [
    "Billing is owned by Lena Fischer.",
    "Lena reports to Omar Haddad.",
    "Lena Fischer lives in Hamburg.",
    "Lena Fischer manages Ida Berg.",
    "Billing depends on Ledger.",
    "Ledger is maintained by Noor Aziz.",
    "Grace Liu manages Tom Becker.",
    "Tom Becker is the owner of Search.",
    "The owner of a service manages its billing alerts.",
]


@pytest.mark.slow
@pytest.mark.parametrize("is_large", [False, True])
def test_recall_follows_two_facts(team, api, note, monkeypatch, is_large):
    if is_large:
        monkeypatch.setattr(scope, "SMALL_SCOPE", 2)
    ids = note(*ORGANISATION, occurredAt=(timezone.now() - timedelta(days=9)).isoformat())

    def followed(question, by=api):
        items = by.search(question, explain=True, limit=2)["items"]
        return sorted(ids.index(item["id"]) for item in items if "fact_path" in item["explain"])

    assert followed("who manages the owner of Billing?") == [0, 1]
    assert followed("Where does Billing's owner live?") == [0, 2]
    assert followed("Who maintains the service that Billing depends on?") == [4, 5]
    assert followed("Who is the boss of the Search owner?") == [6, 7]
    assert followed("Who is the owner of Billing?") == []
    succeeded(api.patch(f"/v1/memories/{ids[0]}", visibility="agent"))
    assert followed("Where does Billing's owner live?", by=team.client("bob")) == []
    note("Lena Fischer no longer owns Billing.")
    assert followed("Where does Billing's owner live?") == []
