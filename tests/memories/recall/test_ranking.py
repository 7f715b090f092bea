import unicodedata

import pytest

pytestmark = pytest.mark.usefixtures("crowd", "office")


def turns(*lines, run="chat", at="2023-05-08T10:00:00Z"):
    pairs = (line.split(": ", 1) for line in lines)
    return [{"text": text, "speaker": who, "kind": "message", "runId": run, "occurredAt": at} for who, text in pairs]


def test_a_paraphrase_is_found_without_a_shared_word(api):
    wanted = api.remember("My dog is afraid of thunderstorms.")
    assert api.found("Which pet gets scared in bad weather?")[0] == wanted


def test_an_off_topic_query_gets_an_empty_context_and_a_receipt(api):
    answer = api.search("How do volcanoes form?")
    assert (answer["context"], answer["tokens"], answer["items"]) == ("", 0, [])
    assert answer["receiptId"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("query", "wanted", "look_alike"),
    [
        ("ERR_4012", "ERR_4012 means the postcode did not match.", "ERR_4021 is an error, as are 4012 others."),
        ("src/auth/jwt.py", "Tokens are signed in src/auth/jwt.py.", "src/jwt/auth.py has the auth and jwt glue."),
        ("what is in jwt.py?", "Tokens are signed in src/auth/jwt.py.", "The py package for JWT is pinned."),
        ("what changed in 2.3.1", "v2.3.1 fixed the double charge.", "v2.1.3 changed the address form."),
        ("order total", "calculateOrderTotal applies discounts first.", "The order of the slides changed."),
    ],
)
def test_an_exact_identifier_beats_its_look_alikes(api, store, query, wanted, look_alike):
    first, _ = store([wanted, look_alike])
    assert api.found(query)[0] == first


def test_a_key_finds_its_memory_whatever_the_text(api):
    wanted = api.remember("Thursdays at ten.", key="deploy.window")
    assert api.found("deploy.window")[0] == wanted


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("Die Rechnungen für die Straße kommen später.", "STRASSE"),
        ("Die Rechnungen für die Straße kommen später.", "Rechnung spater"),
        ("Новый сервер стоит в Москве, а ёлка в холле.", "МОСКВА"),
        ("Новый сервер стоит в Москве, а ёлка в холле.", "елка"),
        ("يَسْكُنُ أَحْمَد في القاهرة", "احمد"),
        ("الاجتماع في المكتبة غدا", "مكتبة"),
        ("仓库的备份每周五执行", "备份"),
        ("会議は木曜日に大阪で行います", "大阪"),
        ("ｻｰﾊﾞｰを再起動しました", "サーバー"),
        ("회의는 목요일에 서울에서 열립니다", unicodedata.normalize("NFD", "서울")),
        ("การประชุมจะจัดขึ้นที่เชียงใหม่", "เชียงใหม่"),
        (unicodedata.normalize("NFD", "Đơn hàng ở Huế"), "don hang hue"),
        ("बैठक दिल्ली में होगी", "दिल्ली"),
    ],
)
def test_words_are_found_in_any_script_case_and_normal_form(api, store, text, query):
    others = [
        "Der Drucker ist kaputt.",
        "Отчёт готов.",
        "التقرير جاهز",
        "会议室在三楼",
        "東京は雨です",
        "보고서가 준비되었습니다",
        "รายงานเสร็จแล้ว",
    ]
    assert store([text, *others])[0] == api.found(query)[0]


@pytest.mark.slow
def test_the_end_of_a_long_text_is_found_and_delivered_alone(api):
    text = "The quarterly review covered budgets, hiring and the roadmap at length. " * 420
    text += "\n\nOne more thing: the spare key is under the blue planter."
    wanted = api.remember(text)
    item = api.search("where is the extra key kept")["items"][0]
    assert item["id"] == wanted
    assert item["text"] == text[item["start"] : item["end"]]
    assert "blue planter" in item["text"]


def test_a_reply_is_found_through_the_question_before_it(api, store):
    _, reply, *_ = store(turns("Ana: Which instrument did you take up?", "Ben: The one my grandfather left me."))
    store(turns("Ana: Which coat is warmer?", "Ben: The one my grandmother left me.", run="other"))
    assert reply in api.found("Which instrument did Ben take up?")[:2]


def test_a_hidden_neighbour_lends_no_score(team, api, store):
    def scores():
        return [(item["id"], item["explain"]) for item in api.search("printer toner colour", explain=True)["items"]]

    store(turns("Ben: The green one, I think."))
    before = scores()
    store(turns("Ana: Which colour is the printer toner?"), client=team.client("eve"), visibility="agent")
    assert scores() == before


def test_the_speaker_whom_the_query_names_comes_first(api, store):
    ana, ben = store(turns("Ana: I adopted a kitten.", run="a") + turns("Ben: I adopted a kitten too.", run="b"))
    assert api.found("What did Ana adopt?")[0] == ana
    assert api.found("What did Ben adopt?")[0] == ben


def test_a_note_about_a_speaker_is_found_by_their_name(api, store):
    store(turns("Ana: Hello there!", "Ben: Hi Ana, I am allergic to mornings."))
    wanted, _ = store(["Ana is allergic to walnuts.", "Kim is allergic to shellfish."])
    assert api.found("What is Ana allergic to?")[0] == wanted


@pytest.mark.slow
@pytest.mark.parametrize(("when", "place"), [("in May 2023", 0), ("on 2023-08-14", 1), ("last week", 2)])
def test_dates_in_the_query_pick_the_memory_of_that_time(api, store, when, place):
    trips = {"Rome": "2023-05-20", "Oslo": "2023-08-14", "Riga": "2023-11-08"}
    ids = store([{"text": f"We travelled to {city}.", "occurredAt": day} for city, day in trips.items()])
    assert api.found(f"Where did we travel {when}?", askedAt="2023-11-15")[0] == ids[place]


def test_yesterday_is_read_against_the_speakers_own_day(api):
    api.remember("I signed the lease yesterday", occurredAt="2023-05-24T00:30:00+09:00")
    for day, is_then in (("23 May 2023", True), ("22 May 2023", False)):
        answer = api.search(f"What was signed on {day}?", explain=True)
        assert ("about_then" in answer["items"][0]["explain"]) is is_then
    assert "[2023-05-24, ada] I signed the lease" in answer["context"]


def test_a_correction_outranks_the_decision_that_it_overrides(api):
    api.remember("Background jobs will use RabbitMQ as the queue.", kind="decision")
    correction = api.remember("Use Redis for the job queue instead; RabbitMQ was dropped.", kind="correction")
    assert api.found("Which queue do background jobs use?")[0] == correction


def test_one_hop_through_a_name_reaches_the_second_fact(api, store):
    first, second = store(["The billing service is maintained by Oyelaran Bisi.", "Oyelaran Bisi lives in Lagos."])
    items = api.search("Where is the maintainer of the billing service based?", explain=True)["items"]
    assert items[0]["id"] == first
    assert [item["id"] for item in items[:3] if "entity_hop" in item["explain"]] == [second]


def test_duplicates_are_folded_but_a_changed_number_or_negation_is_not(api, store):
    one, same, *others = store(
        ["The VPN port is 1194.", "the VPN port is  1194", "The VPN port is 1195.", "The VPN port is not 1194."]
    )
    items = {item["id"]: item["duplicates"] for item in api.search("VPN port")["items"]}
    assert items.get(one) == [same] or items.get(same) == [one]
    assert not {one, same} <= set(items)
    assert set(others) <= set(items)


def test_the_explanation_adds_up_to_the_score(api):
    answer = api.search("When do invoices go out?", explain=True)
    assert answer["explain"]["terms"] == ["invoic", "go"]
    for item in answer["items"]:
        assert sum(item["explain"].values()) == pytest.approx(item["score"], abs=0.02)
    assert api.search("When do invoices go out?")["items"][0]["explain"] is None


@pytest.mark.slow
@pytest.mark.parametrize(
    "query", [r"C++ & (a|b) !x 'y :*", "%s %(x)s {0}", "?", "the", "🙂", "31 February 2023", "word " * 4000]
)
def test_no_query_is_syntax(api, query):
    assert api.post("/v1/search", query=query, application="jira-summary", runId="session:main:main").status_code == 200
