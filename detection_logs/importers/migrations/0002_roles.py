from django.db import migrations

from backoffice.roles import grant


class Migration(migrations.Migration):
    dependencies = [("backoffice", "0002_groups"), ("importers", "0001_initial")]
    operations = [
        grant(
            "importers",
            leads=["upload"],
            ops=["upload", "view_payload", "change_payload", "delete_payload"],
        )
    ]
