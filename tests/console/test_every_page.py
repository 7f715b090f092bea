"""Follows every link of the console. A page that no link reaches in the demo fails here, so that none goes untested."""

import re
from urllib.parse import urlsplit

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import resolve, reverse

from memoryhub.console.pages import ROUTES, Action
from memoryhub.demo.story import fill_demo
from tenants.actor import ROLE_SCOPES
from tenants.models import Event, Role
from tests.console.support import MARKUP, PRIVATE, crawl, links_in, page_name, signed_in

MOST_QUERIES = 75
OWN_ACCOUNT = {"password_change", "second_factor"}


@pytest.fixture(scope="module")
def pages(demo):
    """What an owner gets, by address, each answer with the number of its `queries`."""
    owner = signed_in(demo.tenant_id)

    def get(address):
        with CaptureQueriesContext(connection) as queries:
            response = owner.get(address)
        response.queries = len(queries)
        connection.queries_log.clear()
        return response

    return crawl(get, each=12)


@pytest.fixture(scope="module")
def samples(pages):
    """One address of each page."""
    return {page_name(address): address for address in reversed(pages)}


def page_of(address):
    return ROUTES[page_name(address)][1]


def test_every_page_is_reached_and_answers(pages, samples):
    assert set(ROUTES) - set(samples) == {"switch", "export_workspace"}
    assert {address: answer.status_code for address, answer in pages.items() if answer.status_code != 200} == {}


def test_queries_are_bounded(pages):
    assert {address: answer.queries for address, answer in pages.items() if answer.queries > MOST_QUERIES} == {}


def test_lists_make_no_more_queries_for_more_rows(team, owner):
    def fill(numbers):
        for number in numbers:
            api = team.client(f"agent-{number}", user_id=f"person-{number}")
            api.remember(f"Note {number}", runId=f"run-{number}", application=f"app-{number}")
            api.post("/v1/outcomes", receiptId=api.search("Note")["receiptId"], testsPassed=True)
            api.delete(f"/v1/memories/{api.remember(f'Mistake {number}')}")

    def counts():
        found = {}
        for address in set(links_in(owner.get("/admin/"))):
            if not resolve(urlsplit(address).path).kwargs:
                with CaptureQueriesContext(connection) as queries:
                    owner.get(address)
                found[address] = len(queries)
        return found

    fill([0])
    few = counts()
    fill(range(1, 6))
    assert counts() == few


def test_stored_markup_stays_text_and_nothing_comes_from_another_host(pages):
    html = [answer for answer in pages.values() if "html" in answer["Content-Type"]]
    assert not [answer.request["PATH_INFO"] for answer in html if "<img src=x" in answer.text]
    assert all("&lt;img src=x" in answer.text for answer in html)
    assert not any(re.search(r'(src|href)="(https?:)?//', answer.text) for answer in html)
    assert all("default-src 'self'" in answer["Content-Security-Policy"] for answer in html)


def test_private_text_is_on_no_page_until_it_is_revealed(demo, pages):
    assert not [address for address, answer in pages.items() if PRIVATE in answer.text]
    owner = signed_in(demo.tenant_id)
    inspected = owner.get("/admin/inspector/", {"q": "ailment", "person": MARKUP, "run": "notes"}).text
    assert (inspected.count("Private text") >= 2, PRIVATE in inspected) == (True, False)
    for by in ("", "words"):
        assert "Private text" not in owner.get("/admin/memories/", {"q": "The ailment was", "by": by}).text


@pytest.mark.parametrize("role", [Role.OPERATOR, Role.PRIVACY_OFFICER, Role.AUDITOR])
def test_a_role_is_offered_what_it_may_do_and_refused_the_rest(demo, samples, role):
    member = signed_in(demo.tenant_id, role)
    offered = crawl(member.get, each=2)
    assert {address: answer.status_code for address, answer in offered.items() if answer.status_code != 200} == {}
    refused = [address for address in samples.values() if page_of(address).scope not in ROLE_SCOPES[role]]
    assert refused
    for address in refused:
        assert (member.get(address).status_code, member.post(address).status_code) == (403, 403), address


def test_an_auditor_can_submit_nothing(demo, samples):
    auditor = signed_in(demo.tenant_id, Role.AUDITOR)
    for name, address in samples.items():
        if name not in OWN_ACCOUNT:
            assert auditor.post(address).status_code == (403 if issubclass(page_of(address), Action) else 405), address


def test_another_tenant_sees_and_changes_nothing(demo, pages, samples, owner):
    owner.post("/admin/switch/", {"place": f"{demo.tenant_id}:{demo.system.workspace_id}"})
    with demo.context():
        before = Event.objects.count()
    for address in samples.values():
        answer = owner.get(address)
        assert not re.search("Larkspur|maya|Refund|privacy-portal|&lt;img", answer.text) or "?" in address, address
        if resolve(urlsplit(address).path).kwargs or "?id=" in address:
            assert (answer.status_code, owner.post(address, {"reason": "x"}).status_code) == (404, 404), address
    assert "Refund" not in owner.get("/admin/memories/?q=refunds").text + owner.get("/admin/inspector/?q=refunds").text
    with demo.context():
        assert Event.objects.count() == before


def test_strangers_and_the_platforms_superuser_get_only_the_sign_in(demo, samples):
    superuser = Client()
    superuser.force_login(User.objects.create_superuser(f"root-{demo.tenant_id}"))
    for client in (Client(), superuser):
        for address in samples.values():
            assert client.get(address).url.startswith("/admin/login/?next=")
    assert superuser.get("/admin/login/").status_code == 200


@pytest.mark.parametrize("junk", ["\x00", "9" * 30, "0001-01-01T00:00", MARKUP])
def test_junk_in_any_filter_or_field_is_never_a_server_error(demo, samples, junk):
    owner = signed_in(demo.tenant_id)
    for name, address in samples.items():
        page, path = page_of(address), urlsplit(address).path
        if page.filter_class:
            assert owner.get(path, dict.fromkeys(page.filter_class.base_fields, junk)).status_code == 200, path
            assert owner.get(path, {"cursor": junk}).status_code in (200, 400), path
        if junk == "\x00" and issubclass(page, Action) and name != "erase_memories":
            fields = owner.get(address).context["page"].form.fields
            if any(field.required for field in fields.values()):
                assert owner.post(address, dict.fromkeys(fields, junk)).status_code == 400, address


def test_every_choice_of_every_filter_works(demo):
    owner = signed_in(demo.tenant_id)
    for name, (_, page) in ROUTES.items():
        for field, declared in (page.filter_class.base_fields if page.filter_class else {}).items():
            with demo.context():
                values = [str(value) for value, _ in getattr(declared, "choices", [])]
            for value in values[:8]:
                assert owner.get(reverse(f"admin:{name}"), {field: value}).status_code == 200, (name, field, value)


def test_an_empty_workspace_has_every_screen_and_says_how_to_connect(owner):
    answers = crawl(owner.get)
    assert {answer.status_code for answer in answers.values()} == {200}
    assert "claude mcp add" in answers["/admin/"].text


def test_filling_the_demo_again_changes_nothing(demo):
    with demo.context():
        before = Event.objects.count()
    fill_demo(demo.name)
    with demo.context():
        assert Event.objects.count() == before
