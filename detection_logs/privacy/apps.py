from django.apps import AppConfig


class PrivacyConfig(AppConfig):
    name = "detection_logs.privacy"
    verbose_name = "Privacy"
