from celery.signals import task_prerun
from django.apps import AppConfig
from django.db.backends.signals import connection_created
from django.urls import register_converter

from detection_logs.converters import IdConverter


class DetectionLogsConfig(AppConfig):
    name = "detection_logs"
    verbose_name = "Data"

    def ready(self) -> None:
        from detection_logs.sql import tune
        from detection_logs.time_zone import use_stored_zone

        connection_created.connect(tune)
        task_prerun.connect(use_stored_zone)
        register_converter(IdConverter, "any_id")
