"""One memory: how do we know this, who can see it, and who received it?"""

import re
from datetime import datetime, timedelta
from difflib import SequenceMatcher
from typing import Any

from django.utils import timezone

from erasure.quarantine import exposure_of
from memories.lineage import later_versions, standing_links, updates_of
from memories.models import Link, Memory, Visibility
from memories.reading.provenance import Provenance, get_provenance
from memoryhub.console.lookups import items_by_id, memories_among, named_memories, usernames
from memoryhub.console.pages import Page, route
from tenants.schema import ById

SHOWN = 8
MOST_COMPARED_WORDS = 1_500
AUDIENCES = {
    Visibility.PRIVATE: "Only {agent}{naming}.",
    Visibility.AGENT: "Only {agent}.",
    Visibility.USER: "Any agent of {workspace}{naming}.",
    Visibility.WORKSPACE: "Any agent of {workspace}.",
    Visibility.TENANT: "Any agent of the tenant, in every workspace.",
}


def difference(old: str, new: str) -> list[tuple[str, str]]:
    """Word by word: `same`, `del` or `ins`, and the text."""
    before, after = (re.findall(r"\s*\S+", text) for text in (old, new))
    if max(len(before), len(after)) > MOST_COMPARED_WORDS:
        return []
    parts = []
    for change, *ends in SequenceMatcher(None, before, after).get_opcodes():
        removed, added = "".join(before[ends[0] : ends[1]]), "".join(after[ends[2] : ends[3]])
        parts += [("same", added)] if change == "equal" else [("del", removed), ("ins", added)]
    return [(change, text) for change, text in parts if text]


@route("memories/<uuid:id>/", "memory")
class MemoryPage(Page):
    section, template = "memories", "console/memory.html"

    def load(self) -> None:
        self.memory = self.one(named_memories(self.actor).select_related("workspace"))
        self.title = str(self.memory)

    def context(self) -> dict[str, Any]:
        memory, provenance = self.memory, get_provenance(self.actor, ById(id=self.memory.id))
        is_masked = self.viewer.masks(memory)
        audience = AUDIENCES[Visibility(memory.visibility)].format(
            agent=f"the agent {memory.agent}" if memory.agent else "the console",
            workspace=memory.workspace,
            naming=", when it names this person" if memory.subject else "",
        )
        return {
            "memory": memory,
            "provenance": provenance,
            "is_masked": is_masked,
            "audience": audience,
            "author": usernames([memory.member_id]).get(memory.member_id),
            "updated_by": next(reversed(memories_among(self.actor, updates_of([memory]).get(memory.id, []))), None),
            "versions": self._versions(),
            "spans": self._spans(),
            "credits": memory.credits.order_by("-created_at")[:SHOWN],
            "deliveries": exposure_of(self.actor, memory).deliveries,
            **self._lineage(provenance),
        }

    def _lineage(self, provenance: Provenance) -> dict[str, Any]:
        lineage = provenance.lineage
        sides = {
            "before": {
                "Derived from": lineage.derived_from,
                "Said in the run": provenance.entry_ids,
                "Depends on": lineage.depends_on,
                "Replaces": lineage.supersedes,
                "Seems to replace": lineage.updates,
            },
            "after": {
                "Replaced by": [provenance.superseded_by] if provenance.superseded_by else [],
                "Seems replaced by": lineage.updated_by,
                "Says the same": lineage.twins,
                "Contradicts": lineage.contradicts,
                "Led to": lineage.derived,
                "Needed by": lineage.dependents,
                "Related": lineage.related,
            },
        }
        edges = {side: [(label, each) for label, ids in links.items() for each in ids] for side, links in sides.items()}
        items = items_by_id(self.actor, [each for found in edges.values() for _, each in found[:SHOWN]])
        return {
            side: {
                "nodes": [(label, items[each]) for label, each in found[:SHOWN] if each in items],
                "more": max(len(found) - SHOWN, 0),
            }
            for side, found in edges.items()
        }

    def _versions(self) -> list[tuple[Memory, list[tuple[str, str]]]]:
        """The newest first, each with how it differs from the one before."""
        ids, earliest = {self.memory.id, *later_versions(self.memory.id)[:SHOWN]}, [self.memory.id]
        for _ in range(SHOWN):
            earliest = list(
                standing_links(Link.Type.REVISES).filter(source__any=earliest).values_list("target_id", flat=True)
            )
            if not earliest:
                break
            ids.update(earliest)
        versions = memories_among(self.actor, ids)
        return [
            (new, difference(old.text, new.text) if old and not any(map(self.viewer.masks, (old, new))) else [])
            for old, new in zip([None, *versions], versions, strict=False)
        ][::-1]

    def _spans(self) -> list[dict[str, Any]]:
        """When it was true, and when it was believed, on one axis."""
        memory, now = self.memory, timezone.now()
        replaced_at = (
            standing_links(Link.Type.REVISES).filter(target=memory).values_list("created_at", flat=True).first()
        )
        spans = {
            "true": ("True", memory.valid_from, _first(memory.valid_to, memory.superseded_from)),
            "known": ("Believed", memory.recorded_at, _first(memory.expires_at, replaced_at)),
        }
        moments = [now, *(moment for _, *ends in spans.values() for moment in ends if moment)]
        first, length = min(moments), max(moments) - min(moments) + timedelta(seconds=1)

        def share(moment: datetime) -> int:
            return 4 + round(88 * (moment - first) / length)

        return [
            {
                "name": name,
                "label": label,
                "start": start,
                "end": end,
                "left": share(start),
                "right": 100 - share(end) if end else 0,
            }
            for name, (label, start, end) in spans.items()
        ]


def _first(*moments: datetime | None) -> datetime | None:
    return min(filter(None, moments), default=None)
