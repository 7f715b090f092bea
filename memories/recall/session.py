"""A run's session entries, ranked in one pool with the durable memories."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any
from uuid import UUID

from memories.index.embedders import Embedder
from memories.index.embedding import current_embedder
from memories.models import Application, Run, Status
from memories.recall.items import ContextEntry, delivered_span, entry_of
from memories.recall.pool import JoinedPool, Pool
from memories.recall.rank import Hit
from memories.recall.request import Search
from memories.recall.scope import SearchScope
from memories.recall.session_cache import session_pool
from memories.sessions import store
from memories.sessions.operations import entry_views
from memories.visibility import admits, visible
from tenants.actor import Actor
from tenants.databases import find_row
from tenants.problems import Unavailable

UNAVAILABLE = "Session memory is unavailable, so this run's entries are missing."
# All that `visible` reads of an entry.
_AUDIENCE = attrgetter("workspace_id", "agent_id", "subject_id", "visibility", "status")


class SessionEntries:
    """The entries that one search covers. Make it in the tenant context."""

    def __init__(self, actor: Actor, request: Search, scope: SearchScope) -> None:
        self.warnings: list[str] = []
        self._request, self._rule = request, visible(actor, scope.about)
        self._is_visible: dict[Any, bool] = {}
        self._run = self._pool = None
        # Entries carry no such labels.
        is_filtered_out = request.topic or request.tags or request.metadata
        if request.run_id and not (is_filtered_out or request.exclude_run_since):
            self._run = find_row(Run, workspace_id=actor.workspace_id, name=request.run_id)
        if not self._run:
            return
        self._applications: frozenset[UUID | None] | None = None
        if request.application:
            named = Application.objects.filter(name=request.application).values_list("id", flat=True)
            self._applications = frozenset([None, *named])
        wanted = scope.audience_key, self._applications, tuple(request.kinds or ()), request.as_of, request.valid_at
        try:
            self._pool = session_pool(actor.tenant_id, self._run.id, self._is_wanted, wanted)
        except Unavailable:
            self.warnings.append(UNAVAILABLE)

    @property
    def embedders(self) -> set[Embedder]:
        return {current_embedder()} if self._pool else set()

    def joined_with(self, durable: Pool | None) -> Pool | None:
        return JoinedPool(durable, self._pool) if durable and self._pool else durable or self._pool

    def placed_among(self, durable: list[ContextEntry], hits: Sequence[Hit]) -> list[ContextEntry]:
        """`durable`, and the hits that are session entries, in the order of the hits. Those are read and checked anew."""
        own = {hit.memory_id: hit for hit in hits if self._pool and hit.memory_id.bytes in self._pool.places}
        if not (own and self._run):
            return durable
        try:
            entries = list(filter(self._is_wanted, store.find_entries(self._run.tenant_id, own)))
        except Unavailable:
            self.warnings.append(UNAVAILABLE)
            return durable
        loaded = {entry.item.id: entry for entry in durable}
        for view in entry_views(self._run, entries):
            fields = dict(view) | {"text": view.text[slice(*delivered_span(own[view.id]))], "in_session": True}
            loaded[view.id] = entry_of(own[view.id], characters=len(view.text), **fields)
        return [loaded[hit.memory_id] for hit in hits if hit.memory_id in loaded]

    def _is_wanted(self, entry: store.Entry) -> bool:
        request = self._request
        if (audience := _AUDIENCE(entry)) not in self._is_visible:
            self._is_visible[audience] = admits(self._rule, entry) and entry.status == Status.ACTIVE
        return (
            self._is_visible[audience]
            and (not request.kinds or entry.kind in request.kinds)
            and (not self._applications or entry.application_id in self._applications)
            and (not request.as_of or entry.recorded_at <= request.as_of)
            and (not request.valid_at or entry.occurred_at <= request.valid_at)
        )
