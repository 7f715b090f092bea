import numpy as np

from memories.index.embedding import current_embedder
from memories.index.sketches import REMOVED, sketches_of
from memories.index.vectors import embed_later
from memories.models import EmbeddingModel, Passage
from tests.support import eventually, succeeded


def nearest_first(team, query):
    with team.context():
        model = EmbeddingModel.objects.get()
        of_model = {"model": model.number, "revision": model.revision, "dimensions": model.dimensions}
        with sketches_of(team.system.workspace_id, None, **of_model) as every:
            kept = every.part(every.days != REMOVED)
        order = np.argsort(-kept.cosines(current_embedder().embed_query(query)[None])[0])
        memories = dict(Passage.objects.values_list("id", "memory_id"))
        return [str(memories.get(passage, "gone")) for passage in kept.ids[order]]


def test_kept_sketches_follow_writes_late_vectors_and_erasures(team, api):
    late, invoices = api.remember("The cat sleeps on the sofa"), api.remember("Invoices go out on the 3rd")
    with team.context():
        Passage.objects.filter(memory=late).update(model=None, sketch=None, vector=None)
    assert nearest_first(team, "billing") == [invoices]

    backups = api.remember("Backups run on Fridays")
    assert nearest_first(team, "when is data backed up") == [backups, invoices]

    with team.context():
        embed_later.enqueue()
    team.run_jobs()
    assert nearest_first(team, "where does the kitten nap")[0] == late

    succeeded(api.delete(f"/v1/memories/{late}"))
    team.run_jobs()
    eventually(lambda: "gone" not in nearest_first(team, "billing"), seconds=20)
    assert nearest_first(team, "billing") == [invoices, backups]
