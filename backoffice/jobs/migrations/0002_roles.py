from django.db import migrations

from backoffice.roles import grant


class Migration(migrations.Migration):
    dependencies = [
        ("backoffice", "0002_groups"),
        ("django_celery_beat", "0019_alter_periodictasks_options"),
        ("jobs", "0001_initial"),
    ]
    operations = [
        grant("jobs", leads=["view_job"], ops=["view_job", "add_job"]),
        grant(
            "django_celery_beat",
            ops=[
                "view_periodictask",
                "change_periodictask",
                "view_crontabschedule",
                "add_crontabschedule",
                "change_crontabschedule",
            ],
        ),
    ]
