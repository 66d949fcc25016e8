from django.db import migrations, models


def gather_spans(apps, schema_editor):
    labels = apps.get_model("detection_logs.Label").objects.using(schema_editor.connection.alias)
    marked, last = labels.exclude(span="").order_by("pk").only("span", "span_start"), 0
    while batch := list(marked.filter(pk__gt=last)[:500]):
        for label in batch:
            start = {} if label.span_start is None else {"start": label.span_start}
            label.spans = [{"text": label.span, **start}]
        labels.bulk_update(batch, ["spans"])
        last = batch[-1].pk
    # A reviewer's milder labels on other sentences of a turn were stored as withdrawn.
    labels.filter(withdrawn=True, source="imported").exclude(quote="").update(withdrawn=False)
    if schema_editor.connection.vendor == "postgresql":
        schema_editor.execute("SET CONSTRAINTS ALL IMMEDIATE")  # Else it refuses to alter a table.


class Migration(migrations.Migration):
    dependencies = [("detection_logs", "0002_roles_and_word_index")]
    operations = [
        migrations.AddField("turn", "heard", models.TextField(null=True)),
        migrations.AddField(
            "label",
            "spans",
            models.JSONField(default=list, help_text="Each has a `text`, and may have a `start`."),
        ),
        migrations.RunPython(gather_spans),
        migrations.RemoveField("label", "span"),
        migrations.RemoveField("label", "span_start"),
        migrations.AlterField(
            "label",
            "withdrawn",
            models.BooleanField(default=False, help_text="It was undone or voided."),
        ),
        migrations.AlterField(
            "label",
            "source",
            models.CharField(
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
    ]
