"""Tests run on real PostgreSQL and Redis, as the application's confined role, and really commit.

Each test makes tenants of its own, so the isolation under test is also what keeps tests apart.
"""

import pytest
from django.conf import settings
from django.core.management import call_command
from django.db import connections
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from memoryhub.install.embedded.servers import start_servers
from memoryhub.install.embedded.supervisor import Supervisor
from tenants.models import Tenant
from tenants.platform_keys import issue_platform_key
from tests.support import Team, running_service

# A test that needs the real service, or the whole demo tenant, is slow without being marked.
SLOW_FIXTURES = {"service", "demo", "own_demo"}

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def servers(django_db_blocker, django_test_environment):
    """The supervisor of the tests' PostgreSQL and Redis."""
    with Supervisor(settings.DATA_DIR) as supervisor, django_db_blocker.unblock():
        start_servers(supervisor)
        call_command("migrate", verbosity=0)
        yield supervisor
        connections.close_all()


@pytest.fixture
def new_team(servers):
    teams = []

    def make(**options):
        teams.append(Team(**options))
        return teams[-1]

    yield make
    # Keeps the sweep from reviving jobs that a finished test left behind.
    Tenant.objects.filter(id__in=[team.tenant_id for team in teams]).delete()


@pytest.fixture
def team(new_team):
    return new_team()


@pytest.fixture
def api(team):
    return team.client("ada")


@pytest.fixture
def platform_key(servers):
    """The tenants that are made with it go afterwards, as teams do."""
    key, api_key = issue_platform_key()
    yield api_key
    Tenant.objects.filter(created_at__gte=key.created_at).delete()


@pytest.fixture(scope="module")
def service(servers):
    """The address of a real web server, with a real worker and beat, on the tests' database."""
    with running_service(servers) as url:
        yield url
