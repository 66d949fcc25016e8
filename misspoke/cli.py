"""The `misspoke` command, which is also `manage.py`."""

import os
import sys
from importlib.metadata import version

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, get_commands, load_command_class
from django.db import connection

from misspoke.home import home_folder

NEED_NO_DATABASE = {"check", "makemigrations", "migrate", "showmigrations", "sqlmigrate"}


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "misspoke.settings")
    command, *arguments = sys.argv[1:] or ["--help"]
    try:
        if command == "demo":
            _keep_apart_from_real_data()
        django.setup()
    except (ImproperlyConfigured, OSError) as error:
        sys.exit(f"Misspoke cannot start: {error}")
    if command == "--version":
        return print(version("misspoke"))
    if command in ("-h", "--help"):
        return print(_own_commands())
    from misspoke.database import is_behind, prepare_database, settle_installation

    wants_help = {"-h", "--help"} & set(arguments)
    if command in get_commands().keys() - NEED_NO_DATABASE - {"demo"} and not wants_help:
        prepare_database()
    try:
        execute_from_command_line()
        only_looks = {"--plan", "--check"} & set(arguments)
        if command == "migrate" and not only_looks and not is_behind(connection):
            settle_installation()
    except BrokenPipeError:  # As in `misspoke dump | head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)


def _own_commands() -> str:
    from jobs.commands import Command

    commands = {name: load_command_class(app, name) for name, app in get_commands().items()}
    lines = [
        f"  {name:18}{command.help.partition('. ')[0].rstrip('.')}"
        for name, command in sorted(commands.items())
        if isinstance(command, Command)
    ]
    closing = (
        "`misspoke COMMAND --help` says more, and `misspoke help` lists Django's commands too."
    )
    return "\n".join(["usage: misspoke COMMAND", "", *lines, "", closing])


def _keep_apart_from_real_data() -> None:
    os.environ["MISSPOKE_HOME"] = str(home_folder() / "demo")
    os.environ["MISSPOKE_SIMULATED"] = "1"
    for name in ("DATABASE_URL", "CELERY_BROKER_URL", "MISSPOKE_URL", "MISSPOKE_LLM_MODEL"):
        os.environ.pop(name, None)
