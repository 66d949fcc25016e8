from django.apps import AppConfig
from django.db.models.signals import post_migrate
from django.utils.module_loading import autodiscover_modules


class JobsConfig(AppConfig):
    name = "jobs"

    def ready(self) -> None:
        from jobs.schedule import install_schedule

        autodiscover_modules("job_kinds")
        post_migrate.connect(install_schedule, sender=self)
