"""Of statements on one subject the later comes first, and an earlier one never comes without it."""

from collections import defaultdict
from collections.abc import Sequence
from uuid import UUID

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from memories.models import Link, Memory
from memories.recall.experience import Experience
from memories.recall.items import Entry, load_entries
from memories.recall.request import Search
from memories.recall.scope import Scope

# How far a chain of changes is followed.
MOST_STEPS = 8


class LaterStatements:
    """The later statements that update, restate or share a subject with some entries. It needs the tenant context."""

    def __init__(
        self, scope: Scope, request: Search, entries: Sequence[Entry], experience: Experience, excluded: set[UUID]
    ) -> None:
        self._excluded, self._folds = excluded, not request.include_superseded
        # By the earlier statement, latest first.
        self._links: dict[UUID, list[tuple[UUID, str]]] = defaultdict(list)
        known_at = request.as_of or timezone.now()
        standing = Q(created_at__lte=known_at) & (Q(revoked_at=None) | Q(revoked_at__gt=known_at))
        of_type = Q(type__in=[Link.Type.UPDATES, Link.Type.RESTATES]) | Q(
            type=Link.Type.RELATED, method=Link.SAME_SUBJECT
        )
        # A mark shows only while the caller could recall the later statement too.
        rules = [rule for name, rule in scope.conditions.items() if name != "filtered"]
        statement_ids = (entry.statement_id or entry.item.id for entry in entries)
        frontier = {each for each in statement_ids if experience.may_have_later(each)}
        seen = set(frontier)
        for _ in range(MOST_STEPS):
            if not frontier:
                break
            later = Memory.objects.filter(*rules, id=OuterRef("source_id"))
            links = Link.objects.filter(standing, of_type, Exists(later), target__any=frontier).order_by(
                "-source__occurred_at"
            )
            frontier = set()
            for earlier_id, later_id, type in links.values_list("target_id", "source_id", "type"):
                self._links[earlier_id].append((later_id, type))
                frontier |= {later_id} - seen
            seen |= frontier
        at_hand = {each for entry in entries for each in (entry.item.id, *entry.item.duplicates)}
        self._brought = load_entries(scope, [experience.hit_of(each) for each in seen - at_hand - excluded])
        experience.annotate(self._brought)

    def first(self, entries: Sequence[Entry]) -> list[Entry]:
        if not self._links:
            return list(entries)
        by_id = {
            each: entry for entry in (*self._brought, *entries) for each in (*entry.item.duplicates, entry.item.id)
        }
        placed: dict[UUID, Entry] = {}
        visited: set[UUID] = set()

        def place(entry: Entry, score: float, *, is_brought: bool = False) -> None:
            if entry.item.id in visited:
                return
            visited.add(entry.item.id)
            links = [
                link
                for link in self._links.get(entry.statement_id or entry.item.id, [])
                if by_id.get(link[0]) is not entry
            ]
            entry.item.score = max(entry.item.score, score)
            for later_id, type in links:
                # A guess at a shared subject is not followed further than one step.
                if later_id in by_id and not (is_brought and type == Link.Type.RELATED):
                    place(by_id[later_id], entry.item.score, is_brought=True)
                    entry.follows.append(by_id[later_id].item.id)
            shown_as = {each: by_id[each].item.id if each in by_id else each for each, _ in links}
            entry.item.updated_by = [shown_as[each] for each, type in links if type == Link.Type.UPDATES]
            restated = (each for each, type in links if type == Link.Type.RESTATES and self._folds)
            if (same := next(restated, None)) in self._excluded:
                return
            if same and same in by_id:
                by_id[same].item.duplicates += [entry.item.id, *entry.item.duplicates]
                entry.item.duplicates = []
            else:
                placed[entry.item.id] = entry

        for entry in entries:
            place(entry, entry.item.score)
        updating = {later_id for links in self._links.values() for later_id, type in links if type == Link.Type.UPDATES}
        for entry in placed.values():
            entry.is_latest = (entry.statement_id or entry.item.id) in updating and not entry.item.updated_by
            entry.follows = [each for each in entry.follows if each in placed]
        return list(placed.values())
