from django.apps import AppConfig


class ImportersConfig(AppConfig):
    name = "detection_logs.importers"
    verbose_name = "Importers"

    def ready(self) -> None:
        from detection_logs.importers.failed_payloads import forget_calls
        from detection_logs.signals import calls_erased

        calls_erased.connect(forget_calls)
