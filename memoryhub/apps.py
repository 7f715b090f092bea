from importlib import import_module

from django.apps import AppConfig

from memoryhub.observe.traces import export_traces
from memoryhub.registration import register_all


class MemoryHubConfig(AppConfig):
    name = "memoryhub"

    def ready(self) -> None:
        # Importing it makes ours the default Celery app, through which every process wakes workers.
        import_module("memoryhub.celery")
        export_traces()
        register_all()
