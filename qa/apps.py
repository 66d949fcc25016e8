from django.apps import AppConfig
from django.db.models.signals import pre_save


class QaConfig(AppConfig):
    name = "qa"
    verbose_name = "Review"

    def ready(self) -> None:
        from detection_logs.signals import calls_erased, labels_arriving, turns_changed
        from qa import receivers
        from qa.reviewers.renames import on_user_saving

        labels_arriving.connect(receivers.on_labels_arriving)
        turns_changed.connect(receivers.on_turns_changed)
        calls_erased.connect(receivers.on_calls_erased)
        pre_save.connect(on_user_saving, sender="auth.User")
