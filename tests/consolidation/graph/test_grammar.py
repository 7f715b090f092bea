from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.graph import score
from consolidation.graph import grammar
from consolidation.graph.material import GraphText


def read(*sentences):
    return grammar.read([GraphText(list(sentences), date(2026, 7, 1), "Kim")])[0].facts


def told(*sentences):
    return "; ".join(
        f"{'not ' * fact.is_denial}{fact.subject.name}|{fact.predicate}|{fact.object.name}" for fact in read(*sentences)
    )


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("Sara Kim owns Notifications.", "Sara Kim|owns|Notifications"),
        ("Billing is owned by Lena Fischer.", "Lena Fischer|owns|Billing"),
        ("Billing is owned by Lena, not Tom.", "Lena|owns|Billing"),
        ("The owner of Billing is Lena.", "Lena|owns|Billing"),
        ("Lena's manager is Omar Haddad.", "Omar Haddad|manages|Lena"),
        ("Inés Varela works at Brightmoor Labs.", "Inés Varela|works_at|Brightmoor Labs"),
        ("The billing service depends on PostgreSQL 16 for storage.", "billing service|depends_on|PostgreSQL 16"),
        ("Payments uses Stripe and Adyen.", "Payments|uses|Stripe; Payments|uses|Adyen"),
        ("I live in Oslo.", "Kim|lives_in|Oslo"),
        ("Tom Becker does not own Billing.", "not Tom Becker|owns|Billing"),
        ("Billing isn't owned by Tom.", "not Tom|owns|Billing"),
        ("Lantern no longer uses Redis.", "not Lantern|uses|Redis"),
        ("Leo used to work at Spotify.", "not Leo|works_at|Spotify"),
        ("Mosaic switched from MongoDB to PostgreSQL.", "Mosaic|uses|PostgreSQL; not Mosaic|uses|MongoDB"),
        ("Tom handed Billing over to Lena.", "Lena|owns|Billing; not Tom|owns|Billing"),
        ("Billing owner: Lena Fischer", "Lena Fischer|owns|Billing"),
        ("Jon is an engineer on the Payments team.", "Jon|member_of|Payments team"),
        ("First steps with Celery", ""),
        ("Lena calls Tom tomorrow.", ""),
        ("Jon Bell manages Kim Lee's calendar.", ""),
        ("Kim calls Bea's mother.", ""),
        ("Always use Redis.", ""),
        ("Lantern uses Redis or Kafka.", ""),
        ("It uses Redis.", ""),
        ("Customers use Stripe.", ""),
        ("Q3 depends on Billing.", ""),
        ("Does Tom own Billing?", ""),
        ("Tom will own Billing.", ""),
        ("Tom thinks Lena owns Billing.", ""),
        ("If Lena leaves, Tom owns Billing.", ""),
        ("Idea: Tom owns Billing.", ""),
        ("Tom emailed Lena yesterday.", ""),
    ],
)
def test_sentence_gives_the_facts_that_it_states(sentence, expected):
    assert told(sentence) == expected


def test_pronoun_stands_for_the_subject_before_it():
    assert told("Nadia heads Legal.", "She reports to Paul.") == "Nadia|heads|Legal; Nadia|reports_to|Paul"
    assert told("Nadia and Ida run Legal.", "She reports to Paul.") == "Nadia|runs|Legal; Ida|runs|Legal"


@pytest.mark.parametrize(
    ("sentence", "since", "until"),
    [
        ("Tom will own Billing from March.", date(2027, 3, 1), None),
        ("Tom has worked at Siemens since 2019.", date(2019, 1, 1), None),
        ("Tom owned Billing from 2019 to 2022.", date(2019, 1, 1), date(2022, 1, 1)),
        ("Tom owns Billing until 1 March.", None, date(2027, 3, 1)),
    ],
)
def test_fact_has_the_days_that_its_sentence_names(sentence, since, until):
    assert [(fact.since, fact.until) for fact in read(sentence)] == [(since, until)]


def test_notes_that_the_rules_were_not_tuned_on_are_read():
    assert min(score("unseen-graph-notes.txt")) >= 0.9


WORDS = "Tom Billing Ltd 's , ; ( ) ` and or not is was owned by owns from to until 29 February 9999 who I the team of charge in"


@settings(max_examples=150)
@given(st.lists(st.sampled_from(WORDS.split()), min_size=1, max_size=14))
def test_any_words_give_only_names_that_they_hold(parts):
    for fact in read(" ".join(parts)):
        assert set(f"{fact.subject.name} {fact.object.name}".split()) <= {*parts, "Kim"}
