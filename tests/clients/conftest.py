import pytest

from tests.support import running_service


@pytest.fixture(scope="package")
def service(servers):
    with running_service(servers) as url:
        yield url
