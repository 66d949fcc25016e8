"""The Celery app: `celery -A misspoke worker` and `celery -A misspoke beat`."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "misspoke.settings")

app = Celery("misspoke", include=["jobs.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()
