"""Makes the database ready before a command uses it."""

import sys
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from backoffice.commands import progress_bar
from backoffice.jobs.schedule import install_schedule
from detection_logs.time_zone import settle_time_zone
from misspoke.upgrade import finish_upgrade


def prepare_database() -> None:
    """Migrate the embedded database. Postgres is migrated only when someone asks."""
    try:
        connection.ensure_connection()
    except OperationalError as error:
        sys.exit(f"The database did not answer. Check DATABASE_URL.\n{error}")
    if settings.EMBEDDED_DATABASE:
        with FileLock(settings.HOME / "migrate.lock"):
            if is_behind(connection):
                call_command("migrate", verbosity=0, skip_checks=True)
    elif is_behind(connection):
        sys.exit("The database is not up to date. Run `misspoke migrate` first.")
    settle_installation()


def settle_installation() -> None:
    """What a migrated database still needs: its time zone, any upgrade, and its schedule."""
    with progress_bar() as progress:
        settle_time_zone(settings.WANTED_TIME_ZONE, progress)
        finish_upgrade(progress)
    install_schedule()


def is_behind(database: Any) -> bool:
    executor = MigrationExecutor(database)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))
