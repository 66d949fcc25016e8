import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import backoffice.visibility
from detection_logs.sql import add_word_statistics


class Migration(migrations.Migration):
    dependencies = [
        ("detection_logs", "0003_spans_and_heard"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="installation",
            name="recount_due",
            field=models.BooleanField(default=False, help_text="Some are still in a former zone."),
        ),
        migrations.RemoveField(
            model_name="detector",
            name="measured",
        ),
        migrations.AddField(
            model_name="agent",
            name="logs_only_hits",
            field=models.ForeignKey(
                blank=True,
                help_text="A detector that sees every turn of this agent, and reports only what it flags. Its silence then means clean, in past calls too.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="detection_logs.detector",
                verbose_name="logs only its hits",
            ),
        ),
        migrations.AddField(
            model_name="installation",
            name="upgrade_due",
            field=models.BooleanField(
                default=False,
                help_text="What is derived from the calls still follows an older release.",
            ),
        ),
        migrations.AddField(
            model_name="installation",
            name="served_at",
            field=models.CharField(
                default="http://127.0.0.1:8000",
                help_text="Where `serve` last listened.",
                max_length=300,
            ),
        ),
        migrations.AddField(
            model_name="refusal",
            name="count",
            field=models.PositiveIntegerField(default=1),
        ),
        migrations.AddField(
            model_name="refusal",
            name="whole",
            field=models.BooleanField(
                default=False, help_text="It counts requests, and not items."
            ),
        ),
        migrations.CreateModel(
            name="Toolset",
            fields=[
                ("id", models.AutoField(primary_key=True, serialize=False)),
                ("digest", models.CharField(max_length=32, unique=True)),
                (
                    "text",
                    models.TextField(
                        help_text="JSON. A model reads keys in order, and jsonb sorts them."
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.AddField(
            model_name="call",
            name="toolset",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="detection_logs.toolset",
            ),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(
                condition=models.Q(("toolset__isnull", False)),
                fields=["toolset"],
                name="call_toolset_in_use",
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="users",
            field=models.ManyToManyField(
                blank=True, related_name="agents", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="apikey",
            name="only_for",
            field=models.JSONField(
                help_text="The ids of its agents. Empty is every agent.", null=True
            ),
        ),
        migrations.AddField(
            model_name="call",
            name="only_for",
            field=models.JSONField(help_text="The agents that it was set apart for.", null=True),
        ),
        migrations.AddField(
            model_name="call",
            name="sent_as",
            field=models.CharField(
                help_text="Its id, where a limited sender's is apart.", max_length=200, null=True
            ),
        ),
        migrations.AddField(
            model_name="refusal",
            name="only_for",
            field=models.JSONField(
                default=backoffice.visibility.current_limit, editable=False, null=True
            ),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(
                condition=models.Q(("sent_as__isnull", False)),
                fields=["sent_as"],
                name="call_apart",
            ),
        ),
        migrations.CreateModel(
            name="Identity",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("issuer", models.CharField(max_length=500)),
                ("subject", models.CharField(max_length=255)),
                (
                    "user",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "default_permissions": (),
                "constraints": [
                    models.UniqueConstraint(fields=("issuer", "subject"), name="identity_key")
                ],
            },
        ),
        migrations.AddIndex(
            model_name="turn",
            index=models.Index(
                condition=models.Q(("day__isnull", False), ("index__gte", 10)),
                fields=["index"],
                name="turn_late_position_search",
            ),
        ),
        migrations.RunPython(add_word_statistics, migrations.RunPython.noop),
    ]
