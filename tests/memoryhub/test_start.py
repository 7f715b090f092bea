import subprocess
import sys

import pytest

PROBE = """
import django
django.setup()
from celery import current_app
from tenants.members import role_changed
print(current_app.main, role_changed.has_listeners())
"""


@pytest.mark.slow
def test_any_process_wakes_our_workers_and_narrows_grants():
    """In a process of its own, since other tests import these modules for their own ends."""
    assert subprocess.check_output([sys.executable, "-c", PROBE], text=True).split() == ["memoryhub", "True"]
