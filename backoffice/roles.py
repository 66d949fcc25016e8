"""The groups, and the migration step by which an app gives them its permissions."""

from collections.abc import Sequence
from typing import Any

from django.contrib.auth.management import create_permissions
from django.db import migrations

CLIENTS = "clients"


def grant(
    app: str,
    *,
    reviewers: Sequence[str] = (),
    leads: Sequence[str] = (),
    ops: Sequence[str] = (),
    clients: Sequence[str] = (),
) -> migrations.RunPython:
    """Leads get the reviewers' permissions too. The migration must depend on `backoffice`'s."""
    groups = {"reviewers": reviewers, "leads": [*reviewers, *leads], "ops": ops, CLIENTS: clients}

    def forwards(apps: Any, schema_editor: Any) -> None:
        database = schema_editor.connection.alias
        # Django makes permissions only after the last migration, and skips historical apps.
        config = apps.get_app_config(app)
        config.models_module = True
        create_permissions(config, verbosity=0, using=database, apps=apps)
        permissions = apps.get_model("auth.Permission").objects.using(database)
        for name, codenames in groups.items():
            group, _ = apps.get_model("auth.Group").objects.using(database).get_or_create(name=name)
            for codename in codenames:
                group.permissions.add(
                    permissions.get(content_type__app_label=app, codename=codename)
                )

    return migrations.RunPython(forwards, migrations.RunPython.noop)
