from django.apps import AppConfig


class JudgingConfig(AppConfig):
    name = "detection_logs.judging"
    verbose_name = "Judging"

    def ready(self) -> None:
        from detection_logs.judging.llm import forget_calls
        from detection_logs.signals import calls_erased, calls_masked

        calls_erased.connect(forget_calls)
        calls_masked.connect(forget_calls)
