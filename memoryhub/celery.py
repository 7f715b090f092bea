import os

from celery import Celery, signals
from django.db import DEFAULT_DB_ALIAS, connections

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memoryhub.settings")
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")

app = Celery("memoryhub")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()


@signals.task_prerun.connect
@signals.task_postrun.connect
def close_stale_connections(**_: object) -> None:
    """As Django does around a request. Only the default database's connection is kept, since there may be many others."""
    for connection in connections.all(initialized_only=True):
        if connection.alias == DEFAULT_DB_ALIAS:
            connection.close_if_unusable_or_obsolete()
        else:
            connection.close()
