"""The Celery app: `celery -A misspoke worker` and `celery -A misspoke beat`."""

import os

from celery import Celery

from misspoke.import_path import put_working_folder_last

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "misspoke.settings")

app = Celery("misspoke", include=["backoffice.jobs.tasks"])
put_working_folder_last()
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()
