import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memoryhub.settings")
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")

app = Celery("memoryhub")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()
