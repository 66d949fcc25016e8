"""The `misspoke` command, which is also `manage.py`."""

import os
import sys

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, get_commands

from misspoke.home import home_folder

NEED_NO_DATABASE = {"check", "makemigrations", "migrate", "showmigrations", "sqlmigrate"}


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "misspoke.settings")
    command, *arguments = sys.argv[1:] or ["help"]
    try:
        if command == "demo":
            _keep_apart_from_real_data()
        django.setup()
    except (ImproperlyConfigured, OSError) as error:
        sys.exit(f"Misspoke cannot start: {error}")
    wants_help = {"-h", "--help"} & set(arguments)
    if command in get_commands().keys() - NEED_NO_DATABASE - {"demo"} and not wants_help:
        from misspoke.database import prepare_database

        prepare_database()
    try:
        execute_from_command_line()
    except BrokenPipeError:  # As in `misspoke dump | head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)


def _keep_apart_from_real_data() -> None:
    os.environ["MISSPOKE_HOME"] = str(home_folder() / "demo")
    os.environ["MISSPOKE_SIMULATED"] = "1"
    for name in ("DATABASE_URL", "CELERY_BROKER_URL", "MISSPOKE_URL", "MISSPOKE_LLM_MODEL"):
        os.environ.pop(name, None)
