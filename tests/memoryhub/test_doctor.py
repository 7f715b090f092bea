"""The doctor does not call work that is under way a fault."""

from memories.index.vectors import embed_later
from memories.models import Passage
from memoryhub.install.doctor import CHECKS
from tenants.models import Tenant


def test_passages_without_vectors_are_a_fault_only_if_no_worker_is_to_embed_them(team, api):
    api.remember("Likes tea")
    team.run_jobs()

    def is_at_fault():
        tenant = Tenant.objects.get(id=team.tenant_id)
        return any(f"Tenant {tenant} has" in fault for fault in CHECKS["embedding model"]())

    with team.context():
        Passage.objects.update(model=None, vector=None, sketch=None)
    assert is_at_fault()
    with team.context():
        embed_later.enqueue()
    assert not is_at_fault()
    team.run_jobs()
    assert not is_at_fault()
