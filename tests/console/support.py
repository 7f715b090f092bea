import re
import uuid
from collections import Counter, deque
from html import unescape
from urllib.parse import urlsplit

from django.contrib.auth.models import User
from django.test import Client
from django.urls import resolve

from memories.models import Link
from tenants.models import Membership, Role

MARKUP = "\"'><img src=x onerror=alert(1)>"
PRIVATE = "zebrafever"
PASSWORD = "a long enough password"


def new_member(tenant_id, role=Role.OWNER, **fields):
    user = User.objects.create_user(f"{role}-{uuid.uuid4().hex[:8]}", password=PASSWORD, **fields)
    Membership.objects.create(tenant_id=tenant_id, user=user, role=role)
    return user


def signed_in(tenant_id, role=Role.OWNER):
    client = Client()
    client.user = new_member(tenant_id, role)
    client.force_login(client.user)
    return client


def mark_updated(team, earlier, later, method="classifier"):
    with team.context():
        return Link.objects.create(type=Link.Type.UPDATES, source_id=later, target_id=earlier, method=method).id


def page_name(address):
    return resolve(urlsplit(address).path).url_name


def links_in(response):
    return [unescape(link) for link in re.findall(r'href="(/admin/[^"]*)"', response.text)]


def crawl(get, each=1_000):
    """Follows links from the overview, to at most `each` addresses of one page. Returns the answers by address."""
    answers, waiting, visits = {}, deque(["/admin/"]), Counter()
    while waiting:
        address = waiting.popleft()
        if address not in answers and visits[page_name(address)] < each:
            visits[page_name(address)] += 1
            answers[address] = get(address)
            waiting += links_in(answers[address])
    return answers
