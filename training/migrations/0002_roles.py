from django.db import migrations

from backoffice.roles import grant


class Migration(migrations.Migration):
    dependencies = [("backoffice", "0002_groups"), ("training", "0001_initial")]
    operations = [
        grant(
            "training",
            leads=["view_dataset", "add_dataset", "download_dataset", "promote"],
            ops=["view_dataset"],
        )
    ]
