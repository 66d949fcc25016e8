from importlib import import_module

from django.apps import AppConfig


class MisspokeConfig(AppConfig):
    name = "misspoke"

    def ready(self) -> None:
        import_module("misspoke.celery")
