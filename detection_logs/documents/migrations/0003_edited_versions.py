from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("documents", "0002_roles"),
    ]

    operations = [
        migrations.AddField(
            model_name="version",
            name="edited",
            field=models.BooleanField(
                default=False, help_text="Typed in the admin, and not loaded."
            ),
        ),
    ]
