import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("detection_logs", "0004_recount_due"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="detector",
            name="measured",
        ),
        migrations.AddField(
            model_name="agent",
            name="logs_only_hits",
            field=models.ForeignKey(
                blank=True,
                help_text="A detector that sees every turn of this agent, and reports only what it flags. Its silence then means clean, in past calls too.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="detection_logs.detector",
                verbose_name="logs only its hits",
            ),
        ),
        migrations.AddField(
            model_name="installation",
            name="upgrade_due",
            field=models.BooleanField(
                default=False,
                help_text="What is derived from the calls still follows an older release.",
            ),
        ),
    ]
