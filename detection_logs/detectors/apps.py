from django.apps import AppConfig


class DetectorsConfig(AppConfig):
    name = "detection_logs.detectors"
    label = "judging"  # The name of its tables and permissions.
    verbose_name = "Detectors"

    def ready(self) -> None:
        from detection_logs.detectors.llm import forget_calls
        from detection_logs.signals import calls_erased, calls_masked

        calls_erased.connect(forget_calls)
        calls_masked.connect(forget_calls)
