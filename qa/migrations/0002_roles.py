from django.db import migrations

from backoffice.roles import grant


class Migration(migrations.Migration):
    dependencies = [("backoffice", "0002_groups"), ("qa", "0001_initial")]
    operations = [
        grant(
            "qa",
            reviewers=["review"],
            leads=["rule", "view_dispute", "view_judgement", "view_queue"],
            ops=["view_judgement", "view_queue"],
        )
    ]
