import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models
from django.db.models import OuterRef, Q, Subquery

import backoffice.visibility


def carry_over(apps, schema_editor):
    def rows(name):
        return apps.get_model(name).objects.using(schema_editor.connection.alias)

    # Second reviews were blind. Where they had not settled a turn, a second look now will.
    open_turns = rows("qa.FinalLabel").filter(Q(disputed=True) | Q(turn__task__source="second"))
    labels = rows("detection_logs.Label")
    labels.filter(source="second", turn__in=open_turns.values("turn")).update(source="overlap")
    settled = rows("qa.FinalLabel").exclude(pk__in=open_turns).values("label")
    labels.filter(source="overlap", pk__in=settled).update(source="second")

    task = rows("qa.Task").filter(pk=OuterRef("task"))
    rows("qa.Serving").update(
        source=Subquery(task.values("source")), shown_index=Subquery(task.values("turn__index"))
    )
    rows("qa.Serving").filter(source="second").update(source="overlap")
    rows("qa.Queue").filter(declared=True).update(closed=True)
    erased = rows("qa.QueuedTurn").filter(turn__call__erased_at__isnull=False)
    rows("qa.Queue").filter(pk__in=erased.values("queue")).update(has_erased=True)
    for permission in rows("auth.Permission").filter(
        content_type__app_label="qa", codename__endswith="_judgement"
    ):
        permission.codename = permission.codename.replace("judgement", "finallabel")
        permission.save()
    rows("detection_logs.Installation").update(upgrade_due=True)
    if schema_editor.connection.vendor == "postgresql":
        schema_editor.execute("SET CONSTRAINTS ALL IMMEDIATE")  # Else it refuses to alter a table.


class Migration(migrations.Migration):
    dependencies = [("detection_logs", "0004_tools_and_limits"), ("qa", "0002_roles")]
    operations = [
        migrations.DeleteModel("Dispute"),
        migrations.RenameModel("Judgement", "FinalLabel"),
        migrations.RenameModel("Member", "QueuedTurn"),
        migrations.CreateModel(
            "Dispute",
            fields=[],
            options={"proxy": True, "indexes": [], "constraints": []},
            bases=("qa.finallabel",),
        ),
        migrations.AddField(
            "serving", "source", models.CharField(default="", max_length=12), False
        ),
        migrations.AddField(
            "serving", "shown_index", models.PositiveIntegerField(default=0), False
        ),
        migrations.AddField(
            "queue",
            "closed",
            models.BooleanField(
                default=False,
                help_text="Its sample cannot grow: it was declared, or its text is gone.",
            ),
        ),
        migrations.AddField(
            "queue",
            "has_erased",
            models.BooleanField(default=False, help_text="Some turns have lost their text."),
        ),
        migrations.RunPython(carry_over),
        # A task's key is its turn's, so the column already holds the right number.
        migrations.RemoveConstraint("serving", "serving_key"),
        migrations.RenameField("serving", "task", "turn"),
        migrations.AlterField(
            "serving",
            "turn",
            models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="servings",
                to="detection_logs.turn",
            ),
        ),
        migrations.CreateModel(
            name="Sighting",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("reviewer", models.CharField(max_length=200)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "of_colleague",
                    models.BooleanField(help_text="Not all of the labels were their own."),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Void",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("reviewer", models.CharField(max_length=200)),
                ("since", models.DateField()),
                ("until", models.DateField()),
                ("by", models.CharField(max_length=200)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("undone_at", models.DateTimeField(null=True)),
                (
                    "only_for",
                    models.JSONField(
                        default=backoffice.visibility.current_limit, editable=False, null=True
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.AddField(
            model_name="finallabel",
            name="caught",
            field=models.BooleanField(default=False, help_text="A flag is on the false words."),
        ),
        migrations.AddField(
            model_name="finallabel",
            name="first_look",
            field=models.BooleanField(help_text="What the blind first look said.", null=True),
        ),
        migrations.AddField(
            model_name="finallabel",
            name="flags_placed",
            field=models.BooleanField(
                default=False,
                help_text="It is known which words were flagged, or which were heard.",
            ),
        ),
        migrations.AddField(
            model_name="finallabel",
            name="known_answer",
            field=models.BooleanField(default=False, help_text="Reviewers are tested on it."),
        ),
        migrations.AddField(
            model_name="finallabel",
            name="outcome",
            field=models.CharField(
                blank=True,
                choices=[("blocked", "Blocked"), ("corrected", "Corrected"), ("passed", "Passed")],
                help_text="The worst that the caller heard of the false words.",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="finallabel",
            name="places",
            field=models.JSONField(
                default=list, help_text="The start and end of each false stretch."
            ),
        ),
        migrations.AddField(
            model_name="finallabel",
            name="second_look_waits",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="serving",
            name="answered",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="serving",
            name="marked",
            field=models.JSONField(default=list, help_text="Empty for a blind look."),
        ),
        migrations.AddField(
            model_name="task",
            name="marked",
            field=models.JSONField(
                default=list, help_text="The places that a second look is shown."
            ),
        ),
        migrations.AddField(
            model_name="task",
            name="overlap",
            field=models.BooleanField(
                default=False,
                help_text="A colleague looks blind before the second look, for agreement.",
            ),
        ),
        migrations.AlterField(
            model_name="finallabel",
            name="disputed",
            field=models.BooleanField(help_text="Reviewers disagree, and a lead must rule."),
        ),
        migrations.AlterField(
            model_name="finallabel",
            name="turn",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE,
                primary_key=True,
                related_name="final_label",
                serialize=False,
                to="detection_logs.turn",
            ),
        ),
        migrations.AlterField(
            model_name="queuedturn",
            name="turn",
            field=models.OneToOneField(
                db_constraint=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                primary_key=True,
                related_name="queued",
                serialize=False,
                to="detection_logs.turn",
            ),
        ),
        migrations.AlterField(
            model_name="serving",
            name="at",
            field=models.DateTimeField(db_index=True),
        ),
        migrations.AlterField(
            model_name="serving",
            name="shown_index",
            field=models.PositiveIntegerField(
                help_text="The index of a turn that is in no transcript would give its verdict away."
            ),
        ),
        migrations.AlterField(
            model_name="serving",
            name="source",
            field=models.CharField(
                choices=[
                    ("queue", "Queue"),
                    ("second", "Second look"),
                    ("overlap", "Overlap"),
                    ("known", "Known answer"),
                    ("comparison", "Comparison"),
                    ("recheck", "Second look for a comparison"),
                    ("hand_picked", "Hand-picked"),
                    ("imported", "Imported"),
                    ("ruling", "Lead's ruling"),
                ],
                max_length=12,
            ),
        ),
        migrations.AlterField(
            model_name="task",
            name="source",
            field=models.CharField(
                choices=[
                    ("queue", "Queue"),
                    ("second", "Second look"),
                    ("overlap", "Overlap"),
                    ("known", "Known answer"),
                    ("comparison", "Comparison"),
                    ("recheck", "Second look for a comparison"),
                    ("hand_picked", "Hand-picked"),
                    ("imported", "Imported"),
                    ("ruling", "Lead's ruling"),
                ],
                max_length=12,
            ),
        ),
        migrations.AddIndex(
            model_name="finallabel",
            index=models.Index(
                condition=models.Q(("known_answer", True)), fields=["turn"], name="known_answers"
            ),
        ),
        migrations.AddIndex(
            model_name="serving",
            index=models.Index(fields=["reviewer", "at"], name="serving_reviewers_latest"),
        ),
        migrations.AddConstraint(
            model_name="serving",
            constraint=models.UniqueConstraint(fields=("turn", "reviewer"), name="serving_key"),
        ),
        migrations.AddField(
            model_name="sighting",
            name="turn",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="sightings",
                to="detection_logs.turn",
            ),
        ),
        migrations.AddField(
            model_name="void",
            name="labels",
            field=models.ManyToManyField(related_name="+", to="detection_logs.label"),
        ),
        migrations.AddConstraint(
            model_name="sighting",
            constraint=models.UniqueConstraint(fields=("turn", "reviewer"), name="sighting_key"),
        ),
    ]
