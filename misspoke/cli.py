"""The `misspoke` command, which is also `manage.py`. Help answers before Django is loaded."""

import ast
import os
import sys
from pathlib import Path

from misspoke.home import SIMULATED_MARK, home_folder

APPS = ("dashboards", "detection_logs", "instructions", "knowledge", "misspoke", "qa", "training")
NEED_NO_DATABASE = {
    "check",
    "demo",
    "doctor",
    "makemigrations",
    "migrate",
    "showmigrations",
    "sqlmigrate",
}


def main() -> None:
    command, *arguments = sys.argv[1:] or ["--help"]
    if command == "--version":
        from importlib.metadata import version

        return print(version("misspoke"))
    if command in ("-h", "--help") or (command == "help" and not arguments):
        return print(_usage())
    try:
        _run(command, set(arguments))
    except BrokenPipeError:  # As in `misspoke dump | head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
    except SystemExit as stop:
        if command == "replay" and isinstance(stop.code, str):  # Its 1 says that a prompt is bad.
            print(stop.code, file=sys.stderr)
            sys.exit(2)
        raise


def _run(command: str, arguments: set[str]) -> None:
    import django
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line, get_commands
    from django.db import connection

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "misspoke.settings")
    try:
        if command == "demo":
            _keep_apart_from_real_data()
        django.setup()
    except (ImproperlyConfigured, OSError) as error:
        sys.exit(f"Misspoke cannot start: {error}")
    from misspoke.database import is_behind, prepare_database, settle_installation

    only_looks = arguments & {"-h", "--help", "--plan", "--check"}
    if command in get_commands().keys() - NEED_NO_DATABASE and not only_looks:
        prepare_database()
    execute_from_command_line()
    if command == "migrate" and not only_looks and not is_behind(connection):
        settle_installation()


def summaries() -> dict[str, str]:
    """The first sentence of each command's `help`. Importing them all would take seconds."""
    root, found = Path(__file__).parents[1], {}
    for package in APPS:
        for path in (root / package).glob("**/management/commands/*.py"):
            for node in ast.walk(ast.parse(path.read_bytes())):
                match node:
                    case ast.Assign([ast.Name("help")], ast.Constant(str(text))):
                        found[path.stem] = text.partition(". ")[0].rstrip(".")
    return dict(sorted(found.items()))


def _usage() -> str:
    lines = [f"  {name:18}{summary}" for name, summary in summaries().items()]
    closing = "`misspoke COMMAND --help` says more. Django's commands, such as migrate, work too."
    return "\n".join(["usage: misspoke COMMAND", "", *lines, "", closing])


def _keep_apart_from_real_data() -> None:
    os.environ["MISSPOKE_HOME"] = str(home_folder() / "demo")
    (home_folder() / SIMULATED_MARK).touch()
    for name in ("DATABASE_URL", "CELERY_BROKER_URL", "MISSPOKE_URL", "MISSPOKE_LLM_MODEL"):
        os.environ.pop(name, None)
