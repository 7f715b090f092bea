"""What one search covers: the rule that a memory must meet, and where in the index such memories can lie."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import Q

from memories.index.analysis import speaker_term
from memories.index.embedders import EmbedderSpec
from memories.index.sql import array, fetch, pin_plans
from memories.index.terms import hashes
from memories.models import Application, Kind, Status, Visibility
from memories.models.index import NO_ONE
from memories.recall.query import Query
from memories.recall.request import Search
from memories.recall.rule import as_sql
from memories.timeline import in_force
from memories.visibility import About, about_person, visible
from tenants.actor import Actor

# Up to this many passages, all are scored. Beyond it, the index picks candidates.
SMALL_SCOPE = 1_200
# Up to this many memories shared by other workspaces are simply added to every pool.
FEW_SHARED = 200
_SHARED = f"SELECT id, workspace_id FROM memories_memory WHERE visibility = '{Visibility.TENANT}' AND workspace_id <> %(workspace)s"


def conditions(actor: Actor, about: UUID | About, request: Search) -> dict[str, Q]:
    """All that a memory must meet to be recalled, by the reason that is given when it does not."""
    rules = {
        "hidden": visible(actor, about),
        "not_in_force": in_force(
            as_of=request.as_of, valid_at=request.valid_at, include_superseded=request.include_superseded
        ),
        # Blocks come with every context, unranked.
        "filtered": request.labels() & (Q() if request.kinds else ~Q(kind=Kind.BLOCK)),
    }
    if actor.is_member_or_service:
        rules["hidden"] &= Q(status=Status.ACTIVE) & (
            Q(workspace_id=actor.workspace_id) | Q(visibility=Visibility.TENANT)
        )
    if request.application:
        named = Application.objects.filter(name=request.application).values("id")
        rules["other_application"] = Q(application_id=None) | Q(application_id__in=named)
    return rules


class Scope:
    """Its parts are SQL, to be run with `parameters`."""

    def __init__(self, actor: Actor, request: Search, *, within: Q | None = None) -> None:
        """`within` takes the place of all conditions but visibility, for the console's own filters."""
        self.about = about_person(actor, request.user_id, About.EVERYONE if request.all_users else About.NO_ONE)
        self.subject_id = self.about if isinstance(self.about, UUID) else None
        self.conditions = conditions(actor, self.about, request)
        if within:
            self.conditions = {"hidden": visible(actor, self.about), "filtered": within}
        is_common = not (within or request.labels() or request.application or request.as_of)
        # True of a row of `memories_memory` that this search may recall.
        self.rule, values = as_sql(Q(*self.conditions.values()), is_common=is_common)
        self.workspace_ids, self.subject_ids = [actor.workspace_id], {NO_ONE, self.subject_id or NO_ONE}
        # Of each embedding model's vectors, as the survey found them.
        self.revisions: dict[int, int] = {}
        self.parameters: dict[str, Any] = values | {
            "workspace": actor.workspace_id,
            "workspaces": array(self.workspace_ids),
            "subjects": array(self.subject_ids),
            "shared": array([]),
        }
        # True of the index rows that may belong to such a memory. It only narrows the search; `rule` decides.
        self.near = "workspace_id = ANY(%(workspaces)s::uuid[])"
        if self.about is not About.EVERYONE:
            self.near += " AND subject_id = ANY(%(subjects)s::uuid[])"

    @property
    def unfiltered(self) -> list[Q]:
        """Its conditions, less the filters on labels."""
        return [rule for name, rule in self.conditions.items() if name != "filtered"]

    def fetch(self, statement: str, **parameters: Any) -> list[tuple[Any, ...]]:
        return fetch(statement, self.parameters | parameters, prepare=True)

    def recallable(self, memory_id: str) -> str:
        """A join to the memory with this id, which drops the row unless the rule holds.

        OFFSET 0 pins the plan to one lookup by id. Statistics mislead the planner for a new or unusual tenant.
        """
        return f"JOIN LATERAL (SELECT * FROM memories_memory WHERE id = {memory_id} OFFSET 0) memories_memory ON {self.rule}"


def passage_with(passage_id: str) -> str:
    return f"CROSS JOIN LATERAL (SELECT * FROM memories_passage WHERE id = {passage_id} OFFSET 0) passage"


@dataclass(frozen=True)
class Survey:
    """What must be known before the query is embedded."""

    is_small: bool
    has_blocks: bool
    speakers: list[str]
    models: dict[int, EmbedderSpec]


def survey(scope: Scope, query: Query) -> Survey:
    pin_plans()
    stems = {int(hashes([speaker_term(stem)])[0]): stem for stem in query.all_terms}
    ((passages, speakers, models, shared, has_blocks),) = scope.fetch(
        f"""
        SELECT
            (SELECT count(*) FROM (SELECT FROM memories_passage WHERE {scope.near} LIMIT {SMALL_SCOPE + 1}) few),
            ARRAY(
                SELECT wanted FROM unnest(%(speakers)s::int[]) wanted WHERE EXISTS (
                    SELECT FROM (SELECT passage_id FROM memories_term WHERE {scope.near} AND hash = wanted LIMIT 500) term
                    {passage_with("term.passage_id")} {scope.recallable("passage.memory_id")} OFFSET 0
                )
            ),
            (SELECT jsonb_object_agg(number, jsonb_build_array(spec, revision)) FROM memories_embeddingmodel),
            ARRAY(SELECT id FROM ({_SHARED}) shared LIMIT {FEW_SHARED + 1}),
            EXISTS (SELECT FROM memories_memory WHERE workspace_id = %(workspace)s AND kind = '{Kind.BLOCK}')
        """,
        speakers=array(stems),
    )
    if len(shared) > FEW_SHARED:
        homes = scope.fetch(f"SELECT workspace_id FROM ({_SHARED}) shared UNION SELECT %(workspace)s")
        scope.workspace_ids = [home for (home,) in homes]
        scope.parameters["workspaces"] = array(scope.workspace_ids)
    else:
        scope.parameters["shared"] = array(shared)
    scope.revisions = {int(number): revision for number, (_, revision) in (models or {}).items()}
    return Survey(
        is_small=passages <= SMALL_SCOPE and len(shared) <= FEW_SHARED,
        has_blocks=has_blocks or bool(shared),
        speakers=[stems[speaker] for speaker in speakers],
        models={int(number): EmbedderSpec(**spec) for number, (spec, _) in (models or {}).items()},
    )
