"""Background work as database rows, and the Celery tasks and schedule that run them."""
