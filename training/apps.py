from django.apps import AppConfig


class TrainingConfig(AppConfig):
    name = "training"

    def ready(self) -> None:
        from detection_logs.signals import calls_erased, calls_masked
        from training.alignment.erasure import forget_examples
        from training.datasets.storage import withdraw

        for signal in (calls_erased, calls_masked):
            signal.connect(withdraw)
            signal.connect(forget_examples)
