import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import detection_logs.models.service


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Agent",
            fields=[
                ("id", models.AutoField(primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=200, unique=True)),
                (
                    "guidelines",
                    models.TextField(blank=True, help_text="Reviewers see this beside every turn."),
                ),
                (
                    "daily_reviews",
                    models.PositiveIntegerField(
                        default=30,
                        help_text="What this agent adds to the daily draw, which is shared out by traffic. With 0 it is left out.",
                    ),
                ),
                (
                    "missed_target",
                    models.FloatField(
                        default=0.02,
                        help_text="Alert when the detector surely misses more than this share of checked turns.",
                        validators=[
                            django.core.validators.MinValueValidator(0.0),
                            django.core.validators.MaxValueValidator(1.0),
                        ],
                    ),
                ),
                (
                    "alert_severity",
                    models.FloatField(
                        blank=True,
                        help_text="Alert when a caller hears a flag of this severity uncorrected. Empty is never.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0.0),
                            django.core.validators.MaxValueValidator(1.0),
                        ],
                    ),
                ),
                (
                    "judged_by",
                    models.CharField(
                        blank=True,
                        help_text="Have Misspoke judge new calls: facts, local, llm or a trained model's folder.",
                        max_length=500,
                    ),
                ),
                (
                    "llm_model",
                    models.CharField(
                        blank=True,
                        help_text="The model that plays this agent in replays. Empty is MISSPOKE_LLM_MODEL.",
                        max_length=200,
                        verbose_name="agent's model",
                    ),
                ),
                (
                    "retention_days",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Remove the text of calls older than this. Rates stay. Empty keeps everything.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(36500),
                        ],
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="ApiKey",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("prefix", models.CharField(help_text="How the key starts.", max_length=12)),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("scopes", models.JSONField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("revoked_at", models.DateTimeField(blank=True, null=True)),
            ],
            options={
                "verbose_name": "API key",
            },
        ),
        migrations.CreateModel(
            name="Detector",
            fields=[
                ("id", models.AutoField(primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=200, unique=True)),
                (
                    "measured",
                    models.BooleanField(
                        default=True,
                        help_text="In shadow, a label that disagrees with it gets second reviews. Turn this off for a detector that only steers the draw.",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Installation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("seed", models.CharField(help_text="Orders every queue.", max_length=64)),
                (
                    "time_zone",
                    models.CharField(
                        help_text="The zone in which days were counted.", max_length=64
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="MaskPattern",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                (
                    "pattern",
                    models.CharField(
                        help_text="A regular expression, such as M-\\d{6}. From now on, what it matches is replaced by * before it is stored.",
                        max_length=500,
                        validators=[detection_logs.models.service.validate_pattern],
                    ),
                ),
            ],
            options={
                "verbose_name": "masked pattern",
            },
        ),
        migrations.CreateModel(
            name="Refusal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("sender", models.CharField(max_length=210)),
                ("call_key", models.CharField(blank=True, max_length=200)),
                ("field", models.CharField(blank=True, max_length=200)),
                ("message", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="DailyCount",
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
                "constraints": [
                    models.UniqueConstraint(
                        fields=("agent_id", "day", "prompt_id", "detector_id", "state"),
                        name="daily_count_key",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="DefaultDetector",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("since", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="defaults",
                        to="detection_logs.agent",
                    ),
                ),
                (
                    "detector",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="detection_logs.detector",
                    ),
                ),
            ],
            options={
                "ordering": ["since", "pk"],
            },
        ),
        migrations.CreateModel(
            name="Prompt",
            fields=[
                ("id", models.AutoField(primary_key=True, serialize=False)),
                ("version", models.CharField(max_length=200)),
                (
                    "named",
                    models.BooleanField(
                        default=True, help_text="Otherwise the version is the text's hash."
                    ),
                ),
                ("text", models.TextField(blank=True)),
                (
                    "registered",
                    models.BooleanField(
                        default=False,
                        help_text="Otherwise the text is a call's, and is erased with it.",
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="prompts",
                        to="detection_logs.agent",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Call",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=200, verbose_name="id")),
                ("started_at", models.DateTimeField(null=True)),
                ("day", models.DateField(null=True)),
                ("prompt_sent", models.BooleanField(db_default=False, default=False)),
                (
                    "own_prompt",
                    models.TextField(
                        db_default="",
                        default="",
                        help_text="The prompt, where it differs from its version's.",
                    ),
                ),
                ("recording_url", models.TextField(db_default="", default="")),
                ("metadata", models.JSONField(db_default={}, default=dict)),
                ("variables", models.JSONField(db_default={}, default=dict)),
                (
                    "erased_at",
                    models.DateTimeField(help_text="Its text is gone. Its counts stay.", null=True),
                ),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="detection_logs.agent",
                    ),
                ),
                (
                    "checked_by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="detection_logs.detector",
                    ),
                ),
                (
                    "prompt",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="detection_logs.prompt",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Turn",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("index", models.PositiveIntegerField()),
                (
                    "role",
                    models.CharField(
                        choices=[("caller", "Caller"), ("agent", "Agent"), ("tool", "Tool")],
                        max_length=6,
                    ),
                ),
                ("text", models.TextField(blank=True)),
                ("name", models.CharField(blank=True, max_length=200)),
                ("arguments", models.JSONField(null=True)),
                ("offset_ms", models.PositiveIntegerField(null=True)),
                ("day", models.DateField(null=True)),
                (
                    "state",
                    models.PositiveSmallIntegerField(
                        choices=[
                            (0, "Unchecked"),
                            (1, "Unflagged"),
                            (2, "Blocked"),
                            (3, "Corrected"),
                            (4, "Passed"),
                        ],
                        null=True,
                    ),
                ),
                ("severity", models.FloatField(null=True)),
                (
                    "agent",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="detection_logs.agent",
                    ),
                ),
                (
                    "call",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="turns",
                        to="detection_logs.call",
                    ),
                ),
                (
                    "detector",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="detection_logs.detector",
                    ),
                ),
                (
                    "prompt",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="detection_logs.prompt",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Label",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("turn_index", models.PositiveIntegerField(null=True)),
                ("span", models.TextField(blank=True)),
                ("span_start", models.PositiveIntegerField(blank=True, null=True)),
                (
                    "type",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("instruction_contradiction", "Instruction contradiction"),
                            ("context_contradiction", "Context contradiction"),
                            ("fabrication", "Fabrication"),
                        ],
                        max_length=25,
                    ),
                ),
                (
                    "claim",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("numerical", "Numerical"),
                            ("temporal", "Temporal"),
                            ("attribute", "Attribute"),
                            ("citation", "Citation"),
                            ("other", "Other"),
                        ],
                        max_length=10,
                    ),
                ),
                ("correction", models.TextField(blank=True)),
                ("quote", models.TextField(blank=True)),
                ("reviewer", models.CharField(max_length=200)),
                ("hallucination", models.BooleanField(null=True)),
                (
                    "harm",
                    models.CharField(
                        blank=True,
                        choices=[("minor", "Minor"), ("serious", "Serious")],
                        max_length=10,
                    ),
                ),
                ("note", models.TextField(blank=True)),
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
                (
                    "labelled_at",
                    models.DateTimeField(help_text="As the sender gave it.", null=True),
                ),
                ("received_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "seconds",
                    models.FloatField(help_text="From being served to being labelled.", null=True),
                ),
                ("withdrawn", models.BooleanField(default=False)),
                (
                    "call",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="labels",
                        to="detection_logs.call",
                    ),
                ),
                (
                    "turn",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="labels",
                        to="detection_logs.turn",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Verdict",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("turn_index", models.PositiveIntegerField(null=True)),
                ("span", models.TextField(blank=True)),
                ("span_start", models.PositiveIntegerField(blank=True, null=True)),
                (
                    "type",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("instruction_contradiction", "Instruction contradiction"),
                            ("context_contradiction", "Context contradiction"),
                            ("fabrication", "Fabrication"),
                        ],
                        max_length=25,
                    ),
                ),
                (
                    "claim",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("numerical", "Numerical"),
                            ("temporal", "Temporal"),
                            ("attribute", "Attribute"),
                            ("citation", "Citation"),
                            ("other", "Other"),
                        ],
                        max_length=10,
                    ),
                ),
                ("correction", models.TextField(blank=True)),
                (
                    "place",
                    models.BigIntegerField(
                        help_text="A hash of the turn and the chunk, as they were sent."
                    ),
                ),
                (
                    "by_text",
                    models.BooleanField(
                        default=False, help_text="The sender did not know the turn."
                    ),
                ),
                ("chunk", models.PositiveIntegerField(null=True)),
                ("text", models.TextField(blank=True)),
                ("said_at", models.DateTimeField(null=True)),
                ("hallucination", models.BooleanField()),
                ("severity", models.FloatField(null=True)),
                ("threshold", models.FloatField(default=0)),
                ("shadow", models.BooleanField(default=False)),
                ("reason", models.TextField(blank=True)),
                (
                    "outcome",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("blocked", "Blocked"),
                            ("corrected", "Corrected"),
                            ("passed", "Passed"),
                        ],
                        max_length=10,
                    ),
                ),
                ("latency_ms", models.PositiveIntegerField(null=True)),
                (
                    "call",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="verdicts",
                        to="detection_logs.call",
                    ),
                ),
                (
                    "detector",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="detection_logs.detector",
                    ),
                ),
                (
                    "turn",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="verdicts",
                        to="detection_logs.turn",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="VerdictCount",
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
                ("shadow", models.BooleanField()),
                ("flagged", models.BooleanField()),
                (
                    "latency_ms",
                    models.BigIntegerField(
                        help_text="The top of the latency's bucket; -1 for none."
                    ),
                ),
                ("count", models.BigIntegerField()),
            ],
            options={
                "default_permissions": (),
                "constraints": [
                    models.UniqueConstraint(
                        fields=(
                            "agent_id",
                            "day",
                            "prompt_id",
                            "detector_id",
                            "shadow",
                            "flagged",
                            "latency_ms",
                        ),
                        name="verdict_count_key",
                    )
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="prompt",
            constraint=models.UniqueConstraint(fields=("agent", "version"), name="prompt_key"),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(fields=["agent", "started_at"], name="call_latest_of_agent"),
        ),
        migrations.AddConstraint(
            model_name="call",
            constraint=models.UniqueConstraint(fields=("key",), name="call_key"),
        ),
        migrations.AddIndex(
            model_name="turn",
            index=models.Index(
                condition=models.Q(("day__isnull", False)),
                fields=["day", "agent", "state"],
                name="turn_draw_and_search",
            ),
        ),
        migrations.AddIndex(
            model_name="turn",
            index=models.Index(
                condition=models.Q(("severity__gte", 0.5)),
                fields=["severity"],
                name="turn_severity_search",
            ),
        ),
        migrations.AddConstraint(
            model_name="turn",
            constraint=models.UniqueConstraint(fields=("call", "index"), name="turn_key"),
        ),
        migrations.AddIndex(
            model_name="label",
            index=models.Index(fields=["reviewer", "received_at"], name="label_reviewers_latest"),
        ),
        migrations.AddIndex(
            model_name="verdict",
            index=models.Index(
                condition=models.Q(("hallucination", True)),
                fields=["type", "claim"],
                name="verdict_kind_search",
            ),
        ),
        migrations.AddConstraint(
            model_name="verdict",
            constraint=models.UniqueConstraint(
                fields=("call", "detector", "place"), name="verdict_key"
            ),
        ),
    ]
