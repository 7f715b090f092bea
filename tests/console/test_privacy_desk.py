"""Privacy requests, and the papers that people are given."""

import re
from datetime import timedelta

import pytest
from django.utils import timezone
from django.utils.html import strip_tags

from erasure.models import Erasure, Hold, PrivacyRequest
from memories.models import Link
from tenants.context import tenant_context
from tenants.models import Event, Role, Subject, Tenant
from tests.console.support import PRIVATE, listed, page, signed_in
from tests.support import ALL_SCOPES, succeeded
from tests.traces import traces_of

JARGON = r"[0-9a-f]{8}-[0-9a-f]{4}|\{'|supersed|visibility|workspace|userId|idempoten|\bterms\b|PostgreSQL|ledger"


def log(client, kind, person, **more):
    form = {"kind": kind, "person": person, "received_on": timezone.localdate(), **more}
    return client.post(page(PrivacyRequest, view="add"), form).url.split("/")[-3]


def step(request_id, name=""):
    return page(PrivacyRequest, request_id, name)


def join(client, request_id, **fields):
    return client.post(step(request_id), {"due_on": timezone.localdate() + timedelta(30), **fields})


def place_hold(client, user_id):
    form = {"reach": "user_id", "name": user_id, "reason": "A case"}
    return client.post(page(Hold, view="add"), form).url.split("/")[-3]


def words_of(html):
    return " ".join(strip_tags(re.sub(r"<style>.*</style>", "", html, flags=re.S)).split())


@pytest.fixture
def described(team):
    Tenant.objects.filter(id=team.tenant_id).update(
        legal_name="Acme Ltd", contact="dpo@acme.example", purpose="Support"
    )
    team.set_policy(retention_days={"message": 90})


def test_ids_and_names_are_joined_found_again_and_carried_to_the_next_request(api, owner):
    api.remember("Likes tea", userId="maria.lopez@example.com")
    api.remember("I like cake", userId="cust-7", speaker="Mari Lopez", sourceKind="user")
    api.remember("Likes rum", userId="cust-8")
    first = log(owner, "access", "LOPEZ")
    offered = owner.get(step(first)).context["adminform"].form.fields["user_ids"].choices
    assert [user_id for user_id, _ in offered] == ["cust-7", "maria.lopez@example.com"]
    assert join(owner, first, join="Cust-8").status_code == 400
    join(owner, first, user_ids=["cust-7"], join="cust-8", names="Mimi")
    assert len(listed(owner, Subject, q="mimi")) == 2
    second = owner.get(step(log(owner, "erasure", "cust-8"))).context["original"]
    assert (second.user_ids, second.names, second.reference[-4:]) == (["cust-8", "cust-7"], ["Mimi"], "0002")


@pytest.mark.slow
def test_mentions_are_kept_redacted_or_erased_and_then_no_trace_of_the_person_is_left(team, api, owner):
    for user_id in ("quillon.varga", "cust-31337"):
        api.remember("Likes tea", userId=user_id)
    private = {"userId": "sam", "visibility": "private", "tags": ["quillon-varga"], "occurredAt": "2024-01-01"}
    redacted, erased = api.remember("Sam's boss is Quillon Varga.", **private), api.remember("Q. Varga is rude")
    kept = api.remember("The Q. Varga street shop opens at nine")
    request = log(owner, "erasure", "quillon.varga", notes="Called from 555 0101 about wombatgate", reference="T-1")
    join(owner, request, user_ids=["quillon.varga"], join="cust-31337", names="Q. Varga", notes="About wombatgate")
    assert owner.post(step(request, "erase")).status_code == 409
    assert "boss" not in owner.get(step(request, "mentions")).text
    owner.post(step(request, "mentions"), {redacted: "redact", erased: "erase", kept: "keep"})
    (copy,) = api.search("Who is Sam's boss?", userId="sam", kinds=["fact"], tags=["[name removed]"])["items"]
    assert (copy["text"], copy["occurredAt"][:4], team.client("bob").found("boss", userId="sam")) == (
        "Sam's boss is [name removed].",
        "2024",
        [],
    )
    assert owner.post(step(request, "close"), {"status": "answered"}).status_code == 409
    owner.post(step(request, "erase"))
    assert owner.post(step(request, "close"), {"status": "answered"}).status_code == 409
    team.run_jobs()
    assert [traces_of(word) for word in ("quillon", "cust-31337", "wombatgate", "is rude")] == [[]] * 4
    owner.post(step(request, "close"), {"status": "answered", "sent": "certificate"})
    assert listed(owner, PrivacyRequest, q="cust-31337", status__exact="answered") == [request]
    assert len(listed(owner, Erasure, q="quillon.varga")) == 1 and len(listed(owner, Erasure, q="T-1")) == 2
    assert "Erasure completed" in owner.get(page(Event, person="quillon.varga")).text
    assert kept in api.listed()


def test_a_profile_that_repeats_a_mention_is_neither_reviewed_nor_exported(team, api, owner):
    api.remember("Likes tea", userId="kim")
    mention = api.remember("Kim approves the refunds.", application="shop")
    api.remember("The alarm is under the counter.", application="shop")
    assert "alarm" in succeeded(api.get("/v1/applications/shop/profile"))["text"]
    export = team.client(scopes=ALL_SCOPES).get("/v1/people/kim/export")
    assert succeeded(export)["mentions"] == [mention] and "alarm" not in export.text

    request = log(owner, "erasure", "kim")
    owner.post(step(request, "mentions"), {mention: "redact"})
    owner.post(step(request, "erase"))
    team.run_jobs()
    assert traces_of("Kim approves") == []


@pytest.mark.parametrize(("kind", "action"), [("access", "export"), ("erasure", "erase")])
def test_a_step_that_waits_for_the_review_of_mentions_leads_there_before_it_is_tried(api, owner, kind, action):
    api.remember("Likes tea", userId="kim")
    mention = api.remember("Kim approves the refunds.")
    request = log(owner, kind, "kim")
    assert step(request, "mentions") in owner.get(step(request, action)).text
    owner.post(step(request, "mentions"), {mention: "keep"})
    assert step(request, "mentions") not in owner.get(step(request, action)).text


def test_the_review_of_mentions_warns_that_a_hold_on_the_person_does_not_cover_them(api, owner):
    api.remember("Likes tea", userId="kim")
    api.remember("Kim called")
    review = step(log(owner, "erasure", "kim"), "mentions")
    assert "does not cover these mentions" not in owner.get(review).text
    owner.post(page(Hold, view="add"), {"reach": "user_id", "name": "kim", "reason": "A case"})
    assert "does not cover these mentions" in owner.get(review).text


@pytest.mark.parametrize(("kind", "action"), [("erasure", "erase"), ("access", "export")])
def test_a_step_warns_of_memories_that_have_only_part_of_the_name(api, owner, kind, action):
    api.remember("Ilse likes tea", userId="ilse.marrowby@example.com")
    for text in ("Ilse is on leave", "Ask Ilse's manager", "Ilse Marrowby called", "Ilsebill called"):
        api.remember(text)
    request = log(owner, kind, "ilse.marrowby@example.com")
    words = words_of(owner.get(step(request, action)).text)
    assert "“Ilse” stands alone in 2 other memories" in words and "“Marrowby”" not in words
    join(owner, request, user_ids=["ilse.marrowby@example.com"], names="Ilse")
    assert "stands alone" not in owner.get(step(request, action)).text


def test_a_memory_that_is_a_mention_by_its_labels_is_not_said_to_be_left_out(api, owner):
    api.remember("Likes tea", userId="ilse.marrowby")
    api.remember("Ilse is on leave", tags=["ilse-marrowby"])
    words = words_of(owner.get(step(log(owner, "erasure", "ilse.marrowby"), "erase")).text)
    assert "Review 1 mention" in words and "stands alone" not in words


def test_a_request_offers_no_second_erasure_and_its_certificate_leaves_out_mentions(team, api, owner):
    api.remember("Likes tea", userId="kim")
    request = log(owner, "erasure", "kim")
    assert step(request, "erase") in owner.get(step(request)).text
    owner.post(step(request, "erase"))
    team.run_jobs()
    assert step(request, "erase") not in owner.get(step(request)).text
    with team.context():
        assert "Other memories that mention the person" in str(Erasure.objects.get().certificate)


def test_a_hold_on_one_of_a_persons_ids_warns_of_the_others_until_they_are_held_too(api, owner):
    for user_id in ("kim", "cust-7"):
        api.remember("Likes tea", userId=user_id)
    request = log(owner, "erasure", "kim")
    join(owner, request, user_ids=["kim"], join="cust-7")

    def warned_of():
        pages = (words_of(owner.get(step(request, name)).text) for name in ("", "erase"))
        return [re.findall(r"does not cover their userId ([\w-]+)", words) for words in pages]

    assert warned_of() == [[], []]
    place_hold(owner, "kim")
    assert warned_of() == [["cust-7"], ["cust-7"]]
    place_hold(owner, "cust-7")
    assert warned_of() == [[], []]


def test_a_certificate_for_one_of_a_persons_ids_does_not_speak_for_the_others(team, api, owner):
    for user_id in ("kim", "cust-7", "sam"):
        api.remember("Likes tea", userId=user_id)
    request = log(owner, "erasure", "kim")
    join(owner, request, user_ids=["kim"], join="cust-7")
    place_hold(owner, "kim")
    owner.post(step(request, "erase"))
    owner.post(step(log(owner, "erasure", "sam"), "erase"))
    team.run_jobs()
    papers = (owner.get(page(Erasure, listed(owner, Erasure, q=each)[0], "certificate")) for each in ("cust-7", "sam"))
    assert ["another account" in paper.text for paper in papers] == [True, False]


def test_a_held_erasure_says_that_its_data_is_hidden_and_is_not_offered_again(api, owner):
    api.remember("Likes tea", userId="kim")
    place_hold(owner, "kim")
    request = log(owner, "erasure", "kim")
    assert "When the erasure goes ahead" in owner.get(step(request, "erase")).text
    owner.post(step(request, "erase"))
    assert step(request, "erase") not in owner.get(step(request)).text
    words = words_of(owner.get(page(Erasure, listed(owner, Erasure)[0])).text)
    assert "The data is hidden from agents" in words and "Listed once it is purged" in words


def test_releasing_a_hold_first_names_the_erasures_that_only_it_keeps_waiting(api, owner):
    holds = {}
    for user_id in ("kim", "sam"):
        api.remember("Likes tea", userId=user_id)
        holds[user_id] = place_hold(owner, user_id)
        owner.post(step(log(owner, "erasure", user_id), "erase"))

    def freed_by(hold):
        return re.findall(r"erasure waiting: Person (\w+)", words_of(owner.get(page(Hold, hold, "release")).text))

    assert freed_by(holds["kim"]) == ["kim"]
    place_hold(owner, "kim")
    assert (freed_by(holds["kim"]), freed_by(holds["sam"])) == ([], ["sam"])


@pytest.mark.slow
def test_a_redacted_turn_is_distilled_in_whole_sentences(team, api, owner):
    api.remember("Likes tea", userId="noor.haddad")
    turn = {"role": "user", "content": "My neighbour Noor Haddad has my spare key. I drink only decaf."}
    succeeded(api.post("/v1/conversations", userId="piet", messages=[turn]))
    team.run_jobs()
    review = step(log(owner, "erasure", "noor.haddad"), "mentions")
    fields = owner.get(review).context["form"].fields
    owner.post(review, {name: "redact" if "redact" in dict(each.choices) else "keep" for name, each in fields.items()})
    team.run_jobs()
    facts = succeeded(api.get("/v1/memories", userId="piet", kinds="fact,preference"))["items"]
    assert {fact["text"] for fact in facts} == {"My neighbour [name removed] has my spare key.", "I drink only decaf."}


def test_an_export_says_what_each_item_is_and_who_noted_it(api, owner):
    api.remember("Seems short of money", userId="kim")
    export, form = step(log(owner, "access", "kim"), "export"), {"format": "html", "reason": "A request"}
    assert "Seems short of money Fact ·" in words_of(owner.post(export, form | {"preview": ""}).text)
    (note,) = succeeded(api.get("/v1/memories", userId="kim", kinds="fact"))["items"]
    assert f"Noted by {note['agent']}." in words_of(owner.post(export, form).text)


def test_a_held_mention_is_not_redacted(team, api, owner):
    api.remember("Likes tea", userId="kim")
    free, held = api.remember("Kim called"), api.remember("Kim wrote")
    owner.post(page(Hold, view="add"), {"reach": "memory_id", "name": held, "reason": "A case"})
    answer = owner.post(step(log(owner, "erasure", "kim"), "mentions"), {free: "erase", held: "redact"})
    assert answer.status_code == 409 and {free, held} <= set(api.listed())


@pytest.mark.slow
def test_an_erasure_through_the_api_takes_the_person_out_of_the_register_too(team, api, owner):
    api.remember("Likes tea", userId="zebulon")
    request = log(owner, "access", "zebulon", notes="Lives in Numbatville")
    team.client(scopes=ALL_SCOPES).post("/v1/erasures", userId="zebulon")
    team.run_jobs()
    assert (traces_of("zebulon"), traces_of("Numbatville"), listed(owner, PrivacyRequest)) == ([], [], [request])


@pytest.mark.slow
@pytest.mark.parametrize("closing", [{}, {"forget_person": "on"}])
def test_an_erasure_takes_the_reason_that_was_given_for_the_persons_export(team, api, owner, closing):
    for user_id, reason in (("kim", "Wrote from Quokkaville"), ("sam", "Wrote from Dingoville")):
        api.remember("Likes tea", userId=user_id)
        request = log(owner, "access", user_id)
        owner.post(step(request, "export"), {"format": "json", "reason": reason})
        owner.post(step(request, "close"), {"status": "answered", **closing})
    owner.post(step(log(owner, "erasure", "kim"), "erase"))
    team.run_jobs()
    assert traces_of("Quokkaville") == [] and traces_of("Dingoville")


def test_the_scan_finds_a_register_that_kept_the_name(team, api, owner, monkeypatch):
    monkeypatch.setattr("erasure.purge.names._clear_privacy_requests", lambda claimed: None)
    api.remember("Likes tea", userId="kim")
    owner.post(step(log(owner, "erasure", "kim"), "erase"))
    team.run_jobs(may_fail=True)
    assert listed(owner, Erasure, status__exact="complete") == []


def test_the_export_is_previewed_withholds_others_details_and_is_in_plain_words(team, api, owner, described):
    old = api.remember("Kim likes tea", userId="kim", metadata={"shop": {"city": "Lyon", "open": True}})
    api.remember("Kim likes coffee", supersedes=old)
    api.remember("Her brother Ravi  Shah is on +33 6 12 34 56 78", userId="kim", visibility="private")
    secret = api.remember(f"Ravi has {PRIVATE}", userId="kim")
    unowned, anothers = api.remember("Kim returned the tent"), api.remember("Sam distrusts Kim", userId="sam")
    api.search("What does Kim drink?", userId="kim")
    request = log(owner, "access", "kim")
    form = {
        "format": "html",
        "reason": "Her request",
        "withhold": secret,
        "black_out": "ravi shah\r\n+33 6 12 34 56 78",
    }
    assert owner.post(step(request, "export"), form).status_code == 409
    owner.post(step(request, "mentions"), {unowned: "keep", anothers: "keep"})
    preview = owner.post(step(request, "export"), form | {"preview": ""}).text
    assert f'value="{secret}" checked' in preview and "brother [withheld] is on [withheld]" in preview
    assert owner.post(step(request, "close"), {"status": "answered"}).status_code == 409
    paper = words_of(owner.post(step(request, "export"), form).text)
    for said in (
        "Acme Ltd",
        "dpo@acme.example",
        "Support",
        "messages: up to 90 days",
        "returned the tent",
        "shop city: Lyon",
    ):
        assert said in paper
    assert "A later note has replaced this" in paper and "in the course of their work: ada" in paper
    assert not re.search(f"{JARGON}|Ravi|12 34|{PRIVATE}|distrusts", paper)
    assert "1 left out" in owner.post(step(request, "close"), {"status": "answered"}, follow=True).text


def test_the_readable_export_says_which_notes_seem_replaced(team, api):
    old, new = api.remember("Drives a van", userId="kim"), api.remember("Sold the van", userId="kim")
    with tenant_context(team.tenant_id):
        Link.objects.create(type=Link.Type.UPDATES, source_id=new, target_id=old)
    export = succeeded(team.client(scopes=ALL_SCOPES).get("/v1/people/kim/export", page=True))
    before, after = words_of(export["html"]).split("Sold the van", 1)
    assert "a later note seems to replace this" in before and "seems to replace" not in after


def test_the_api_exports_unowned_mentions_whole_and_can_withhold(team, api):
    own, unowned = api.remember("Likes tea, as Ravi does", userId="kim"), api.remember("Kim returned Ravi's tent")
    export = succeeded(team.client(scopes=ALL_SCOPES).get("/v1/people/kim/export", withhold=own, blackOut="ravi"))
    assert (export["memories"], export["mentions"], export["withheld"]) == ([], [unowned], 1)
    assert [each["text"] for each in export["mentionedIn"]] == ["Kim returned [withheld]'s tent"]


@pytest.mark.parametrize("kind", ["fact", "message"])
def test_a_withheld_statement_is_hidden_in_every_item_that_repeats_it(team, api, kind):
    secret = "My brother Ravi has epilepsy."
    messages = [
        {"role": "user", "content": f"{secret} Which trains run on Sunday?"},
        {"role": "assistant", "content": "Noted, your brother Ravi has epilepsy. The 9:10 runs."},
        {"role": "user", "content": "I live in Tartu."},
    ]
    api.post("/v1/conversations", userId="kim", messages=messages)
    api.post("/v1/runs/later/entries", userId="kim", speaker="user", text=f"As I said: {secret}")
    team.run_jobs()
    api.search(secret, userId="kim", profile=True)
    officer = team.client(scopes=ALL_SCOPES)
    whole = succeeded(officer.get("/v1/people/kim/export"))["memories"]
    holders = {each["kind"]: each["id"] for each in whole if each["text"].startswith(secret)}
    assert "profile" in {each["kind"] for each in whole if secret in each["text"]}
    export = succeeded(officer.get("/v1/people/kim/export", withhold=holders[kind], page=True))
    assert "epilepsy" not in str(export)
    assert "I live in Tartu." in export["html"] and "The 9:10 runs." in export["html"]
    assert ("Which trains" in export["html"]) == (kind == "fact")


def test_the_readable_export_gives_a_profile_once_and_the_json_every_version(team, api):
    for text in ("Kim is a welder.", "Kim lives in Tartu.", "Kim has two cats."):
        api.remember(text, userId="kim")
        api.get("/v1/people/kim/profile")
    export = succeeded(team.client(scopes=ALL_SCOPES).get("/v1/people/kim/export", page=True))
    assert [each["kind"] for each in export["memories"]].count("profile") == 3
    assert export["html"].count("Kim is a welder.") == 2


def test_a_full_name_suggests_the_ids_that_hold_part_of_it(api, owner):
    for user_id in ("ana-42", "silva@example.com", "dean"):
        api.remember("Likes tea", userId=user_id)

    def field(name):
        return owner.get(step(log(owner, "access", name))).context["adminform"].form.fields["user_ids"]

    assert [user_id for user_id, _ in field("Ana de Silva").choices] == ["ana-42", "silva@example.com"]
    assert field("Bo Ek").choices == [] and field("Bo Ek").help_text.startswith("No userId looks like")


def test_erasing_warns_of_the_persons_access_request_until_it_is_exported(api, owner):
    api.remember("Likes tea", userId="kim")
    access, erasure = log(owner, "access", "kim", reference="COPY-1"), log(owner, "erasure", "kim")
    assert "COPY-1" in owner.get(step(erasure, "erase")).text
    owner.post(step(access, "export"), {"format": "json", "reason": "Her request"})
    assert "COPY-1" not in owner.get(step(erasure, "erase")).text


def test_closing_offers_a_certificate_only_after_an_erasure(api, owner):
    api.remember("Likes tea", userId="kim")
    request = log(owner, "erasure", "kim")
    assert 'value="certificate"' not in owner.get(step(request, "close")).text
    owner.post(step(request, "erase"))
    assert 'value="certificate"' in owner.get(step(request, "close")).text


def test_the_printed_certificate_is_in_plain_words(team, api, owner, described):
    api.remember("Likes tea", userId="kim")
    api.search("Tea?", userId="kim")
    erasure = owner.post(page(Erasure, view="add", q="kim"), {"reference": "T-9"}).url
    team.run_jobs()
    paper = words_of(
        owner.get(erasure.replace("change/", "certificate/")).text.partition("<article")[2].partition("</article")[0]
    )
    for said in (
        "Acme Ltd confirms",
        "T-9",
        "1 stored note or message",
        "their work: ada",
        "dpo@acme.example",
        "90 days",
    ):
        assert said in paper
    assert not re.search(JARGON, paper)


def test_an_unknown_name_is_never_a_silent_success_and_a_held_erasure_can_be_cancelled(team, api, owner):
    memory = api.remember("Likes tea", userId="dora")
    assert "Did you mean" in owner.get(page(Erasure, view="add", q="Dora")).text
    assert (
        "Did you mean" in owner.post(page(Hold, view="add"), {"reach": "user_id", "name": "Dora", "reason": "x"}).text
    )
    owner.post(page(Hold, view="add"), {"reach": "user_id", "name": "dora", "reason": "A case", "reference": "C-1"})
    erasure = owner.post(page(Erasure, view="add", q="dora")).url
    assert api.found("Tea", userId="dora") == []
    assert signed_in(team.tenant_id, Role.OPERATOR).post(erasure.replace("change/", "cancel/")).status_code == 403
    owner.post(erasure.replace("change/", "cancel/"), {"reason": "She withdrew it"})
    assert api.found("Tea", userId="dora") == [memory]
    owner.post(page(Hold, listed(owner, Hold, q="C-1")[0], "release"))
    assert owner.get(page(Hold, state="released")).text.partition("<tbody>")[2].count(owner.user.username) >= 2
