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
            name="Pattern",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("title", models.TextField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("accepted", "Rewrite accepted"),
                            ("dismissed", "Dismissed"),
                            ("merged", "Merged"),
                        ],
                        default="open",
                        max_length=10,
                    ),
                ),
                ("found_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("reopened_at", models.DateTimeField(null=True)),
                ("confirmed", models.PositiveIntegerField(default=0)),
                ("unreviewed", models.PositiveIntegerField(default=0)),
                (
                    "heard",
                    models.PositiveIntegerField(
                        default=0,
                        help_text="Its turns that were not blocked, in the agent's last 30 days.",
                    ),
                ),
                (
                    "frequency",
                    models.JSONField(help_text="Its true share of those days' turns.", null=True),
                ),
                ("blame", models.CharField(default="unknown", max_length=10)),
                (
                    "blamed_lines",
                    models.JSONField(default=list, help_text="Offsets into the prompt's text."),
                ),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="detection_logs.agent",
                    ),
                ),
                (
                    "merged_into",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="instructions.pattern",
                    ),
                ),
                (
                    "prompt",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="detection_logs.prompt",
                    ),
                ),
                (
                    "quoted_call",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="detection_logs.call",
                    ),
                ),
            ],
            options={
                "ordering": ["-heard", "-confirmed", "-unreviewed", "pk"],
            },
        ),
        migrations.CreateModel(
            name="Member",
            fields=[
                (
                    "turn",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="membership",
                        serialize=False,
                        to="detection_logs.turn",
                    ),
                ),
                (
                    "pattern",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="members",
                        to="instructions.pattern",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Rewrite",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("start", models.PositiveIntegerField()),
                ("end", models.PositiveIntegerField()),
                ("words", models.TextField(blank=True)),
                (
                    "origin",
                    models.CharField(
                        choices=[
                            ("plain", "Drafted from the evidence"),
                            ("llm", "Written by an LLM"),
                            ("person", "Edited"),
                        ],
                        max_length=10,
                    ),
                ),
                ("author", models.CharField(blank=True, max_length=200)),
                ("warnings", models.JSONField(default=list, help_text="The checks that it fails.")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "outcomes",
                    models.JSONField(
                        help_text="The replay's counts. Empty is not replayed.", null=True
                    ),
                ),
                (
                    "method",
                    models.JSONField(
                        default=dict, help_text="The replay's model, detector and search."
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("proposed", "Proposed"),
                            ("accepted", "Accepted"),
                            ("rejected", "Rejected"),
                        ],
                        default="proposed",
                        max_length=10,
                    ),
                ),
                ("decided_by", models.CharField(blank=True, max_length=200)),
                ("decided_at", models.DateTimeField(null=True)),
                (
                    "base",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="detection_logs.prompt",
                    ),
                ),
                (
                    "pattern",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="rewrites",
                        to="instructions.pattern",
                    ),
                ),
                (
                    "result",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="detection_logs.prompt",
                    ),
                ),
                (
                    "sources",
                    models.ManyToManyField(
                        help_text="Its author saw these.",
                        related_name="+",
                        to="detection_logs.call",
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Replay",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "failure",
                    models.BooleanField(help_text="Otherwise the recorded turn was clean."),
                ),
                ("old", models.JSONField()),
                ("new", models.JSONField()),
                (
                    "turn",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="detection_logs.turn",
                    ),
                ),
                (
                    "rewrite",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="replays",
                        to="instructions.rewrite",
                    ),
                ),
            ],
            options={
                "ordering": ["-failure", "pk"],
                "default_permissions": (),
            },
        ),
        migrations.AddConstraint(
            model_name="rewrite",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", "proposed")),
                fields=("pattern",),
                name="one_proposal_a_pattern",
            ),
        ),
    ]
