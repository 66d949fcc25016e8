import django.utils.timezone
from django.db import migrations, models


def keep_permissions(apps, schema_editor):
    types = apps.get_model("contenttypes.ContentType").objects.using(schema_editor.connection.alias)
    types.filter(app_label="jobs", model="auditentry").update(app_label="backoffice")


class Migration(migrations.Migration):
    dependencies = [("backoffice", "0002_groups"), ("jobs", "0003_typed_arguments")]
    operations = [
        # The table is there already: that migration of `jobs` renamed it.
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.CreateModel(
                    name="AuditEntry",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        ("at", models.DateTimeField(default=django.utils.timezone.now)),
                        ("actor", models.CharField(max_length=210)),
                        ("action", models.CharField(max_length=50)),
                        ("subject", models.CharField(db_index=True, max_length=250)),
                        ("detail", models.TextField(blank=True)),
                    ],
                    options={"verbose_name_plural": "audit log"},
                )
            ]
        ),
        migrations.AlterField(
            "auditentry", "actor", models.CharField(db_index=True, max_length=210)
        ),
        migrations.RunPython(keep_permissions),
    ]
