"""Importing these registers their jobs and chores."""

from erasure import holds, reconciling, retention  # noqa: F401
from erasure.purge import job  # noqa: F401
from erasure.webhooks import delivery  # noqa: F401
