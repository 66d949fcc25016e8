import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("detection_logs", "0002_roles_and_word_index"),
    ]

    operations = [
        migrations.CreateModel(
            name="Dataset",
            fields=[
                ("id", models.AutoField(primary_key=True, serialize=False)),
                ("format", models.CharField(max_length=10)),
                ("manifest", models.JSONField()),
                (
                    "digest",
                    models.CharField(
                        help_text="The SHA-256 of the manifest's file.", max_length=64
                    ),
                ),
                (
                    "location",
                    models.CharField(help_text="Its folder in the storage.", max_length=100),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "current_at",
                    models.DateTimeField(help_text="When an export last gave these very files."),
                ),
                (
                    "withdrawn_at",
                    models.DateTimeField(help_text="A call that it held was erased.", null=True),
                ),
            ],
            options={
                "permissions": [("download_dataset", "Can download datasets")],
                "default_permissions": ("add", "view"),
            },
        ),
        migrations.CreateModel(
            name="Placement",
            fields=[
                (
                    "call",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        serialize=False,
                        to="detection_logs.call",
                    ),
                ),
                ("split", models.CharField(max_length=10)),
                (
                    "fingerprint",
                    models.BinaryField(help_text="Finds its near-duplicates. Empty once erased."),
                ),
                ("placed_at", models.DateTimeField()),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Comparison",
            fields=[
                ("id", models.AutoField(primary_key=True, serialize=False)),
                ("since", models.DateField()),
                ("until", models.DateField()),
                (
                    "turns",
                    models.PositiveIntegerField(
                        help_text="Both judged them, and neither trained on them."
                    ),
                ),
                (
                    "added",
                    models.PositiveIntegerField(help_text="Turns that only the challenger flags."),
                ),
                (
                    "dropped",
                    models.PositiveIntegerField(help_text="Turns that only the incumbent flags."),
                ),
                (
                    "sample",
                    models.JSONField(
                        help_text="Of those, in order: the id, and whether it was added."
                    ),
                ),
                (
                    "only_reviewed",
                    models.BooleanField(help_text="One of the two judged only labelled turns."),
                ),
                ("latency", models.JSONField()),
                (
                    "missed_limit",
                    models.FloatField(help_text="The most that misses may rise, over turns."),
                ),
                ("false_alarm_limit", models.FloatField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "agent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="detection_logs.agent",
                    ),
                ),
                (
                    "challenger",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="detection_logs.detector",
                    ),
                ),
                (
                    "incumbent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="detection_logs.detector",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Holding",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "call",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="detection_logs.call",
                    ),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="holdings",
                        to="training.dataset",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Promotion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("judged_by_before", models.CharField(blank=True, max_length=500)),
                ("by", models.CharField(max_length=210)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("rolled_back_at", models.DateTimeField(null=True)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="promotions",
                        to="detection_logs.agent",
                    ),
                ),
                (
                    "comparison",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="promotions",
                        to="training.comparison",
                    ),
                ),
            ],
            options={
                "permissions": [("promote", "Can promote detectors and roll them back")],
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                ("id", models.AutoField(primary_key=True, serialize=False)),
                ("plan", models.JSONField()),
                ("curve", models.JSONField(default=list)),
                (
                    "latency_ms",
                    models.FloatField(
                        help_text="For one sentence, where it was trained.", null=True
                    ),
                ),
                ("error", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="runs",
                        to="training.dataset",
                    ),
                ),
                (
                    "detector",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="runs",
                        to="detection_logs.detector",
                    ),
                ),
                (
                    "parent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="training.run",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
    ]
