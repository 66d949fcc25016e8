import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("detection_logs", "0002_roles_and_word_index"),
    ]

    operations = [
        migrations.CreateModel(
            name="SimulatedTruth",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("agent_id", models.IntegerField()),
                ("day", models.DateField()),
                ("prompt_id", models.IntegerField()),
                ("detector_id", models.IntegerField()),
                (
                    "state",
                    models.PositiveSmallIntegerField(
                        choices=[
                            (0, "Unchecked"),
                            (1, "Unflagged"),
                            (2, "Blocked"),
                            (3, "Corrected"),
                            (4, "Passed"),
                        ]
                    ),
                ),
                ("count", models.BigIntegerField()),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Alert",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "rule",
                    models.CharField(
                        choices=[
                            ("flag_rate", "The flag rate has shifted"),
                            ("missed", "The detector misses too much"),
                            ("silent", "The detector has gone silent"),
                            ("jump", "Flags have jumped"),
                            ("severe", "A caller heard a severe flag"),
                            ("backlog", "Reviews are piling up"),
                        ],
                        max_length=10,
                    ),
                ),
                ("message", models.TextField()),
                ("path", models.TextField(help_text="The page that shows the turns behind it.")),
                ("opened_at", models.DateTimeField()),
                ("cleared_at", models.DateTimeField(blank=True, null=True)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="alerts",
                        to="detection_logs.agent",
                    ),
                ),
            ],
            options={
                "permissions": [("view_dashboards", "Can view the dashboards")],
            },
        ),
        migrations.CreateModel(
            name="Channel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                (
                    "address",
                    models.CharField(
                        help_text="An email address, or the URL of a Slack-compatible webhook.",
                        max_length=1000,
                    ),
                ),
                (
                    "agent",
                    models.ForeignKey(
                        blank=True,
                        help_text="Empty is every agent.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="detection_logs.agent",
                    ),
                ),
            ],
            options={
                "verbose_name": "alert channel",
            },
        ),
        migrations.CreateModel(
            name="Notice",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("cleared", models.BooleanField()),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("sent_at", models.DateTimeField(blank=True, null=True)),
                ("error", models.TextField(blank=True)),
                (
                    "alert",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="notices",
                        to="dashboards.alert",
                    ),
                ),
                (
                    "channel",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="dashboards.channel"
                    ),
                ),
            ],
            options={
                "default_permissions": ("view",),
            },
        ),
        migrations.AddConstraint(
            model_name="alert",
            constraint=models.UniqueConstraint(
                condition=models.Q(("cleared_at", None)),
                fields=("rule", "agent"),
                name="alert_is_open_once",
            ),
        ),
    ]
