"""Redirects the console addresses of release 0.1.0 to their present ones."""

import re
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.urls import URLPattern, re_path, reverse

from memoryhub.admin.viewer import viewer_of

ID = "[0-9a-f-]{36}|[0-9]+"
# The first that matches decides. What follows the match stays as it is.
MOVED = {
    "memories/": "memories/memory/",
    "receipts/": "memories/receipt/",
    "runs/": "memories/run/",
    rf"blocks/({ID})/edit/": r"memories/block/\1/change/",
    "blocks/": "memories/block/",
    "skills/proposals/": "memories/proposal/",
    rf"skills/({ID})/edit/": r"memories/skill/\1/change/",
    rf"skills/({ID})/SKILL.md": r"memories/skill/\1/download/",
    "skills/": "memories/skill/",
    "diaries/": "memories/diaryentry/",
    "sources/": "consolidation/source/",
    "conflicts/updates/": "consolidation/replacement/",
    rf"conflicts/({ID})/$": r"consolidation/conflict/\1/resolve/",
    "conflicts/": "consolidation/conflict/",
    "quarantine/$": "memories/quarantinedmemory/",
    "quarantine/": "erasure/quarantine/",
    "erasures/": "erasure/erasure/",
    "holds/": "erasure/hold/",
    "people/": "tenants/subject/",
    "audit/": "tenants/event/",
    "jobs/": "tenants/job/",
    "agents/": "tenants/agent/",
    "keys/": "tenants/credential/",
    "members/invite/": "tenants/invitation/add/",
    "members/invitations/": "tenants/invitation/",
    rf"members/({ID})/role/": r"tenants/membership/\1/change/",
    "members/": "tenants/membership/",
    "settings/workspaces/": "tenants/workspace/",
    "settings/webhooks/": "erasure/webhook/",
    "settings/erase/": "tenants/workspace/{workspace}/erase/",
    "settings/(policy/)?$": "tenants/workspace/{workspace}/change/",
}
# By list: the filters that have other names now.
RENAMED = {
    "memories/memory/": {"agent": "agent__id__exact", "kind": "kind__exact", "visibility": "visibility__exact"},
    "memories/receipt/": {"agent": "agent__id__exact", "words": "q"},
    "consolidation/source/": {"source": "q"},
    "erasure/erasure/": {"status": "status__exact"},
    "tenants/job/": {"status": "status__exact"},
}


def urls(site: Any) -> list[URLPattern]:
    starts = "|".join(sorted({old.partition("/")[0] for old in MOVED}))
    return [re_path(rf"^(?P<old>(?:{starts})/.*)$", site.admin_view(moved), name="moved")]


def moved(request: HttpRequest, old: str) -> HttpResponse:
    pattern = next((pattern for pattern in MOVED if re.match(pattern, old)), None)
    # `memories/memory/` is a present address, so one that ends up here does not exist.
    if pattern is None or not re.fullmatch(r"(?!memories/memory/)[\w./-]+", old):
        raise Http404
    new = re.sub(pattern, MOVED[pattern], old, count=1).format(workspace=viewer_of(request).workspace.id)
    new = re.sub(rf"/({ID})/$", r"/\1/change/", re.sub("/new/$", "/add/", new))
    query = QueryDict(mutable=True)
    for name, values in request.GET.lists():
        if name != "cursor" and any(values):
            query.setlist(RENAMED.get(new, {}).get(name, name), values)
    address = reverse("admin:index") + new + (f"?{query.urlencode()}" if query else "")
    return redirect(address, preserve_request=request.method == "POST")
