from django.db import migrations

from backoffice.roles import grant
from detection_logs.sql import add_search_indexes

READING = ["view_call", "view_verdict", "view_agent", "view_prompt", "view_detector"]


class Migration(migrations.Migration):
    dependencies = [("backoffice", "0002_groups"), ("detection_logs", "0001_initial")]
    operations = [
        migrations.RunPython(add_search_indexes, migrations.RunPython.noop),
        grant(
            "detection_logs",
            reviewers=["view_call"],
            leads=[*READING, "change_agent"],
            ops=[
                *READING,
                "add_agent",
                "change_agent",
                "add_prompt",
                "change_detector",
                "view_defaultdetector",
                "add_defaultdetector",
            ],
        ),
    ]
