"""A memory's page: how do we know this, who can see it, and who received it?"""

import re
from datetime import datetime, timedelta
from difflib import SequenceMatcher
from typing import Any

from django.utils import timezone

from memories.admin.receipts import delivering
from memories.learning.receipts import visible_receipts
from memories.lineage import later_versions, unrevoked_links, updates_of
from memories.models import Link, Memory, Receipt, Visibility
from memories.reading.provenance import Provenance, get_provenance
from memoryhub.admin.display import Sample, admin_url
from memoryhub.admin.memory_lists import items_by_id, named_memories, sample_of
from memoryhub.admin.viewer import Viewer
from tenants.models import Credential
from tenants.schema import ById

SHOWN = 8
MOST_VERSIONS = 50
MOST_COMPARED_WORDS = 1_500
AUDIENCES = {
    Visibility.PRIVATE: "Only {agent}{naming}.",
    Visibility.AGENT: "Only {agent}.",
    Visibility.USER: "Any agent of {workspace}{naming}.",
    Visibility.WORKSPACE: "Any agent of {workspace}.",
    Visibility.TENANT: "Any agent of the tenant, in every workspace.",
}


def difference(old: str, new: str) -> list[tuple[str, str]]:
    """A diff by words. Each part is the element that marks it (`span`, `del` or `ins`), and its text."""
    before, after = (re.findall(r"\s*\S+", text) for text in (old, new))
    if max(len(before), len(after)) > MOST_COMPARED_WORDS:
        return []
    parts = []
    for change, *ends in SequenceMatcher(None, before, after).get_opcodes():
        removed, added = "".join(before[ends[0] : ends[1]]), "".join(after[ends[2] : ends[3]])
        parts += [("span", added)] if change == "equal" else [("del", removed), ("ins", added)]
    return [(change, text) for change, text in parts if text]


class History:
    def __init__(self, viewer: Viewer, memory: Memory) -> None:
        self.viewer, self.actor, self.memory = viewer, viewer.actor, memory

    def context(self) -> dict[str, Any]:
        memory, provenance = self.memory, get_provenance(self.actor, ById(id=self.memory.id))
        is_masked, recalls = self.viewer.masks(memory), visible_receipts(self.actor).filter(delivering(memory.id))
        audience = AUDIENCES[Visibility(memory.visibility)].format(
            agent=f"the agent {memory.agent}" if memory.agent else "operators",
            workspace=memory.workspace,
            naming=", when it names this person" if memory.subject else "",
        )
        return {
            "memory": memory,
            "provenance": provenance,
            "is_masked": is_masked,
            "audience": audience,
            "updated_by": sample_of(self.actor, updates_of([memory]).get(memory.id, []), SHOWN).rows[-1:],
            "key": Credential.objects.filter(id=memory.credential_id).first() if memory.credential_id else None,
            "versions": self._versions(),
            "spans": self._spans(),
            "credits": Sample.of(memory.credits.order_by("-created_at"), SHOWN),
            "recalls": Sample.of(
                recalls.select_related("agent", "run").order_by("-created_at"),
                SHOWN,
                admin_url(Receipt, memory=memory.id, workspaces="all"),
            ),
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

    def _versions(self) -> Sample:
        """The newest first, each with how it differs from the one before."""
        ids, earlier = {self.memory.id, *later_versions(self.memory.id)}, {self.memory.id}
        revisions = unrevoked_links(Link.Type.REVISES)
        while earlier := set(revisions.filter(source__any=earlier).values_list("target_id", flat=True)) - ids:
            ids |= earlier
        versions = list(named_memories(self.actor).filter(id__any=ids).order_by("-recorded_at")[: MOST_VERSIONS + 1])
        compared = [
            (new, difference(old.text, new.text) if old and not any(map(self.viewer.masks, (old, new))) else [])
            for new, old in zip(versions, [*versions[1:], None], strict=True)
        ]
        return Sample(compared[:MOST_VERSIONS], len(ids) if versions[MOST_VERSIONS:] else len(versions))

    def _spans(self) -> list[dict[str, Any]]:
        """When it was true, and when it was believed, on one axis."""
        memory, now = self.memory, timezone.now()
        replaced_at = (
            unrevoked_links(Link.Type.REVISES).filter(target=memory).values_list("created_at", flat=True).first()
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
