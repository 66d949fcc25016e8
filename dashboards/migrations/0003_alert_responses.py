from django.db import migrations, models

from backoffice.roles import grant


class Migration(migrations.Migration):
    dependencies = [
        ("dashboards", "0002_roles"),
    ]

    operations = [
        migrations.AlterModelOptions(
            name="alert",
            options={
                "permissions": [
                    ("view_dashboards", "Can view the dashboards"),
                    ("handle_alert", "Can acknowledge and silence alerts"),
                ]
            },
        ),
        migrations.AddField(
            model_name="alert",
            name="acknowledged_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="alert",
            name="acknowledged_by",
            field=models.CharField(blank=True, max_length=200),
        ),
        migrations.AddField(
            model_name="alert",
            name="silenced_by",
            field=models.CharField(blank=True, max_length=200),
        ),
        migrations.AddField(
            model_name="alert",
            name="silenced_until",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="channel",
            name="failed_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="channel",
            name="failure",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="channel",
            name="last_sent_at",
            field=models.DateTimeField(blank=True, null=True, verbose_name="last sent"),
        ),
        grant("dashboards", leads=["handle_alert"], ops=["handle_alert"]),
    ]
