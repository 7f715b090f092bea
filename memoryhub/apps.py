from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class MemoryHubConfig(AppConfig):
    name = "memoryhub"

    def ready(self) -> None:
        import memoryhub.celery  # noqa: F401

        # Each app's tasks.py registers its jobs and chores.
        autodiscover_modules("tasks")
