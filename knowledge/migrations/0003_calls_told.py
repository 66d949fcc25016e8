import json

import django.db.models.deletion
from django.db import migrations, models


def forget_nli(apps, schema_editor):
    """The audit has no such argument now, and a job or a schedule that named it would fail."""
    database = schema_editor.connection.alias
    for job in apps.get_model("jobs.Job").objects.using(database).filter(kind="audit"):
        if job.params.pop("nli", None) is not None:
            job.save(update_fields=["params"])
    entries = apps.get_model("django_celery_beat.PeriodicTask").objects.using(database)
    for entry in entries.filter(task="jobs.start", args='["audit"]', kwargs__contains='"nli"'):
        entry.kwargs = json.dumps({n: x for n, x in json.loads(entry.kwargs).items() if n != "nli"})
        entry.save(update_fields=["kwargs"])


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0003_typed_arguments"),
        ("detection_logs", "0004_tools_and_limits"),
        ("documents", "0003_edited_versions"),
        ("knowledge", "0002_roles"),
    ]

    operations = [
        migrations.AlterModelOptions(
            name="finding",
            options={"ordering": ["-told", "-level", "kind", "-hallucinations", "-asked", "pk"]},
        ),
        migrations.AddField(
            model_name="finding",
            name="by_llm",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="finding",
            name="nearest",
            field=models.ForeignKey(
                help_text="To a gap's questions.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="documents.document",
            ),
        ),
        migrations.AddField(
            model_name="finding",
            name="told",
            field=models.PositiveIntegerField(default=0, verbose_name="calls told"),
        ),
        migrations.AlterField(
            model_name="finding",
            name="state",
            field=models.CharField(
                choices=[
                    ("open", "Open"),
                    ("confirmed", "Confirmed"),
                    ("dismissed", "Dismissed"),
                    ("fixed", "Fixed"),
                    ("withdrawn", "No longer reported"),
                ],
                default="open",
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="finding",
            name="turns",
            field=models.ManyToManyField(
                help_text="Those that said it, or made up a gap's answer.",
                related_name="+",
                to="detection_logs.turn",
            ),
        ),
        migrations.RunPython(forget_nli, migrations.RunPython.noop),
    ]
