"""Benchmarks. Run each from the repository's root, as `python -m benchmarks.NAME`; docs/benchmarks.md has the results.

They run on a throwaway data folder, and never touch an install. MEMORYHUB_BENCHMARK_DIR names a folder to keep
instead, which spares a second run the loading.
"""

import atexit
import os
import shutil
import tempfile

import django
from django.apps import apps

# The tests import some of these, and have a folder and settings of their own.
if not apps.ready:
    for _name in ("DATABASE_URL", "ADMIN_DATABASE_URL", "REDIS_URL"):
        os.environ.pop(_name, None)
    if not (_folder := os.environ.get("MEMORYHUB_BENCHMARK_DIR")):
        _folder = tempfile.mkdtemp(prefix="memoryhub-benchmark-", dir="/tmp")
        atexit.register(shutil.rmtree, _folder, ignore_errors=True)
    os.environ["MEMORYHUB_DATA_DIR"] = _folder
    os.environ["DJANGO_SETTINGS_MODULE"] = "memoryhub.settings"
    django.setup()
