import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("detection_logs", "0004_tools_and_limits"),
        ("training", "0002_roles"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="agent",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="detection_logs.agent",
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="last_day",
            field=models.DateField(
                help_text="Of the reviewed calls that it learned from.", null=True
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="report",
            field=models.JSONField(
                default=dict, help_text="How it did on reviews that it left out."
            ),
        ),
        migrations.AlterField(
            model_name="run",
            name="dataset",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="runs",
                to="training.dataset",
            ),
        ),
    ]
