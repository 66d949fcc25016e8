from django.apps import AppConfig


class DashboardsConfig(AppConfig):
    name = "dashboards"

    def ready(self) -> None:
        from dashboards.exports.table import forget_calls
        from detection_logs.signals import calls_erased, calls_masked

        calls_erased.connect(forget_calls)
        calls_masked.connect(forget_calls)
