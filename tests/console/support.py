import re
import uuid
from html import unescape

from django.contrib.auth.models import User
from django.test import Client

from tenants.models import Membership, Role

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


def links_in(response):
    return [unescape(link) for link in re.findall(r'href="(/admin/[^"]*)"', response.text)]
