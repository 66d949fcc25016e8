from django.apps import AppConfig


class DocumentsConfig(AppConfig):
    name = "detection_logs.documents"
    label = "documents"
    verbose_name = "Knowledge base"
