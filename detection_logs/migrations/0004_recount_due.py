from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("detection_logs", "0003_spans_and_heard"),
    ]

    operations = [
        migrations.AddField(
            model_name="installation",
            name="recount_due",
            field=models.BooleanField(default=False, help_text="Some are still in a former zone."),
        ),
    ]
