"""Benchmarks. Run each from the repository's root, as `python -m benchmarks.NAME`; docs/benchmarks.md has the results.

They run on a throwaway data folder, and never touch an install.
"""

import atexit
import os
import shutil
import tempfile

import django

for _name in ("DATABASE_URL", "ADMIN_DATABASE_URL", "REDIS_URL"):
    os.environ.pop(_name, None)
os.environ["MEMORYHUB_DATA_DIR"] = tempfile.mkdtemp(prefix="memoryhub-benchmark-", dir="/tmp")
atexit.register(shutil.rmtree, os.environ["MEMORYHUB_DATA_DIR"], ignore_errors=True)
os.environ["DJANGO_SETTINGS_MODULE"] = "memoryhub.settings"
django.setup()
