from django.apps import AppConfig


class QaConfig(AppConfig):
    name = "qa"
    verbose_name = "Review"

    def ready(self) -> None:
        from detection_logs.signals import calls_erased, turns_changed
        from qa import following

        turns_changed.connect(following.on_turns_changed)
        calls_erased.connect(following.on_calls_erased)
