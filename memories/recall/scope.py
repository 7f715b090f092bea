"""What one search covers: the rule that a memory must meet, and where in the index such memories can lie."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import Q

from memories.index.analysis import speaker_term
from memories.index.embedders import EmbedderSpec
from memories.index.labels import demands_of
from memories.index.sql import array, fetch
from memories.index.terms import hashes
from memories.models import Application, Kind, Status, Visibility
from memories.models.index import NO_ONE
from memories.queries import recall as queries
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


class SearchScope:
    """Runs the queries of `memories.queries.recall` for one search. Make it in the tenant context."""

    def __init__(self, actor: Actor, request: Search, *, within: Q | None = None) -> None:
        """`within` takes the place of all conditions but visibility, for the console's own filters."""
        self.about = about_person(actor, request.user_id, About.EVERYONE if request.all_users else About.NO_ONE)
        self.subject_id = self.about if isinstance(self.about, UUID) else None
        self.conditions = conditions(actor, self.about, request)
        if within:
            self.conditions = {"hidden": visible(actor, self.about), "filtered": within}
        # The same for searches that see the same memories. What a process keeps for later searches is filed under it.
        self.audience_key = (actor.workspace_id, actor.agent_id, self.about, actor.is_member_or_service, bool(within))
        self.demands = demands_of(request)
        self.workspace_ids, self.subject_ids = [actor.workspace_id], {NO_ONE, self.subject_id or NO_ONE}
        # Of each embedding model's vectors, as the survey found them.
        self.revisions: dict[int, int] = {}
        self._parameters: dict[str, Any] = {
            "workspace": actor.workspace_id,
            "workspaces": array(self.workspace_ids),
            "subjects": array(self.subject_ids),
            "shared": array([]),
        }
        self._slots = {"near": "workspace_id = ANY(%(workspaces)s::uuid[])"}
        if self.about is not About.EVERYONE:
            self._slots["near"] += " AND subject_id = ANY(%(subjects)s::uuid[])"
        timely = [rule for name, rule in self.conditions.items() if name not in ("hidden", "filtered")]
        seen = self._compiled("visible", self.conditions["hidden"], is_common=True)
        in_time = self._compiled("timely", Q(*timely), is_common=not (request.application or request.as_of))
        labelled = self._compiled("filtered", self.conditions["filtered"], is_common=not (within or request.labels()))
        self._slots |= {"visible": seen, "unfiltered": f"{seen} AND {in_time}"}
        self._slots["rule"] = f"{seen} AND {in_time} AND {labelled}"

    def _compiled(self, name: str, condition: Q, *, is_common: bool) -> str:
        sql, values = as_sql(condition, name, is_common=is_common) if condition else ("true", {})
        self._parameters |= values
        return f"({sql})"

    @property
    def unfiltered(self) -> list[Q]:
        """Its conditions, less the filters on labels."""
        return [rule for name, rule in self.conditions.items() if name != "filtered"]

    def fetch(self, query: str, **parameters: Any) -> list[tuple[Any, ...]]:
        return fetch(query.format_map(self._slots), self._parameters | parameters, prepare=True)

    def survey(self, query: Query) -> "Survey":
        """Call it before any other query. It also finds what other workspaces share, which those then cover."""
        pin_plans()
        stems = {int(hashes([speaker_term(stem)])[0]): stem for stem in query.all_terms}
        ((passages, speakers, models, shared, has_blocks),) = self.fetch(
            queries.SURVEY, speakers=array(stems), most_passages=SMALL_SCOPE + 1, most_shared=FEW_SHARED + 1
        )
        if len(shared) > FEW_SHARED:
            self.workspace_ids = [home for (home,) in self.fetch(queries.SHARING_WORKSPACES)]
            self._parameters["workspaces"] = array(self.workspace_ids)
        else:
            self._parameters["shared"] = array(shared)
        self.revisions = {int(number): revision for number, (_, revision) in (models or {}).items()}
        return Survey(
            is_small=is_small(passages) and len(shared) <= FEW_SHARED,
            has_blocks=has_blocks or bool(shared),
            speakers=[stems[speaker] for speaker in speakers],
            models={int(number): EmbedderSpec(**spec) for number, (spec, _) in (models or {}).items()},
        )


@dataclass(frozen=True)
class Survey:
    """What must be known before the query is embedded."""

    is_small: bool
    has_blocks: bool
    speakers: list[str]
    models: dict[int, EmbedderSpec]


def is_small(passages: int) -> bool:
    return passages <= SMALL_SCOPE


def pin_plans() -> None:
    """Lasts until the transaction ends."""
    fetch(queries.PIN_PLANS, {}, prepare=True)
