"""Puts the packages together: settings, URLs, the Celery app and the command."""
