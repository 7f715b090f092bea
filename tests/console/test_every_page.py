"""Every registered model, address, filter and autocomplete, as each role and as a stranger.

Nothing here names a screen. A model without rows in the demo, or a page that no link reaches, fails.
"""

import re
from urllib.parse import urlsplit

import pytest
from django.apps import apps
from django.contrib import admin
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.db.models import F, Value
from django.db.models.functions import Replace
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import resolve

from memories.models import Memory, Receipt
from memoryhub.admin import navigation
from memoryhub.admin.base import TenantAdmin
from memoryhub.demo.story import fill_demo
from tenants.models import Event, Role
from tenants.permissions import ROLE_SCOPES
from tests.console.support import MARKUP, PRIVATE, all_page_names, crawl, model_admins, page, page_name, signed_in

MOST_QUERIES = 90
OWN_ACCOUNT = {"account", "password_change", "second_factor"}
# Reached by a form, a script or an action of a list, or before signing in.
UNLINKED = {"switch", "search", "autocomplete", "jsi18n", "app_list", "moved", "export_workspace"}
UNLINKED |= {"memories_receipt_check", "memories_check_run"}
UNLINKED |= {"recovery_codes", "memories_memory_conflict", "login", "logout", "join", "oidc_start", "oidc_callback"}
EVERY_ADMIN = pytest.mark.parametrize("model_admin", model_admins(), ids=lambda each: each.opts.model_name)


@pytest.fixture(scope="module")
def members(demo):
    members = {role: signed_in(demo.tenant_id, role) for role in Role}
    # Only its sender sees a waiting file.
    file = SimpleUploadedFile(
        f"{MARKUP}.csv", f"text;userId;{MARKUP}\nA {MARKUP};a{MARKUP};a{MARKUP}".replace('"', "").encode()
    )
    members[Role.OWNER].post("/admin/transfer/import/", {"file": file})
    return members


@pytest.fixture(scope="module")
def pages(members):
    """What an owner gets, by address, each answer with the number of its `queries`."""

    def get(address):
        with CaptureQueriesContext(connection) as queries:
            response = members[Role.OWNER].get(address)
        response.queries = len(queries)
        connection.queries_log.clear()
        return response

    return crawl(get, each=4, first=[page(Memory, state="quarantined"), page(Memory, person=MARKUP)])


@pytest.fixture(scope="module")
def samples(pages):
    """One address of each page."""
    return {page_name(address): address for address in reversed(pages)}


def view_of(address):
    return getattr(resolve(urlsplit(address).path).func, "view_class", None)


def changelist(client, model, **query):
    return client.get(page(model), query).context_data["cl"]


def variations(client, model):
    """The list under each filter, in each order, and by date. Its counts try every choice of every filter."""
    listing = changelist(client, model)
    sortable = [place for place, column in enumerate(listing.list_display) if listing.get_ordering_field(column)]
    queries = [{"o": f"-{place}"} for place in sortable] + [{"_facets": "True"}]
    for spec in listing.filter_specs:
        if choices := getattr(spec, "lookup_choices", None):
            queries += [{spec.expected_parameters()[0]: choice[0]} for choice in choices[:1]]
        elif choices is None:
            queries += [{spec.lookup_kwarg: value} for value, _ in spec.field.flatchoices[:1]]
        else:
            queries.append({spec.parameter_name: "2030-01-01T00:00" if spec.input_type != "search" else "support"})
    return queries + ([{f"{listing.date_hierarchy}__year": 2030}] if listing.date_hierarchy else [])


def test_every_page_is_reached_and_answers(pages, samples):
    # Django gives every model these, and they are refused or lead elsewhere unless its admin says otherwise.
    unused = {name for name in all_page_names() if name.endswith(("_add", "_change", "_delete", "_history"))}
    assert all_page_names() - set(samples) - unused == UNLINKED
    assert {address: answer.status_code for address, answer in pages.items() if answer.status_code > 302} == {}
    assert not LogEntry.objects.exists()


def test_every_list_is_one_of_ours_and_in_the_menu():
    assert all(isinstance(each, TenantAdmin) for each in model_admins())
    screens = [screen.pages for group in navigation.GROUPS.values() for screen in group]
    named = {name for pages in screens for name in (pages if isinstance(pages, dict) else [pages])}
    assert {each.opts.label_lower.replace(".", "_") for each in model_admins()} <= named


def test_no_column_is_hidden_by_a_field_of_its_name():
    for each in model_admins():
        methods = {name for name in (*each.list_display, *each.readonly_fields) if hasattr(each, str(name))}
        assert methods.isdisjoint(field.name for field in each.opts.get_fields()), each


def test_queries_are_bounded(pages):
    assert {address: answer.queries for address, answer in pages.items() if answer.queries > MOST_QUERIES} == {}


@pytest.mark.slow
def test_lists_make_no_more_queries_for_more_rows(team, owner):
    def fill(numbers):
        for number in numbers:
            api = team.client(f"agent-{number}", user_id=f"person-{number}")
            api.remember(f"Note {number}", runId=f"run-{number}", application=f"app-{number}")
            api.post("/v1/outcomes", receiptId=api.search("Note")["receiptId"], testsPassed=True)
            api.delete(f"/v1/memories/{api.remember(f'Mistake {number}')}")

    def counts():
        found = {}
        for model_admin in model_admins():
            with CaptureQueriesContext(connection) as queries:
                owner.get(page(model_admin.model))
            found[model_admin.model] = len(queries)
        return found

    fill([0])
    few = counts()
    fill(range(1, 4))
    assert counts() == few


def test_stored_markup_stays_text_and_nothing_comes_from_another_host(pages):
    html = [answer for answer in pages.values() if answer.status_code == 200 and "html" in answer["Content-Type"]]
    assert not [answer.request["PATH_INFO"] for answer in html if "<img src=x" in answer.text]
    assert all("&lt;img src=x" in answer.text for answer in html)
    assert not any(re.search(r'(src|href)="(https?:)?//', answer.text) for answer in html)
    assert all("default-src 'self'" in answer["Content-Security-Policy"] for answer in html)


def test_private_text_is_on_no_page_until_it_is_revealed(members, pages):
    assert not [address for address, answer in pages.items() if PRIVATE in answer.text]
    asked = {
        "q": "ailment",
        "person": MARKUP,
        "run": "notes",
        "agent": changelist(members[Role.OWNER], Memory, person=MARKUP).result_list[0].agent_id,
    }
    inspected = members[Role.OWNER].get("/admin/inspector/", asked).text
    assert (inspected.count("Private text") >= 2, PRIVATE in inspected) == (True, False)


@EVERY_ADMIN
def test_every_filter_order_and_count_works_and_tells_nothing_of_masked_text(demo, members, model_admin):
    """Each page is the same, whatever the masked text says."""
    auditor, model = members[Role.AUDITOR], model_admin.model
    assert changelist(auditor, model).result_count, "The demo has none of these."
    searches = [{"q": PRIVATE}, {"q": PRIVATE, "_facets": "True"}] + [{"q": PRIVATE, "by": "words"}] * (model is Memory)
    queries = variations(auditor, model) + searches

    def results(query):
        answer = auditor.get(page(model), query)
        assert answer.status_code == 200, query
        return re.sub(r'<input type="hidden"[^>]*>', "", answer.text.partition('id="changelist"')[2])

    def reword(old, new):
        with demo.context():
            Memory.objects.update(text=Replace(F("text"), Value(old), Value(new)))
            for receipt in Receipt.objects.filter(request__query__contains=old):
                receipt.request["query"] = receipt.request["query"].replace(old, new)
                receipt.save()

    before = list(map(results, queries))
    if model_admin.masked_fields:
        reword(PRIVATE, "aardvarkpox")
        after = list(map(results, queries))
        reword("aardvarkpox", PRIVATE)
        assert before == after
    assert not any("Private text" in shown or "Query about a person" in shown for shown in before[-len(searches) :])
    for field in model._meta.concrete_fields:
        assert auditor.get(page(model), {f"{field.name}__gt": "0"}).status_code == 400, field


def test_a_list_cannot_be_declared_to_filter_by_masked_text():
    class Careless(type(admin.site.get_model_admin(Memory))):
        list_filter = ["topic"]

    assert "would reveal masked text" in str(Careless(Memory, admin.site).check())


def test_a_column_is_one_line_and_is_masked_by_itself(members, monkeypatch):
    model_admin = admin.site.get_model_admin(Memory)
    monkeypatch.setattr(model_admin, "list_display", [*model_admin.list_display, "tags"])
    shown = members[Role.OWNER].get(page(Memory, person=MARKUP)).text
    assert ('class="field-tags"><bdi' in shown, PRIVATE in shown, "sortable column-tags" in shown) == (
        True,
        False,
        False,
    )


def test_autocomplete_and_the_search_box_show_only_ones_own_and_nothing_masked(members, owner):
    keys = [field for model in apps.get_models() for field in model._meta.concrete_fields if field.is_relation]
    offered = ""
    for field in keys:
        named = {
            "app_label": field.model._meta.app_label,
            "model_name": field.model._meta.model_name,
            "field_name": field.name,
        }
        own, foreign = (client.get("/admin/autocomplete/", named) for client in (members[Role.AUDITOR], owner))
        assert own.status_code == foreign.status_code and own.status_code in (200, 403, 404), field
        if own.status_code == 200:
            offered += own.text
            assert not any(row["id"] in foreign.text for row in own.json()["results"]), field
    assert "maya.okafor" in offered and PRIVATE not in offered
    assert members[Role.OWNER].get("/admin/search/", {"q": PRIVATE}).context["sections"] == []
    assert owner.get("/admin/search/", {"q": "maya"}).context["sections"] == []


@pytest.mark.parametrize("role", [Role.OPERATOR, Role.PRIVACY_OFFICER, Role.AUDITOR])
def test_a_role_is_offered_what_it_may_do_and_refused_the_rest(members, samples, role):
    member, scopes = members[role], ROLE_SCOPES[role]
    offered = crawl(member.get, each=1)
    assert {address: answer.status_code for address, answer in offered.items() if answer.status_code > 302} == {}
    refused = [address for address in samples.values() if getattr(view_of(address), "scope", "read") not in scopes]
    refused += [page(each.model, view="add") for each in model_admins() if each.add_scope not in scopes]
    for address in refused:
        assert (member.get(address).status_code, member.post(address).status_code) == (403, 403), address
    for each in model_admins():
        allowed = {action.name for action in each.row_actions if action.takes_many and action.scope in scopes}
        assert set(each.get_actions(offered["/admin/"].wsgi_request)) == allowed


def test_an_auditor_changes_nothing_and_no_one_deletes_past_an_operation(demo, members, samples):
    with demo.context():
        before = Event.objects.count()
    for name, address in samples.items():
        if name not in OWN_ACCOUNT and not name.endswith("_changelist"):
            assert members[Role.AUDITOR].post(address).status_code in (302, 403, 405), address
    for each in model_admins():
        row = changelist(members[Role.OWNER], each.model).result_list[0]
        for name in ("delete_selected", *(action.name for action in each.row_actions)):
            members[Role.AUDITOR].post(page(each.model), {"action": name, "index": 0, "_selected_action": row.pk})
        if not any(action.name == "delete" for action in each.row_actions):
            assert members[Role.OWNER].post(page(each.model, row.pk, "delete"), {"post": "yes"}).status_code == 403
    with demo.context():
        assert Event.objects.count() == before


def test_another_tenant_sees_and_changes_nothing(demo, members, samples, owner):
    owner.post("/admin/switch/", {"place": f"{demo.tenant_id}:{demo.system.workspace_id}"})
    with demo.context():
        before = Event.objects.count()
    for address in samples.values():
        answer = owner.get(address)
        assert not re.search("Larkspur|maya|Refund|privacy-portal|&lt;img", answer.text) or "?" in address, address
        if resolve(urlsplit(address).path).kwargs or "?id=" in address:
            assert (answer.status_code, owner.post(address, {"reason": "x"}).status_code) == (404, 404), address
    for each in model_admins():
        theirs = changelist(members[Role.OWNER], each.model).result_list
        assert not set(theirs) & set(changelist(owner, each.model).result_list)
        assert changelist(owner, each.model, q=theirs[0].pk).result_count == 0 or isinstance(theirs[0].pk, int)
        for view in ("change", "history", *(action.name for action in each.row_actions)):
            assert owner.get(page(each.model, theirs[0].pk, view)).status_code == 404
    assert "Refund" not in owner.get(page(Memory, q="refunds")).text + owner.get("/admin/inspector/?q=refunds").text
    with demo.context():
        assert Event.objects.count() == before


def test_strangers_and_the_platforms_superuser_get_only_the_sign_in(demo, samples):
    superuser = Client()
    superuser.force_login(User.objects.create_superuser(f"root-{demo.tenant_id}"))
    for client in (Client(), superuser):
        for address in [*samples.values(), "/admin/autocomplete/", "/admin/search/", "/admin/keys/"]:
            assert client.get(address).url.startswith("/admin/login/?next=")
    assert superuser.get("/admin/login/").status_code == 200


@EVERY_ADMIN
def test_junk_in_any_filter_is_never_a_server_error(members, model_admin):
    owner, model = members[Role.OWNER], model_admin.model
    names = {name for query in variations(owner, model) for name in query} - {"_facets", "o"}
    names |= {"p", "o", "_to_field"} if model is Memory else set()
    names |= {each.parameter_name for each in model_admin.list_filter if isinstance(each, type)}
    for name in names:
        for junk in ["9" * 30, MARKUP] + ["0001-01-01T00:00"] * (name in ("since", "as_of")):
            assert owner.get(page(model), {name: junk}).status_code in (200, 400), (name, junk)
    assert owner.get(page(model), {"q": "\x00"}).status_code == 400


def test_junk_in_any_field_or_id_is_never_a_server_error(members, pages, samples):
    owner = members[Role.OWNER]
    for address in samples.values():
        context = pages[address].context or {}
        form = context["adminform"].form if "adminform" in context else context.get("form")
        if form and any(field.required for field in form.fields.values()):
            assert owner.post(address, dict.fromkeys(form.fields, "\x00")).status_code == 400, address
        elif form and 'class="filters"' in pages[address].text:
            for junk in ("9" * 30, "0001-01-01T00:00", MARKUP):
                assert owner.get(urlsplit(address).path, dict.fromkeys(form.fields, junk)).status_code == 200, address
    for each in model_admins():
        for view in ("change", *(action.name for action in each.row_actions)):
            assert owner.get(page(each.model, "9" * 30, view)).status_code == 404


@pytest.mark.slow
def test_an_empty_workspace_has_every_screen_and_says_how_to_connect(owner):
    answers = crawl(owner.get, each=1)
    assert {answer.status_code for answer in answers.values()} <= {200, 302}
    assert "claude mcp add" in answers["/admin/"].text and "claude mcp add" in answers["/admin/connect/"].text


def test_filling_the_demo_again_changes_nothing(demo):
    with demo.context():
        before = Event.objects.count()
    fill_demo(demo.name)
    with demo.context():
        assert Event.objects.count() == before
