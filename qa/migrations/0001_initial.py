import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("detection_logs", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Judgement",
            fields=[
                (
                    "turn",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="detection_logs.turn",
                    ),
                ),
                (
                    "hallucination",
                    models.BooleanField(help_text="Empty if nobody could judge.", null=True),
                ),
                (
                    "disputed",
                    models.BooleanField(
                        help_text="Reviewers disagree, and nothing has settled it."
                    ),
                ),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "label",
                    models.ForeignKey(
                        help_text="The label whose details stand.",
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="detection_logs.label",
                    ),
                ),
            ],
            options={
                "verbose_name": "reviewed turn",
            },
        ),
        migrations.CreateModel(
            name="Dispute",
            fields=[],
            options={
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("qa.judgement",),
        ),
        migrations.CreateModel(
            name="Queue",
            fields=[
                ("id", models.AutoField(primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "declared",
                    models.BooleanField(
                        default=False,
                        help_text="Whoever imported its labels said that they were drawn at random.",
                    ),
                ),
                ("turns", models.PositiveIntegerField()),
                (
                    "sizes",
                    models.JSONField(
                        help_text="The size of a turn in each band, fixed at the draw."
                    ),
                ),
                (
                    "reach",
                    models.PositiveIntegerField(
                        default=0, help_text="How far reviews have been asked for."
                    ),
                ),
                (
                    "frontier",
                    models.PositiveIntegerField(
                        default=0, help_text="The first position with no label."
                    ),
                ),
                (
                    "sampled",
                    models.PositiveIntegerField(
                        default=0, help_text="The labels before the frontier."
                    ),
                ),
                (
                    "weights",
                    models.JSONField(
                        default=list, help_text="What a sampled turn weighs in each band."
                    ),
                ),
                ("started", models.BooleanField(default=False)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="queues",
                        to="detection_logs.agent",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Member",
            fields=[
                (
                    "turn",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        serialize=False,
                        to="detection_logs.turn",
                    ),
                ),
                ("position", models.PositiveIntegerField()),
                ("key", models.FloatField()),
                ("band", models.PositiveSmallIntegerField()),
                (
                    "queue",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="members",
                        to="qa.queue",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="QueueCount",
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
                ("queue_id", models.IntegerField()),
                ("band", models.PositiveSmallIntegerField()),
            ],
            options={
                "default_permissions": (),
                "constraints": [
                    models.UniqueConstraint(
                        fields=(
                            "queue_id",
                            "band",
                            "agent_id",
                            "day",
                            "prompt_id",
                            "detector_id",
                            "state",
                        ),
                        name="queue_count_key",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Task",
            fields=[
                (
                    "turn",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="detection_logs.turn",
                    ),
                ),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("queue", "Queue"),
                            ("second", "Second review"),
                            ("overlap", "Overlap"),
                            ("comparison", "Comparison"),
                            ("hand_picked", "Hand-picked"),
                            ("imported", "Imported"),
                            ("ruling", "Lead's ruling"),
                        ],
                        max_length=12,
                    ),
                ),
                ("position", models.PositiveIntegerField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("leased_to", models.CharField(blank=True, max_length=200)),
                ("leased_until", models.DateTimeField(null=True)),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="detection_logs.agent",
                    ),
                ),
                (
                    "queue",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="tasks",
                        to="qa.queue",
                    ),
                ),
            ],
            options={
                "permissions": [
                    ("review", "Can review turns"),
                    ("rule", "Can rule on disputes and draw"),
                ],
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Serving",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("reviewer", models.CharField(max_length=200)),
                ("at", models.DateTimeField()),
                ("skipped", models.BooleanField(default=False)),
                (
                    "task",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="servings",
                        to="qa.task",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.AddIndex(
            model_name="judgement",
            index=models.Index(
                condition=models.Q(("disputed", True)), fields=["turn"], name="disputes_list"
            ),
        ),
        migrations.AddConstraint(
            model_name="member",
            constraint=models.UniqueConstraint(fields=("queue", "position"), name="member_order"),
        ),
        migrations.AddConstraint(
            model_name="serving",
            constraint=models.UniqueConstraint(fields=("task", "reviewer"), name="serving_key"),
        ),
    ]
