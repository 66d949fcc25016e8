from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("detection_logs", "0005_live_detector"),
    ]

    operations = [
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
    ]
