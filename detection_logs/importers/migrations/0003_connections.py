import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import backoffice.visibility


class Migration(migrations.Migration):
    dependencies = [
        ("detection_logs", "0004_tools_and_limits"),
        ("importers", "0002_roles"),
    ]

    operations = [
        migrations.CreateModel(
            name="Connection",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "vendor",
                    models.CharField(
                        choices=[
                            ("vapi", "Vapi"),
                            ("retell", "Retell"),
                            ("elevenlabs", "ElevenLabs"),
                            ("langfuse", "Langfuse"),
                        ],
                        max_length=20,
                        verbose_name="platform",
                    ),
                ),
                (
                    "base_url",
                    models.CharField(
                        blank=True,
                        help_text="Only for another region, or a server of your own.",
                        max_length=500,
                        verbose_name="API address",
                    ),
                ),
                (
                    "account",
                    models.CharField(help_text="A hash of the key.", max_length=64, unique=True),
                ),
                (
                    "sealed_key",
                    models.TextField(
                        blank=True, help_text="Empty if only the command has the key."
                    ),
                ),
                (
                    "since",
                    models.DateField(
                        blank=True,
                        help_text="Empty pulls all that the platform keeps.",
                        null=True,
                        verbose_name="first day",
                    ),
                ),
                (
                    "keeps_up",
                    models.BooleanField(
                        default=True, help_text="Pull new calls every five minutes."
                    ),
                ),
                ("bookmark", models.JSONField(default=dict)),
                ("pulled_at", models.DateTimeField(null=True, verbose_name="up to date at")),
                ("problem", models.TextField(blank=True)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="HeldRecord",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "only_for",
                    models.JSONField(
                        default=backoffice.visibility.current_limit, editable=False, null=True
                    ),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "digest",
                    models.CharField(
                        help_text="Makes a retry add no row.", max_length=64, unique=True
                    ),
                ),
                ("awaits", models.CharField(db_index=True, max_length=80)),
                ("sealed", models.TextField()),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="PlatformAgent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("platform_id", models.CharField(max_length=200, unique=True)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.AddField(
            model_name="answer",
            name="said",
            field=models.CharField(
                blank=True,
                help_text="A hash of the speech so far, if the call has no name.",
                max_length=64,
            ),
        ),
        migrations.AddField(
            model_name="evaluation",
            name="only_for",
            field=models.JSONField(
                default=backoffice.visibility.current_limit, editable=False, null=True
            ),
        ),
        migrations.AddField(
            model_name="payload",
            name="only_for",
            field=models.JSONField(
                default=backoffice.visibility.current_limit, editable=False, null=True
            ),
        ),
        migrations.AddIndex(
            model_name="answer",
            index=models.Index(fields=["said"], name="answer_to_go_on_from"),
        ),
        migrations.AddIndex(
            model_name="answer",
            index=models.Index(
                condition=models.Q(("said", ""), _negated=True),
                fields=["call"],
                name="answer_last_of_call",
            ),
        ),
        migrations.AddField(
            model_name="platformagent",
            name="agent",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="detection_logs.agent",
            ),
        ),
        migrations.AddField(
            model_name="platformagent",
            name="connection",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="agents",
                to="importers.connection",
            ),
        ),
    ]
