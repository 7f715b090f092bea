"""The tenant's agents, and what each has done in this workspace."""

from collections import Counter
from typing import Any

from django.db.models import Count

from memories.models import Receipt
from memories.visibility import visible_memories
from memoryhub.console.pages import Page, route
from tenants.models import Agent, Credential


@route("agents/", "agents")
class Agents(Page):
    title, section, template = "Agents", "agents", "console/agents.html"
    lead = "Memories belong to agents, not to their keys. Issuing a key for a new name adds an agent."

    def context(self) -> dict[str, Any]:
        page, here = self.paged(Agent.objects.all(), "created_at"), self.actor.workspace_id
        written, recalled = (
            dict(
                rows.filter(workspace_id=here, agent__in=page["rows"])
                .values_list("agent_id")
                .annotate(count=Count("*"))
            )
            for rows in (visible_memories(self.actor), Receipt.objects.all())
        )
        keys = Credential.objects.filter(
            workspace_ids__contains=[here], agent_ids__overlap=[agent.id for agent in page["rows"]], revoked_at=None
        )
        held = Counter(agent_id for key in keys if key.state == "active" for agent_id in key.agent_ids)
        page["rows"] = [
            (agent, written.get(agent.id, 0), recalled.get(agent.id, 0), held[agent.id]) for agent in page["rows"]
        ]
        return page
