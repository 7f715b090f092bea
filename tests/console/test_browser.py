"""An operator's tasks, in Chromium, against a real web server and worker."""

import json

import pytest
from django.core.management import call_command
from playwright.sync_api import expect

from tenants.models import Role
from tests.console.support import PASSWORD, crawl, new_member, page_name, signed_in
from tests.support import Api
from tests.toolchains import chromium, node_environment, run

ALSO_IN_THE_DARK = ("index", "inspector", "memories_memory_change", "tenants_subject_erase", "consolidation_conflict_")
SERIOUS = """async () => (await axe.run({resultTypes: ["violations"]})).violations
    .filter((each) => ["serious", "critical"].includes(each.impact))
    .map((each) => `${each.id}: ${each.nodes[0].html}`)"""
# Axe takes its time over each of a list's like rows.
FEW_ROWS = (
    "document.querySelectorAll('tbody tr:nth-child(n + 9), .list > li:nth-child(n + 9)').forEach((row) => row.remove())"
)
TOO_WIDE = """document.documentElement.scrollWidth > innerWidth
    || [...document.querySelectorAll("td .button")].some((each) => each.getBoundingClientRect().right > innerWidth)
    || [...document.querySelectorAll(".cut li > a")].some((each) => each.offsetWidth > each.parentElement.offsetWidth)"""


@pytest.fixture(scope="module")
def demo(own_demo):
    return own_demo


@pytest.fixture(scope="module")
def browser(demo):
    with chromium() as launched:
        yield launched


@pytest.fixture
def enter(browser, service, demo):
    """Signs a new member in. The test fails if a page reports an error, such as one of the security policy."""
    errors = []

    def enter(role):
        page = browser.new_context(base_url=service).new_page()
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(error.message))
        page.goto("/")
        page.get_by_label("Username").fill(new_member(demo.tenant_id, role).username)
        page.get_by_label("Password").fill(PASSWORD)
        page.keyboard.press("Enter")
        page.get_by_role("heading", name="Overview").wait_for()
        return page

    yield enter
    for context in browser.contexts:
        context.close()
    assert errors == []


def follow(page, *names):
    for name in names:
        page.get_by_role("link", name=name).or_(page.get_by_role("button", name=name)).first.click()
        page.wait_for_load_state()


def go_to(page, group, screen):
    if not page.locator("nav details[open]", has_text=group).count():
        page.locator("nav summary", has_text=group).click()
    follow(page, screen)


def test_pages_are_accessible_and_fit_a_phone(enter, demo, tmp_path):
    run("npm", "install", "--no-audit", "--no-fund", "--prefix", tmp_path, "axe-core@4.10.3", env=node_environment())
    axe = (tmp_path / "node_modules/axe-core/axe.min.js").read_text()
    answers = crawl(signed_in(demo.tenant_id).get, each=1)
    # One page for each template, since lists and forms differ only in their columns and fields.
    by_template = {
        answer.templates[0].name: address for address, answer in reversed(answers.items()) if "<main" in answer.text
    }
    addresses = {page_name(address): address for address in by_template.values()}
    addresses["inspector"] = "/admin/inspector/?q=refunds&budget=150&missing=14+days"
    page, faults = enter(Role.OWNER), {}
    page.context.add_init_script(axe)
    for name, address in [*addresses.items(), ("login", "/admin/login/")]:
        if name == "login":
            page.context.clear_cookies()
        page.set_viewport_size({"width": 1280, "height": 620})
        page.goto(address)
        page.evaluate(FEW_ROWS)
        found = page.evaluate(SERIOUS)
        if page.evaluate(
            "[...document.querySelectorAll('.sidebar nav')].some((nav) => nav.scrollHeight > nav.clientHeight)"
        ):
            found.append("the sidebar does not fit a laptop")
        if name.startswith(ALSO_IN_THE_DARK):
            page.emulate_media(color_scheme="dark")
            found += page.evaluate(SERIOUS)
            page.emulate_media(color_scheme="light")
        page.set_viewport_size({"width": 375, "height": 800})
        if page.evaluate(TOO_WIDE):
            found.append("wider than the screen")
        if found:
            faults[name] = found
    assert not faults, json.dumps(faults, indent=1)


def test_explore_the_graph_by_mouse_and_by_keyboard(enter):
    page = enter(Role.OPERATOR)
    go_to(page, "Knowledge", "Graph")
    page.get_by_label("Entity", exact=True).fill("checkout")
    page.keyboard.press("Enter")
    page.wait_for_url("**/?entity=checkout*")
    canvas, panel = page.locator(".graph-canvas[data-drawn]"), page.get_by_role("region", name="Memories")
    canvas.wait_for()
    canvas.click(position=page.evaluate("graph.$('[label = \"Paylane\"]').renderedPosition()"))
    expect(panel).to_contain_text("We pay Fjellby in kroner through Paylane")
    before = page.evaluate("graph.zoom()")
    canvas.press("+")
    assert page.evaluate("graph.zoom()") > before
    page.get_by_role("link", name="Storefront depends on Checkout", exact=True).press("Enter")
    expect(panel).to_be_focused()
    assert page.evaluate("graph.$(':selected').data('label')") == "depends on"
    panel.get_by_role("link").first.press("Enter")
    page.wait_for_url("**/memories/memory/*/change/")


def test_trace_a_wrong_answer_to_its_source_and_correct_it(enter, demo):
    page = enter(Role.OPERATOR)
    follow(page, "Receipts")
    page.locator(".chip", has_text="Person").click()
    page.get_by_label("Person", exact=True).press_sequentially("Maya Oka")
    expect(page.locator("datalist option")).to_have_count(1)
    page.keyboard.press("Enter")
    page.wait_for_url("**/?person=*")
    follow(page, "Query about a person", "Reveal")
    page.get_by_label("Reason").fill("She was given a wrong answer.")
    follow(page, "Reveal")
    expect(page.locator(".statement")).to_have_text("Are returned boots refunded as store credit?")
    receipt = page.url
    follow(page, "A forum post says")
    expect(page.locator(".lineage")).to_contain_text("https://forum.example/boots")
    follow(page, "Correct")
    page.get_by_label("What is right").fill("Returned boots are refunded to the card, never as store credit.")
    follow(page, "Save correction")
    expect(page.locator("ins").first).to_be_visible()
    page.goto(receipt)
    expect(page.get_by_role("row").filter(has_text="A forum post says")).to_contain_text("Gone")
    context = demo.client("support", workspace="production").search("Are boots refunded as store credit?")["context"]
    assert "never as store credit" in context and "forum" not in context


def test_a_request_goes_from_receipt_to_certificate_past_mentions_a_hold_and_an_approval(enter, demo):
    support = demo.client("support", workspace="production")
    support.remember("Maya Okafor's neighbour takes in parcels for the whole street.")
    page = enter(Role.PRIVACY_OFFICER)
    go_to(page, "Privacy", "Requests")
    follow(page, "Log a request")
    page.get_by_label("Erasure", exact=True).check()
    page.get_by_label("Person", exact=True).fill("Maya Okafor")
    page.get_by_label("Reference").fill("T-4812")
    page.get_by_role("button", name="Log a request").click()
    page.get_by_label("maya.okafor").check()
    follow(page, "Save")
    request = page.url
    follow(page, "Review mentions")
    for choice in page.get_by_label("Keep", exact=True).all():
        choice.check()
    page.get_by_role("listitem").filter(has_text="neighbour").get_by_label("Redact the name").check()
    follow(page, "Apply", "Place a hold")
    page.get_by_label("Reason").fill("An open chargeback")
    page.get_by_role("button", name="Place a hold").click()
    page.wait_for_url("**/hold/*/change/")
    hold = page.url
    page.goto(request)
    follow(page, "Erase their data")
    expect(page.locator(".tree")).to_contain_text("hiking boots in size 39")
    follow(page, "Request erasure", "Person maya.okafor")
    expect(page.locator("h1")).to_contain_text("Awaiting review")
    expect(page.get_by_role("link", name="Approve")).to_have_count(0)
    second = enter(Role.OWNER)
    second.goto(page.url)
    follow(second, "Approve", "Approve and erase")
    expect(second.locator("h1")).to_contain_text("Held")
    page.goto(hold)
    follow(page, "Release", "Release")
    second.reload()
    second.get_by_role("link", name="Certificate").click(timeout=90_000)
    expect(second.locator(".paper")).to_contain_text("Larkspur Outdoor Ltd confirms")
    with second.expect_download() as download:
        second.get_by_role("link", name="Download").click()
    certificate = json.loads(download.value.path().read_text())
    assert (certificate["approvedBySecondPerson"], certificate["reference"]) == (True, "T-4812")
    call_command("verify", download.value.path())
    page.goto(request)
    follow(page, "Close")
    page.get_by_label("Answered", exact=True).check()
    page.get_by_label("The certificate of erasure").check()
    follow(page, "Close the request")
    expect(page.locator("main")).not_to_contain_text("Okafor", ignore_case=True)
    page.get_by_placeholder("Find by name or id").fill("maya.okafor")
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="T-4812")).to_be_visible()
    assert support.listed(userId="maya.okafor") == []
    assert "[name removed]'s neighbour" in support.search("Who takes in parcels for the street?")["context"]


def test_resolve_conflicts(enter, demo):
    page = enter(Role.OPERATOR)
    go_to(page, "Review", "Conflicts")
    for about, decision in (("warehouse API", "Keep the later"), ("refund limit", "")):
        page.get_by_role("row").filter(has_text=about).get_by_role("link", name="Decide").click()
        follow(page, *filter(None, [decision]))
    page.get_by_label("The statement that replaces both").fill("Refunds over 350 euros need a manager's approval.")
    follow(page, "Merge")
    expect(page.get_by_text("The conflict is resolved.")).to_be_visible()
    context = demo.client("billing", workspace="production").search("refund limit and warehouse API requests")[
        "context"
    ]
    assert "over 350 euros" in context and "200 euros" not in context
    assert "60 requests" in context and "120 requests" not in context


def test_issue_and_revoke_a_key(enter):
    page = enter(Role.OPERATOR)
    go_to(page, "Access", "Keys")
    follow(page, "Issue a key")
    page.get_by_label("Label").fill("Night shift")
    page.get_by_label("Agent", exact=True).fill("owl")
    page.get_by_role("button", name="Issue a key").click()
    key = page.inner_text("#secret")
    assert Api(key).get("/v1/status").json()["agent"] == "owl"
    follow(page, "Done")
    assert key not in page.content()
    page.get_by_role("row", name="Night shift").get_by_role("link", name="Revoke").click()
    page.get_by_role("button", name="Revoke").click()
    expect(page.get_by_role("row", name="Night shift")).to_contain_text("Revoked")
    assert Api(key).get("/v1/status").status_code == 401


def test_a_selection_outlasts_paging_and_all_matching_rows_go_to_a_worker(enter, demo):
    api = demo.client("scraper", workspace="production")
    api.post("/v1/memories/batch", items=[{"text": f"Scraped line {number}"} for number in range(55)])
    page = enter(Role.OPERATOR)
    follow(page, "Memories")
    page.locator(".chip", has_text="Agent").first.click()
    follow(page, "scraper")
    page.locator(".action-select").first.check()
    page.locator(".paginator").get_by_role("link", name="2").click()
    page.locator(".action-select").first.check()
    expect(page.locator(".actions")).to_contain_text("and 1 on other pages")
    page.get_by_role("button", name="Quarantine").click()
    expect(page.locator("h1")).to_have_text("Quarantine 2 memories")
    follow(page, "Cancel")
    page.locator("#action-toggle").check()
    follow(page, "Select all 55 memories")
    page.get_by_role("button", name="Quarantine").click()
    expect(page.locator("h1")).to_have_text("Quarantine 55 memories")
    page.get_by_role("button", name="Quarantine").click()
    expect(page.locator(".facts")).to_contain_text("55 of 55", timeout=90_000)
    assert "Scraped" not in api.search("Scraped line")["context"]


def test_the_api_explorer_works_under_the_security_policy(enter):
    page = enter(Role.AUDITOR)
    follow(page, "API reference")
    expect(page.get_by_text("/v1/search").first).to_be_visible(timeout=30_000)
