from django.apps import AppConfig


class InstructionsConfig(AppConfig):
    name = "instructions"
    verbose_name = "Patterns and rewrites"

    def ready(self) -> None:
        from detection_logs.signals import calls_erased
        from instructions.erasure import forget_calls

        calls_erased.connect(forget_calls)
