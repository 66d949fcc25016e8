from django.apps import AppConfig


class DetectionLogsConfig(AppConfig):
    name = "detection_logs"
    verbose_name = "Data"
