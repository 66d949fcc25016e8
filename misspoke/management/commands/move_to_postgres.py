from typing import Any

from django.apps import apps
from django.conf import settings
from django.contrib.auth.models import User
from django.core.management.base import CommandError
from django.core.management.color import no_style
from django.db import connection, connections, transaction

from backoffice.commands import Command as BaseCommand
from backoffice.commands import progress_bar
from detection_logs import sql
from detection_logs.models import Agent, Call
from misspoke.database import is_behind

SOURCE = "embedded"
ROWS_PER_FETCH = 500


class Command(BaseCommand):
    help = "Copy the embedded database into the new, migrated Postgres that DATABASE_URL names."

    def handle(self, **_: Any) -> None:
        if not sql.on_postgres():
            raise CommandError("Set DATABASE_URL to the Postgres database to fill.")
        if not settings.EMBEDDED["NAME"].exists():
            raise CommandError(f"There is no embedded database in {settings.HOME}.")
        if any(model.objects.exists() for model in (Agent, Call, User)):
            raise CommandError("This Postgres database is in use. Name a new one.")
        completed = connections.configure_settings({"default": dict(settings.EMBEDDED)})
        connections.settings[SOURCE] = completed["default"]
        if is_behind(connections[SOURCE]):
            raise CommandError("Run `misspoke migrate` without DATABASE_URL first.")
        # The source's transaction keeps writers out, so the copy is of one moment.
        with transaction.atomic(using=SOURCE), transaction.atomic():
            self.copy_tables()
        self.stdout.write(f"Copied {Call.objects.count():,} calls and all that belongs to them.")

    def copy_tables(self) -> None:
        models = [m for m in apps.get_models(include_auto_created=True) if not m._meta.proxy]
        tables = [model._meta.db_table for model in models]
        connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), tables))
        with progress_bar("tables") as progress:
            for done, model in enumerate(models):
                progress(done, len(models), model._meta.db_table)
                fields = model._meta.fields
                columns = [field.attname for field in fields]
                rows = model._base_manager.using(SOURCE).order_by().values_list(*columns)
                prepared = (
                    [field.get_prep_value(value) for field, value in zip(fields, row, strict=True)]
                    for row in rows.iterator(ROWS_PER_FETCH)
                )
                sql.copy(model, columns, prepared)
        with connection.cursor() as cursor:
            for statement in [*connection.ops.sequence_reset_sql(no_style(), models), "ANALYZE"]:
                cursor.execute(statement)
