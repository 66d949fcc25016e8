import json

from django.db import migrations, models

import backoffice.visibility

ASKERS = {"export": "asked_by", "declare_sample": "declared_by"}
TOOK_ARGUMENTS = ['["suggest"]', '["audit"]']


def forget_named_askers(apps, schema_editor):
    """`started_by` says who asked."""
    jobs = apps.get_model("jobs.Job").objects.using(schema_editor.connection.alias)
    for job in jobs.filter(kind__in=ASKERS):
        job.params.pop(ASKERS[job.kind], None)
        job.save(update_fields=["params"])


def mend_schedule(apps, schema_editor):
    """Text that could not be a kind's arguments only kept its job from running."""
    entries = apps.get_model("django_celery_beat.PeriodicTask").objects
    for entry in entries.using(schema_editor.connection.alias).filter(task="jobs.start"):
        try:
            usable = entry.args in TOOK_ARGUMENTS and isinstance(json.loads(entry.kwargs), dict)
        except ValueError:
            usable = False
        if not usable:
            entry.kwargs = "{}"
            entry.save(update_fields=["kwargs"])


class Migration(migrations.Migration):
    dependencies = [("jobs", "0002_roles")]
    operations = [
        migrations.AddField(
            model_name="job",
            name="only_for",
            field=models.JSONField(
                default=backoffice.visibility.current_limit, editable=False, null=True
            ),
        ),
        migrations.AlterModelTable("AuditEntry", "backoffice_auditentry"),
        migrations.SeparateDatabaseAndState(
            state_operations=[migrations.DeleteModel("AuditEntry")]
        ),
        migrations.RunPython(forget_named_askers, migrations.RunPython.noop),
        migrations.RunPython(mend_schedule, migrations.RunPython.noop),
    ]
