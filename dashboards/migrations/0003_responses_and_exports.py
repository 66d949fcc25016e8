import django.utils.timezone
from django.db import migrations, models

from backoffice.roles import grant

NEW_RIGHTS = ["handle_alert", "export_turns"]
NEW_RIGHTS += [f"{verb}_delivery" for verb in ("view", "add", "change", "delete")]


class Migration(migrations.Migration):
    dependencies = [
        ("dashboards", "0002_roles"),
        ("documents", "0002_roles"),
        ("instructions", "0002_roles"),
        ("knowledge", "0002_roles"),
    ]

    operations = [
        migrations.AlterModelOptions(
            name="alert",
            options={
                "permissions": [
                    ("view_dashboards", "Can view the dashboards"),
                    ("handle_alert", "Can acknowledge and silence alerts"),
                ]
            },
        ),
        migrations.AddField(
            model_name="alert",
            name="acknowledged_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="alert",
            name="acknowledged_by",
            field=models.CharField(blank=True, max_length=200),
        ),
        migrations.AddField(
            model_name="alert",
            name="silenced_by",
            field=models.CharField(blank=True, max_length=200),
        ),
        migrations.AddField(
            model_name="alert",
            name="silenced_until",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="channel",
            name="failed_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="channel",
            name="failure",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="channel",
            name="last_sent_at",
            field=models.DateTimeField(blank=True, null=True, verbose_name="last sent"),
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.CharField(help_text="It stands in the email's subject.", max_length=100),
                ),
                (
                    "every",
                    models.CharField(
                        choices=[("week", "Week, on Wednesday"), ("month", "Month, on the 5th")],
                        default="month",
                        max_length=5,
                    ),
                ),
                (
                    "recipients",
                    models.TextField(blank=True, help_text="Email addresses that get the report."),
                ),
                ("with_quotes", models.BooleanField(default=False, verbose_name="quote callers")),
                (
                    "table",
                    models.CharField(
                        blank=True,
                        choices=[("csv", "CSV"), ("parquet", "Parquet")],
                        max_length=7,
                        verbose_name="store the table of turns",
                    ),
                ),
                (
                    "done_until",
                    models.DateField(editable=False, null=True, verbose_name="delivered up to"),
                ),
                ("failure", models.TextField(blank=True, editable=False)),
                (
                    "agents",
                    models.ManyToManyField(
                        blank=True, help_text="None is every agent.", to="detection_logs.agent"
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "deliveries",
            },
        ),
        migrations.CreateModel(
            name="StoredTable",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("location", models.CharField(max_length=200)),
                ("since", models.DateField()),
                ("until", models.DateField()),
                ("rows", models.PositiveBigIntegerField()),
                ("by", models.CharField(max_length=200)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("agents", models.ManyToManyField(related_name="+", to="detection_logs.agent")),
            ],
            options={
                "permissions": [("export_turns", "Can export the table of turns")],
                "default_permissions": (),
            },
        ),
        grant("dashboards", leads=NEW_RIGHTS, ops=NEW_RIGHTS),
        grant("dashboards", clients=["view_dashboards", "view_alert"]),
        grant("detection_logs", clients=["view_call"]),
        grant("documents", clients=["view_document", "view_version"]),
        grant("instructions", clients=["view_pattern"]),
        grant("knowledge", clients=["view_finding"]),
    ]
