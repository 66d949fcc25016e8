from django.apps import AppConfig


class InstructionsConfig(AppConfig):
    name = "instructions"
    verbose_name = "Patterns and rewrites"

    def ready(self) -> None:
        from detection_logs.signals import calls_erased, calls_masked
        from instructions.erasure import forget_calls, mask_copies

        calls_erased.connect(forget_calls)
        calls_masked.connect(mask_copies)
