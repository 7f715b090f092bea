"""Of statements on one subject the later comes first, and one that seems replaced never comes without its successor."""

from collections import defaultdict
from collections.abc import Sequence
from uuid import UUID

from django.utils import timezone

from memories.index.sql import array
from memories.models import Link
from memories.queries import recall as queries
from memories.recall.experience import Experience
from memories.recall.items import ContextEntry, load_entries
from memories.recall.rank import RELEVANCE_FLOOR
from memories.recall.request import Search
from memories.recall.scope import SearchScope

# How far a chain of changes is followed.
MOST_STEPS = 8
# The first few entries are taken to answer the query. Beyond them, what seems wholly replaced is not worth its tokens.
LEADERS = 4
# A statement that may share a leader's subject goes before it, if it has this share of the leader's relevance. One that
# is known to replace something else is less likely to replace the leader too, and needs more.
LEAST_SHARE_OF_RELEVANCE, LEAST_SHARE_FOR_A_SUCCESSOR = 0.25, 0.4


class LaterStatements:
    """What updates, restates or may share a subject with some entries. Make it in the tenant context."""

    def __init__(
        self,
        scope: SearchScope,
        request: Search,
        entries: Sequence[ContextEntry],
        experience: Experience,
        excluded: set[UUID],
    ) -> None:
        self._excluded, self._wants_history = excluded, request.include_superseded
        # By type and earlier statement, the latest first.
        self._later: dict[tuple[str, UUID], list[UUID]] = defaultdict(list)
        known_at = request.as_of or timezone.now()
        frontier = {entry.statement for entry in entries if experience.may_have_later(entry.statement)}
        seen = set(frontier)
        for _ in range(MOST_STEPS):
            found = scope.fetch(queries.LATER_STATEMENTS, ids=array(frontier), known_at=known_at) if frontier else []
            frontier = set()
            for type, earlier_id, later_id in found:
                self._later[type, earlier_id].append(later_id)
                frontier |= set() if type == Link.Type.FOLLOWS else {later_id} - seen
            if not frontier:
                break
            seen |= frontier
        at_hand = {each for entry in entries for each in (entry.item.id, *entry.item.duplicates)}
        self._brought = load_entries(scope, [experience.hit_of(each) for each in seen - at_hand - excluded])
        experience.annotate(self._brought)
        # Not `experience` itself: the recursive functions below would keep its whole pool until a garbage collection.
        self._records = {entry.statement: experience.record(entry.statement) for entry in (*entries, *self._brought)}

    def with_successors(self, entries: Sequence[ContextEntry], leaders_in_prompt: int) -> list[ContextEntry]:
        """Each entry after what updates it, and marked; or folded into its latest wording."""
        if not self._later:
            return list(entries)
        by_id = {
            each: entry for entry in (*self._brought, *entries) for each in (*entry.item.duplicates, entry.item.id)
        }
        placed: dict[UUID, ContextEntry] = {}
        visited: set[UUID] = set()

        def place(entry: ContextEntry, score: float) -> None:
            if entry.item.id in visited:
                return
            visited.add(entry.item.id)
            updates, wordings = (
                [each for each in self._later.get((type, entry.statement), []) if by_id.get(each) is not entry]
                for type in (Link.Type.UPDATES, Link.Type.RESTATES)
            )
            wordings = [] if self._wants_history else wordings[:1]
            entry.item.score = max(entry.item.score, score)
            for later in (by_id[each] for each in (*updates, *wordings) if each in by_id):
                place(later, entry.item.score)
            entry.item.updated_by = [by_id[each].item.id if each in by_id else each for each in updates]
            entry.is_latest = entry.is_latest and not updates
            if wordings and wordings[0] in by_id:
                by_id[wordings[0]].item.duplicates += [entry.item.id, *entry.item.duplicates]
                by_id[entry.statement] = by_id[wordings[0]]
            elif not self._excluded.intersection(wordings):
                placed[entry.item.id] = entry

        for rank, entry in enumerate(entries, leaders_in_prompt):
            is_replaced = (Link.Type.UPDATES, entry.statement) in self._later
            # A weak match is worth its tokens only for the successor that it brings.
            is_of_use = entry.item.relevance >= RELEVANCE_FLOOR or self._leads_to_news(entry.statement)
            may_answer = rank < LEADERS or self._records[entry.statement].is_partly_corrected
            if not is_replaced or self._wants_history or (may_answer and is_of_use):
                place(entry, entry.item.score)
        return list(placed.values())

    def _leads_to_news(self, statement: UUID) -> bool:
        """Whether its chain of changes ends in a statement that the prompt lacks."""
        ends = {statement}
        for _ in range(MOST_STEPS):
            ends = {later for each in ends for later in self._later.get((Link.Type.UPDATES, each), [each])}
        return not ends <= self._excluded

    def in_order(self, delivered: Sequence[ContextEntry]) -> list[ContextEntry]:
        """Each leader after the later statements that may share its subject. Nothing is added or left out."""
        by_statement = {entry.statement: entry for entry in delivered}
        placed: dict[UUID, ContextEntry] = {}

        def place(entry: ContextEntry, *, leads: bool) -> None:
            for type in (Link.Type.UPDATES, Link.Type.FOLLOWS) if leads else (Link.Type.UPDATES,):
                for each in self._later.get((type, entry.statement), []):
                    later = by_statement.get(each)
                    if later and (type == Link.Type.UPDATES or self._is_near_enough(later, entry)):
                        place(by_statement.pop(each), leads=False)
            placed.setdefault(entry.item.id, entry)

        for rank, entry in enumerate(delivered):
            # One that is marked cannot pass for the present, so nothing more needs to go before it.
            place(entry, leads=rank < LEADERS and not entry.item.updated_by)
        return list(placed.values())

    def _is_near_enough(self, later: ContextEntry, leader: ContextEntry) -> bool:
        is_successor = self._records[later.statement].replaced
        share = LEAST_SHARE_FOR_A_SUCCESSOR if is_successor else LEAST_SHARE_OF_RELEVANCE
        return later.item.relevance >= share * leader.item.relevance
