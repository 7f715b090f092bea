"""Recall while a model is down, or is being replaced."""

from io import StringIO
from math import inf

import pytest
from django.core.management import CommandError, call_command

from memories.index import embedding
from memories.index.indexing import unindex
from memories.models import EmbeddingModel, Mention, Passage, Term
from tests.embedding_double import embedding_double, use_endpoint


@pytest.fixture
def double(monkeypatch):
    monkeypatch.setattr(embedding, "PAUSE_SECONDS", 0)
    with embedding_double(dimensions=768) as double:
        yield double


def reembed():
    call_command("reembed", stdout=(output := StringIO()))
    return output.getvalue()


def test_with_the_embedder_down_a_write_lands_is_found_by_words_and_is_embedded_later(
    team, api, store, double, settings, any_size
):
    use_endpoint(settings, double)
    store(["Dana prefers tea.", "Parking is free."])
    double.answers_left = 0
    wanted = api.remember("Invoices go out on the third.")
    answer = api.search("When are invoices sent?")
    assert answer["items"][0]["id"] == wanted
    assert "embedder is unavailable" in answer["warnings"][0]
    double.answers_left = inf
    assert api.found("When are invoices sent?")[0] == wanted
    team.run_jobs()
    assert api.search("invoices go out", explain=True)["items"][0]["explain"]["meaning"] > 0


def test_a_change_of_model_can_be_interrupted_and_recall_works_throughout(team, api, store, double, settings, any_size):
    def dimensions():
        with team.context():
            return sorted(EmbeddingModel.objects.values_list("dimensions", flat=True))

    store([f"Shelf {number} holds bolts." for number in range(70)])
    old = api.remember("My dog is afraid of thunderstorms.")
    use_endpoint(settings, double)
    double.answers_left = 2
    with pytest.raises(CommandError, match=r"answered 503.*run the command again"):
        reembed()
    double.answers_left = inf
    new = api.remember("The locker code is plum.")
    assert dimensions() == [384, 768]
    assert old in api.found("Which pet gets scared in bad weather?")[:2]
    assert api.found("locker code")[0] == new
    assert reembed().startswith("7 passages to do")
    assert dimensions() == [768]
    assert api.found("dog afraid")[0] == old
    assert reembed().startswith("0 passages to do")


def test_unindexing_removes_the_vectors_of_both_models(team, api, double, settings):
    ids = [api.remember("Vendor Quillfen is based in Tartu.")]
    use_endpoint(settings, double)
    ids.append(api.remember("Quillfen ships on Mondays."))
    with team.context():
        assert unindex(ids)["embeddings"] == 2
        assert not any(model.objects.exists() for model in (Passage, Term, Mention))


def test_terms_from_an_earlier_release_are_read_again(team, api, office):
    def index():
        terms = Term.objects.values_list("passage_id", "hash", "weight")
        return (
            set(terms),
            set(Mention.objects.values_list("memory_id", "key")),
            set(Passage.objects.values_list("id", "terms")),
        )

    with team.context():
        before = index()
        Passage.objects.update(terms_version=0, terms=b"")
        Term.objects.update(weight=1)
    reembed()
    with team.context():
        assert index() == before


def test_a_reranker_adds_a_signal_and_its_failure_only_a_warning(api, office, double, settings):
    settings.RERANK_URL = f"{double.url}/rerank"
    items = api.search("When do invoices go out?", explain=True)["items"]
    assert max(items, key=lambda item: len(item["text"]))["explain"]["reranker"] == 4
    double.answers_left = 0
    answer = api.search("When do invoices go out?")
    assert answer["items"][0]["id"] == office[1]
    assert "reranker is unavailable" in answer["warnings"][0]
