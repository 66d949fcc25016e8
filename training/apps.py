from django.apps import AppConfig


class TrainingConfig(AppConfig):
    name = "training"

    def ready(self) -> None:
        from detection_logs.signals import calls_erased, calls_masked
        from training.datasets.storage import withdraw

        calls_erased.connect(withdraw)
        calls_masked.connect(withdraw)
